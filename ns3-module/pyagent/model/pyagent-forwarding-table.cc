#include "pyagent-forwarding-table.h"

namespace ns3::pyagent
{

ForwardingTable::ForwardingTable(const NetworkMap& map)
    : m_map(map)
{
}

void
ForwardingTable::Clear(bool bySource)
{
    const size_t routers = m_map.routers.size();
    const size_t cells = (bySource ? routers : 1) * m_map.ports.size() * routers;
    Require(cells <= 200'000'000, "the forwarding table is too large");
    m_weights.assign(cells, 0);
    m_bySource = bySource;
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
    const size_t routers = m_map.routers.size();
    const size_t first = m_bySource ? source * m_map.ports.size() : 0;
    auto weight = [&](int32_t port) { return m_weights[(first + port) * routers + destination]; };
    double left = 0;
    for (int32_t port : m_map.routers[router].ports)
    {
        left += weight(port) * draw;
    }
    int32_t picked = NONE;
    for (int32_t port : m_map.routers[router].ports)
    {
        if (weight(port) > 0 && left >= 0)
        {
            picked = port;
            left -= weight(port);
        }
    }
    return picked;
}

} // namespace ns3::pyagent
