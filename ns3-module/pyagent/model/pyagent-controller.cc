#include "pyagent-controller.h"

#include "pyagent-routing.h"
#include "pyagent-watch.h"

#include "ns3/boolean.h"
#include "ns3/log.h"

#include <cmath>
#include <utility>

namespace ns3::pyagent
{

NS_LOG_COMPONENT_DEFINE("PyagentController");
NS_OBJECT_ENSURE_REGISTERED(Controller);

namespace
{

constexpr int32_t READING_SLOTS = 16; // between readings of rates, delays and buffers

/** One limit as large as the port's queue disc and device queue together. */
QueueSize
WholeBuffer(const Port& port)
{
    const PropertiesRow row = port.ReadProperties(0);
    const double bytes = row.bufferBytes + row.bufferPackets * port.device->GetMtu();
    return row.bufferBytes > 0
               ? QueueSize(QueueSizeUnit::BYTES, std::min(bytes, 2e9))
               : QueueSize(QueueSizeUnit::PACKETS, std::min(row.bufferPackets, 2e9));
}

} // namespace

TypeId
Controller::GetTypeId()
{
    static TypeId tid = TypeId("ns3::pyagent::Controller")
                            .SetParent<Object>()
                            .SetGroupName("Pyagent")
                            .AddConstructor<Controller>()
                            .AddAttribute("Slot",
                                          "The time between observations",
                                          TimeValue(MilliSeconds(1)),
                                          MakeTimeAccessor(&Controller::SetSlot),
                                          MakeTimeChecker())
                            .AddAttribute("Warmup",
                                          "Packets that are born earlier do not count",
                                          TimeValue(Time(0)),
                                          MakeTimeAccessor(&Controller::m_warmup),
                                          MakeTimeChecker())
                            .AddTraceSource("Exchange",
                                            "The agent has answered this slot's observation",
                                            MakeTraceSourceAccessor(&Controller::m_exchangeTrace),
                                            "ns3::pyagent::Controller::ExchangeCallback");
    return tid;
}

Controller::Controller(const NodeContainer& first)
    : m_map(first),
      m_classes(m_map, m_clock, m_properties),
      m_ledger(CreateObject<Ledger>(m_map, m_clock, m_classes)),
      m_forwarding(m_map, m_clock, *m_ledger, m_classes, m_properties),
      m_isChosen(m_map.routers.size(), true),
      m_discs(m_map.ports.size()),
      m_isUp(m_map.ports.size() / 2, true)
{
    WatchNetwork(*m_ledger, m_map);
}

void
Controller::SetSlot(Time length)
{
    m_clock.length = Max(length, TimeStep(1));
}

void
Controller::Choose(const NodeContainer& nodes)
{
    m_isChosen.assign(m_isChosen.size(), false);
    for (auto node = nodes.Begin(); node != nodes.End(); ++node)
    {
        if (const int32_t router = m_map.RouterOf(*node); router != NONE)
        {
            m_isChosen[router] = true;
        }
    }
}

void
Controller::SetClasses(std::vector<ClassRow> classes, std::vector<MatchRow> matches, bool dropLate)
{
    m_classes.Set(std::move(classes), std::move(matches));
    m_dropsLate = dropLate;
}

void
Controller::Start(Agent agent)
{
    m_agent = std::move(agent);
    m_ledger->countFrom = m_warmup;
    for (const Port& port : m_map.ports)
    {
        m_properties.push_back(port.ReadProperties(m_properties.size()));
    }
    m_clock.onNewSlot = [this] { BeginSlot(); };
}

void
Controller::BeginSlot()
{
    if (!m_agent)
    {
        return;
    }
    PollLinks();
    const int32_t slot = m_clock.GetSlot();
    TakeSamples(slot);
    if (slot < m_nextExchange && m_linkChanges.empty())
    {
        return;
    }
    Fields observation = Observe();
    const int32_t dropped = m_ledger->Report(observation);
    std::optional<Fields> action = m_agent(std::move(observation), -dropped, false);
    if (action && action->TakeOne<int32_t>("list_queues"))
    {
        // The agent needs the list before it can answer, and from now on in each observation.
        m_listsQueues = true;
        m_map.TrackInputs();
        Fields list;
        list.Put("queued", m_ledger->ListQueued());
        action = m_agent(std::move(list), 0, false);
    }
    if (!action)
    {
        NS_LOG_INFO("the agent stops the simulation in slot " << slot);
        m_agent = nullptr;
        Simulator::Stop();
        return;
    }
    Act(*action);
    m_exchangeTrace(slot);
}

void
Controller::TakeSamples(int32_t slot)
{
    for (; !m_sampleSlots.empty() && m_sampleSlots.front() <= slot; m_sampleSlots.pop_front())
    {
        const Time until = Min(Simulator::Now(), m_clock.length * int64_t{m_sampleSlots.front()});
        for (size_t port = 0; port < m_map.ports.size(); ++port)
        {
            m_samples.push_back(m_ledger->GetMeter(port).GetTotals(m_clock, until));
        }
    }
}

void
Controller::PollLinks()
{
    for (int32_t link = 0; link < static_cast<int32_t>(m_isUp.size()); ++link)
    {
        if (const bool up = m_map.IsUp(2 * link); up != m_isUp[link])
        {
            m_isUp[link] = up;
            m_linkChanges.push_back({m_clock.GetSlot(), link, up});
        }
    }
}

Fields
Controller::Observe()
{
    Fields observation;
    observation.ints["slot"] = {m_clock.GetSlot()};
    std::vector<PortRow> ports;
    std::vector<PropertiesRow> changed;
    const bool reads = m_clock.GetSlot() >= m_nextReading;
    for (int32_t number = 0; number < static_cast<int32_t>(m_map.ports.size()); ++number)
    {
        const Port& port = m_map.ports[number];
        const int32_t served = m_discs[number] ? m_discs[number]->GetServed() : NONE;
        const int32_t bytes = std::min<uint32_t>(port.GetBytes(), INT32_MAX);
        ports.push_back({m_isUp[number / 2], bytes, served});
        if (!reads)
        {
            continue;
        }
        if (const PropertiesRow now = port.ReadProperties(number);
            std::memcmp(&now, &m_properties[number], sizeof(now)) != 0)
        {
            changed.push_back(m_properties[number] = now);
        }
    }
    m_nextReading = reads ? m_clock.GetSlot() + READING_SLOTS : m_nextReading;
    observation.Put("ports", ports);
    if (!changed.empty())
    {
        observation.Put("properties", changed);
        m_classes.ForgetDelays();
    }
    if (!m_linkChanges.empty())
    {
        observation.PutAndClear("link_changes", m_linkChanges);
    }
    if (m_listsQueues)
    {
        observation.Put("queued", m_ledger->ListQueued());
    }
    return observation;
}

void
Controller::Act(Fields& action)
{
    const bool wasRouting = m_forwarding.IsActive();
    m_forwarding.Act(action);
    if (!wasRouting && m_forwarding.IsActive())
    {
        InstallRouting();
    }
    if (const auto discipline = action.TakeOne<int32_t>("discipline"))
    {
        Require(IsIndex(*discipline, m_classes.GetN() ? LSTF + 1 : PRIORITY),
                "'discipline' names none");
        InstallQueueDiscs(static_cast<Discipline>(*discipline));
    }
    SetPriorities(action.Take<PriorityRow>("priorities"));
    for (const int32_t slot : action.Take<int32_t>("sample_slots"))
    {
        m_sampleSlots.push_back(slot);
    }
    m_ledger->reportsPaths |= action.TakeOne<int32_t>("list_paths").has_value();
    const int32_t slots = action.TakeOne<int32_t>("slots").value_or(1);
    Require(slots > 0, "'slots' is one number above 0");
    m_nextExchange = int64_t{m_clock.GetSlot()} + slots;
    action.RequireAllTaken();
}

void
Controller::InstallRouting()
{
    for (int32_t router = 0; router < static_cast<int32_t>(m_map.routers.size()); ++router)
    {
        const Ptr<Ipv4L3Protocol> ipv4 = m_map.routers[router].ipv4;
        if (!ipv4 || !m_isChosen[router])
        {
            continue;
        }
        auto onChange = [this, router] {
            if (m_agent)
            {
                m_map.ReadAddresses(router);
                m_clock.Notice();
                PollLinks();
            }
        };
        const auto native = ipv4->GetRoutingProtocol();
        ipv4->SetRoutingProtocol(
            CreateObject<AgentRouting>(m_forwarding, router, native, onChange));
    }
}

void
Controller::InstallQueueDiscs(Discipline discipline)
{
    for (size_t number = 0; number < m_map.ports.size(); ++number)
    {
        const Port& port = m_map.ports[number];
        const bool isBridged = port.device != port.interface->GetDevice();
        if (!m_discs[number] && port.sends && !isBridged && m_isChosen[port.origin])
        {
            auto disc = CreateObject<PortQueueDisc>();
            disc->SetMaxSize(WholeBuffer(port));
            Install(number, disc);
            // The buffer is as large as before, though the device's queue now stays empty.
            m_properties[number] = port.ReadProperties(number);
        }
        if (m_discs[number])
        {
            m_discs[number]->SetDiscipline(discipline);
        }
    }
}

void
Controller::Install(int32_t number, Ptr<PortQueueDisc> disc)
{
    Port& port = m_map.ports[number];
    m_map.TrackInputs();
    disc->FeedSingly(port.device);
    if (m_classes.GetN())
    {
        disc->UseClasses(m_classes.GetWeights(), [this, number](const Packet& packet) {
            return UrgencyAt(number, packet);
        });
        disc->SetChooser([this, number] { return AskForClass(number); });
        disc->SetAttribute("DropLate", BooleanValue(m_dropsLate));
    }
    port.SetQueueDisc(disc);
    WatchQueueDisc(*m_ledger, disc, port.origin);
    m_discs[number] = disc;
}

void
Controller::SetPriorities(const std::vector<PriorityRow>& rows)
{
    if (rows.empty() && !m_hasPriorities)
    {
        return;
    }
    m_hasPriorities = !rows.empty();
    std::vector<Ints> byPort(m_discs.size());
    for (const PriorityRow& row : rows)
    {
        Require(
            IsIndex(row.port, m_discs.size()) &&
                IsIndex(row.input, m_map.routers[m_map.ports[row.port].origin].ports.size() + 1),
            "a priority names no queue");
        byPort[row.port].push_back(row.input);
    }
    for (size_t port = 0; port < m_discs.size(); ++port)
    {
        if (m_discs[port])
        {
            m_discs[port]->SetPriorities(byPort[port]);
        }
    }
}

Urgency
Controller::UrgencyAt(int32_t port, const Packet& packet)
{
    const Journey* journey = m_ledger->Find(packet);
    if (!journey)
    {
        // ARP and routing protocols must not starve.
        return {0, Simulator::Now(), Simulator::Now(), false};
    }
    return {journey->trafficClass,
            journey->due,
            m_classes.LastStart(*journey, port),
            journey->carriesData};
}

int32_t
Controller::AskForClass(int32_t port)
{
    if (!m_agent)
    {
        return NONE;
    }
    const FairQueueing::Queues& queues = m_discs[port]->GetRankedQueues();
    const Time now = Simulator::Now();
    std::vector<ChoiceRow> rows;
    for (const Ptr<RankedQueue>& queue : queues)
    {
        for (const RankedQueue::Entry& entry : queue->GetEntries())
        {
            const Journey* journey = m_ledger->Find(*entry.item->GetPacket());
            const bool isKnown = journey && IsIndex(journey->destination, m_map.routers.size());
            const Time lastStart = entry.urgency.lastStart;
            rows.push_back({1.0 * port,
                            1.0 * entry.urgency.trafficClass,
                            journey ? journey->number : 0.0,
                            1.0 * (isKnown ? journey->destination : m_map.ports[port].target),
                            1.0 * (journey ? journey->birthSlot : m_clock.GetSlot()),
                            lastStart == Time::Max() ? HUGE_VAL : m_clock.InSlots(lastStart - now),
                            1.0 * entry.item->GetSize()});
        }
    }
    Fields question;
    question.Put("choice", rows);
    std::optional<Fields> answer = m_agent(std::move(question), 0, false);
    if (!answer)
    {
        m_agent = nullptr;
        Simulator::Stop();
        return NONE;
    }
    const int32_t chosen = answer->TakeOne<int32_t>("serve").value_or(NONE);
    answer->RequireAllTaken();
    Require(chosen == NONE || (IsIndex(chosen, queues.size()) && !queues[chosen]->IsEmpty()),
            "'serve' names no class that has a packet");
    return chosen;
}

void
Controller::Finish()
{
    // The clock stays at the last slot in which a packet moved.
    m_clock.isDriven = true;
    m_nextReading = INT64_MAX;
    Fields observation = Observe();
    TakeSamples(INT32_MAX);
    observation.PutAndClear("samples", m_samples);
    m_ledger->Close(observation);
    // A trace file is written out only when the last pointer to its device has gone.
    m_discs.clear();
    m_map.Release();
    if (const Agent agent = std::exchange(m_agent, nullptr))
    {
        agent(std::move(observation), 0, true);
    }
}

DictSpace
Controller::ObservationSpace(size_t routers, size_t ports, size_t most)
{
    return {SpaceOf<int32_t>("slot", 1),
            SpaceOf<PortRow>("ports", ports),
            SpaceOf<double>("use", ports),
            SpaceOf<RouterRow>("routers", routers),
            SpaceOf<FinishedRow>("finished", most),
            SpaceOf<double>("latencies", most),
            SpaceOf<QueuedRow>("queued", most),
            SpaceOf<BirthsRow>("births", most),
            SpaceOf<LinkChangeRow>("link_changes", ports),
            SpaceOf<PropertiesRow>("properties", ports),
            SpaceOf<double>("busy", ports),
            SpaceOf<EndingRow>("ending", 1),
            SpaceOf<PortClassRow>("port_classes", ports),
            SpaceOf<DeadlineRow>("deadlines", most),
            SpaceOf<FinishedRow>("in_flight", most),
            SpaceOf<DeadlineRow>("unfinished", most),
            SpaceOf<int32_t>("paths", most),
            SpaceOf<double>("birth_times", most),
            SpaceOf<SampleRow>("samples", most),
            SpaceOf<TransferRow>("transfers", most),
            SpaceOf<ChoiceRow>("choice", most)};
}

DictSpace
Controller::ActionSpace()
{
    return {AnyLength<TableRow>("table"),
            AnyLength<int32_t>("cells"),
            AnyLength<double>("weights"),
            AnyLength<int32_t>("onward_ports"),
            AnyLength<double>("onward"),
            AnyLength<TermsRow>("terms"),
            AnyLength<ClassTermsRow>("class_terms"),
            AnyLength<int32_t>("serve"),
            AnyLength<int32_t>("discipline"),
            AnyLength<PriorityRow>("priorities"),
            AnyLength<int32_t>("list_queues"),
            AnyLength<int32_t>("list_paths"),
            AnyLength<int32_t>("sample_slots"),
            AnyLength<int32_t>("slots")};
}

NetworkMap&
Controller::GetMap()
{
    return m_map;
}

SlotClock&
Controller::GetClock()
{
    return m_clock;
}

Ledger&
Controller::GetLedger()
{
    return *m_ledger;
}

} // namespace ns3::pyagent
