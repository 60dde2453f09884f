#include "pyagent-network-map.h"

#include "ns3/bridge-net-device.h"
#include "ns3/csma-net-device.h"
#include "ns3/ipv6.h"
#include "ns3/names.h"
#include "ns3/point-to-point-net-device.h"

#include <algorithm>

namespace ns3::pyagent
{
namespace
{

/** The wired device that carries an interface's packets; for a bridge, its first. Else null. */
Ptr<NetDevice>
WiredDevice(Ptr<NetDevice> device)
{
    if (const auto bridge = DynamicCast<BridgeNetDevice>(device))
    {
        return bridge->GetNBridgePorts() ? WiredDevice(bridge->GetBridgePort(0)) : nullptr;
    }
    const bool wired =
        DynamicCast<PointToPointNetDevice>(device) || DynamicCast<CsmaNetDevice>(device);
    return wired && device->GetChannel() ? device : nullptr;
}

/** Channels that bridges join count as one. */
class BridgedChannels
{
  public:
    BridgedChannels()
    {
        const NodeContainer nodes = NodeContainer::GetGlobal();
        for (auto node = nodes.Begin(); node != nodes.End(); ++node)
        {
            for (uint32_t device = 0; device < (*node)->GetNDevices(); ++device)
            {
                if (const auto bridge = DynamicCast<BridgeNetDevice>((*node)->GetDevice(device)))
                {
                    Join(*bridge);
                }
            }
        }
    }

    uint32_t SegmentOf(Ptr<NetDevice> device) const
    {
        uint32_t channel = device->GetChannel()->GetId();
        while (m_joinedTo.count(channel))
        {
            channel = m_joinedTo.at(channel);
        }
        return channel;
    }

  private:
    void Join(const BridgeNetDevice& bridge)
    {
        std::optional<uint32_t> first;
        for (uint32_t port = 0; port < bridge.GetNBridgePorts(); ++port)
        {
            if (const Ptr<NetDevice> device = WiredDevice(bridge.GetBridgePort(port)))
            {
                const uint32_t segment = SegmentOf(device);
                if (first && segment != *first)
                {
                    m_joinedTo[segment] = *first;
                }
                first = first.value_or(segment);
            }
        }
    }

