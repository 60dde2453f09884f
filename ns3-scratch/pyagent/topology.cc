#include "topology.h"

#include "ns3/arp-l3-protocol.h"
#include "ns3/drop-tail-queue.h"
#include "ns3/global-router-interface.h"
#include "ns3/icmpv4-l4-protocol.h"
#include "ns3/ipv4-global-routing-helper.h"
#include "ns3/ipv4-l3-protocol.h"
#include "ns3/point-to-point-channel.h"
#include "ns3/tcp-l4-protocol.h"
#include "ns3/traffic-control-layer.h"
#include "ns3/uinteger.h"

#include <cmath>

namespace ns3::pyagent
{
namespace
{

// Newer versions of ns-3 have global routing for IPv6 too, and so a template.
#if __has_include("ns3/ipv6-global-routing-helper.h")
using Advertiser = GlobalRouter<Ipv4Manager>;
#else
using Advertiser = GlobalRouter;
#endif

constexpr uint32_t FIRST_ADDRESS = 10U << 24;
// A slot's packets must land before the next slot begins, whatever the rounding.
constexpr double SENDING_SHARE = 0.9;

/** ns-3's channel has one delay; a link may have one for each direction. */
class TwoWayChannel : public PointToPointChannel
{
  public:
    TwoWayChannel(Time forth, Time back)
        : m_delays{forth, back}
    {
    }

    bool TransmitStart(Ptr<const Packet> packet,
                       Ptr<PointToPointNetDevice> from,
                       Time sending) override
    {
        const Time shorter = GetDelay() - m_delays[from == GetSource(1)];
        return PointToPointChannel::TransmitStart(packet, from, sending - shorter);
    }

