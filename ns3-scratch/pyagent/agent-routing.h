#pragma once

#include "ns3/ipv4-route.h"
#include "ns3/ipv4-routing-protocol.h"

namespace ns3::pyagent
{

/** What decides for the routers: the episode, on the agent's orders. */
class Forwarder
{
  public:
    virtual ~Forwarder() = default;

    /** A packet has crossed a link to \p router. \return false if it is dropped here. */
    virtual bool Receive(int32_t router, Ptr<const Packet> packet, const Ipv4Header& header) = 0;

    /** A transport protocol of \p router wants to send. \return its route, or none. */
    virtual Ptr<Ipv4Route> Originate(int32_t router,
                                     Ptr<Packet> packet,
                                     const Ipv4Header& header) = 0;
};

/** Hands a router's packets to a Forwarder, which may hold them and pass them on later. */
class AgentRouting : public Ipv4RoutingProtocol
{
    // RouteInput takes its callbacks by value in ns-3.37, and by reference in later versions.
    template <typename A, typename B, typename C, typename Unicast, typename... Rest>
    static Unicast UnicastParameter(bool (Ipv4RoutingProtocol::*)(A, B, C, Unicast, Rest...));
    template <typename T>
    using Passed = std::conditional_t<
        std::is_reference_v<decltype(UnicastParameter(&Ipv4RoutingProtocol::RouteInput))>,
        const T&,
        T>;

  public:
    static TypeId GetTypeId();

    AgentRouting(Forwarder* forwarder, int32_t router, Ptr<Ipv4RoutingProtocol> ospf);

    /** Send on a packet that was received. */
    void Forward(Ptr<Ipv4Route> route, Ptr<const Packet> packet, const Ipv4Header& header) const;
    /** Pass a packet that was received up to UDP or TCP. */
    void Deliver(Ptr<const Packet> packet, const Ipv4Header& header, uint32_t interface) const;
    /** The route that ns-3's global routing gives for this header, or none. */
    Ptr<Ipv4Route> AskOspf(const Ipv4Header& header) const;

    Ptr<Ipv4Route> RouteOutput(Ptr<Packet> packet,
                               const Ipv4Header& header,
                               Ptr<NetDevice> device,
                               Socket::SocketErrno& error) override;
    bool RouteInput(Ptr<const Packet> packet,
                    const Ipv4Header& header,
                    Ptr<const NetDevice> device,
                    Passed<UnicastForwardCallback> forward,
                    Passed<MulticastForwardCallback> multicast,
                    Passed<LocalDeliverCallback> deliver,
                    Passed<ErrorCallback> error) override;
    void SetIpv4(Ptr<Ipv4> ipv4) override;
    void PrintRoutingTable(Ptr<OutputStreamWrapper> stream, Time::Unit unit) const override;

    // OSPF hears of changes only when it reconverges.
    void NotifyInterfaceUp(uint32_t) override
    {
    }

    void NotifyInterfaceDown(uint32_t) override
    {
    }

    void NotifyAddAddress(uint32_t, Ipv4InterfaceAddress) override
    {
    }

    void NotifyRemoveAddress(uint32_t, Ipv4InterfaceAddress) override
    {
    }

  private:
    void DoDispose() override;

    Forwarder* m_forwarder;
    int32_t m_router;
    Ptr<Ipv4RoutingProtocol> m_ospf;
    UnicastForwardCallback m_forward;
    LocalDeliverCallback m_deliver;
};

} // namespace ns3::pyagent
