#pragma once

#include "ns3/node-container.h"

namespace ns3
{

/**
 * Hands chosen nodes to a Python agent. Their routing and queues are the agent's to set, and all
 * packets are counted. If no agent started the program and no port is set, it does nothing.
 */
class PyagentHelper
{
  public:
    /** Connect to an agent that listens on this loopback port, as ns3-gym's does. 0 is none. */
    void SetPort(uint16_t port) const;
    /** Call it before Simulator::Run. The network is read when the simulation starts. */
    void Install(const NodeContainer& nodes) const;
    void InstallAll() const;
};

} // namespace ns3
