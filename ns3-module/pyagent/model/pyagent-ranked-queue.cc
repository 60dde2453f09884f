#include "pyagent-ranked-queue.h"

namespace ns3::pyagent
{

NS_OBJECT_ENSURE_REGISTERED(RankedQueue);

TypeId
RankedQueue::GetTypeId()
{
    static TypeId tid = TypeId("ns3::pyagent::RankedQueue")
                            .SetParent<Queue<QueueDiscItem>>()
                            .SetGroupName("Pyagent")
                            .AddConstructor<RankedQueue>();
    return tid;
}

RankedQueue::RankedQueue()
{
    // The limit is the whole disc's, which may change.
    SetMaxSize(QueueSize(QueueSizeUnit::PACKETS, INT32_MAX));
}

void
RankedQueue::Insert(Ptr<QueueDiscItem> item, Entry entry)
{
    auto place = m_entries.end();
    auto itemPlace = GetContainer().end();
    while (place != m_entries.begin() && std::prev(place)->rank > entry.rank)
    {
        --place;
        --itemPlace;
    }
    entry.item = PeekPointer(item);
    m_entries.insert(place, entry);
    DoEnqueue(itemPlace, item);
}

Ptr<QueueDiscItem>
RankedQueue::DequeueAt(size_t place)
{
    if (place >= m_entries.size())
    {
        return nullptr;
    }
    m_entries.erase(m_entries.begin() + place);
    return DoDequeue(std::next(GetContainer().begin(), place));
}

const std::deque<RankedQueue::Entry>&
RankedQueue::GetEntries() const
{
    return m_entries;
}

bool
RankedQueue::Enqueue(Ptr<QueueDiscItem> item)
{
    Insert(item, {});
    return true;
}

Ptr<QueueDiscItem>
RankedQueue::Dequeue()
{
    return DequeueAt(0);
}

Ptr<QueueDiscItem>
RankedQueue::Remove()
{
    if (m_entries.empty())
    {
        return nullptr;
    }
    m_entries.pop_front();
    return DoRemove(GetContainer().begin());
}

Ptr<const QueueDiscItem>
RankedQueue::Peek() const
{
    return DoPeek(GetContainer().begin());
}

} // namespace ns3::pyagent
