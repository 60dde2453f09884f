#include "pyagent-ledger.h"

#include "ns3/arp-cache.h"
#include "ns3/arp-l3-protocol.h"
#include "ns3/icmpv4-l4-protocol.h"
#include "ns3/icmpv4.h"
#include "ns3/mac48-address.h"
#include "ns3/tcp-l4-protocol.h"
#include "ns3/traffic-control-layer.h"
#include "ns3/udp-l4-protocol.h"

#include <algorithm>
#include <utility>

namespace ns3::pyagent
{
namespace
{

constexpr uint32_t UDP_HEADER_BYTES = 8;
constexpr size_t TCP_LENGTH_BYTE = 12; // its upper half is the header's length in words
constexpr double UNSEEN_SECONDS = 1;   // after which a packet that should have arrived is lost

using IpCallback = Callback<void, const Ipv4Header&, Ptr<const Packet>, uint32_t>;
using PacketCallback = Callback<void, Ptr<const Packet>>;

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

Fate
FateOf(Ipv4L3Protocol::DropReason reason)
{
    switch (reason)
    {
    case Ipv4L3Protocol::DROP_TTL_EXPIRED:
        return HOP_LIMIT;
    case Ipv4L3Protocol::DROP_NO_ROUTE:
    case Ipv4L3Protocol::DROP_ROUTE_ERROR:
        return NO_ROUTE;
    case Ipv4L3Protocol::DROP_INTERFACE_DOWN:
        return LINK_DOWN;
    default:
        return LINK_LOSS;
    }
}

/** On a shared segment, every device hears, and may corrupt, the frames for the others. */
bool
IsFrameFor(const NetDevice& device, const Packet& frame)
{
    uint8_t bytes[6] = {};
    frame.CopyData(bytes, sizeof(bytes));
    Mac48Address destination;
    destination.CopyFrom(bytes);
    return device.IsPointToPoint() || Address(destination) == device.GetAddress();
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

Ledger::Ledger(NetworkMap& map, SlotClock& clock)
    : m_map(map),
      m_clock(clock),
      m_elsewhere(map.routers.size()),
      m_routers(map.routers.size() + 1),
      m_activities(map.ports.size())
{
    const NodeContainer nodes = NodeContainer::GetGlobal();
    std::for_each(nodes.Begin(), nodes.End(), [this](Ptr<Node> node) { WatchNode(node); });
    for (size_t port = 0; port < map.ports.size(); ++port)
    {
        WatchPort(port);
    }
}

void
Ledger::WatchNode(Ptr<Node> node)
{
    const int32_t mapped = m_map.RouterOf(node);
    const int32_t router = mapped == NONE ? m_elsewhere : mapped;
    for (uint32_t device = 0; device < node->GetNDevices(); ++device)
    {
        WatchDevice(node->GetDevice(device), router);
    }
    // A plain pointer, as the protocol owns the callbacks.
    Ipv4L3Protocol* ipv4 = PeekPointer(node->GetObject<Ipv4L3Protocol>());
    if (!ipv4)
    {
        return;
    }
    auto sent = [=, this](const Ipv4Header& header, Ptr<const Packet> packet, uint32_t interface) {
        NoteSending(*ipv4, router, header, packet, interface);
    };
    auto forwarded = [=, this](const Ipv4Header& header, Ptr<const Packet> packet, uint32_t out) {
        m_clock.Notice();
        if (Journey* journey = Find(*packet); journey && header.GetFragmentOffset() == 0)
        {
            ++journey->hops;
            NoteLeaving(*journey, *ipv4, router, out);
        }
    };
    auto delivered = [=, this](const Ipv4Header& header, Ptr<const Packet> packet, uint32_t) {
        NoteDelivery(router, header, packet);
    };
    using Reason = Ipv4L3Protocol::DropReason;
    const Callback<void, const Ipv4Header&, Ptr<const Packet>, Reason, Ptr<Ipv4>, uint32_t> dropped(
        [=, this](const Ipv4Header&, Ptr<const Packet> packet, Reason why, Ptr<Ipv4>, uint32_t) {
            NoteDrop(router, *packet, FateOf(why));
        });
    ipv4->TraceConnectWithoutContext("SendOutgoing", IpCallback(sent));
    ipv4->TraceConnectWithoutContext("UnicastForward", IpCallback(forwarded));
    ipv4->TraceConnectWithoutContext("LocalDeliver", IpCallback(delivered));
    ipv4->TraceConnectWithoutContext("Drop", dropped);

    const PacketCallback unresolved(
        [=, this](Ptr<const Packet> packet) { NoteDrop(router, *packet, LINK_LOSS); });
    if (const auto arp = node->GetObject<ArpL3Protocol>())
    {
        arp->TraceConnectWithoutContext("Drop", unresolved);
    }
    for (uint32_t interface = 0; interface < ipv4->GetNInterfaces(); ++interface)
    {
        if (const Ptr<ArpCache> cache = ipv4->GetInterface(interface)->GetArpCache())
        {
            cache->TraceConnectWithoutContext("Drop", unresolved);
        }
    }
    if (const auto control = node->GetObject<TrafficControlLayer>())
    {
        control->TraceConnectWithoutContext("TcDrop",
                                            PacketCallback([=, this](Ptr<const Packet> packet) {
                                                NoteDrop(router, *packet, BUFFER_FULL);
                                            }));
    }
}

void
Ledger::WatchDevice(Ptr<NetDevice> device, int32_t router)
{
    const auto control = device->GetNode()->GetObject<TrafficControlLayer>();
    if (const auto disc = control ? control->GetRootQueueDiscOnDevice(device) : nullptr)
    {
        Watch(disc, router);
    }
    // Devices that lack these sources, such as radios, are covered by Close.
    auto dropsAs = [=, this](Fate fate) {
        return PacketCallback(
            [=, this](Ptr<const Packet> frame) { NoteDrop(router, *frame, fate); });
    };
    device->TraceConnectWithoutContext("MacTxDrop", dropsAs(BUFFER_FULL));
    device->TraceConnectWithoutContext("PhyTxDrop", dropsAs(LINK_LOSS));
    auto corrupted = [=, this, receiver = PeekPointer(device)](Ptr<const Packet> frame) {
        if (IsFrameFor(*receiver, *frame))
        {
            NoteDrop(router, *frame, LINK_LOSS);
        }
    };
    device->TraceConnectWithoutContext("PhyRxDrop", PacketCallback(corrupted));
}

void
Ledger::Watch(Ptr<QueueDisc> disc, int32_t router)
{
    const Callback<void, Ptr<const QueueDiscItem>> dropped(
        [=, this](Ptr<const QueueDiscItem> item) {
            NoteDrop(router, *item->GetPacket(), BUFFER_FULL);
        });
    disc->TraceConnectWithoutContext("Drop", dropped);
}

void
Ledger::WatchPort(int32_t port)
{
    if (!m_map.ports[port].sends)
    {
        return;
    }
    Activity* activity = &m_activities[port];
    auto begins = [=, this](Ptr<const Packet> frame) {
        m_clock.Notice();
        activity->since = Simulator::Now();
        if (Journey* journey = Find(*frame))
        {
            journey->isQueued = false;
            journey->lastMove = *activity->since;
        }
    };
    auto ends = [=, this](Ptr<const Packet>) {
        m_clock.Notice();
        AddSendingTime(*activity);
        activity->since.reset();
    };
    m_map.ports[port].device->TraceConnectWithoutContext("PhyTxBegin", PacketCallback(begins));
    m_map.ports[port].device->TraceConnectWithoutContext("PhyTxEnd", PacketCallback(ends));
}

void
Ledger::AddSendingTime(Activity& activity)
{
    if (activity.since)
    {
        const Time now = Simulator::Now();
        activity.unreported += now - *activity.since;
        activity.counted += Max(Time(0), Min(now, countUntil) - Max(*activity.since, countFrom));
        activity.since = now;
    }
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
    if (journey.carriesData)
    {
        NoteBirth(journey, header.GetSerializedSize() + packet->GetSize());
    }
    m_sentTrace(journey, header, *packet);
    NoteLeaving(journey, ipv4, router, interface);
}

void
Ledger::NoteBirth(const Journey& journey, uint32_t bytes)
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
                              0};
        const int64_t pair = int64_t{journey.source} << 32 | journey.destination;
        BirthsRow& row = m_births.try_emplace(pair, first).first->second;
        ++row.packets;
        row.bytes += bytes;
        row.lastSlot = m_ending.lastSlot;
    }
}

