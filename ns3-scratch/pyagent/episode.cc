#include "episode.h"

#include "ns3/inet-socket-address.h"
#include "ns3/simulator.h"

namespace ns3::pyagent
{

Episode::Episode(const Scenario& scenario, Settings settings)
    : m_scenario(scenario),
      m_settings(std::move(settings)),
      m_topology(scenario, this)
{
    for (const auto& router : m_topology.routers)
    {
        Ptr<Socket> socket = router.udp->CreateSocket();
        socket->Bind(InetSocketAddress(Ipv4Address::GetAny(), UDP_PORT));
        socket->SetRecvCallback(MakeCallback(&Episode::ReadSocket, this));
    }
    if (!m_settings.pcapPrefix.empty())
    {
        m_capture.emplace(m_settings.pcapPrefix);
        for (const auto& port : m_topology.ports)
        {
            m_capture->Add(port.device);
        }
    }
}

Episode::~Episode()
{
    Simulator::Destroy();
}

void
Episode::ChangeLinks()
{
    const auto& changes = m_settings.linkChanges;
    for (; m_nextChange < changes.size() && changes[m_nextChange].slot <= m_slot; ++m_nextChange)
    {
        const LinkChangeRow& change = changes[m_nextChange];
        if (!change.up)
        {
            DropAllOn(change.link);
        }
        m_topology.SetLink(change.link, change.up);
    }
    const size_t converged = m_nextConvergence;
    while (m_nextConvergence < m_nextChange &&
           changes[m_nextConvergence].slot <= m_slot - m_scenario.reconvergence)
    {
        ++m_nextConvergence;
    }
    if (m_settings.ospf && m_nextConvergence != converged)
    {
        UpdateOspf();
    }
}

std::optional<int32_t>
Episode::NextChange() const
{
    const auto& changes = m_settings.linkChanges;
    if (m_nextConvergence == changes.size())
    {
        return std::nullopt;
    }
    const int32_t convergence = changes[m_nextConvergence].slot + m_scenario.reconvergence;
    return m_nextChange < changes.size() ? std::min(convergence, changes[m_nextChange].slot)
                                         : convergence;
}

void
Episode::Monitor(Ptr<FlowMonitor> monitor)
{
    m_flowMonitor = monitor;
    // However long a packet waits, it is not lost.
    monitor->SetAttribute("MaxPerHopDelay", TimeValue(Time::Max()));
    monitor->StartRightNow();
}

void
Episode::WriteCaptures()
{
    if (m_capture)
    {
        m_capture->Flush();
    }
    if (m_flowMonitor)
    {
        m_flowMonitor->CheckForLostPackets(Time(0));
        m_flowMonitor->SerializeToXmlFile(m_settings.flowMonitorFile, true, true);
    }
}

void
Episode::ReadSocket(Ptr<Socket> socket)
{
    Consume(socket->Recv());
}

} // namespace ns3::pyagent