  private:
    Time m_delays[2];
};

} // namespace

Topology::Topology(const Scenario& scenario, Forwarder* forwarder)
    : m_scenario(scenario)
{
    while (routers.size() < scenario.buffers.size())
    {
        AddRouter(forwarder);
    }
    // In slotted timing, sending and waiting for the next slot take one slot of the delay.
    const double spent = scenario.continuous ? 0 : 1;
    for (size_t port = 0; port < scenario.ports.size(); port += 2)
    {
        const Time forth = TimeOf(scenario.ports[port].delay - spent);
        const Time back = TimeOf(scenario.ports[port + 1].delay - spent);
        auto channel = CreateObject<TwoWayChannel>(forth, back);
        channel->SetAttribute("Delay", TimeValue(Max(forth, back)));
        AddPort(channel);
        AddPort(channel);
    }
}

void
Topology::AddRouter(Forwarder* forwarder)
{
    // InternetStackHelper's parts, without IPv6 and packet sockets, which slow each episode's
    // start.
    const int32_t number = routers.size();
    Router& router = routers.emplace_back();
    router.node = CreateObject<Node>();
    auto ospf = Ipv4GlobalRoutingHelper().Create(router.node);
    router.routing = CreateObject<EpisodeRouting>(forwarder, number, ospf);
    router.udp = CreateObject<UdpL4Protocol>();
    auto ipv4 = CreateObject<Ipv4L3Protocol>();
    router.ipv4 = ipv4;
    // Slotted timing counts hops itself, as it holds packets between them.
    ipv4->SetDefaultTtl(m_scenario.continuous ? m_scenario.hopLimit : 255);
    router.node->AggregateObject(CreateObject<ArpL3Protocol>());
    router.node->AggregateObject(ipv4);
    router.node->AggregateObject(CreateObject<Icmpv4L4Protocol>());
    ipv4->SetRoutingProtocol(router.routing);
    router.node->AggregateObject(CreateObject<TrafficControlLayer>());
    router.node->AggregateObject(router.udp);
    if (m_scenario.tcpShare > 0)
    {
        router.node->AggregateObject(CreateObject<TcpL4Protocol>());
    }
    if (const Ints& own = m_scenario.routerPorts[number]; !own.empty())
    {
        router.address = AddressOf(own.front());
    }
    router.loopback = Create<Ipv4Route>();
    router.loopback->SetSource(router.address);
    router.loopback->SetGateway(Ipv4Address::GetLoopback());
    router.loopback->SetOutputDevice(ipv4->GetNetDevice(0));
}

void
Topology::AddPort(Ptr<PointToPointChannel> channel)
{
    const int32_t number = ports.size();
    const PortSpec& spec = m_scenario.ports[number];
    Ptr<Node> node = routers[spec.origin].node;
    Port& port = ports.emplace_back();

    // The device's queue takes one slot's packets. Any backlog stays in the port's own queues.
    auto queue = CreateObject<DropTailQueue<Packet>>();
    queue->SetMaxSize(
        QueueSize(QueueSizeUnit::PACKETS, m_scenario.continuous ? 1 : std::ceil(spec.rate)));
    port.device = CreateObject<PointToPointNetDevice>();
    port.device->SetAddress(Mac48Address::Allocate());
    port.device->SetMtu(m_scenario.packetBytes + 100); // room for TCP's options
    port.device->SetDataRate(RateOf(spec));
    port.device->SetQueue(queue);
    node->AddDevice(port.device);
    port.device->Attach(channel);

    // Addresses rise in link order, so that global routing's ties go to the first-listed link.
    const Ptr<Ipv4> ipv4 = routers[spec.origin].ipv4;
    const uint32_t interface = ipv4->AddInterface(port.device);
    ipv4->AddAddress(interface, Ipv4InterfaceAddress(AddressOf(number), Ipv4Mask(~3U)));
    ipv4->SetMetric(interface, spec.cost);
    ipv4->SetForwarding(interface, !m_scenario.isHost[spec.origin]);
    ipv4->SetUp(interface);

    port.route = Create<Ipv4Route>();
    port.route->SetSource(routers[spec.origin].address);
    port.route->SetGateway(AddressOf(number ^ 1));
    port.route->SetOutputDevice(port.device);
}

DataRate
Topology::RateOf(const PortSpec& port) const
{
    const double bits = 8.0 * m_scenario.packetBytes;
    if (m_scenario.continuous)
    {
        return DataRate(std::max(1LL, std::llround(bits * port.rate / m_scenario.slotSeconds)));
    }
    const double nanoseconds =
        std::floor(SENDING_SHARE * m_scenario.slotSeconds * 1e9 / std::ceil(port.rate));
    return DataRate(std::ceil(bits * 1e9 / std::max(nanoseconds, 0.1)));
}

Ipv4Address
Topology::AddressOf(int32_t port)
{
    return Ipv4Address(FIRST_ADDRESS + 4 * (port / 2) + 1 + port % 2);
}

namespace
{

int32_t
PortAt(Ipv4Address address)
{
    const uint32_t offset = address.Get() - FIRST_ADDRESS - 1;
    return 2 * (offset / 4) + offset % 4;
}

} // namespace

int32_t
Topology::RouterAt(Ipv4Address address) const
{
    return m_scenario.ports.at(PortAt(address)).origin;
}

uint32_t
Topology::InterfaceOf(int32_t port) const
{
    return m_scenario.ports[port].rank + 1;
}

int32_t
Topology::PortOf(Ptr<Ipv4Route> route) const
{
    return route ? PortAt(route->GetGateway()) ^ 1 : NONE;
}

Time
Topology::TimeOf(double slots) const
{
    const int64_t slot = std::llround(m_scenario.slotSeconds * 1e9);
    const auto whole = static_cast<int64_t>(slots);
    return NanoSeconds(whole * slot + std::llround((slots - whole) * slot));
}

void
Topology::SetLink(int32_t link, bool up)
{
    for (int32_t port : {2 * link, 2 * link + 1})
    {
        ports[port].up = up;
        const Ptr<Ipv4> ipv4 = routers[m_scenario.ports[port].origin].ipv4;
        up ? ipv4->SetUp(InterfaceOf(port)) : ipv4->SetDown(InterfaceOf(port));
    }
}

void
Topology::ComputeOspf()
{
    // A router must stay reachable at its address while the link that has the address is down.
    const Ipv4Mask host = Ipv4Mask::GetOnes();
    for (size_t router = 0; router < routers.size(); ++router)
    {
        const Ints& own = m_scenario.routerPorts[router];
        auto advertiser = routers[router].node->GetObject<Advertiser>();
        advertiser->WithdrawRoute(routers[router].address, host);
        if (!own.empty() && !ports[own.front()].up)
        {
            advertiser->InjectRoute(routers[router].address, host);
        }
    }
    // Global routing does not see an interface that does not forward.
    LetHostsForward(true);
    Ipv4GlobalRoutingHelper::RecomputeRoutingTables();
    LetHostsForward(false);
    FindParts();
}

void
Topology::LetHostsForward(bool may)
{
    for (size_t port = 0; port < ports.size(); ++port)
    {
        if (const int32_t origin = m_scenario.ports[port].origin; m_scenario.isHost[origin])
        {
            routers[origin].ipv4->SetForwarding(InterfaceOf(port), may);
        }
    }
}

void
Topology::FindParts()
{
    m_parts.assign(routers.size(), NONE);
    for (int32_t first = 0; first < static_cast<int32_t>(routers.size()); ++first)
    {
        for (Ints open{first}; !open.empty();)
        {
            const int32_t router = open.back();
            open.pop_back();
            if (m_parts[router] != NONE)
            {
                continue;
            }
            m_parts[router] = first;
            for (int32_t port : m_scenario.routerPorts[router])
            {
                if (ports[port].up)
                {
                    open.push_back(m_scenario.ports[port].target);
                }
            }
        }
    }
}

bool
Topology::OspfReaches(int32_t from, int32_t to) const
{
    return m_parts[from] == m_parts[to];
}

Ints
Topology::ReadOspf() const
{
    const size_t count = routers.size();
    Ints table(count * count, NONE);
    Ipv4Header header;
    // One router at a time: each lookup reads all its routes, which then stay in the cache.
    for (size_t from = 0; from < count; ++from)
    {
        for (size_t to = 0; to < count; ++to)
        {
            if (to != from && OspfReaches(from, to))
            {
                header.SetDestination(routers[to].address);
                table[from * count + to] = PortOf(routers[from].routing->AskOspf(header));
            }
        }
    }
    return table;
}

} // namespace ns3::pyagent