void
Ledger::NoteLeaving(Journey& journey,
                    const Ipv4L3Protocol& ipv4,
                    int32_t router,
                    uint32_t interface)
{
    journey.router = router;
    journey.port = NONE;
    if (router != m_elsewhere)
    {
        const NetworkMap::Router& own = m_map.routers[router];
        journey.port =
            interface < own.portOfInterface.size() ? own.portOfInterface[interface] : NONE;
        journey.input = own.tracker && journey.hops > 0 ? own.tracker->GetInput() : 0;
    }
    journey.isQueued = journey.port != NONE;
    journey.joined = m_joined++;
    journey.lastMove = Simulator::Now();
    // ns-3 discards such a packet without a trace.
    if (!ipv4.IsUp(interface))
    {
        Finish(journey, LINK_DOWN);
    }
}

void
Ledger::NoteDelivery(int32_t router, const Ipv4Header& header, Ptr<const Packet> packet)
{
    m_clock.Notice();
    Journey* journey = Find(*packet);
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
    if (const Journey& j = journey; j.carriesData)
    {
        const Time now = Simulator::Now();
        const int32_t slot = m_clock.GetSlot();
        m_finished.push_back(
            {j.number, slot, j.router, fate, j.hops, j.source, j.destination, j.birthSlot});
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
    for (Activity& activity : m_activities)
    {
        AddSendingTime(activity);
        const Time sending = std::exchange(activity.unreported, Time(0));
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
    for (Journey& journey : m_journeys.entries)
    {
        if (journey.number == NONE || !journey.carriesData)
        {
            continue;
        }
        const bool isWired = journey.port != NONE;
        const bool isBeingSent = isWired && m_activities[journey.port].since;
        const Time delay = isWired ? m_map.ports[journey.port].GetDelay() : Time(0);
        const Time due = journey.lastMove + delay + Seconds(UNSEEN_SECONDS);
        if (!journey.isQueued && !isBeingSent && due < Simulator::Now())
        {
            Finish(journey, LINK_LOSS);
        }
        else
        {
            m_ending.inFlight += journey.birth >= countFrom;
        }
    }
    Report(observation);
    Reals& busy = observation.reals["busy"];
    for (const Activity& activity : m_activities)
    {
        busy.push_back(m_clock.InSlots(activity.counted));
    }
    observation.Put<EndingRow>("ending", {m_ending});
    m_isClosed = true;
}

} // namespace ns3::pyagent
