#include "pyagent-routing.h"

#include "ns3/log.h"

namespace ns3::pyagent
{

NS_LOG_COMPONENT_DEFINE("PyagentRouting");
NS_OBJECT_ENSURE_REGISTERED(AgentRouting);

TypeId
AgentRouting::GetTypeId()
{
    static TypeId tid =
        TypeId("ns3::pyagent::AgentRouting").SetParent<Ipv4ListRouting>().SetGroupName("Pyagent");
    return tid;
}

AgentRouting::AgentRouting(Forwarding& forwarding,
                           int32_t router,
                           Ptr<Ipv4RoutingProtocol> native,
                           std::function<void()> onChange)
    : m_forwarding(forwarding),
      m_router(router),
      m_native(native),
      m_onChange(std::move(onChange))
{
}

Ptr<Ipv4Route>
AgentRouting::RouteOutput(Ptr<Packet> packet,
                          const Ipv4Header& header,
                          Ptr<NetDevice> device,
                          Socket::SocketErrno& error)
{
    const int32_t destination = m_forwarding.DestinationFrom(m_router, header.GetDestination());
    if (destination == NONE || device)
    {
        return m_native->RouteOutput(packet, header, device, error);
    }
    auto route = m_forwarding.Route(m_router, destination, header, PeekPointer(packet), NONE);
    if (!route)
    {
        // It is dropped by way of the loopback, so that ns-3's traces see it sent and lost.
        route = Create<Ipv4Route>();
        route->SetDestination(header.GetDestination());
        route->SetGateway(Ipv4Address::GetLoopback());
        route->SetOutputDevice(m_own->GetNetDevice(0));
    }
    route->SetSource(SourceFor(header));
    error = Socket::ERROR_NOTERROR;
    return route;
}

Ipv4Address
AgentRouting::SourceFor(const Ipv4Header& header)
{
    // The address that the node would have used anyway, so that it does not change with the path.
    const auto [entry, isNew] = m_sources.try_emplace(header.GetDestination().Get());
    if (isNew)
    {
        Socket::SocketErrno ignored;
        const Ptr<Ipv4Route> native = m_native->RouteOutput(nullptr, header, nullptr, ignored);
        for (uint32_t at = m_own->GetNInterfaces() - 1; at > 0; --at)
        {
            entry->second =
                m_own->GetNAddresses(at) ? m_own->GetAddress(at, 0).GetLocal() : entry->second;
        }
        entry->second = native ? native->GetSource() : entry->second;
    }
    return entry->second;
}

bool
AgentRouting::RouteInput(Ptr<const Packet> packet,
                         const Ipv4Header& header,
                         Ptr<const NetDevice> device,
                         Passed<UnicastForwardCallback> forward,
                         Passed<MulticastForwardCallback> multicast,
                         Passed<LocalDeliverCallback> deliver,
                         Passed<ErrorCallback> error)
{
    const int32_t destination = m_forwarding.DestinationFrom(m_router, header.GetDestination());
    const int32_t interface = destination == NONE ? NONE : m_own->GetInterfaceForDevice(device);
    if (interface == NONE || !m_own->IsForwarding(interface))
    {
        return m_native->RouteInput(packet, header, device, forward, multicast, deliver, error);
    }
    const bool isFromLoopback = interface == 0;
    const Ptr<Ipv4Route> route =
        isFromLoopback
            ? nullptr
            : m_forwarding.Route(m_router, destination, header, PeekPointer(packet), interface);
    if (!route)
    {
        NS_LOG_LOGIC("router " << m_router << " has no route to " << header.GetDestination());
        return false;
    }
    forward(route, packet, header);
    return true;
}

void
AgentRouting::NotifyInterfaceUp(uint32_t interface)
{
    m_native->NotifyInterfaceUp(interface);
    m_onChange();
}

void
AgentRouting::NotifyInterfaceDown(uint32_t interface)
{
    m_native->NotifyInterfaceDown(interface);
    m_onChange();
}

void
AgentRouting::NotifyAddAddress(uint32_t interface, Ipv4InterfaceAddress address)
{
    m_native->NotifyAddAddress(interface, address);
    m_onChange();
}

void
AgentRouting::NotifyRemoveAddress(uint32_t interface, Ipv4InterfaceAddress address)
{
    m_native->NotifyRemoveAddress(interface, address);
    m_sources.clear();
    m_onChange();
}

void
AgentRouting::SetIpv4(Ptr<Ipv4> ipv4)
{
    m_own = ipv4;
}

void
AgentRouting::PrintRoutingTable(Ptr<OutputStreamWrapper> stream, Time::Unit unit) const
{
    m_native->PrintRoutingTable(stream, unit);
}

uint32_t
AgentRouting::GetNRoutingProtocols() const
{
    const auto list = DynamicCast<Ipv4ListRouting>(m_native);
    return list ? list->GetNRoutingProtocols() : 1;
}

Ptr<Ipv4RoutingProtocol>
AgentRouting::GetRoutingProtocol(uint32_t index, int16_t& priority) const
{
    priority = 0;
    const auto list = DynamicCast<Ipv4ListRouting>(m_native);
    return list ? list->GetRoutingProtocol(index, priority) : m_native;
}

void
AgentRouting::DoDispose()
{
    m_native = nullptr;
    m_own = nullptr;
    Ipv4ListRouting::DoDispose();
}

} // namespace ns3::pyagent
