#pragma once

#include "pyagent-network-map.h"

namespace ns3::pyagent
{

/** Weighted next hops, by port, destination and, if the agent wants, source. */
class ForwardingTable
{
  public:
    explicit ForwardingTable(const NetworkMap& map);

    /** Clear all weights, and say how they are keyed from now on. */
    void Clear(bool bySource);
    /** Set the weights at flat indices into [source,] port, destination. */
    void Update(const Ints& cells, const Reals& weights);

    /** The port on which \p draw, in [0, 1), falls; NONE if no port has weight. */
    int32_t Pick(int32_t router, int32_t source, int32_t destination, double draw) const;

  private:
    const NetworkMap& m_map;
    bool m_bySource = false;
    std::vector<float> m_weights;
};

} // namespace ns3::pyagent
