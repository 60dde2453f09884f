#pragma once

#include "ns3/nstime.h"
#include "ns3/queue-item.h"
#include "ns3/queue.h"

#include <deque>

namespace ns3::pyagent
{

/** What a port must know of a packet to schedule it by class. */
struct Urgency
{
    int32_t trafficClass = 0;
    Time due = Time::Max();       //!< at its destination
    Time lastStart = Time::Max(); //!< on this port's link, if it is to be there by then
    bool mayDrop = true;          //!< after that
};

/** A queue in order of rank. Among equal ranks it is FIFO. */
class RankedQueue : public Queue<QueueDiscItem>
{
  public:
    static TypeId GetTypeId();

    struct Entry
    {
        int64_t rank = 0;
        int64_t joined = 0; //!< this port; lower is earlier
        int64_t born = 0;   //!< the network
        double virtualArrival = 0;
        Urgency urgency;
        QueueDiscItem* item = nullptr;
    };

    RankedQueue();

    void Insert(Ptr<QueueDiscItem> item, Entry entry);
    Ptr<QueueDiscItem> DequeueAt(size_t place);
    /** From the head back. */
    const std::deque<Entry>& GetEntries() const;

    bool Enqueue(Ptr<QueueDiscItem> item) override;
    Ptr<QueueDiscItem> Dequeue() override;
    Ptr<QueueDiscItem> Remove() override;
    Ptr<const QueueDiscItem> Peek() const override;

  private:
    std::deque<Entry> m_entries;
};

} // namespace ns3::pyagent
