#include "pyagent-queue-disc.h"

#include "pyagent-journey.h"

#include "ns3/channel.h"
#include "ns3/log.h"
#include "ns3/net-device-queue-interface.h"
#include "ns3/simulator.h"

#include <algorithm>
#include <utility>

namespace ns3::pyagent
{

NS_LOG_COMPONENT_DEFINE("PyagentQueueDisc");

namespace
{

int64_t
OrderOfBirth(const Packet& packet)
{
    JourneyTag tag;
    return packet.PeekPacketTag(tag) ? tag.number : packet.GetUid();
}

} // namespace

PortQueueDisc::PortQueueDisc()
    : QueueDisc(QueueDiscSizePolicy::MULTIPLE_QUEUES)
{
}

void
PortQueueDisc::FeedSingly(Ptr<NetDevice> device)
{
    m_device = device;
    for (const char* done : {"PhyTxEnd", "PhyTxDrop", "MacTxDrop"})
    {
        device->TraceConnectWithoutContext(done,
                                           MakeCallback(&PortQueueDisc::HandleIdleDevice, this));
    }
}

void
PortQueueDisc::SetDiscipline(Discipline discipline)
{
    m_discipline = discipline;
}

void
PortQueueDisc::UseClasses(Reals weights, std::function<Urgency(const Packet&)> urgencyOf)
{
    m_byInput = false;
    m_classes = weights.size();
    m_weights = std::move(weights);
    m_urgencyOf = std::move(urgencyOf);
}

void
PortQueueDisc::SetChooser(std::function<int32_t()> chooser)
{
    m_chooser = std::move(chooser);
}

const FairQueueing::Queues&
PortQueueDisc::GetRankedQueues() const
{
    return m_queues;
}

void
PortQueueDisc::SetPriorities(const Ints& queues)
{
    m_priorities.clear();
    for (size_t place = 0; place < queues.size(); ++place)
    {
        m_priorities.resize(std::max<size_t>(m_priorities.size(), queues[place] + 1), INT64_MAX);
        m_priorities[queues[place]] = place;
    }
}

size_t
PortQueueDisc::GetNQueues() const
{
    return GetNQueueDiscClasses() + GetNInternalQueues();
}

int32_t
PortQueueDisc::GetServed() const
{
    return m_served;
}

void
PortQueueDisc::Flush()
{
    for (size_t queue = 0; queue < GetNQueues(); ++queue)
    {
        while (const Ptr<QueueDiscItem> item = Remove(queue))
        {
            m_fair->Refund(queue, item->GetSize());
            DropAfterDequeue(item, FLUSHED_DROP);
        }
    }
    Account();
}

bool
PortQueueDisc::DoEnqueue(Ptr<QueueDiscItem> item)
{
    const Urgency urgency = Assess(item);
    const bool isSharedFull =
        m_sharedBuffer && m_sharedBuffer->packets >= m_sharedBuffer->maxPackets;
    const char* refusal = IsLate(urgency)                          ? LATE_DROP
                          : isSharedFull                           ? SHARED_BUFFER_DROP
                          : GetCurrentSize() + item > GetMaxSize() ? LIMIT_EXCEEDED_DROP
                                                                   : nullptr;
    if (refusal)
    {
        DropBeforeEnqueue(item, refusal);
        return false;
    }
    if (GetNPackets() >= m_markThreshold)
    {
        Mark(item, THRESHOLD_MARK);
    }
    NS_LOG_LOGIC("packet " << item->GetPacket()->GetUid() << " joins queue "
                           << urgency.trafficClass);
    bool joined = true;
    if (m_queues.empty())
    {
        joined = GetQueueDiscClass(urgency.trafficClass)->GetQueueDisc()->Enqueue(item);
    }
    else
    {
        Insert(item, urgency);
    }
    Account();
    return joined;
}

Urgency
PortQueueDisc::Assess(Ptr<QueueDiscItem> item)
{
    const int32_t last = GetNQueues() - 1;
    if (m_byInput)
    {
        return {std::min(last, m_tracker ? m_tracker->GetInput() : 0)};
    }
    if (m_urgencyOf)
    {
        Urgency urgency = m_urgencyOf(*item->GetPacket());
        urgency.trafficClass = std::min(last, urgency.trafficClass);
        return urgency;
    }
    const int32_t wanted =
        GetNPacketFilters() > 0 ? Classify(item) : m_ownClasses.ClassOf(*item, last + 1);
    return m_ownClasses.Stamp(*item, std::clamp(wanted, 0, last));
}

bool
PortQueueDisc::IsLate(const Urgency& urgency) const
{
    return m_dropsLate && urgency.mayDrop && Simulator::Now() > urgency.lastStart;
}

void
PortQueueDisc::Insert(Ptr<QueueDiscItem> item, const Urgency& urgency)
{
    RankedQueue::Entry entry;
    entry.urgency = urgency;
    entry.joined = m_joined++;
    if (m_discipline == OLDEST_FIRST)
    {
        entry.born = OrderOfBirth(*item->GetPacket());
    }
    else if (m_discipline == EDF)
    {
        entry.rank = urgency.due.GetTimeStep();
    }
    else if (m_discipline == LSTF || m_discipline == PRIORITY_LSTF || m_discipline == PRIORITIES)
    {
        entry.rank = urgency.lastStart.GetTimeStep();
    }
    else if (m_discipline == WFQ)
    {
        NS_ABORT_MSG_UNLESS(m_linkRate.GetBitRate(), "PortQueueDisc needs a LinkRate for wfq");
        entry.virtualArrival =
            m_fair->Join(urgency.trafficClass, item->GetSize(), m_linkRate.GetBitRate());
    }
    m_noneLateUntil = Min(m_noneLateUntil, urgency.lastStart);
    m_queues[urgency.trafficClass]->Insert(item, entry);
}

void
PortQueueDisc::DropLate()
{
    m_noneLateUntil = Time::Max();
    for (size_t queue = 0; queue < m_queues.size(); ++queue)
    {
        const auto& entries = m_queues[queue]->GetEntries();
        for (size_t place = 0; place < entries.size();)
        {
            if (!IsLate(entries[place].urgency))
            {
                m_noneLateUntil = Min(m_noneLateUntil, entries[place++].urgency.lastStart);
                continue;
            }
            const Ptr<QueueDiscItem> item = m_queues[queue]->DequeueAt(place);
            m_fair->Refund(queue, item->GetSize());
            DropAfterDequeue(item, LATE_DROP);
        }
    }
    Account();
}

Ptr<QueueDiscItem>
PortQueueDisc::DoDequeue()
{
    if (m_dropsLate && Simulator::Now() > m_noneLateUntil)
    {
        DropLate();
    }
    if (m_deviceIsBusy || GetNPackets() == 0)
    {
        return nullptr;
    }
    const int32_t queue = GetNQueues() == 1 ? 0 : PickQueue();
    const Ptr<QueueDiscItem> item = queue == NONE ? nullptr : Remove(queue);
    if (item)
    {
        m_served = queue;
        m_deviceIsBusy = m_device != nullptr;
    }
    Account();
    return item;
}

std::optional<RankedQueue::Entry>
PortQueueDisc::HeadOf(size_t queue)
{
    if (!m_queues.empty())
    {
        const auto& entries = m_queues[queue]->GetEntries();
        return entries.empty() ? std::nullopt : std::optional(entries.front());
    }
    const Ptr<const QueueDiscItem> item = GetQueueDiscClass(queue)->GetQueueDisc()->Peek();
    if (!item)
    {
        return std::nullopt;
    }
    RankedQueue::Entry head;
    head.joined = item->GetTimeStamp().GetTimeStep();
    head.born = OrderOfBirth(*item->GetPacket());
    return head;
}

int32_t
PortQueueDisc::PickQueue()
{
    if (m_discipline == DRR || m_discipline == WFQ)
    {
        return m_discipline == DRR ? m_fair->NextByDeficit(m_queues, m_quantum)
                                   : m_fair->FirstToFinish(m_queues);
    }
    const int32_t first = PickByHeads();
    const bool asks = m_discipline == PRIORITIES && m_chooser && first != NONE &&
                      m_queues[first]->GetNPackets() < GetNPackets();
    const int32_t chosen = asks ? m_chooser() : NONE;
    return chosen == NONE ? first : chosen;
}

int32_t
PortQueueDisc::PickByHeads()
{
    const int32_t queues = GetNQueues();
    auto rankOf = [&](int32_t queue, const RankedQueue::Entry& head) -> int64_t {
        switch (m_discipline)
        {
        case ROUND_ROBIN:
            return (queue + queues - (m_served.Get() + 1)) % queues;
        case OLDEST_FIRST:
            return head.born;
        case PRIORITIES:
            return IsIndex(queue, m_priorities.size()) ? m_priorities[queue] : INT64_MAX;
        case PRIORITY:
        case PRIORITY_LSTF:
            return queue;
        default:
            return head.rank;
        }
    };
    int32_t best = NONE;
    std::pair<int64_t, int64_t> bestKey;
    for (int32_t queue = 0; queue < queues; ++queue)
    {
        if (const auto head = HeadOf(queue))
        {
            if (const std::pair key{rankOf(queue, *head), head->joined};
                best == NONE || key < bestKey)
            {
                best = queue;
                bestKey = key;
            }
        }
    }
    return best;
}

Ptr<QueueDiscItem>
PortQueueDisc::Remove(size_t queue)
{
    if (m_queues.empty())
    {
        return GetQueueDiscClass(queue)->GetQueueDisc()->Dequeue();
    }
    if (const auto& entries = m_queues[queue]->GetEntries(); !entries.empty() && !m_urgencyOf)
    {
        PortClasses::NoteLeaving(*entries.front().item, entries.front().urgency);
    }
    return m_queues[queue]->Dequeue();
}

void
PortQueueDisc::Account()
{
    if (m_sharedBuffer)
    {
        m_sharedBuffer->packets += GetNPackets() - std::exchange(m_accounted, GetNPackets());
    }
}

void
PortQueueDisc::HandleIdleDevice(Ptr<const Packet>)
{
    m_deviceIsBusy = false;
    if (GetNPackets() > 0)
    {
        // The device cannot take a packet from within its own trace.
        Simulator::ScheduleNow(&QueueDisc::Run, this);
    }
}

bool
PortQueueDisc::CheckConfig()
{
    if (GetNInternalQueues() > 0)
    {
        NS_LOG_ERROR("PortQueueDisc makes its own internal queues");
        return false;
    }
    if (GetNQueueDiscClasses() > 0 && m_discipline > PRIORITY)
    {
        NS_LOG_ERROR("This discipline orders packets itself, so it takes no child queue discs");
        return false;
    }
    if (!m_ownClasses.dscps.empty())
    {
        m_classes = m_ownClasses.dscps.size();
    }
    m_byInput &= m_ownClasses.dscps.empty() && m_discipline < PRIORITY;
    const Ptr<NetDeviceQueueInterface> below = GetNetDeviceQueueInterface();
    const Ptr<NetDevice> device = m_device || !below ? m_device : below->GetObject<NetDevice>();
    if (m_byInput && device)
    {
        m_tracker = InputTracker::Of(device->GetNode());
    }
    if (DataRateValue rate;
        device && !m_linkRate.GetBitRate() &&
        (device->GetAttributeFailSafe("DataRate", rate) ||
         (device->GetChannel() && device->GetChannel()->GetAttributeFailSafe("DataRate", rate))))
    {
        m_linkRate = rate.Get();
    }
    const size_t queues = !m_byInput ? m_classes : m_tracker ? m_tracker->GetNInputs() : 1;
    while (GetNQueueDiscClasses() == 0 && m_queues.size() < queues)
    {
        AddInternalQueue(m_queues.emplace_back(CreateObject<RankedQueue>()));
    }
    m_fair.emplace(GetNQueues(), m_weights);
    return true;
}

void
PortQueueDisc::InitializeParams()
{
}

void
PortQueueDisc::DoDispose()
{
    m_sharedBuffer = nullptr;
    m_tracker = nullptr;
    m_device = nullptr;
    m_queues.clear();
    QueueDisc::DoDispose();
}

} // namespace ns3::pyagent
