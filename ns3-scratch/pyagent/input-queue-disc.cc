#include "input-queue-disc.h"

#include "ns3/drop-tail-queue.h"
#include "ns3/simulator.h"

#include <algorithm>

namespace ns3::pyagent
{

TypeId
InputQueueDisc::GetTypeId()
{
    static TypeId tid =
        TypeId("ns3::pyagent::InputQueueDisc").SetParent<QueueDisc>().SetGroupName("Pyagent");
    return tid;
}

InputQueueDisc::InputQueueDisc(Buffer buffer,
                               size_t inputs,
                               Discipline discipline,
                               Ptr<NetDevice> device)
    : QueueDisc(QueueDiscSizePolicy::NO_LIMITS),
      m_buffer(buffer),
      m_discipline(discipline),
      m_entries(inputs),
      m_priorities(inputs)
{
    device->TraceConnectWithoutContext("PhyTxEnd",
                                       MakeCallback(&InputQueueDisc::HandleIdleDevice, this));
}

bool
InputQueueDisc::Announce(Entry entry)
{
    m_announced = entry;
    m_announced.joined = m_joined++;
    return *m_buffer.used < m_buffer.size;
}

void
InputQueueDisc::ResetPriorities()
{
    m_nextPriority = 0;
    std::fill(m_priorities.begin(), m_priorities.end(), SIZE_MAX);
}

void
InputQueueDisc::AppendPriority(size_t input)
{
    m_priorities[input] = m_nextPriority++;
}

void
InputQueueDisc::Flush()
{
    for (size_t input = 0; input < m_entries.size(); ++input)
    {
        while (!m_entries[input].empty())
        {
            DropAfterDequeue(Remove(input), "The link is down");
        }
    }
}

std::vector<InputQueueDisc::Entry>
InputQueueDisc::GetEntries() const
{
    std::vector<Entry> entries;
    for (const auto& queue : m_entries)
    {
        entries.insert(entries.end(), queue.begin(), queue.end());
    }
    std::sort(entries.begin(), entries.end(), [](auto& a, auto& b) { return a.joined < b.joined; });
    return entries;
}

Time
InputQueueDisc::GetSendingTime() const
{
    return m_deviceIsBusy ? Simulator::Now() - m_sendingSince : Time(0);
}

bool
InputQueueDisc::DoEnqueue(Ptr<QueueDiscItem> item)
{
    if (*m_buffer.used >= m_buffer.size)
    {
        DropBeforeEnqueue(item, BUFFER_FULL_DROP);
        return false;
    }
    ++*m_buffer.used;
    m_entries[m_announced.input].push_back(m_announced);
    return GetInternalQueue(m_announced.input)->Enqueue(item);
}

Ptr<QueueDiscItem>
InputQueueDisc::DoDequeue()
{
    if (m_deviceIsBusy || GetNPackets() == 0)
    {
        return nullptr;
    }
    m_deviceIsBusy = true;
    m_sendingSince = Simulator::Now();
    served = PickInput();
    return Remove(served);
}

size_t
InputQueueDisc::PickInput() const
{
    const size_t inputs = m_entries.size();
    size_t best = 0;
    std::pair<size_t, uint64_t> bestKey{SIZE_MAX, UINT64_MAX};
    for (size_t input = 0; input < inputs; ++input)
    {
        if (m_entries[input].empty())
        {
            continue;
        }
        const Entry& head = m_entries[input].front();
        const size_t ranks[] = {0,
                                (input + inputs - (served + 1)) % inputs,
                                static_cast<size_t>(head.number),
                                m_priorities[input]};
        if (const std::pair key{ranks[m_discipline], head.joined}; key < bestKey)
        {
            best = input;
            bestKey = key;
        }
    }
    return best;
}

Ptr<QueueDiscItem>
InputQueueDisc::Remove(size_t input)
{
    --*m_buffer.used;
    m_entries[input].pop_front();
    return GetInternalQueue(input)->Dequeue();
}

void
InputQueueDisc::HandleIdleDevice(Ptr<const Packet> sent)
{
    m_deviceIsBusy = false;
    sentBytes += sent->GetSize();
    if (GetNPackets() > 0)
    {
        // The device cannot take a packet from within its own trace.
        Simulator::ScheduleNow(&QueueDisc::Run, this);
    }
}

bool
InputQueueDisc::CheckConfig()
{
    while (GetNInternalQueues() < m_entries.size())
    {
        auto queue = CreateObject<DropTailQueue<QueueDiscItem>>();
        queue->SetMaxSize(QueueSize(QueueSizeUnit::PACKETS, m_buffer.size));
        AddInternalQueue(queue);
    }
    return true;
}

void
InputQueueDisc::InitializeParams()
{
    ResetPriorities();
}

} // namespace ns3::pyagent
