#include "pyagent-watch.h"

#include "pyagent-queue-disc.h"

#include "ns3/arp-cache.h"
#include "ns3/arp-l3-protocol.h"
#include "ns3/mac48-address.h"
#include "ns3/traffic-control-layer.h"

namespace ns3::pyagent
{
namespace
{

using IpCallback = Callback<void, const Ipv4Header&, Ptr<const Packet>, uint32_t>;
using PacketCallback = Callback<void, Ptr<const Packet>>;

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

PacketCallback
DropsAs(Ledger& ledger, int32_t router, Fate fate)
{
    return PacketCallback(
        [=, &ledger](Ptr<const Packet> packet) { ledger.NoteDrop(router, *packet, fate); });
}

void
WatchDevice(Ledger& ledger, Ptr<NetDevice> device, int32_t router)
{
    const auto control = device->GetNode()->GetObject<TrafficControlLayer>();
    if (const auto disc = control ? control->GetRootQueueDiscOnDevice(device) : nullptr)
    {
        WatchQueueDisc(ledger, disc, router);
    }
    // Devices that lack these sources, such as radios, are covered by Ledger::Close.
    device->TraceConnectWithoutContext("MacTxDrop", DropsAs(ledger, router, BUFFER_FULL));
    device->TraceConnectWithoutContext("PhyTxDrop", DropsAs(ledger, router, LINK_LOSS));
    auto corrupted = [=, &ledger, receiver = PeekPointer(device)](Ptr<const Packet> frame) {
        if (IsFrameFor(*receiver, *frame))
        {
            ledger.NoteDrop(router, *frame, LINK_LOSS);
        }
    };
    device->TraceConnectWithoutContext("PhyRxDrop", PacketCallback(corrupted));
}

/** \param ipv4 a plain pointer, as the protocol owns the callbacks */
void
WatchIpv4(Ledger& ledger, Ipv4L3Protocol* ipv4, int32_t router)
{
    auto sent = [=, &ledger](const Ipv4Header& header, Ptr<const Packet> packet, uint32_t out) {
        ledger.NoteSending(*ipv4, router, header, packet, out);
    };
    auto forwarded = [=,
                      &ledger](const Ipv4Header& header, Ptr<const Packet> packet, uint32_t out) {
        ledger.NoteForwarding(*ipv4, router, header, *packet, out);
    };
    auto delivered = [=, &ledger](const Ipv4Header& header, Ptr<const Packet> packet, uint32_t) {
        ledger.NoteDelivery(router, header, *packet);
    };
    using Reason = Ipv4L3Protocol::DropReason;
    const Callback<void, const Ipv4Header&, Ptr<const Packet>, Reason, Ptr<Ipv4>, uint32_t> dropped(
        [=, &ledger](const Ipv4Header&, Ptr<const Packet> packet, Reason why, Ptr<Ipv4>, uint32_t) {
            ledger.NoteDrop(router, *packet, FateOf(why));
        });
    ipv4->TraceConnectWithoutContext("SendOutgoing", IpCallback(sent));
    ipv4->TraceConnectWithoutContext("UnicastForward", IpCallback(forwarded));
    ipv4->TraceConnectWithoutContext("LocalDeliver", IpCallback(delivered));
    ipv4->TraceConnectWithoutContext("Drop", dropped);

    if (const auto arp = ipv4->GetObject<ArpL3Protocol>())
    {
        arp->TraceConnectWithoutContext("Drop", DropsAs(ledger, router, LINK_LOSS));
    }
    for (uint32_t interface = 0; interface < ipv4->GetNInterfaces(); ++interface)
    {
        if (const Ptr<ArpCache> cache = ipv4->GetInterface(interface)->GetArpCache())
        {
            cache->TraceConnectWithoutContext("Drop", DropsAs(ledger, router, LINK_LOSS));
        }
    }
    if (const auto control = ipv4->GetObject<TrafficControlLayer>())
    {
        control->TraceConnectWithoutContext("TcDrop", DropsAs(ledger, router, BUFFER_FULL));
    }
}

void
WatchTransmissions(Ledger& ledger, NetDevice& device, int32_t port)
{
    auto begins = [=, &ledger](Ptr<const Packet> frame) {
        ledger.NoteTransmissionBegin(port, *frame);
    };
    auto ends = [=, &ledger](Ptr<const Packet>) { ledger.NoteTransmissionEnd(port); };
    device.TraceConnectWithoutContext("PhyTxBegin", PacketCallback(begins));
    device.TraceConnectWithoutContext("PhyTxEnd", PacketCallback(ends));
}

} // namespace

void
WatchNetwork(Ledger& ledger, const NetworkMap& map)
{
    const NodeContainer nodes = NodeContainer::GetGlobal();
    for (auto entry = nodes.Begin(); entry != nodes.End(); ++entry)
    {
        const Ptr<Node> node = *entry;
        const int32_t mapped = map.RouterOf(node);
        const int32_t router = mapped == NONE ? static_cast<int32_t>(map.routers.size()) : mapped;
        for (uint32_t device = 0; device < node->GetNDevices(); ++device)
        {
            WatchDevice(ledger, node->GetDevice(device), router);
        }
        if (const auto ipv4 = node->GetObject<Ipv4L3Protocol>())
        {
            WatchIpv4(ledger, PeekPointer(ipv4), router);
        }
    }
    for (size_t port = 0; port < map.ports.size(); ++port)
    {
        if (map.ports[port].sends)
        {
            WatchTransmissions(ledger, *map.ports[port].device, port);
        }
    }
}

void
WatchQueueDisc(Ledger& ledger, Ptr<QueueDisc> disc, int32_t router)
{
    const Callback<void, Ptr<const QueueDiscItem>, const char*> dropped(
        [=, &ledger](Ptr<const QueueDiscItem> item, const char* reason) {
            const bool isLate = std::strcmp(reason, PortQueueDisc::LATE_DROP) == 0;
            ledger.NoteDrop(router, *item->GetPacket(), isLate ? LATE : BUFFER_FULL);
        });
    disc->TraceConnectWithoutContext("DropBeforeEnqueue", dropped);
    disc->TraceConnectWithoutContext("DropAfterDequeue", dropped);
}

} // namespace ns3::pyagent
