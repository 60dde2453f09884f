#include "forwarding-table.h"

#include <cmath>

namespace ns3::pyagent
{

ForwardingTable::ForwardingTable(const Scenario& scenario)
    : m_scenario(scenario)
{
}

void
ForwardingTable::Configure(bool bySource, Split newSplit)
{
    const size_t routers = m_scenario.buffers.size();
    const size_t cells = (bySource ? routers : 1) * m_scenario.ports.size() * routers;
    Require(cells <= 200'000'000, "the forwarding table is too large");
    m_weights.assign(cells, 0);
    m_bySource = bySource;
    split = newSplit;
}

void
ForwardingTable::Update(const Ints& cells, const Reals& weights)
{
    Require(cells.size() == weights.size(), "'cells' and 'weights' differ in length");
    for (size_t at = 0; at < cells.size(); ++at)
    {
        Require(IsIndex(cells[at], m_weights.size()), "a cell lies outside the table");
        Require(weights[at] >= 0 && weights[at] < 1e30, "a weight is negative or not finite");
        m_weights[cells[at]] = weights[at];
    }
}

int32_t
ForwardingTable::Pick(int32_t router, int32_t source, int32_t destination, double draw) const
{
    if (m_weights.empty())
    {
        return NONE;
    }
    const size_t routers = m_scenario.buffers.size();
    const size_t first = m_bySource ? source * m_scenario.ports.size() : 0;
    auto weight = [&](int32_t port) { return m_weights[(first + port) * routers + destination]; };
    double left = 0;
    for (int32_t port : m_scenario.routerPorts[router])
    {
        left += weight(port) * draw;
    }
    int32_t picked = NONE;
    for (int32_t port : m_scenario.routerPorts[router])
    {
        if (weight(port) > 0 && left >= 0)
        {
            picked = port;
            left -= weight(port);
        }
    }
    return picked;
}

double
ForwardingTable::Hash(uint64_t flow, uint64_t salt)
{
    // Multiply and fold until every input bit has reached the high ones.
    uint64_t mixed = flow;
    for (int round = 0; round < 3; ++round)
    {
        mixed = (mixed + salt) * 0x9E3779B97F4A7C15ULL;
        mixed ^= mixed >> 31;
    }
    return std::ldexp(static_cast<double>(mixed >> 11), -53);
}

} // namespace ns3::pyagent
