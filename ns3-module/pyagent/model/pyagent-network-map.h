#pragma once

#include "pyagent-input-tracker.h"
#include "pyagent-port.h"

#include "ns3/ipv4-l3-protocol.h"
#include "ns3/node-container.h"

#include <unordered_map>

namespace ns3::pyagent
{

/**
 * The wired IPv4 network among all nodes, as routers and ports.
 *
 * A point-to-point channel is a link. A CSMA segment, with all that bridges join to it, is a star
 * around a router that has no node: its middle. So is a second link between the same two nodes.
 * Links are in the order of their addresses, which is how ns-3's global routing breaks ties.
 */
class NetworkMap
{
  public:
    struct Router
    {
        Ptr<Ipv4L3Protocol> ipv4; //!< null in the middle of a segment
        Ints ports;
        Ints portOfInterface; //!< NONE for an interface that is not routed
        int32_t part = NONE;  //!< routers that links connect have the same
        Ptr<InputTracker> tracker;
    };

    /** \param first nodes to be the first routers, in this order, even if they have no link */
    explicit NetworkMap(const NodeContainer& first = {});

    /** NONE if the node is not in the map. */
    int32_t RouterOf(Ptr<Node> node) const;
    /** The router that has this address, or NONE. */
    int32_t RouterAt(Ipv4Address address) const;
    /** Note the addresses that a router has now. */
    void ReadAddresses(int32_t router);
    /** Whether both ends of a port's link are up now. */
    bool IsUp(int32_t port) const;
    /** Begin to note each packet's input: 0 for local traffic, and then the router's ports. */
    void TrackInputs();

    /** The first observation: nodes, names, wiring, properties, queue discs, and what is left out.
     */
    Fields Describe();

    /** Forget the network, and with it all of ns-3's objects. */
    void Release();

    std::vector<Router> routers;
    std::vector<Port> ports;

  private:
    struct Member
    {
        Ptr<Ipv4L3Protocol> ipv4;
        uint32_t interface;
        Ipv4Address address;
    };

    using Segment = std::vector<Member>;

    std::vector<Segment> FindSegments();
    void AddSegment(const Segment& segment);
    int32_t AddRouter(Ptr<Ipv4L3Protocol> ipv4);
    void AddPort(int32_t origin, int32_t target, const Member& member, bool leavesMember);
    void FindParts();

    Ints m_routerOfNode;
    std::unordered_map<uint32_t, int32_t> m_routerOfAddress;
    std::map<std::string, int32_t> m_leftOut; //!< how many of each kind
};

} // namespace ns3::pyagent
