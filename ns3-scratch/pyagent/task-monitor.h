#pragma once

#include "episode.h"

#include "ns3/ipv4-flow-classifier.h"

#include <unordered_map>

namespace ns3::pyagent
{

/**
 * Tells a FlowMonitor of slotted timing's tasks. Its stock probes would miss the time that a task
 * waits at its source, and every task that a router refuses.
 */
class TaskMonitor
{
  public:
    TaskMonitor(const Scenario& scenario, const Topology& topology);

    void NoteBirth(int32_t number, const Birth& birth);
    /** Like NoteEnd, this ignores a task whose birth was not noted. */
    void NoteForwarding(int32_t number, int32_t router);
    void NoteEnd(int32_t number, int32_t router, Fate fate);

    const Ptr<FlowMonitor> monitor;

  private:
    struct Packets
    {
        FlowId flow;
        std::vector<FlowPacketId> ids;
    };

    const Topology& m_topology;
    const uint32_t m_ipBytes;
    Ptr<Ipv4FlowClassifier> m_classifier;
    std::vector<Ptr<FlowProbe>> m_probes; //!< by router
    std::unordered_map<int32_t, Packets> m_tasks;
};

} // namespace ns3::pyagent
