#pragma once

#include "pyagent-journey.h"
#include "pyagent-network-map.h"
#include "pyagent-slot-clock.h"

namespace ns3::pyagent
{

/** Gives each packet its class and its deadline, and knows how much time it has left. */
class TrafficClasses
{
  public:
    /** \param properties each port's, which the owner keeps up to date */
    TrafficClasses(const NetworkMap& map,
                   const SlotClock& clock,
                   const std::vector<PropertiesRow>& properties);

    void Set(std::vector<ClassRow> classes, std::vector<MatchRow> matches);
    /** 0 if there are no classes. */
    size_t GetN() const;
    Reals GetWeights() const;
    /** A rate or a delay has changed. */
    void ForgetDelays();

    /**
     * Set a new packet's class, bytes and due time, from its source, destination and birth.
     * \param isWhole false while a socket only asks for a route, and has written no UDP header
     */
    void Describe(Journey& journey, const Ipv4Header& header, const Packet& packet, bool isWhole);
    /** The latest time at which the packet can start on this port, and still be in time. */
    Time LastStart(const Journey& journey, int32_t port);
    /** The same, for the quickest of a router's ports. */
    Time LastStartFrom(const Journey& journey, int32_t router);

  private:
    int32_t Classify(const Ipv4Header& header, const Packet& packet, bool hasPorts) const;
    double StepsToCross(int32_t port, uint32_t bytes) const;
    /** In ns-3's time steps; 0 if a router is outside the network, or cut off. */
    double LeastSteps(int32_t router, int32_t destination, uint32_t bytes);

    const NetworkMap& m_map;
    const SlotClock& m_clock;
    const std::vector<PropertiesRow>& m_properties;
    std::vector<ClassRow> m_classes;
    std::vector<MatchRow> m_matches;
    std::unordered_map<uint64_t, Reals> m_distances; //!< by destination and bytes
};

} // namespace ns3::pyagent
