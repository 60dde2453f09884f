#pragma once

#include "forwarding-table.h"
#include "topology.h"

#include "ns3/random-variable-stream.h"

#include <memory>

namespace ns3::pyagent
{

/** One direction of a connection. It keeps its path while its packets follow each other closely. */
class Flowlet
{
  public:
    /** Ports, from the source on; null if the table leads nowhere. */
    using Path = std::shared_ptr<const Ints>;

    /** What a new path is drawn from. */
    struct Network
    {
        const Scenario& scenario;
        const Topology& topology;
        const ForwardingTable& table;
        UniformRandomVariable& draws;
    };

    /** The path of a packet that is sent now. */
    Path Follow(const Network& network, int32_t source, int32_t destination);

  private:
    void Renew(const Network& network, int32_t source, int32_t destination);

    Path m_path;
    Time m_gap;
    Time m_lastSent;
};

} // namespace ns3::pyagent
