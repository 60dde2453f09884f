#include "episode.h"

#include "ns3/inet-socket-address.h"
#include "ns3/simulator.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

namespace ns3::pyagent
{
namespace
{

constexpr int32_t QUIET_SLOTS = 256;

void
StopSimulator()
{
    Simulator::Stop();
}

} // namespace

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
Episode::Start()
{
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
        m_slotEnd = Simulator::Schedule(m_topology.TimeOf(SlotsToRun()), &StopSimulator);
        Simulator::Run();
        m_slot = std::llround(m_topology.SlotsOf(Simulator::Now()));
        EnterSlot();
    }
}

int32_t
Episode::SlotsToRun()
{
    // In the drain, TCP may wait for seconds on a timer. Those slots need no agent.
    m_isAsleep = m_slot >= std::max(m_scenario.trafficSlots, m_lastActivity + QUIET_SLOTS) &&
                 m_scenario.continuous &&
                 std::all_of(m_used.begin(), m_used.end(), std::logical_not());
    if (!m_isAsleep)
    {
        return 1;
    }
    const auto& changes = m_settings.linkChanges;
    int32_t until = m_scenario.trafficSlots + m_scenario.drainSlots;
    if (m_nextChange < changes.size())
    {
        until = std::min(until, changes[m_nextChange].slot);
    }
    if (m_nextConvergence < m_nextChange)
    {
        until = std::min(until, changes[m_nextConvergence].slot + m_scenario.reconvergence);
    }
    return until - m_slot;
}

void
Episode::NoteActivity()
{
    if (std::exchange(m_isAsleep, false))
    {
        m_slot = m_topology.SlotsOf(Simulator::Now());
        Simulator::Remove(m_slotEnd);
        Simulator::Stop(m_topology.TimeOf(m_slot + 1) - Simulator::Now());
    }
    m_lastActivity = m_slot;
}

void
Episode::Monitor(Ptr<FlowMonitor> monitor)
{
    m_flowMonitor = monitor;
    // However long a packet waits, it is not lost.
    monitor->SetAttribute("MaxPerHopDelay", TimeValue(Time::Max()));
    monitor->StartRightNow();
}

Fields
Episode::Observe()
{
    Fields observation;
    observation.ints["slot"] = {m_slot};
    observation.ints["buffers"] = m_used;
    Describe(observation);
    if (m_capture && IsOver())
    {
        m_capture->Flush();
    }
    if (m_flowMonitor && IsOver())
    {
        m_flowMonitor->CheckForLostPackets(Time(0));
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
