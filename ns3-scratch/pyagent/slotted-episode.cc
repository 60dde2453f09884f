#include "slotted-episode.h"

#include "task-header.h"

#include "ns3/pyagent-distances.h"

#include <algorithm>
#include <utility>

namespace ns3::pyagent
{
namespace
{

constexpr int32_t HOP_NO_ROUTE = -1;
constexpr int32_t HOP_OSPF = -2;

} // namespace

SlottedEpisode::SlottedEpisode(const Scenario& scenario, Settings settings, Ints& intactOspf)
    : Episode(scenario, std::move(settings)),
      m_traffic(scenario, 1, STREAM_TASKS, true),
      m_intactOspf(intactOspf),
      m_ports(scenario.ports.size()),
      m_leastDelays(scenario.buffers.size()),
      m_used(scenario.buffers.size())
{
    if (!m_settings.flowMonitorFile.empty())
    {
        Monitor(m_monitor.emplace(scenario, m_topology).monitor);
    }
}

DictSpace
SlottedEpisode::ObservationSpace(const Scenario& scenario, uint32_t most)
{
    const uint32_t routers = scenario.buffers.size();
    return {SpaceOf<int32_t>("slot", 1),
            SpaceOf<int32_t>("buffers", routers),
            SpaceOf<BornRow>("born", most),
            SpaceOf<BornClassRow>("born_classes", most),
            SpaceOf<WaitingRow>("waiting", most),
            SpaceOf<EndedRow>("finished", most),
            SpaceOf<int32_t>("ospf", routers * routers)};
}

DictSpace
SlottedEpisode::ActionSpace()
{
    return {AnyLength<int32_t>("next_hops"),
            AnyLength<int32_t>("start"),
            AnyLength<int32_t>("slots")};
}

void
SlottedEpisode::Play(const Controller::Agent& agent)
{
    // Let ns-3 initialise the nodes.
    Simulator::Stop(Time(0));
    Simulator::Run();
    if (m_settings.ospf)
    {
        UpdateOspf();
    }
    BeginSlot();
    for (int64_t droppedBefore = dropped;;)
    {
        if (IsOver())
        {
            WriteCaptures();
        }
        const float reward = droppedBefore - dropped;
        droppedBefore = dropped;
        std::optional<Fields> action = agent(Observe(), reward, IsOver());
        if (!action || IsOver())
        {
            return;
        }
        Step(*action);
    }
}

void
SlottedEpisode::Step(Fields& action)
{
    const int32_t slots = action.TakeOne<int32_t>("slots").value_or(1);
    Require(slots > 0, "'slots' is one number above 0");
    for (int32_t left = slots; left > 0 && !IsOver(); --left)
    {
        Act(action);
        action.RequireAllTaken();
        Simulator::Stop(m_topology.TimeOf(1));
        Simulator::Run();
        ++m_slot;
        BeginSlot();
    }
}

bool
SlottedEpisode::Receive(int32_t, uint32_t, Ptr<const Packet> packet, const Ipv4Header& header)
{
    // A task that a failure cut is gone, though its packets may still come.
    if (auto entry = m_tasks.find(ReadNumber<UDP_BYTES / 4>(*packet)); entry != m_tasks.end())
    {
        Task& task = entry->second;
        task.crossing.push_back({ConstCast<Packet>(packet), header});
        if (task.crossing.size() == static_cast<size_t>(task.size))
        {
            m_arrived.push_back(task.number);
        }
    }
    return true;
}

Ptr<Ipv4Route>
SlottedEpisode::Originate(int32_t, Ptr<Packet>, const Ipv4Header&)
{
    return nullptr; // each datagram is given its route as it is sent
}

void
SlottedEpisode::BeginSlot()
{
    ChangeLinks();
    DropLate();
    m_waiting.clear();
    std::sort(m_arrived.begin(), m_arrived.end());
    for (int32_t number : m_arrived)
    {
        if (auto entry = m_tasks.find(number); entry != m_tasks.end())
        {
            Task& task = entry->second;
            task.router = m_scenario.ports[task.port].target;
            task.input = m_scenario.FarInput(task.port);
            ++task.hops;
            task.held.swap(task.crossing);
            task.crossing.clear();
            Admit(task);
        }
    }
    m_arrived.clear();
    for (const Birth& birth : m_traffic.Draw(m_slot))
    {
        m_born.push_back({m_slot, birth.source, birth.destination, birth.size});
        if (const Marking& marking = birth.marking; !m_scenario.classes.empty())
        {
            m_bornClasses.push_back({marking.trafficClass, static_cast<int32_t>(marking.deadline)});
        }
        Admit(CreateTask(birth));
    }
}

SlottedEpisode::Task&
SlottedEpisode::CreateTask(const Birth& birth)
{
    Task& task = m_tasks[m_nextNumber];
    task.number = m_nextNumber++;
    task.destination = birth.destination;
    task.size = birth.size;
    task.router = birth.source;
    task.due = birth.marking.deadline < 0 ? HUGE_VAL : m_slot + birth.marking.deadline;
    if (m_monitor && m_slot >= m_scenario.warmupSlots)
    {
        m_monitor->NoteBirth(task.number, birth);
    }
    return task;
}

void
SlottedEpisode::Admit(Task& task)
{
    if (task.router == task.destination)
    {
        // The socket's receipt of the last datagram finishes the task.
        const auto& routing = m_topology.routers[task.router].routing;
        const uint32_t interface = task.input;
        for (const Datagram& datagram : std::vector<Datagram>(std::move(task.held)))
        {
            routing->Deliver(datagram.packet, datagram.header, interface);
        }
    }
    else if (task.hops >= m_scenario.hopLimit)
    {
        Finish(task, HOP_LIMIT);
    }
    else if (task.size > m_scenario.buffers[task.router] - m_used[task.router])
    {
        Finish(task, BUFFER_FULL);
    }
    else
    {
        m_used[task.router] += task.size;
        m_waiting.push_back(&task);
        if (m_monitor && task.hops > 0)
        {
            m_monitor->NoteForwarding(task.number, task.router);
        }
        TaskHeader header;
        header.number = task.number;
        const uint32_t headers = PPP_AND_IP_BYTES + UDP_BYTES + header.GetSerializedSize();
        while (task.held.size() < static_cast<size_t>(task.size))
        {
            task.held.emplace_back().packet = Create<Packet>(m_scenario.packetBytes - headers);
            task.held.back().packet->AddHeader(header);
        }
    }
}

void
SlottedEpisode::Consume(Ptr<Packet> datagram)
{
    Task& task = m_tasks.at(ReadNumber<0>(*datagram));
    if (++task.consumed == task.size)
    {
        Finish(task, DELIVERED);
    }
}

void
SlottedEpisode::Act(Fields& action)
{
    const Ints nextHops = action.Take<int32_t>("next_hops");
    Require(nextHops.empty() || nextHops.size() == m_waiting.size(),
            "'next_hops' must have one entry for each waiting task");
    for (size_t at = 0; at < m_waiting.size(); ++at)
    {
        Route(*m_waiting[at], nextHops.empty() ? HOP_OSPF : nextHops[at]);
    }
    for (int32_t number : action.Take<int32_t>("start"))
    {
        Plan(number);
    }
    for (size_t port = 0; port < m_ports.size(); ++port)
    {
        Send(port);
    }
}

void
SlottedEpisode::Route(Task& task, int32_t nextHop)
{
    task.port = NONE;
    task.sent = 0;
    if (nextHop == HOP_OSPF)
    {
        Require(m_settings.ospf, "the episode was reset without OSPF's tables");
        task.port = m_ospf[task.router * m_used.size() + task.destination];
    }
    else if (nextHop != HOP_NO_ROUTE)
    {
        task.port = m_scenario.PortBetween(task.router, nextHop);
        Require(task.port != NONE, "a next hop is not a neighbour");
    }
    if (const std::optional<Fate> fate = Refusal(task))
    {
        m_used[task.router] -= task.size;
        Finish(task, *fate);
        return;
    }
    m_ports[task.port].queued.push_back(&task);
    m_ports[task.port].backlog += task.size;
}

std::optional<Fate>
SlottedEpisode::Refusal(const Task& task)
{
    const PortSpec* port = task.port == NONE ? nullptr : &m_scenario.ports[task.port];
    if (!port || (m_scenario.isHost[port->target] && port->target != task.destination))
    {
        return NO_ROUTE;
    }
    if (!m_topology.ports[task.port].up)
    {
        return LINK_DOWN;
    }
    if (IsLate(task))
    {
        return LATE;
    }
    const bool fits = task.size <= port->buffer - m_ports[task.port].backlog;
    return fits ? std::nullopt : std::optional(BUFFER_FULL);
}

bool
SlottedEpisode::IsLate(const Task& task)
{
    if (!m_scenario.dropLate)
    {
        return false;
    }
    const std::vector<PortSpec>& ports = m_scenario.ports;
    Reals& least = m_leastDelays[task.destination];
    if (least.empty())
    {
        least = DistancesTo(task.destination, m_used.size(), ports, [&](int32_t port) {
            return ports[port].delay;
        });
    }
    return m_slot + ports[task.port].delay + least[ports[task.port].target] > task.due;
}

void
SlottedEpisode::DropLate()
{
    std::vector<Task*> late;
    for (size_t port = 0; m_scenario.dropLate && port < m_ports.size(); ++port)
    {
        std::deque<Task*>& queued = m_ports[port].queued;
        const auto isTimely = [this](const Task* task) { return !IsLate(*task); };
        const auto firstLate = std::stable_partition(queued.begin(), queued.end(), isTimely);
        late.insert(late.end(), firstLate, queued.end());
        queued.erase(firstLate, queued.end());
    }
    std::sort(late.begin(), late.end(), [](Task* a, Task* b) { return a->number < b->number; });
    for (Task* task : late)
    {
        m_ports[task->port].backlog -= task->size;
        m_used[task->router] -= task->size;
        Finish(*task, LATE);
    }
}

void
SlottedEpisode::Plan(int32_t number)
{
    const auto entry = m_tasks.find(number);
    Require(entry != m_tasks.end(), "'start' names no task");
    Task& task = entry->second;
    PortQueues& port = m_ports[task.port];
    const auto head = std::find_if(port.queued.begin(), port.queued.end(), [&](const Task* other) {
        // With classes, a rule may rank any task first.
        return m_scenario.classes.empty() ? other->input == task.input : other == &task;
    });
    Require(head != port.queued.end() && *head == &task,
            "'start' names a task that heads no queue");
    port.queued.erase(head);
    port.planned.push_back(&task);
}

void
SlottedEpisode::Send(int32_t index)
{
    PortQueues& port = m_ports[index];
    const double rate = m_scenario.ports[index].rate;
    for (int64_t room = int64_t((m_slot + 1) * rate) - int64_t(m_slot * rate); room > 0; --room)
    {
        if (port.planned.empty())
        {
            if (port.queued.empty())
            {
                return;
            }
            port.planned.push_back(port.queued.front());
            port.queued.pop_front();
        }
        Task& task = *port.planned.front();
        Transmit(task);
        if (task.sent == task.size)
        {
            port.planned.pop_front();
        }
    }
    Require(port.planned.empty() || port.planned.back()->sent > 0,
            "'start' names more tasks than a port can start in one slot");
}

void
SlottedEpisode::Transmit(Task& task)
{
    const Topology::Router& router = m_topology.routers[task.router];
    const Ptr<Ipv4Route>& route = m_topology.ports[task.port].route;
    Datagram& datagram = task.held[task.sent++];
    if (task.hops == 0)
    {
        const Ipv4Address to = m_topology.routers[task.destination].address;
        router.udp->Send(datagram.packet, router.address, to, UDP_PORT, UDP_PORT, route);
    }
    else
    {
        router.routing->Forward(route, datagram.packet, datagram.header);
    }
    datagram.packet = nullptr;
    --m_used[task.router];
    --m_ports[task.port].backlog;
}

void
SlottedEpisode::Finish(Task& task, Fate fate)
{
    m_finished.push_back({task.number, m_slot, task.router, fate, task.hops});
    (fate == DELIVERED ? delivered : dropped) += task.size;
    if (m_monitor)
    {
        m_monitor->NoteEnd(task.number, task.router, fate);
    }
    m_tasks.erase(int32_t{task.number});
}

void
SlottedEpisode::DropAllOn(int32_t link)
{
    Ints numbers;
    for (const auto& [number, task] : m_tasks)
    {
        if (task.port / 2 == link)
        {
            numbers.push_back(number);
        }
    }
    std::sort(numbers.begin(), numbers.end());
    for (int32_t number : numbers)
    {
        Task& task = m_tasks.at(number);
        m_used[task.router] -= task.size - task.sent;
        Finish(task, LINK_DOWN);
    }
    m_ports[2 * link] = m_ports[2 * link + 1] = {};
}

void
SlottedEpisode::UpdateOspf()
{
    const auto& ports = m_topology.ports;
    const bool intact = std::all_of(ports.begin(), ports.end(), [](auto& port) { return port.up; });
    if (!intact || m_intactOspf.empty())
    {
        m_topology.ComputeOspf();
        (intact ? m_intactOspf : m_ospf) = m_topology.ReadOspf();
    }
    if (intact)
    {
        m_ospf = m_intactOspf;
    }
    m_ospfIsNew = true;
}

Fields
SlottedEpisode::Observe()
{
    Fields observation;
    observation.ints["slot"] = {m_slot};
    observation.ints["buffers"] = m_used;
    observation.PutAndClear("born", m_born);
    if (!m_scenario.classes.empty())
    {
        observation.PutAndClear("born_classes", m_bornClasses);
    }
    observation.PutAndClear("finished", m_finished);
    std::vector<WaitingRow> waiting;
    for (const Task* task : m_waiting)
    {
        waiting.push_back({task->number, task->router, task->destination});
    }
    observation.Put("waiting", waiting);
    if (std::exchange(m_ospfIsNew, false))
    {
        observation.ints["ospf"] = m_ospf;
    }
    return observation;
}

bool
SlottedEpisode::IsOver() const
{
    const int32_t left = m_scenario.trafficSlots - m_slot;
    return (m_tasks.empty() && left <= 1) || -left >= m_scenario.drainSlots;
}

} // namespace ns3::pyagent
