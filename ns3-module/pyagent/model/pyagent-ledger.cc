#include "pyagent-ledger.h"

#include "ns3/icmpv4-l4-protocol.h"
#include "ns3/icmpv4.h"
#include "ns3/tcp-l4-protocol.h"
#include "ns3/udp-l4-protocol.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ns3::pyagent
{
namespace
{

constexpr uint32_t UDP_HEADER_BYTES = 8;
constexpr size_t TCP_LENGTH_BYTE = 12; // its upper half is the header's length in words
constexpr double UNSEEN_SECONDS = 1;   // after which a packet that should have arrived is lost

bool
CarriesData(const Ipv4Header& header, const Packet& payload)
{
    const uint8_t protocol = header.GetProtocol();
    if (protocol == UdpL4Protocol::PROT_NUMBER)
    {
        return payload.GetSize() > UDP_HEADER_BYTES;
    }
    uint8_t start[TCP_LENGTH_BYTE + 1] = {};
    payload.CopyData(start, sizeof(start));
    if (protocol == TcpL4Protocol::PROT_NUMBER)
    {
        return payload.GetSize() > 4U * (start[TCP_LENGTH_BYTE] >> 4);
    }
    return protocol != Icmpv4L4Protocol::PROT_NUMBER || start[0] == Icmpv4Header::ICMPV4_ECHO ||
           start[0] == Icmpv4Header::ICMPV4_ECHO_REPLY;
}

bool
IsUnicast(Ipv4Address destination, const Ipv4L3Protocol& ipv4, uint32_t interface)
{
    for (uint32_t at = 0; at < ipv4.GetNAddresses(interface); ++at)
    {
        if (destination == ipv4.GetAddress(interface, at).GetBroadcast())
        {
            return false;
        }
    }
    return !destination.IsBroadcast() && !destination.IsMulticast();
}

} // namespace

NS_OBJECT_ENSURE_REGISTERED(Ledger);

TypeId
Ledger::GetTypeId()
{
    static TypeId tid = TypeId("ns3::pyagent::Ledger")
                            .SetParent<Object>()
                            .SetGroupName("Pyagent")
                            .AddTraceSource("Sent",
                                            "A unicast packet begins its journey",
                                            MakeTraceSourceAccessor(&Ledger::m_sentTrace),
                                            "ns3::pyagent::Ledger::SentCallback")
                            .AddTraceSource("Finished",
                                            "A unicast packet is delivered or dropped",
                                            MakeTraceSourceAccessor(&Ledger::m_finishedTrace),
                                            "ns3::pyagent::Ledger::FinishedCallback");
    return tid;
}

Ledger::Ledger(NetworkMap& map, SlotClock& clock, TrafficClasses& classes)
    : m_map(map),
      m_clock(clock),
      m_classes(classes),
      m_elsewhere(map.routers.size()),
      m_routers(map.routers.size() + 1),
      m_meters(map.ports.size())
{
}

void
Ledger::NoteTransmissionBegin(int32_t port, const Packet& frame)
{
    m_clock.Notice();
    m_meters[port].NoteTransmissionBegin(frame.GetSize());
    if (Journey* journey = Find(frame))
    {
        SetQueued(*journey, false);
        if (m_classes.GetN())
        {
            GetPortClass(port, journey->trafficClass).sent += frame.GetSize();
        }
        journey->lastMove = Simulator::Now();
    }
}

void
Ledger::NoteTransmissionEnd(int32_t port)
{
    m_clock.Notice();
    m_meters[port].NoteTransmissionEnd(countFrom, countUntil);
}

const PortMeter&
Ledger::GetMeter(int32_t port) const
{
    return m_meters[port];
}

PortClassRow&
Ledger::GetPortClass(int32_t port, int32_t trafficClass)
{
    m_portClasses.resize(m_meters.size() * m_classes.GetN());
    return m_portClasses[port * m_classes.GetN() + trafficClass];
}

void
Ledger::SetQueued(Journey& journey, bool isQueued)
{
    if (std::exchange(journey.isQueued, isQueued) == isQueued)
    {
        return;
    }
    const int change = isQueued ? 1 : -1;
    m_meters[journey.port].NoteQueueChange(change);
    if (m_classes.GetN())
    {
        GetPortClass(journey.port, journey.trafficClass).waiting += 1.0 * change * journey.bytes;
    }
}

FinishedRow
Ledger::RowOf(const Journey& j, Fate fate) const
{
    return {j.number,
            m_clock.GetSlot(),
            j.router,
            fate,
            j.hops,
            j.source,
            j.destination,
            j.birthSlot};
}

void
Ledger::NotePath(const Journey& journey)
{
    if (!reportsPaths)
    {
        return;
    }
    m_paths.insert(m_paths.end(), journey.routers.begin(), journey.routers.end());
    if (journey.routers.empty() || journey.routers.back() != journey.router)
    {
        m_paths.push_back(journey.router);
    }
    m_paths.push_back(NONE);
    m_birthTimes.push_back(m_clock.InSlots(journey.birth));
}

DeadlineRow
Ledger::DeadlineOf(const Journey& journey) const
{
    const bool hasNone = journey.due == Time::Max();
    return {1.0 * journey.trafficClass,
            hasNone ? HUGE_VAL : m_clock.InSlots(journey.due - journey.birth),
            m_clock.InSlots(Simulator::Now() - journey.birth)};
}

Journey*
Ledger::Find(const Packet& packet)
{
    return m_isClosed ? nullptr : m_journeys.Find(packet);
}

void
Ledger::NoteSending(const Ipv4L3Protocol& ipv4,
                    int32_t router,
                    const Ipv4Header& header,
                    Ptr<const Packet> packet,
                    uint32_t interface)
{
    m_clock.Notice();
    const Ipv4Address to = header.GetDestination();
    if (m_isClosed || to.IsLocalhost() || Find(*packet)) // the last is a tunnel's outer packet
    {
        return;
    }
    const int32_t destination = m_map.RouterAt(to);
    if (destination == NONE && !IsUnicast(to, ipv4, interface))
    {
        ++m_ending.broadcasts;
        return;
    }
    Journey& journey = m_journeys.Begin(*ConstCast<Packet>(packet));
    journey.source = router;
    journey.destination = destination == NONE ? m_elsewhere : destination;
    journey.destinationAddress = to;
    journey.hops = 0;
    journey.birthSlot = m_clock.GetSlot();
    journey.birth = Simulator::Now();
    journey.carriesData = CarriesData(header, *packet);
    if (m_classes.GetN())
    {
        m_classes.Describe(journey, header, *packet, true);
    }
    if (journey.carriesData)
    {
        NoteBirth(journey, header, header.GetSerializedSize() + packet->GetSize());
    }
    m_sentTrace(journey, header, *packet);
    NoteLeaving(journey, ipv4, router, interface);
}

void
Ledger::NoteBirth(const Journey& journey, const Ipv4Header& header, uint32_t bytes)
{
    ++m_inFlight;
    ++m_routers[journey.source].born;
    m_routers[journey.source].generated += journey.birth >= countFrom;
    m_ending.lastSlot = m_clock.InSlots(journey.birth);
    m_ending.firstSlot = m_ending.firstSlot == NONE ? m_ending.lastSlot : m_ending.firstSlot;
    if (reportsBirths)
    {
        const BirthsRow first{1.0 * journey.source,
                              1.0 * journey.destination,
                              0,
                              0,
                              m_ending.lastSlot,
                              0,
                              0,
                              1.0 * journey.trafficClass};
        const int64_t pair = int64_t{journey.source} * (m_elsewhere + 1) + journey.destination;
        BirthsRow& row =
            m_births.try_emplace(pair << 16 | journey.trafficClass, first).first->second;
        ++row.packets;
        row.bytes += bytes;
        row.tcpPackets += header.GetProtocol() == TcpL4Protocol::PROT_NUMBER;
        row.lastSlot = m_ending.lastSlot;
    }
}

void
Ledger::NoteForwarding(const Ipv4L3Protocol& ipv4,
                       int32_t router,
                       const Ipv4Header& header,
                       const Packet& packet,
                       uint32_t interface)
{
    m_clock.Notice();
    if (Journey* journey = Find(packet); journey && header.GetFragmentOffset() == 0)
    {
        ++journey->hops;
        NoteLeaving(*journey, ipv4, router, interface);
    }
}

void
Ledger::NoteLeaving(Journey& journey,
                    const Ipv4L3Protocol& ipv4,
                    int32_t router,
                    uint32_t interface)
{
    SetQueued(journey, false);
    journey.router = router;
    journey.port = NONE;
    if (reportsPaths)
    {
        journey.routers.push_back(router);
    }
    if (router != m_elsewhere)
    {
        const NetworkMap::Router& own = m_map.routers[router];
        journey.port =
            interface < own.portOfInterface.size() ? own.portOfInterface[interface] : NONE;
        journey.input = own.tracker && journey.hops > 0 ? own.tracker->GetInput() : 0;
    }
    SetQueued(journey, journey.port != NONE);
    journey.joined = m_joined++;
    journey.lastMove = Simulator::Now();
    // ns-3 discards such a packet without a trace.
    if (!ipv4.IsUp(interface))
    {
        Finish(journey, LINK_DOWN);
    }
}

void
Ledger::NoteDelivery(int32_t router, const Ipv4Header& header, const Packet& packet)
{
    m_clock.Notice();
    Journey* journey = Find(packet);
    if (journey && journey->destinationAddress == header.GetDestination())
    {
        journey->hops += router != journey->source || router == m_elsewhere;
        journey->router = router;
        Finish(*journey, DELIVERED);
    }
}

void
Ledger::NoteDrop(int32_t router, const Packet& packet, Fate fate)
{
    m_clock.Notice();
    if (Journey* journey = Find(packet))
    {
        journey->router = router;
        Finish(*journey, fate);
    }
}

void
Ledger::DropAllOn(int32_t link)
{
    for (Journey& journey : m_journeys.entries)
    {
        if (journey.number != NONE && journey.port != NONE && journey.port / 2 == link)
        {
            Finish(journey, LINK_DOWN);
        }
    }
}

void
Ledger::Finish(Journey& journey, Fate fate)
{
    SetQueued(journey, false);
    if (const Journey& j = journey; j.carriesData)
    {
        if (m_classes.GetN())
        {
            m_deadlines.push_back(DeadlineOf(j));
        }
        if (m_classes.GetN() && fate == LATE && j.port != NONE)
        {
            GetPortClass(j.port, j.trafficClass).late += j.bytes;
        }
        const Time now = Simulator::Now();
        m_finished.push_back(RowOf(j, fate));
        NotePath(j);
        m_latencies.push_back(m_clock.InSlots(now - j.birth));
        m_routers[j.router].dropped += fate != DELIVERED;
        m_routers[j.router].refused += fate == BUFFER_FULL;
        m_ending.lastSlot = fate == DELIVERED ? m_clock.InSlots(now) : m_ending.lastSlot;
        --m_inFlight;
    }
    m_finishedTrace(journey, fate);
    m_journeys.End(journey);
}

int64_t
Ledger::GetInFlight() const
{
    return m_inFlight;
}

int32_t
Ledger::Report(Fields& observation)
{
    // The share of the time since the last report in which each port was sending.
    const Time elapsed = Simulator::Now() - std::exchange(m_lastReport, Simulator::Now());
    Reals& use = observation.reals["use"];
    for (PortMeter& meter : m_meters)
    {
        const Time sending = meter.TakeSendingTime(countFrom, countUntil);
        use.push_back(sending.GetDouble() / std::max(1.0, elapsed.GetDouble()));
    }
    for (const Port& port : m_map.ports)
    {
        m_routers[port.origin].used += port.GetBacklog();
    }
    int32_t dropped = 0;
    for (const RouterRow& router : m_routers)
    {
        dropped += router.dropped;
    }
    m_ending.generated += m_routers.back().generated;
    m_routers.pop_back();
    observation.PutAndClear("routers", m_routers);
    m_routers.resize(m_elsewhere + 1);
    observation.PutAndClear("finished", m_finished);
    observation.PutAndClear("latencies", m_latencies);
    if (m_classes.GetN())
    {
        m_portClasses.resize(m_meters.size() * m_classes.GetN());
        observation.Put("port_classes", m_portClasses);
        observation.PutAndClear("deadlines", m_deadlines);
    }
    if (reportsPaths)
    {
        observation.PutAndClear("paths", m_paths);
        observation.PutAndClear("birth_times", m_birthTimes);
    }
    if (reportsBirths)
    {
        std::vector<BirthsRow> births;
        for (const auto& [pair, row] : std::exchange(m_births, {}))
        {
            births.push_back(row);
        }
        observation.Put("births", births);
    }
    return dropped;
}

std::vector<QueuedRow>
Ledger::ListQueued() const
{
    std::vector<const Journey*> queued;
    for (const Journey& journey : m_journeys.entries)
    {
        if (journey.isQueued)
        {
            queued.push_back(&journey);
        }
    }
    std::sort(queued.begin(), queued.end(), [](const Journey* a, const Journey* b) {
        return std::tie(a->port, a->joined) < std::tie(b->port, b->joined);
    });
    std::vector<QueuedRow> rows;
    for (const Journey* j : queued)
    {
        // A packet that leaves the map is, as far as the map knows, for the next router.
        const int32_t to =
            j->destination == m_elsewhere ? m_map.ports[j->port].target : j->destination;
        rows.push_back({j->port, j->input, j->number, to, j->birthSlot});
    }
    return rows;
}

void
Ledger::Close(Fields& observation)
{
    std::vector<const Journey*> unfinished;
    for (Journey& journey : m_journeys.entries)
    {
        if (journey.number == NONE || !journey.carriesData)
        {
            continue;
        }
        const bool isWired = journey.port != NONE;
        const bool isBeingSent = isWired && m_meters[journey.port].IsSending();
        const Time delay = isWired ? m_map.ports[journey.port].GetDelay() : Time(0);
        const Time due = journey.lastMove + delay + Seconds(UNSEEN_SECONDS);
        if (!journey.isQueued && !isBeingSent && due < Simulator::Now())
        {
            Finish(journey, LINK_LOSS);
        }
        else if (journey.birth >= countFrom)
        {
            unfinished.push_back(&journey);
        }
    }
    std::vector<FinishedRow> rows;
    std::vector<DeadlineRow> deadlines;
    for (const Journey* journey : unfinished)
    {
        rows.push_back(RowOf(*journey, DELIVERED));
        deadlines.push_back(DeadlineOf(*journey));
        NotePath(*journey); // after those of the finished
    }
    observation.Put("in_flight", rows);
    observation.Put("unfinished", deadlines);
    Report(observation);
    Reals& busy = observation.reals["busy"];
    for (const PortMeter& meter : m_meters)
    {
        busy.push_back(m_clock.InSlots(meter.GetCountedTime()));
    }
    observation.Put<EndingRow>("ending", {m_ending});
    m_isClosed = true;
}

} // namespace ns3::pyagent
