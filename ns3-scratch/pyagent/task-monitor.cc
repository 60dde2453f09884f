#include "task-monitor.h"

#include "ns3/ipv4-flow-probe.h"
#include "ns3/simulator.h"
#include "ns3/udp-header.h"

namespace ns3::pyagent
{
namespace
{

class RouterProbe : public FlowProbe
{
  public:
    explicit RouterProbe(Ptr<FlowMonitor> monitor)
        : FlowProbe(monitor)
    {
    }
};

Ipv4FlowProbe::DropReason
ReasonFor(Fate fate)
{
    switch (fate)
    {
    case BUFFER_FULL:
    case LATE:
        return Ipv4FlowProbe::DROP_QUEUE_DISC;
    case HOP_LIMIT:
        return Ipv4FlowProbe::DROP_TTL_EXPIRE;
    case LINK_DOWN:
        return Ipv4FlowProbe::DROP_INTERFACE_DOWN;
    default:
        return Ipv4FlowProbe::DROP_NO_ROUTE;
    }
}

} // namespace

TaskMonitor::TaskMonitor(const Scenario& scenario, const Topology& topology)
    : monitor(CreateObject<FlowMonitor>()),
      m_topology(topology),
      m_ipBytes(scenario.packetBytes - PPP_AND_IP_BYTES + Ipv4Header().GetSerializedSize()),
      m_classifier(Create<Ipv4FlowClassifier>())
{
    monitor->AddFlowClassifier(m_classifier);
    while (m_probes.size() < topology.routers.size())
    {
        m_probes.push_back(CreateObject<RouterProbe>(monitor));
    }
    Simulator::ScheduleDestroy(&Object::Dispose, monitor);
}

void
TaskMonitor::NoteBirth(int32_t number, const Birth& birth)
{
    Ipv4Header ip;
    ip.SetSource(m_topology.routers[birth.source].address);
    ip.SetDestination(m_topology.routers[birth.destination].address);
    ip.SetProtocol(UdpL4Protocol::PROT_NUMBER);
    UdpHeader udp;
    udp.SetSourcePort(UDP_PORT);
    udp.SetDestinationPort(UDP_PORT);
    auto payload = Create<Packet>();
    payload->AddHeader(udp);
    Packets& packets = m_tasks[number];
    packets.ids.resize(birth.size);
    for (FlowPacketId& id : packets.ids)
    {
        m_classifier->Classify(ip, payload, &packets.flow, &id);
        monitor->ReportFirstTx(m_probes[birth.source], packets.flow, id, m_ipBytes);
    }
}

void
TaskMonitor::NoteForwarding(int32_t number, int32_t router)
{
    if (const auto task = m_tasks.find(number); task != m_tasks.end())
    {
        for (FlowPacketId id : task->second.ids)
        {
            monitor->ReportForwarding(m_probes[router], task->second.flow, id, m_ipBytes);
        }
    }
}

void
TaskMonitor::NoteEnd(int32_t number, int32_t router, Fate fate)
{
    if (const auto task = m_tasks.extract(number))
    {
        const FlowId flow = task.mapped().flow;
        for (FlowPacketId id : task.mapped().ids)
        {
            fate == DELIVERED
                ? monitor->ReportLastRx(m_probes[router], flow, id, m_ipBytes)
                : monitor->ReportDrop(m_probes[router], flow, id, m_ipBytes, ReasonFor(fate));
        }
    }
}

} // namespace ns3::pyagent
