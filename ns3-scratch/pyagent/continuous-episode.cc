#include "continuous-episode.h"

#include "ns3/simulator.h"
#include "ns3/tcp-l4-protocol.h"
#include "ns3/traffic-control-layer.h"

#include <cmath>
#include <utility>

namespace ns3::pyagent
{

ContinuousEpisode::ContinuousEpisode(const Scenario& scenario, Settings settings)
    : Episode(scenario, std::move(settings)),
      m_traffic(scenario, 1 - scenario.tcpShare, STREAM_TASKS, true),
      m_times(CreateUniform(STREAM_TIMES)),
      m_draws(CreateUniform(STREAM_PATHS)),
      m_table(scenario),
      m_born(m_used.size()),
      m_generated(m_used.size()),
      m_dropped(m_used.size()),
      m_refused(m_used.size()),
      m_sentBefore(scenario.ports.size()),
      m_sent(scenario.ports.size()),
      m_carried(scenario.ports.size())
{
    const auto discipline = static_cast<InputQueueDisc::Discipline>(m_settings.discipline);
    for (size_t port = 0; port < scenario.ports.size(); ++port)
    {
        const int32_t router = scenario.ports[port].origin;
        Ptr<NetDevice> device = m_topology.ports[port].device;
        const InputQueueDisc::Buffer buffer{&m_used[router], scenario.buffers[router]};
        const size_t inputs = scenario.routerPorts[router].size() + 1;
        m_discs.push_back(CreateObject<InputQueueDisc>(buffer, inputs, discipline, device));
        m_discs.back()->SetSendCallback([device](Ptr<QueueDiscItem> item) {
            device->Send(item->GetPacket(), item->GetAddress(), item->GetProtocol());
        });
        device->GetNode()->GetObject<TrafficControlLayer>()->SetRootQueueDiscOnDevice(
            device,
            m_discs.back());
    }
    if (scenario.tcpShare > 0)
    {
        m_tcp.emplace(scenario, m_topology);
    }
}

DictSpace
ContinuousEpisode::ObservationSpace(const Scenario& scenario, uint32_t most)
{
    const uint32_t routers = scenario.buffers.size();
    const uint32_t ports = scenario.ports.size();
    return {{"slot", 1},
            {"buffers", routers},
            {"routers", 4 * routers},
            {"ports", 3 * ports},
            {"sent", ports, true},
            {"queued", 6 * most},
            {"finished", 8 * most},
            {"latencies", most, true},
            {"in_flight", 1},
            {"carried", ports, true},
            {"transfers", 7 * most, true}};
}

DictSpace
ContinuousEpisode::ActionSpace(const Scenario& scenario)
{
    const uint32_t cells = scenario.ports.size() * scenario.buffers.size();
    return {{"table", 2},
            {"cells", cells},
            {"weights", cells, true},
            {"priorities", 2 * cells},
            {"report_queues", 1}};
}

void
ContinuousEpisode::BeginSlot()
{
    const bool counted = m_slot > m_scenario.warmupSlots && m_slot <= m_scenario.trafficSlots;
    for (size_t port = 0; port < m_discs.size(); ++port)
    {
        // A packet that is being sent counts in part, so that a slow link's use is not all or none.
        const InputQueueDisc& disc = *m_discs[port];
        const double partial =
            m_topology.SlotsOf(disc.GetSendingTime()) * m_scenario.ports[port].rate;
        const double now = 1.0 * disc.sentBytes / m_scenario.packetBytes + partial;
        m_sent[port] = std::max(0.0, now - std::exchange(m_sentBefore[port], now));
        m_carried[port] += counted ? m_sent[port] : 0;
    }
    if (m_slot == m_scenario.warmupSlots && !m_settings.flowMonitorFile.empty())
    {
        // Its probes follow only the packets that are sent from now on.
        m_flowMonitorHelper = std::make_unique<FlowMonitorHelper>();
        Monitor(m_flowMonitorHelper->InstallAll());
    }
}

void
ContinuousEpisode::Act(Fields& action)
{
    if (const Ints table = Take(action, "table"); !table.empty())
    {
        Require(table.size() == 2 && IsIndex(table[1], ForwardingTable::CONNECTION + 1),
                "'table' is whether it is by source, and a way to split");
        Require(!m_settings.ospf, "to set a table, reset the episode without OSPF");
        m_table.Configure(table[0], static_cast<ForwardingTable::Split>(table[1]));
    }
    const auto weights = action.reals.extract("weights");
    m_table.Update(Take(action, "cells"), weights ? weights.mapped() : Reals());
    m_reportsQueues = !Take(action, "report_queues").empty();

    const Ints priorities = Take(action, "priorities");
    Require(priorities.size() % 2 == 0, "a priority is a port and an input");
    for (const auto& disc : m_discs)
    {
        disc->ResetPriorities();
    }
    for (size_t at = 0; at < priorities.size(); at += 2)
    {
        Require(IsIndex(priorities[at], m_discs.size()) &&
                    IsIndex(priorities[at + 1], m_discs[priorities[at]]->GetNInternalQueues()),
                "a priority names no queue");
        m_discs[priorities[at]]->AppendPriority(priorities[at + 1]);
    }

    // A Poisson count at uniform times within the slot is a Poisson process.
    for (const Birth& birth : m_traffic.Draw(m_slot))
    {
        const Time last = m_topology.TimeOf(1) - NanoSeconds(1);
        const Time wait =
            birth.atSlotStart ? Time(0) : Min(m_topology.TimeOf(m_times->GetValue()), last);
        for (int32_t packet = 0; packet < birth.size; ++packet)
        {
            Simulator::Schedule(wait,
                                &ContinuousEpisode::SendDatagram,
                                this,
                                birth.source,
                                birth.destination);
        }
    }
    if (m_tcp)
    {
        m_tcp->BeginSlot(m_slot);
    }
}

void
ContinuousEpisode::SendDatagram(int32_t source, int32_t destination)
{
    const Topology::Router& from = m_topology.routers[source];
    auto packet = Create<Packet>(m_scenario.packetBytes - PPP_AND_IP_BYTES - UDP_BYTES);
    from.udp->Send(packet,
                   from.address,
                   m_topology.routers[destination].address,
                   UDP_PORT,
                   UDP_PORT);
}

Ptr<Ipv4Route>
ContinuousEpisode::Originate(int32_t router, Ptr<Packet> packet, const Ipv4Header& header)
{
    if (!packet)
    {
        // TCP asks which source address a new connection will have.
        return m_topology.ports[m_scenario.routerPorts[router].front()].route;
    }
    NoteActivity();
    Journey& journey = m_journeys.Begin(*packet);
    journey.source = journey.router = router;
    journey.destination = m_topology.RouterAt(header.GetDestination());
    journey.birthSlot = m_slot;
    journey.birth = Simulator::Now();
    journey.flow = (router << 16) + journey.destination;
    if (header.GetProtocol() == TcpL4Protocol::PROT_NUMBER)
    {
        NoteSegment(journey, *packet, header);
    }
    m_inFlight += journey.counts;
    m_born[router] += journey.counts;
    m_generated[router] += journey.counts && m_slot >= m_scenario.warmupSlots;
    // A packet without a route is dropped by way of the loopback, so that ns-3's traces see it.
    Ptr<Ipv4Route> route = ChooseRoute(journey, header, 0);
    return route ? route : m_topology.routers[router].loopback;
}

void
ContinuousEpisode::NoteSegment(Journey& journey, const Packet& segment, const Ipv4Header& header)
{
    TcpHeader tcp;
    const uint32_t data = segment.GetSize() - segment.PeekHeader(tcp);
    journey.isTcp = true;
    journey.counts = data > 0;
    journey.flow =
        journey.flow << 32 | uint32_t{tcp.GetSourcePort()} << 16 | tcp.GetDestinationPort();
    TcpTransfers::Transfer* transfer = m_tcp->Find(header, tcp);
    if (!transfer)
    {
        return;
    }
    journey.firstOf = data > 0 && transfer->NoteSent(tcp, data) ? transfer : nullptr;
    if (!m_settings.ospf && m_table.split == ForwardingTable::FLOWLET)
    {
        Flowlet& flowlet = transfer->flowlets[tcp.GetSourcePort() == TCP_PORT];
        const Flowlet::Network network{m_scenario, m_topology, m_table, *m_draws};
        journey.path = flowlet.Follow(network, journey.source, journey.destination);
    }
}

bool
ContinuousEpisode::Receive(int32_t router, Ptr<const Packet> packet, const Ipv4Header& header)
{
    NoteActivity();
    Journey* found = m_journeys.Find(*packet);
    if (!found)
    {
        return false; // it had no route at its source, or was on a link when that failed
    }
    Journey& journey = *found;
    const int32_t input = m_scenario.FarInput(journey.port);
    const auto& routing = m_topology.routers[router].routing;
    journey.router = router;
    ++journey.hops;
    if (router == journey.destination)
    {
        if (journey.firstOf)
        {
            journey.firstOf->NoteArrived(journey.number);
        }
        Finish(journey, DELIVERED);
        routing->Deliver(packet, header, input);
        return true;
    }
    if (journey.hops >= m_scenario.hopLimit)
    {
        Finish(journey, HOP_LIMIT);
        return false;
    }
    Ptr<Ipv4Route> route = ChooseRoute(journey, header, input);
    if (route)
    {
        routing->Forward(route, packet, header);
    }
    return route != nullptr;
}

Ptr<Ipv4Route>
ContinuousEpisode::ChooseRoute(Journey& journey, const Ipv4Header& header, int32_t input)
{
    Ptr<Ipv4Route> route;
    if (m_settings.ospf)
    {
        if (m_topology.OspfReaches(journey.router, journey.destination))
        {
            route = m_topology.routers[journey.router].routing->AskOspf(header);
        }
        journey.port = m_topology.PortOf(route);
    }
    else if ((journey.port = PickPort(journey)) != NONE)
    {
        route = m_topology.ports[journey.port].route;
    }
    if (!route || !m_topology.ports[journey.port].up)
    {
        Finish(journey, route ? LINK_DOWN : NO_ROUTE);
        return nullptr;
    }
    // A packet without room still goes to the queue disc, so that ns-3's traces see the drop.
    if (!m_discs[journey.port]->Announce({journey.handle, journey.number, input}))
    {
        m_refused[journey.router] += journey.counts;
        Finish(journey, BUFFER_FULL);
    }
    return route;
}

int32_t
ContinuousEpisode::PickPort(const Journey& journey)
{
    if (journey.path)
    {
        return (*journey.path)[journey.hops];
    }
    const bool hashed = m_table.split == ForwardingTable::FLOW ||
                        (m_table.split == ForwardingTable::CONNECTION && journey.isTcp);
    const uint64_t salt = (uint64_t{m_settings.seed} << 16) + journey.router;
    const double draw = hashed ? ForwardingTable::Hash(journey.flow, salt) : m_draws->GetValue();
    return m_table.Pick(journey.router, journey.source, journey.destination, draw);
}

void
ContinuousEpisode::Finish(Journey& journey, Fate fate)
{
    if (journey.counts)
    {
        const Journey& j = journey;
        m_finished.insert(
            m_finished.end(),
            {j.number, m_slot, j.router, fate, j.hops, j.source, j.destination, j.birthSlot});
        m_latencies.push_back(m_topology.SlotsOf(Simulator::Now() - j.birth));
        m_dropped[j.router] += fate != DELIVERED;
        ++(fate == DELIVERED ? delivered : dropped);
        --m_inFlight;
    }
    m_journeys.End(journey);
}

void
ContinuousEpisode::DropAllOn(int32_t link)
{
    m_discs[2 * link]->Flush();
    m_discs[2 * link + 1]->Flush();
    for (Journey& journey : m_journeys.entries)
    {
        if (journey.number != NONE && journey.port / 2 == link)
        {
            Finish(journey, LINK_DOWN);
        }
    }
}

void
ContinuousEpisode::UpdateOspf()
{
    m_topology.ComputeOspf();
}

void
ContinuousEpisode::Consume(Ptr<Packet>)
{
}

void
ContinuousEpisode::Describe(Fields& observation)
{
    Hand(m_finished, observation.ints["finished"]);
    observation.reals["latencies"] = std::exchange(m_latencies, {});
    Ints& routers = observation.ints["routers"];
    for (Ints* counts : {&m_born, &m_dropped, &m_refused, &m_generated})
    {
        routers.insert(routers.end(), counts->begin(), counts->end());
        std::fill(counts->begin(), counts->end(), 0);
    }
    observation.reals["sent"] = m_sent;
    Ints& ports = observation.ints["ports"];
    Ints& queued = observation.ints["queued"];
    for (int32_t port = 0; port < static_cast<int32_t>(m_discs.size()); ++port)
    {
        const InputQueueDisc& disc = *m_discs[port];
        const int32_t backlog = disc.GetNPackets();
        ports.insert(ports.end(), {m_topology.ports[port].up, backlog, disc.served});
        if (m_reportsQueues && backlog > 0)
        {
            for (const auto& entry : disc.GetEntries())
            {
                const Journey& j = m_journeys.entries[entry.handle];
                queued.insert(queued.end(),
                              {port, entry.input, j.number, j.source, j.destination, j.birthSlot});
            }
        }
    }
    if (IsOver())
    {
        int32_t inFlight = 0;
        for (const Journey& j : m_journeys.entries)
        {
            inFlight += j.number != NONE && j.counts && j.birthSlot >= m_scenario.warmupSlots;
        }
        observation.ints["in_flight"] = {inFlight};
        observation.reals["carried"] = m_carried;
        observation.reals["transfers"] = m_tcp ? m_tcp->Describe() : Reals();
    }
}

bool
ContinuousEpisode::IsIdle() const
{
    return m_slot >= m_scenario.trafficSlots && m_inFlight == 0 && !(m_tcp && m_tcp->unfinished);
}

} // namespace ns3::pyagent
