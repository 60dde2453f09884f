#pragma once

#include "episode.h"
#include "input-queue-disc.h"
#include "journey.h"

#include "ns3/flow-monitor-helper.h"

#include <optional>

namespace ns3::pyagent
{

/**
 * Continuous timing (docs/continuous.md): packets are forwarded as they arrive, by ns-3's global
 * routing or by a table that the agent refreshes once a slot.
 *
 * The tests compare it with M/D/1, with FlowMonitor and with a stock ns-3 script.
 */
class ContinuousEpisode : public Episode
{
  public:
    ContinuousEpisode(const Scenario& scenario, Settings settings);

    static DictSpace ObservationSpace(const Scenario& scenario, uint32_t most);
    static DictSpace ActionSpace(const Scenario& scenario);

    bool Receive(int32_t router, Ptr<const Packet> packet, const Ipv4Header& header) override;
    Ptr<Ipv4Route> Originate(int32_t router, Ptr<Packet> packet, const Ipv4Header& header) override;

  private:
    void BeginSlot() override;
    void Act(Fields& action) override;
    void Describe(Fields& observation) override;
    bool IsIdle() const override;
    void DropAllOn(int32_t link) override;
    void UpdateOspf() override;
    void Consume(Ptr<Packet> datagram) override;

    void SendDatagram(int32_t source, int32_t destination);
    void NoteSegment(Journey& journey, const Packet& segment, const Ipv4Header& header);
    Ptr<Ipv4Route> ChooseRoute(Journey& journey, const Ipv4Header& header, int32_t input);
    int32_t PickPort(const Journey& journey);
    void Finish(Journey& journey, Fate fate);

    Traffic m_traffic;
    Ptr<UniformRandomVariable> m_times;
    Ptr<UniformRandomVariable> m_draws;
    ForwardingTable m_table;
    std::optional<TcpTransfers> m_tcp;
    std::vector<Ptr<InputQueueDisc>> m_discs;
    Journeys m_journeys;
    int32_t m_inFlight = 0; //!< packets that count
    bool m_reportsQueues = false;
    Ints m_born;      //!< by router, since the last observation
    Ints m_generated; //!< those of them born after the warm-up
    Ints m_dropped;   //!< by router, since the last observation
    Ints m_refused;   //!< those of them that found the buffer full
    Ints m_finished;
    Reals m_latencies;
    Reals m_sentBefore; //!< packets by port, when the last slot began
    Reals m_sent;
    Reals m_carried;
    std::unique_ptr<FlowMonitorHelper> m_flowMonitorHelper;
};

} // namespace ns3::pyagent
