#include "flowlet.h"

#include "ns3/simulator.h"

namespace ns3::pyagent
{

Flowlet::Path
Flowlet::Follow(const Network& network, int32_t source, int32_t destination)
{
    if (!m_path || Simulator::Now() - m_lastSent > m_gap)
    {
        Renew(network, source, destination);
    }
    m_lastSent = Simulator::Now();
    return m_path;
}

void
Flowlet::Renew(const Network& network, int32_t source, int32_t destination)
{
    // The whole path comes from one table: hops kept from different tables could form a loop.
    Ints path;
    double slots = 1;
    m_path = nullptr;
    for (int32_t router = source; router != destination;)
    {
        const int32_t port =
            network.table.Pick(router, source, destination, network.draws.GetValue());
        if (port == NONE || path.size() >= network.scenario.buffers.size())
        {
            return;
        }
        path.push_back(port);
        slots += network.scenario.ports[port].delay;
        router = network.scenario.ports[port].target;
    }
    m_path = std::make_shared<const Ints>(std::move(path));
    m_gap = network.topology.TimeOf(slots);
}

} // namespace ns3::pyagent
