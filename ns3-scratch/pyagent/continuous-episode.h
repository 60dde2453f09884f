#pragma once

#include "episode.h"
#include "tcp-transfers.h"

#include "ns3/flow-monitor-helper.h"

namespace ns3::pyagent
{

/**
 * Continuous timing (docs/continuous.md). This is a script like any other to the module's
 * Controller: it makes traffic and failures, and its own routing is ns-3's global routing.
 *
 * The tests compare it with M/D/1, with FlowMonitor and with a stock ns-3 script.
 */
class ContinuousEpisode : public Episode
{
  public:
    ContinuousEpisode(const Scenario& scenario, Settings settings);
    ~ContinuousEpisode() override;

    void Play(const Controller::Agent& agent) override;
    bool Receive(int32_t router,
                 uint32_t interface,
                 Ptr<const Packet> packet,
                 const Ipv4Header& header) override;
    Ptr<Ipv4Route> Originate(int32_t router, Ptr<Packet> packet, const Ipv4Header& header) override;

  private:
    void DropAllOn(int32_t link) override;
    void UpdateOspf() override;
    void Consume(Ptr<Packet> datagram) override;

    void InstallQueueDiscs();
    void BeginSlot(int32_t slot);
    void ScheduleTraffic();
    void SendDatagram(Birth birth);
    Ptr<Ipv4Route> OspfRoute(int32_t router, const Ipv4Header& header) const;
    void NoteFinished(const Journey& journey, Fate fate);
    void StopIfIdle();

    Traffic m_traffic;
    Ptr<UniformRandomVariable> m_times;
    Ptr<Controller> m_controller;
    std::vector<Ptr<PortQueueDisc>> m_discs;
    std::optional<TcpTransfers> m_tcp;
    EventId m_idleCheck;
    std::unique_ptr<FlowMonitorHelper> m_flowMonitorHelper;
};

} // namespace ns3::pyagent
