#pragma once

#include "pyagent-fields.h"

#include <cmath>
#include <queue>

namespace ns3::pyagent
{

/**
 * Each router's least distance to one of them, by Dijkstra's algorithm; infinite where cut off.
 * \param ports objects with an `origin` and a `target`. Link l is ports 2l and 2l + 1.
 * \param lengthOf from a port's number to its length
 */
template <typename Ports, typename Length>
Reals
DistancesTo(int32_t destination, size_t routers, const Ports& ports, Length lengthOf)
{
    std::vector<Ints> inward(routers);
    for (size_t port = 0; port < ports.size(); ++port)
    {
        inward[ports[port].target].push_back(port);
    }
    Reals distances(routers, HUGE_VAL);
    using Reached = std::pair<double, int32_t>;
    std::priority_queue<Reached, std::vector<Reached>, std::greater<>> frontier;
    for (frontier.emplace(0, destination); !frontier.empty();)
    {
        const auto [distance, router] = frontier.top();
        frontier.pop();
        if (distance < distances[router])
        {
            distances[router] = distance;
            for (const int32_t port : inward[router])
            {
                frontier.emplace(distance + lengthOf(port), ports[port].origin);
            }
        }
    }
    return distances;
}

} // namespace ns3::pyagent
