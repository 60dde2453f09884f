#include "episode.h"

#include "ns3/inet-socket-address.h"
#include "ns3/simulator.h"

namespace ns3::pyagent
{

Episode::Episode(const Scenario& scenario, Settings settings)
    : m_scenario(scenario),
      m_settings(std::move(settings)),
      m_topology(scenario, this),
      m_used(scenario.buffers.size())
{
    for (const auto& router : m_topology.routers)
    {
        Ptr<Socket> socket = router.udp->CreateSocket();
        socket->Bind(InetSocketAddress(Ipv4Address::GetAny(), UDP_PORT));
        socket->SetRecvCallback(MakeCallback(&Episode::ReadSocket, this));
    }
    if (!m_settings.pcapPrefix.empty())
    {
        m_topology.EnablePcap(m_settings.pcapPrefix);
    }
}

Episode::~Episode()
{
    m_flowMonitor.reset();
    Simulator::Destroy();
}

void
Episode::Start()
{
    // Only now, so that it finds the queue discs, and sees their drops.
    if (!m_settings.flowMonitorFile.empty())
    {
        m_flowMonitor = std::make_unique<FlowMonitorHelper>();
        m_flowMonitor->InstallAll()->StartRightNow();
    }
    // Let ns-3 initialise the nodes.
    Simulator::Stop(Time(0));
    Simulator::Run();
    if (m_settings.ospf)
    {
        UpdateOspf();
    }
    EnterSlot();
}

void
Episode::Step(Fields action)
{
    Require(!IsOver(), "the episode is over: the action must be a reset or a stop");
    const Ints slots = Take(action, "slots");
    Require(slots.empty() || (slots.size() == 1 && slots[0] > 0), "'slots' is one number above 0");
    for (int32_t left = slots.empty() ? 1 : slots[0]; left > 0 && !IsOver(); --left)
    {
        Act(action);
        Require(action.ints.empty() && action.reals.empty(),
                "the action has an unknown key or type");
        Simulator::Stop(m_topology.TimeOf(1));
        Simulator::Run();
        ++m_slot;
        EnterSlot();
    }
}

Fields
Episode::Observe()
{
    Fields observation;
    observation.ints["slot"] = {m_slot};
    observation.ints["buffers"] = m_used;
    Describe(observation);
    if (m_flowMonitor && IsOver())
    {
        m_flowMonitor->SerializeToXmlFile(m_settings.flowMonitorFile, true, true);
    }
    return observation;
}

bool
Episode::IsOver() const
{
    return IsIdle() || m_slot - m_scenario.trafficSlots >= m_scenario.drainSlots;
}

void
Episode::EnterSlot()
{
    const auto& changes = m_settings.linkChanges;
    for (; m_nextChange < changes.size() && changes[m_nextChange].slot <= m_slot; ++m_nextChange)
    {
        const LinkChange& change = changes[m_nextChange];
        m_topology.SetLink(change.link, change.up);
        if (!change.up)
        {
            DropAllOn(change.link);
        }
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
    BeginSlot();
}

void
Episode::ReadSocket(Ptr<Socket> socket)
{
    Consume(socket->Recv());
}

Ints
Episode::Take(Fields& action, const std::string& key)
{
    auto entry = action.ints.extract(key);
    return entry ? std::move(entry.mapped()) : Ints();
}

void
Episode::Hand(Ints& list, Ints& field)
{
    field = list;
    list.clear();
}

} // namespace ns3::pyagent
