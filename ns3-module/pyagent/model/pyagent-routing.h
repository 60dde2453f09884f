#pragma once

#include "pyagent-forwarding.h"

#include "ns3/ipv4-list-routing.h"

namespace ns3::pyagent
{

template <typename A, typename B, typename C, typename Unicast, typename... Rest>
Unicast UnicastParameter(bool (Ipv4RoutingProtocol::*)(A, B, C, Unicast, Rest...));

/** RouteInput takes its callbacks by value in ns-3.37, and by reference in later versions. */
template <typename T>
using Passed = std::conditional_t<
    std::is_reference_v<decltype(UnicastParameter(&Ipv4RoutingProtocol::RouteInput))>,
    const T&,
    T>;

/**
 * Routes by the agent's table, and leaves all else to the routing that the node had before.
 *
 * It is a list of that routing's protocols, so that ns-3's helpers still find them.
 */
class AgentRouting : public Ipv4ListRouting
{
  public:
    static TypeId GetTypeId();

    /** \param onChange called when one of the node's interfaces or addresses has changed */
    AgentRouting(Forwarding& forwarding,
                 int32_t router,
                 Ptr<Ipv4RoutingProtocol> native,
                 std::function<void()> onChange);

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
    void NotifyInterfaceUp(uint32_t interface) override;
    void NotifyInterfaceDown(uint32_t interface) override;
    void NotifyAddAddress(uint32_t interface, Ipv4InterfaceAddress address) override;
    void NotifyRemoveAddress(uint32_t interface, Ipv4InterfaceAddress address) override;
    void SetIpv4(Ptr<Ipv4> ipv4) override;
    void PrintRoutingTable(Ptr<OutputStreamWrapper> stream, Time::Unit unit) const override;
    uint32_t GetNRoutingProtocols() const override;
    Ptr<Ipv4RoutingProtocol> GetRoutingProtocol(uint32_t index, int16_t& priority) const override;

  private:
    void DoDispose() override;
    Ipv4Address SourceFor(const Ipv4Header& header);

    Forwarding& m_forwarding;
    const int32_t m_router;
    Ptr<Ipv4RoutingProtocol> m_native;
    std::function<void()> m_onChange;
    Ptr<Ipv4> m_own;
    std::unordered_map<uint32_t, Ipv4Address> m_sources; //!< by destination address
};

} // namespace ns3::pyagent
