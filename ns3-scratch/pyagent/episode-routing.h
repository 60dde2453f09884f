#pragma once

#include "ns3/pyagent-routing.h"

namespace ns3::pyagent
{

/** What decides for the routers: the episode, on the agent's orders. */
class Forwarder
{
  public:
    virtual ~Forwarder() = default;

    /** A packet has come to \p router by \p interface. \return false if it is dropped here. */
    virtual bool Receive(int32_t router,
                         uint32_t interface,
                         Ptr<const Packet> packet,
                         const Ipv4Header& header) = 0;

    /** A transport protocol of \p router wants to send. \return its route, or none. */
    virtual Ptr<Ipv4Route> Originate(int32_t router,
                                     Ptr<Packet> packet,
                                     const Ipv4Header& header) = 0;
};

/** Hands a router's packets to a Forwarder, which may hold them and pass them on later. */
class EpisodeRouting : public Ipv4RoutingProtocol
{
  public:
    static TypeId GetTypeId();

    EpisodeRouting(Forwarder* forwarder, int32_t router, Ptr<Ipv4RoutingProtocol> ospf);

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
