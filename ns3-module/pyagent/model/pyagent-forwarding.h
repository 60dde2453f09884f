#pragma once

#include "pyagent-cost-table.h"
#include "pyagent-forwarding-table.h"

#include "ns3/ipv4-route.h"

namespace ns3::pyagent
{

/** Picks each packet's route from the agent's table, for all routers. */
class Forwarding
{
  public:
    /** \param properties as for CostTable */
    Forwarding(NetworkMap& map,
               SlotClock& clock,
               Ledger& ledger,
               TrafficClasses& classes,
               const std::vector<PropertiesRow>& properties);

    /** Carry out an action's `table`, and its changes to weights or costs. */
    void Act(Fields& action);
    /** Whether the agent has set a table. */
    bool IsActive() const;
    /** The router at this address, if that is another one that links lead to; else NONE. */
    int32_t DestinationFrom(int32_t router, Ipv4Address address) const;
    /**
     * \param packet its transport header and payload, or null if a socket only asks for a route
     * \param interface that it came in by; NONE at its source
     * \return null if the table has no next hop
     */
    Ptr<Ipv4Route> Route(int32_t router,
                         int32_t destination,
                         const Ipv4Header& header,
                         const Packet* packet,
                         int32_t interface);

  private:
    /** One direction of a connection keeps its path while its packets follow each other closely. */
    struct Flowlet
    {
        Path path;
        Time lastSent;
    };

    struct Choice
    {
        int32_t source;
        int32_t destination;
        std::optional<uint64_t> flow;     //!< if it is hashed
        Path path;                        //!< if it has one
        const Journey* journey = nullptr; //!< if costs are by class
    };

    /** \param back as for CostTable::Pick */
    int32_t NextPort(int32_t router, int32_t back, const Choice& choice);
    void Extend(Ints& path, int32_t port) const;
    Path FollowFlowlet(uint64_t connection, int32_t router, const Choice& choice);
    bool HasPaused(const Flowlet& flowlet) const;
    Path DrawPath(int32_t router, const Choice& choice);
    double Draw();

    NetworkMap& m_map;
    SlotClock& m_clock;
    Ledger& m_ledger;
    TrafficClasses& m_classes;
    const std::vector<PropertiesRow>& m_properties;
    ForwardingTable m_table;
    CostTable m_costs;
    std::optional<TableRow> m_settings;
    uint64_t m_draws = 0;
    std::unordered_map<uint64_t, Flowlet> m_flowlets;
    size_t m_flowletsBeforeSweep = 1024;
    Path m_newPath; //!< of the packet that is being sent, and has no journey yet
};

} // namespace ns3::pyagent
