#include "agent-routing.h"

namespace ns3::pyagent
{

TypeId
AgentRouting::GetTypeId()
{
    static TypeId tid = TypeId("ns3::pyagent::AgentRouting")
                            .SetParent<Ipv4RoutingProtocol>()
                            .SetGroupName("Pyagent");
    return tid;
}

AgentRouting::AgentRouting(Forwarder* forwarder, int32_t router, Ptr<Ipv4RoutingProtocol> ospf)
    : m_forwarder(forwarder),
      m_router(router),
      m_ospf(ospf)
{
}

void
AgentRouting::Forward(Ptr<Ipv4Route> route,
                      Ptr<const Packet> packet,
                      const Ipv4Header& header) const
{
    m_forward(route, packet, header);
}

void
AgentRouting::Deliver(Ptr<const Packet> packet, const Ipv4Header& header, uint32_t interface) const
{
    m_deliver(packet, header, interface);
}

Ptr<Ipv4Route>
AgentRouting::AskOspf(const Ipv4Header& header) const
{
    Socket::SocketErrno error;
    return m_ospf->RouteOutput(nullptr, header, nullptr, error);
}

Ptr<Ipv4Route>
AgentRouting::RouteOutput(Ptr<Packet> packet,
                          const Ipv4Header& header,
                          Ptr<NetDevice>,
                          Socket::SocketErrno& error)
{
    Ptr<Ipv4Route> route = m_forwarder->Originate(m_router, packet, header);
    error = route ? Socket::ERROR_NOTERROR : Socket::ERROR_NOROUTETOHOST;
    return route;
}

bool
AgentRouting::RouteInput(Ptr<const Packet> packet,
                         const Ipv4Header& header,
                         Ptr<const NetDevice>,
                         Passed<UnicastForwardCallback> forward,
                         Passed<MulticastForwardCallback>,
                         Passed<LocalDeliverCallback> deliver,
                         Passed<ErrorCallback>)
{
    if (m_forward.IsNull())
    {
        m_forward = forward;
        m_deliver = deliver;
    }
    return m_forwarder->Receive(m_router, packet, header);
}

void
AgentRouting::SetIpv4(Ptr<Ipv4> ipv4)
{
    m_ospf->SetIpv4(ipv4);
}

void
AgentRouting::PrintRoutingTable(Ptr<OutputStreamWrapper> stream, Time::Unit unit) const
{
    m_ospf->PrintRoutingTable(stream, unit);
}

void
AgentRouting::DoDispose()
{
    m_ospf->Dispose();
    m_ospf = nullptr;
    m_forward.Nullify();
    m_deliver.Nullify();
    Ipv4RoutingProtocol::DoDispose();
}

} // namespace ns3::pyagent