    std::map<uint32_t, uint32_t> m_joinedTo;
};

bool
RefusesToForward(const Ipv4L3Protocol& ipv4)
{
    for (uint32_t interface = 1; ipv4.GetNInterfaces() > 2 && interface < ipv4.GetNInterfaces();
         ++interface)
    {
        if (!ipv4.IsForwarding(interface))
        {
            return true;
        }
    }
    return false;
}

} // namespace

NetworkMap::NetworkMap(const NodeContainer& first)
    : m_routerOfNode(NodeContainer::GetGlobal().GetN(), NONE)
{
    for (auto node = first.Begin(); node != first.End(); ++node)
    {
        AddRouter((*node)->GetObject<Ipv4L3Protocol>());
    }
    for (const Segment& segment : FindSegments())
    {
        AddSegment(segment);
    }
    FindParts();
}

std::vector<NetworkMap::Segment>
NetworkMap::FindSegments()
{
    const BridgedChannels channels;
    std::map<uint32_t, Segment> byChannel;
    const NodeContainer nodes = NodeContainer::GetGlobal();
    for (auto node = nodes.Begin(); node != nodes.End(); ++node)
    {
        if (const auto ipv6 = (*node)->GetObject<Ipv6>(); ipv6 && ipv6->GetNInterfaces() > 1)
        {
            m_leftOut["IPv6 interfaces"] += ipv6->GetNInterfaces() - 1;
        }
        const auto ipv4 = (*node)->GetObject<Ipv4L3Protocol>();
        if (ipv4 && RefusesToForward(*ipv4))
        {
            ++m_leftOut["nodes with several links that do not forward"];
            continue;
        }
        for (uint32_t interface = 1; ipv4 && interface < ipv4->GetNInterfaces(); ++interface)
        {
            const Ptr<NetDevice> device = ipv4->GetNetDevice(interface);
            const Ptr<NetDevice> wired = WiredDevice(device);
            if (!wired || ipv4->GetNAddresses(interface) == 0)
            {
                ++m_leftOut["IPv4 interfaces on " + device->GetInstanceTypeId().GetName()];
                continue;
            }
            Segment& segment = byChannel[channels.SegmentOf(wired)];
            if (segment.empty() || segment.back().ipv4 != ipv4)
            {
                segment.push_back({ipv4, interface, ipv4->GetAddress(interface, 0).GetLocal()});
            }
        }
    }
    auto lower = [](const Member& a, const Member& b) { return a.address < b.address; };
    std::vector<Segment> segments;
    for (auto& [channel, segment] : byChannel)
    {
        if (segment.size() > 1)
        {
            std::sort(segment.begin(), segment.end(), lower);
            segments.push_back(segment);
        }
    }
    std::stable_sort(segments.begin(), segments.end(), [&](const Segment& a, const Segment& b) {
        return lower(a.front(), b.front());
    });
    return segments;
}

void
NetworkMap::AddSegment(const Segment& segment)
{
    const int32_t near = AddRouter(segment[0].ipv4);
    const int32_t far = RouterOf(segment[1].ipv4->GetObject<Node>());
    const Ints& own = routers[near].ports;
    const bool isSecond = std::any_of(own.begin(), own.end(), [&](int32_t port) {
        return ports[port].target == far;
    });
    if (segment.size() == 2 && !isSecond)
    {
        const int32_t other = AddRouter(segment[1].ipv4);
        AddPort(near, other, segment[0], true);
        AddPort(other, near, segment[1], true);
        return;
    }
    const int32_t middle = routers.size();
    routers.emplace_back();
    for (const Member& member : segment)
    {
        const int32_t router = AddRouter(member.ipv4);
        AddPort(router, middle, member, true);
        AddPort(middle, router, member, false);
    }
}

int32_t
NetworkMap::AddRouter(Ptr<Ipv4L3Protocol> ipv4)
{
    int32_t& number = m_routerOfNode[ipv4->GetObject<Node>()->GetId()];
    if (number == NONE)
    {
        number = routers.size();
        routers.push_back({ipv4, {}, Ints(ipv4->GetNInterfaces(), NONE)});
        ReadAddresses(number);
    }
    return number;
}

void
NetworkMap::AddPort(int32_t origin, int32_t target, const Member& member, bool leavesMember)
{
    Router& router = routers[origin];
    if (leavesMember)
    {
        router.portOfInterface[member.interface] = ports.size();
    }
    router.ports.push_back(ports.size());
    const Ptr<Ipv4Interface> interface = member.ipv4->GetInterface(member.interface);
    ports.emplace_back(origin,
                       target,
                       interface,
                       WiredDevice(interface->GetDevice()),
                       leavesMember);
}

void
NetworkMap::FindParts()
{
    for (int32_t first = 0; first < static_cast<int32_t>(routers.size()); ++first)
    {
        for (Ints open{first}; !open.empty();)
        {
            Router& router = routers[open.back()];
            open.pop_back();
            if (router.part == NONE)
            {
                router.part = first;
                for (int32_t port : router.ports)
                {
                    open.push_back(ports[port].target);
                }
            }
        }
    }
}

int32_t
NetworkMap::RouterOf(Ptr<Node> node) const
{
    return node->GetId() < m_routerOfNode.size() ? m_routerOfNode[node->GetId()] : NONE;
}

int32_t
NetworkMap::RouterAt(Ipv4Address address) const
{
    const auto entry = m_routerOfAddress.find(address.Get());
    return entry == m_routerOfAddress.end() ? NONE : entry->second;
}

void
NetworkMap::ReadAddresses(int32_t router)
{
    const Ipv4L3Protocol& ipv4 = *routers[router].ipv4;
    for (uint32_t interface = 0; interface < ipv4.GetNInterfaces(); ++interface)
    {
        for (uint32_t at = 0; at < ipv4.GetNAddresses(interface); ++at)
        {
            if (const Ipv4Address own = ipv4.GetAddress(interface, at).GetLocal();
                !own.IsLocalhost())
            {
                m_routerOfAddress[own.Get()] = router;
            }
        }
    }
}

bool
NetworkMap::IsUp(int32_t port) const
{
    return ports[port].interface->IsUp() && ports[port ^ 1].interface->IsUp();
}

void
NetworkMap::TrackInputs()
{
    for (Router& router : routers)
    {
        if (!router.ipv4 || router.tracker)
        {
            continue;
        }
        const Ints& own = router.ports;
        Ints inputs;
        for (int32_t port : router.portOfInterface)
        {
            const int32_t rank = std::find(own.begin(), own.end(), port) - own.begin();
            inputs.push_back(port == NONE ? 0 : rank + 1);
        }
        router.tracker = InputTracker::Of(router.ipv4->GetObject<Node>());
        router.tracker->SetInputs(inputs);
    }
}

void
NetworkMap::Release()
{
    ports.clear();
    routers.clear();
    m_routerOfAddress.clear();
}

Fields
NetworkMap::Describe()
{
    std::vector<NodeRow> nodes;
    std::vector<std::string> names;
    for (const Router& router : routers)
    {
        const Ptr<Node> node = router.ipv4 ? router.ipv4->GetObject<Node>() : nullptr;
        nodes.push_back({node ? int32_t(node->GetId()) : NONE, router.portOfInterface.size() == 2});
        names.push_back(node ? Names::FindName(node) : "");
    }
    std::vector<WiringRow> wiring;
    std::vector<PropertiesRow> properties;
    std::vector<std::string> discs;
    for (Port& port : ports)
    {
        wiring.push_back({port.origin, port.target, port.sends ? port.interface->GetMetric() : 0});
        properties.push_back(port.ReadProperties(properties.size()));
        discs.push_back(port.GetQueueDisc() ? port.GetQueueDisc()->GetInstanceTypeId().GetName()
                                            : "");
    }
    std::vector<std::string> leftOut;
    for (const auto& [kind, count] : m_leftOut)
    {
        leftOut.push_back(kind + ": " + std::to_string(count));
    }
    Fields description;
    description.Put("nodes", nodes);
    description.Put("wiring", wiring);
    description.Put("properties", properties);
    description.PutTexts("names", names);
    description.PutTexts("queue_discs", discs);
    description.PutTexts("left_out", leftOut);
    return description;
}

} // namespace ns3::pyagent
