#include "continuous-episode.h"

#include "ns3/double.h"
#include "ns3/fq-codel-queue-disc.h"
#include "ns3/pointer.h"
#include "ns3/pyagent-deadline-tag.h"
#include "ns3/red-queue-disc.h"
#include "ns3/simulator.h"
#include "ns3/string.h"
#include "ns3/uinteger.h"

namespace ns3::pyagent
{
namespace
{

constexpr uint32_t PPP_BYTES = 2; // which a queue disc does not count

NodeContainer
NodesOf(const Topology& topology)
{
    NodeContainer nodes;
    for (const Topology::Router& router : topology.routers)
    {
        nodes.Add(router.node);
    }
    return nodes;
}

/** One of ns-3's own queue discs, fitted to a port. */
Ptr<QueueDisc>
CreateStockDisc(const std::string& type,
                const Port& port,
                uint32_t bytes,
                QueueSize size,
                int64_t stream)
{
    const Ptr<QueueDisc> disc = ObjectFactory(type).Create<QueueDisc>();
    disc->SetMaxSize(size);
    if (const auto fair = DynamicCast<FqCoDelQueueDisc>(disc))
    {
        fair->SetQuantum(bytes);
    }
    if (const auto red = DynamicCast<RedQueueDisc>(disc))
    {
        // Thresholds of 0 are worked out from the link's rate.
        red->SetAttribute("MinTh", DoubleValue(0));
        red->SetAttribute("MaxTh", DoubleValue(0));
        red->SetAttribute("MeanPktSize", UintegerValue(bytes));
        red->SetAttribute("LinkBandwidth",
                          DataRateValue(DataRate(port.ReadProperties(0).bitsPerSecond)));
        red->SetAttribute("LinkDelay", TimeValue(port.GetDelay()));
        red->AssignStreams(stream);
    }
    return disc;
}

} // namespace

ContinuousEpisode::ContinuousEpisode(const Scenario& scenario, Settings settings)
    : Episode(scenario, std::move(settings)),
      m_traffic(scenario, 1 - scenario.tcpShare, STREAM_TASKS, true),
      m_times(CreateUniform(STREAM_TIMES)),
      m_controller(CreateObject<Controller>(NodesOf(m_topology)))
{
    m_controller->SetAttribute("Slot", TimeValue(m_topology.TimeOf(1)));
    m_controller->SetAttribute("Warmup", TimeValue(m_topology.TimeOf(scenario.warmupSlots)));
    Ledger& ledger = m_controller->GetLedger();
    ledger.countUntil = m_topology.TimeOf(scenario.trafficSlots);
    ledger.TraceConnectWithoutContext("Finished",
                                      MakeCallback(&ContinuousEpisode::NoteFinished, this));
    std::vector<MatchRow> matches;
    for (const int32_t dscp : scenario.dscps)
    {
        matches.push_back({static_cast<int32_t>(matches.size()), dscp, NONE});
    }
    m_controller->SetClasses(scenario.classes, matches, scenario.dropLate);
    InstallQueueDiscs();
    if (scenario.tcpShare > 0)
    {
        m_tcp.emplace(scenario, m_topology, ledger);
    }
}

ContinuousEpisode::~ContinuousEpisode()
{
    // While the members that the nodes call back are still there.
    Simulator::Destroy();
}

void
ContinuousEpisode::InstallQueueDiscs()
{
    std::vector<Ptr<SharedBuffer>> buffers;
    for (int32_t packets : m_scenario.buffers)
    {
        buffers.push_back(
            CreateObjectWithAttributes<SharedBuffer>("MaxPackets", UintegerValue(packets)));
    }
    for (const PortSpec& spec : m_scenario.ports)
    {
        const int32_t port = m_discs.size();
        const QueueSize size(QueueSizeUnit::PACKETS,
                             std::min(spec.buffer, m_scenario.buffers[spec.origin]));
        auto disc = CreateObject<PortQueueDisc>();
        disc->SetAttribute("SharedBuffer", PointerValue(buffers[spec.origin]));
        disc->SetAttribute("Quantum", UintegerValue(m_scenario.packetBytes - PPP_BYTES));
        disc->SetAttribute("MarkAt", UintegerValue(spec.markAt));
        disc->SetDiscipline(m_settings.discipline);
        // A stock disc decides for itself which packet to drop when it is full.
        disc->SetMaxSize(spec.queue.empty() ? size : QueueSize(QueueSizeUnit::PACKETS, INT32_MAX));
        if (!spec.queue.empty())
        {
            const Port& found = m_controller->GetMap().ports[port];
            auto only = CreateObject<QueueDiscClass>();
            only->SetQueueDisc(CreateStockDisc(spec.queue,
                                               found,
                                               m_scenario.packetBytes,
                                               size,
                                               STREAM_PORTS + port));
            disc->AddQueueDiscClass(only);
        }
        m_controller->Install(port, disc);
        m_discs.push_back(disc);
    }
}

void
ContinuousEpisode::Play(const Controller::Agent& agent)
{
    m_controller->Start([&](Fields observation, float reward, bool over) {
        if (over)
        {
            observation.Put("transfers", m_tcp ? m_tcp->Describe() : std::vector<TransferRow>());
            WriteCaptures();
        }
        return agent(std::move(observation), reward, over);
    });
    if (m_settings.ospf)
    {
        Simulator::ScheduleNow(&ContinuousEpisode::UpdateOspf, this);
    }
    m_controller->GetClock().isDriven = true;
    Simulator::ScheduleNow(&ContinuousEpisode::BeginSlot, this, 0);
    Simulator::Stop(m_topology.TimeOf(m_scenario.trafficSlots + m_scenario.drainSlots));
    Simulator::Run();
    m_controller->Finish();
}

void
ContinuousEpisode::BeginSlot(int32_t slot)
{
    m_slot = slot;
    ChangeLinks();
    if (slot == m_scenario.warmupSlots && !m_settings.flowMonitorFile.empty())
    {
        // Its probes follow only the packets that are sent from now on.
        m_flowMonitorHelper = std::make_unique<FlowMonitorHelper>();
        Monitor(m_flowMonitorHelper->InstallAll());
    }
    // The agent sees every slot until the network has drained. TCP may then wait for seconds on
    // a timer, so from there on only packets move the clock.
    SlotClock& clock = m_controller->GetClock();
    clock.Advance();
    clock.isDriven &= slot < m_scenario.trafficSlots || m_controller->GetLedger().GetInFlight() > 0;
    clock.isDriven ? ScheduleTraffic() : StopIfIdle();
    if (const std::optional<int32_t> next = clock.isDriven ? slot + 1 : NextChange())
    {
        Simulator::Schedule(m_topology.TimeOf(*next - slot),
                            &ContinuousEpisode::BeginSlot,
                            this,
                            *next);
    }
}

void
ContinuousEpisode::ScheduleTraffic()
{
    // A Poisson count at uniform times within the slot is a Poisson process.
    for (const Birth& birth : m_traffic.Draw(m_slot))
    {
        const Time last = m_topology.TimeOf(1) - NanoSeconds(1);
        const Time wait =
            Min(m_topology.TimeOf(birth.phase < 0 ? m_times->GetValue() : birth.phase), last);
        for (int32_t packet = 0; packet < birth.size; ++packet)
        {
            Simulator::Schedule(wait, &ContinuousEpisode::SendDatagram, this, birth);
        }
    }
    if (m_tcp)
    {
        m_tcp->BeginSlot(m_slot);
    }
}

void
ContinuousEpisode::SendDatagram(Birth birth)
{
    const Topology::Router& from = m_topology.routers[birth.source];
    const Marking& marking = birth.marking;
    auto packet = Create<Packet>(m_scenario.BytesOf(marking) - PPP_AND_IP_BYTES - UDP_BYTES);
    if (!m_scenario.classes.empty())
    {
        SocketIpTosTag dscp;
        dscp.SetTos(m_scenario.dscps[marking.trafficClass] << 2);
        packet->AddPacketTag(dscp);
    }
    if (marking.deadline >= 0)
    {
        DeadlineTag deadline;
        deadline.due = Simulator::Now() + m_topology.TimeOf(marking.deadline);
        packet->AddPacketTag(deadline);
    }
    // With a route in hand, IPv4 does not build the header twice.
    Ipv4Header header;
    header.SetDestination(m_topology.routers[birth.destination].address);
    header.SetProtocol(UdpL4Protocol::PROT_NUMBER);
    Socket::SocketErrno error;
    const auto route = from.ipv4->GetRoutingProtocol()->RouteOutput(packet, header, nullptr, error);
    from.udp->Send(packet, from.address, header.GetDestination(), UDP_PORT, UDP_PORT, route);
}

Ptr<Ipv4Route>
ContinuousEpisode::Originate(int32_t router, Ptr<Packet> packet, const Ipv4Header& header)
{
    // Without a packet, a socket only asks for its source address. A packet without a route is
    // dropped by way of the loopback, so that ns-3's traces see it.
    const Ptr<Ipv4Route> route = packet ? OspfRoute(router, header) : nullptr;
    return route ? route : m_topology.routers[router].loopback;
}

bool
ContinuousEpisode::Receive(int32_t router,
                           uint32_t interface,
                           Ptr<const Packet> packet,
                           const Ipv4Header& header)
{
    const auto& routing = m_topology.routers[router].routing;
    if (m_topology.RouterAt(header.GetDestination()) == router)
    {
        // Unless it was on a link that failed, and has come back since.
        const bool isLive =
            m_settings.linkChanges.empty() || m_controller->GetLedger().Find(*packet);
        if (isLive)
        {
            routing->Deliver(packet, header, interface);
        }
        return isLive;
    }
    const bool mayForward = interface > 0 && !m_scenario.isHost[router];
    const Ptr<Ipv4Route> route = mayForward ? OspfRoute(router, header) : nullptr;
    if (route)
    {
        routing->Forward(route, packet, header);
    }
    return route != nullptr;
}

Ptr<Ipv4Route>
ContinuousEpisode::OspfRoute(int32_t router, const Ipv4Header& header) const
{
    const int32_t destination = m_topology.RouterAt(header.GetDestination());
    const bool reaches = m_settings.ospf && m_topology.OspfReaches(router, destination);
    return reaches ? m_topology.routers[router].routing->AskOspf(header) : nullptr;
}

void
ContinuousEpisode::NoteFinished(const Journey& journey, Fate fate)
{
    (fate == DELIVERED ? delivered : dropped) += journey.carriesData;
    const SlotClock& clock = m_controller->GetClock();
    if (!clock.isDriven && m_controller->GetLedger().GetInFlight() == 0 && m_idleCheck.IsExpired())
    {
        // Only after the socket has had this packet is it known whether a transfer is finished.
        m_idleCheck = Simulator::ScheduleNow(&ContinuousEpisode::StopIfIdle, this);
    }
}

void
ContinuousEpisode::StopIfIdle()
{
    if (m_controller->GetLedger().GetInFlight() == 0 && !(m_tcp && m_tcp->unfinished))
    {
        Simulator::Stop();
    }
}

void
ContinuousEpisode::DropAllOn(int32_t link)
{
    m_controller->GetLedger().DropAllOn(link);
    m_discs[2 * link]->Flush();
    m_discs[2 * link + 1]->Flush();
}

void
ContinuousEpisode::UpdateOspf()
{
    m_topology.ComputeOspf();
}

void
ContinuousEpisode::Consume(Ptr<Packet>)
{
}

} // namespace ns3::pyagent
