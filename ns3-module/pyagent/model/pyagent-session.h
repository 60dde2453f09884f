#pragma once

#include "pyagent-connections.h"
#include "pyagent-controller.h"

#include "ns3/default-simulator-impl.h"

namespace ns3::pyagent
{

/**
 * This process's connection to its agent. Each simulation, from its first Run to its Destroy, is an
 * episode: the network is described, the agent answers with a setup, and a Controller takes over.
 */
class Session
{
  public:
    static Session& Get();

    /** Where the agent listens. At first this is the environment's PYAGENT_ENDPOINT, if any. */
    std::string endpoint;
    /** The nodes whose routing and queues the agent may take over; if empty, all. */
    NodeContainer chosen;

    /** Begin an episode, unless one is under way, there is no agent, or there is no network yet. */
    void Attach();

  private:
    Session();

    /** \return the agent's setup, or nothing if it asks to stop. */
    std::optional<Fields> Introduce(const Fields& description, size_t routers, size_t ports);
    void EndEpisode();
    void EndProcess();

    std::optional<GymBridge> m_bridge;
    Ptr<Controller> m_controller;
    std::vector<Ptr<Controller>> m_finished; //!< the nodes' trace sources may still call them
    std::deque<Connections> m_connections;   //!< one for each episode, for the same reason
    std::optional<Fields> m_unroutable;      //!< the description of a simulation without a network
};

/** Attaches the Session as a script calls Simulator::Run, so that the script needs no edit. */
class AttachingSimulatorImpl : public DefaultSimulatorImpl
{
  public:
    static TypeId GetTypeId();

    void Run() override;
};

} // namespace ns3::pyagent
