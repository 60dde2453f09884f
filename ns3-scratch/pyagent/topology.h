#pragma once

#include "episode-routing.h"
#include "scenario.h"

#include "ns3/node-container.h"
#include "ns3/point-to-point-net-device.h"
#include "ns3/udp-l4-protocol.h"

namespace ns3::pyagent
{

constexpr uint16_t UDP_PORT = 9000;
constexpr uint16_t TCP_PORT = 9001;
constexpr uint32_t PPP_AND_IP_BYTES = 22;
constexpr uint32_t UDP_BYTES = 8;

/** The scenario as ns-3 nodes with IPv4, UDP and TCP, joined by point-to-point links. */
class Topology
{
  public:
    Topology(const Scenario& scenario, Forwarder* forwarder);

    struct Router
    {
        Ptr<Node> node;
        Ptr<Ipv4> ipv4;
        Ptr<EpisodeRouting> routing;
        Ptr<UdpL4Protocol> udp;
        Ptr<Ipv4Route> loopback;
        Ipv4Address address; //!< that of its first port
    };

    struct Port
    {
        Ptr<PointToPointNetDevice> device;
        Ptr<Ipv4Route> route;
        bool up = true;
    };

    /** Link l is 10.0.0.0 + 4l with a /30 mask; its first-listed router has the lower address. */
    static Ipv4Address AddressOf(int32_t port);
    int32_t RouterAt(Ipv4Address address) const;
    /** The number of a port's IPv4 interface; 0 is the loopback. */
    uint32_t InterfaceOf(int32_t port) const;
    /** The port that a route leaves by, or NONE for no route. */
    int32_t PortOf(Ptr<Ipv4Route> route) const;
    /** The start of a slot, or a span of slots. */
    Time TimeOf(double slots) const;

    void SetLink(int32_t link, bool up);
    /** Run ns-3's global routing on the links that are up. */
    void ComputeOspf();
    /** Whether it found a path. A router with one link has a default route even where not. */
    bool OspfReaches(int32_t from, int32_t to) const;
    /** The ports that it chose, by router and destination. */
    Ints ReadOspf() const;

    std::vector<Router> routers;
    std::vector<Port> ports;

  private:
    void AddRouter(Forwarder* forwarder);
    void AddPort(Ptr<PointToPointChannel> channel);
    DataRate RateOf(const PortSpec& port) const;
    void LetHostsForward(bool may);
    void FindParts();

    const Scenario& m_scenario;
    Ints m_parts; //!< by router: the first router of its connected part, when OSPF was computed
};

} // namespace ns3::pyagent
