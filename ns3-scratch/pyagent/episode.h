#pragma once

#include "capture.h"
#include "topology.h"

#include "ns3/flow-monitor.h"
#include "ns3/pyagent-controller.h"
#include "ns3/socket.h"

namespace ns3::pyagent
{

struct Settings
{
    uint32_t seed = 1;
    bool ospf = true;             //!< whether to fill ns-3's global routing tables
    Discipline discipline = FIFO; //!< in continuous timing
    std::vector<LinkChangeRow> linkChanges;
    std::string pcapPrefix;
    std::string flowMonitorFile;
};

/** One run of a scenario: what the two timings share. Only one may exist at a time. */
class Episode : public Forwarder
{
  public:
    Episode(const Scenario& scenario, Settings settings);
    ~Episode() override;

    /** Run until the episode is over, or the agent answers with no action. */
    virtual void Play(const Controller::Agent& agent) = 0;

    int64_t delivered = 0; //!< packets
    int64_t dropped = 0;

  protected:
    virtual void DropAllOn(int32_t link) = 0;
    virtual void UpdateOspf() = 0;
    /** The destination's UDP socket has received a datagram. */
    virtual void Consume(Ptr<Packet> datagram) = 0;

    /** Let the links fail or come back, and OSPF reconverge, as is due in slot m_slot. */
    void ChangeLinks();
    /** The slot in which ChangeLinks next has something to do. */
    std::optional<int32_t> NextChange() const;
    /** Start this monitor. WriteCaptures writes its XML. */
    void Monitor(Ptr<FlowMonitor> monitor);
    void WriteCaptures();

    const Scenario& m_scenario;
    const Settings m_settings;
    Topology m_topology;
    int32_t m_slot = 0;

  private:
    void ReadSocket(Ptr<Socket> socket);

    size_t m_nextChange = 0;
    size_t m_nextConvergence = 0;
    Ptr<FlowMonitor> m_flowMonitor;
    std::optional<Capture> m_capture;
};

} // namespace ns3::pyagent
