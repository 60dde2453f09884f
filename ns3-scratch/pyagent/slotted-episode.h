#pragma once

#include "episode.h"
#include "task-monitor.h"
#include "traffic.h"

#include <cmath>
#include <deque>
#include <unordered_map>

namespace ns3::pyagent
{

/**
 * Slotted timing (docs/model.md). Routers hold the datagrams that reach them until the next slot's
 * decisions come. A datagram's payload begins with its task's number.
 *
 * The tests compare every task's path, fate and latency with the mock's, and with a pcap's.
 */
class SlottedEpisode : public Episode
{
  public:
    /** \param intactOspf OSPF's table without failures: filled once, for all episodes */
    SlottedEpisode(const Scenario& scenario, Settings settings, Ints& intactOspf);

    static DictSpace ObservationSpace(const Scenario& scenario, uint32_t most);
    static DictSpace ActionSpace();

    void Play(const Controller::Agent& agent) override;
    bool Receive(int32_t router,
                 uint32_t interface,
                 Ptr<const Packet> packet,
                 const Ipv4Header& header) override;
    Ptr<Ipv4Route> Originate(int32_t router, Ptr<Packet> packet, const Ipv4Header& header) override;

  private:
    struct Datagram
    {
        Ptr<Packet> packet;
        Ipv4Header header; //!< once it has left its source
    };

    struct Task
    {
        int32_t number;
        int32_t destination;
        int32_t size;
        int32_t router;
        double due = HUGE_VAL; //!< the last slot in which it is in time
        int32_t hops = 0;
        int32_t input = 0;
        int32_t port = NONE;
        int32_t sent = 0;
        int32_t consumed = 0;
        std::vector<Datagram> held;     //!< at its router
        std::vector<Datagram> crossing; //!< those that have reached the next router
    };

    /** Each input's FIFO queue is that input's part of one list, in order of joining. */
    struct PortQueues
    {
        std::deque<Task*> queued;
        std::deque<Task*> planned; //!< taken out of their queues, to be sent in this order
        int32_t backlog = 0;       //!< packets
    };

    void DropAllOn(int32_t link) override;
    void UpdateOspf() override;
    void Consume(Ptr<Packet> datagram) override;

    /** Carry out an action, and run to the next observation. */
    void Step(Fields& action);
    void BeginSlot();
    void Act(Fields& action);
    Fields Observe();
    bool IsOver() const;

    Task& CreateTask(const Birth& birth);
    void Admit(Task& task);
    void Route(Task& task, int32_t nextHop);
    /** Why the task cannot join the port that it was given, if it cannot. */
    std::optional<Fate> Refusal(const Task& task);
    /** Whether ports drop late tasks, and this one is late if it leaves by its port now. */
    bool IsLate(const Task& task);
    void DropLate();
    void Plan(int32_t number);
    void Send(int32_t port);
    void Transmit(Task& task);
    void Finish(Task& task, Fate fate);

    Traffic m_traffic;
    Ints& m_intactOspf;
    Ints m_ospf;
    bool m_ospfIsNew = false;
    int32_t m_nextNumber = 0;
    std::unordered_map<int32_t, Task> m_tasks;
    std::vector<PortQueues> m_ports;
    Ints m_arrived; //!< numbers of the tasks whose last packet has crossed its link
    std::vector<Task*> m_waiting;
    std::vector<Reals> m_leastDelays; //!< by destination and router, once they are needed
    Ints m_used;                      //!< packets in each router's buffer
    std::vector<BornRow> m_born;
    std::vector<BornClassRow> m_bornClasses;
    std::vector<EndedRow> m_finished;
    std::optional<TaskMonitor> m_monitor;
};

} // namespace ns3::pyagent
