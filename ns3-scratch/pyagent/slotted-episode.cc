#include "slotted-episode.h"

#include <algorithm>
#include <arpa/inet.h>
#include <utility>

namespace ns3::pyagent
{
namespace
{

constexpr int32_t HOP_NO_ROUTE = -1;
constexpr int32_t HOP_OSPF = -2;

/** The task's number, which follows \p WORDS 32-bit words of headers. */
template <size_t WORDS>
int32_t
ReadNumber(const Packet& packet)
{
    uint32_t words[WORDS + 1] = {};
    packet.CopyData(reinterpret_cast<uint8_t*>(words), sizeof(words));
    return ntohl(words[WORDS]);
}

/** Puts the task's number before a payload that takes no memory. */
class TaskHeader : public Header
{
  public:
    static TypeId GetTypeId()
    {
        static TypeId tid = TypeId("ns3::pyagent::TaskHeader").SetParent<Header>();
        return tid;
    }

    TypeId GetInstanceTypeId() const override
    {
        return GetTypeId();
    }

    uint32_t GetSerializedSize() const override
    {
        return sizeof(number);
    }

    void Serialize(Buffer::Iterator start) const override
    {
        start.WriteHtonU32(number);
    }

    void Print(std::ostream& out) const override
    {
        out << "task " << number;
    }

    uint32_t Deserialize(Buffer::Iterator start) override
    {
        number = start.ReadNtohU32();
        return sizeof(number);
    }

    uint32_t number = 0;
};

} // namespace

SlottedEpisode::SlottedEpisode(const Scenario& scenario, Settings settings, Ints& intactOspf)
    : Episode(scenario, std::move(settings)),
      m_traffic(scenario, 1, STREAM_TASKS, true),
      m_intactOspf(intactOspf),
      m_ports(scenario.ports.size())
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
    return {{"slot", 1},
            {"buffers", routers},
            {"born", 4 * most},
            {"waiting", 3 * most},
            {"finished", 5 * most},
            {"ospf", routers * routers}};
}

DictSpace
SlottedEpisode::ActionSpace(uint32_t most)
{
    return {{"next_hops", most}, {"start", most}};
}

bool
SlottedEpisode::Receive(int32_t, Ptr<const Packet> packet, const Ipv4Header& header)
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
        m_born.insert(m_born.end(), {m_slot, birth.source, birth.destination, birth.size});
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
    const Ints nextHops = Take(action, "next_hops");
    Require(nextHops.empty() || nextHops.size() == m_waiting.size(),
            "'next_hops' must have one entry for each waiting task");
    for (size_t at = 0; at < m_waiting.size(); ++at)
    {
        Route(*m_waiting[at], nextHops.empty() ? HOP_OSPF : nextHops[at]);
    }
    for (int32_t number : Take(action, "start"))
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
    if (task.port != NONE && m_topology.ports[task.port].up)
    {
        m_ports[task.port].queued.push_back(&task);
        return;
    }
    m_used[task.router] -= task.size;
    Finish(task, task.port == NONE ? NO_ROUTE : LINK_DOWN);
}

void
SlottedEpisode::Plan(int32_t number)
{
    const auto entry = m_tasks.find(number);
    Require(entry != m_tasks.end(), "'start' names no task");
    Task& task = entry->second;
    PortQueues& port = m_ports[task.port];
    const auto head = std::find_if(port.queued.begin(), port.queued.end(), [&](const Task* other) {
        return other->input == task.input;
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
}

void
SlottedEpisode::Finish(Task& task, Fate fate)
{
    m_finished.insert(m_finished.end(), {task.number, m_slot, task.router, fate, task.hops});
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

void
SlottedEpisode::Describe(Fields& observation)
{
    Hand(m_born, observation.ints["born"]);
    Hand(m_finished, observation.ints["finished"]);
    Ints& waiting = observation.ints["waiting"];
    for (const Task* task : m_waiting)
    {
        waiting.insert(waiting.end(), {task->number, task->router, task->destination});
    }
    if (std::exchange(m_ospfIsNew, false))
    {
        observation.ints["ospf"] = m_ospf;
    }
}

bool
SlottedEpisode::IsIdle() const
{
    return m_tasks.empty() && m_slot + 1 >= m_scenario.trafficSlots;
}

} // namespace ns3::pyagent
