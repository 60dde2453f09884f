#pragma once

#include "scenario.h"

namespace ns3::pyagent
{

/** Weighted next hops, by port, destination and, if the agent wants, source. */
class ForwardingTable
{
  public:
    /** As pyagent.sim.policy.Split. */
    enum Split : int32_t
    {
        FLOWLET,
        FLOW,
        CONNECTION,
    };

    explicit ForwardingTable(const Scenario& scenario);

    /** Clear all weights, and say how they are keyed and used from now on. */
    void Configure(bool bySource, Split newSplit);
    /** Set the weights at flat indices into [source,] port, destination. */
    void Update(const Ints& cells, const Reals& weights);

    /** The port on which \p draw, in [0, 1), falls; NONE if no port has weight. */
    int32_t Pick(int32_t router, int32_t source, int32_t destination, double draw) const;

    /**
     * A flow's fixed draw, as in pyagent.routing.static. The salt keeps one router's choice from
     * deciding the next one's.
     */
    static double Hash(uint64_t flow, uint64_t salt);

    Split split = FLOWLET;

  private:
    const Scenario& m_scenario;
    bool m_bySource = false;
    std::vector<float> m_weights;
};

} // namespace ns3::pyagent
