#include "episode-routing.h"

namespace ns3::pyagent
{

TypeId
EpisodeRouting::GetTypeId()
{
    static TypeId tid = TypeId("ns3::pyagent::EpisodeRouting")
                            .SetParent<Ipv4RoutingProtocol>()
                            .SetGroupName("Pyagent");
    return tid;
}

EpisodeRouting::EpisodeRouting(Forwarder* forwarder, int32_t router, Ptr<Ipv4RoutingProtocol> ospf)
    : m_forwarder(forwarder),
      m_router(router),
      m_ospf(ospf)
{
}

void
EpisodeRouting::Forward(Ptr<Ipv4Route> route,
                        Ptr<const Packet> packet,
                        const Ipv4Header& header) const
{
    m_forward(route, packet, header);
}

void
EpisodeRouting::Deliver(Ptr<const Packet> packet,
                        const Ipv4Header& header,
                        uint32_t interface) const
{
    m_deliver(packet, header, interface);
}

Ptr<Ipv4Route>
EpisodeRouting::AskOspf(const Ipv4Header& header) const
{
    Socket::SocketErrno error;
    return m_ospf->RouteOutput(nullptr, header, nullptr, error);
}

Ptr<Ipv4Route>
EpisodeRouting::RouteOutput(Ptr<Packet> packet,
                            const Ipv4Header& header,
                            Ptr<NetDevice>,
                            Socket::SocketErrno& error)
{
    Ptr<Ipv4Route> route = m_forwarder->Originate(m_router, packet, header);
    error = route ? Socket::ERROR_NOTERROR : Socket::ERROR_NOROUTETOHOST;
    return route;
}

bool
EpisodeRouting::RouteInput(Ptr<const Packet> packet,
                           const Ipv4Header& header,
                           Ptr<const NetDevice> device,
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
    return m_forwarder->Receive(m_router, device->GetIfIndex(), packet, header);
}

void
EpisodeRouting::SetIpv4(Ptr<Ipv4> ipv4)
{
    m_ospf->SetIpv4(ipv4);
}

void
EpisodeRouting::PrintRoutingTable(Ptr<OutputStreamWrapper> stream, Time::Unit unit) const
{
    m_ospf->PrintRoutingTable(stream, unit);
}

void
EpisodeRouting::DoDispose()
{
    m_ospf->Dispose();
    m_ospf = nullptr;
    m_forward.Nullify();
    m_deliver.Nullify();
    Ipv4RoutingProtocol::DoDispose();
}

} // namespace ns3::pyagent
