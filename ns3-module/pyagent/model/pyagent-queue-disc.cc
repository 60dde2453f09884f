#include "pyagent-queue-disc.h"

#include "pyagent-journey.h"

#include "ns3/drop-tail-queue.h"
#include "ns3/log.h"
#include "ns3/net-device-queue-interface.h"
#include "ns3/pointer.h"
#include "ns3/simulator.h"
#include "ns3/string.h"
#include "ns3/uinteger.h"

#include <algorithm>
#include <utility>

namespace ns3::pyagent
{

NS_LOG_COMPONENT_DEFINE("PyagentQueueDisc");
NS_OBJECT_ENSURE_REGISTERED(SharedBuffer);
NS_OBJECT_ENSURE_REGISTERED(PortQueueDisc);

namespace
{

constexpr int PRECEDENCE_SHIFT = 5; // the first three bits of the DS field

int64_t
OrderOfBirth(const Packet& packet)
{
    JourneyTag tag;
    return packet.PeekPacketTag(tag) ? tag.number : packet.GetUid();
}

} // namespace

TypeId
SharedBuffer::GetTypeId()
{
    static TypeId tid = TypeId("ns3::pyagent::SharedBuffer")
                            .SetParent<Object>()
                            .SetGroupName("Pyagent")
                            .AddConstructor<SharedBuffer>()
                            .AddAttribute("MaxPackets",
                                          "The most packets that its queue discs hold in all",
                                          UintegerValue(1000),
                                          MakeUintegerAccessor(&SharedBuffer::maxPackets),
                                          MakeUintegerChecker<uint32_t>());
    return tid;
}

TypeId
PortQueueDisc::GetTypeId()
{
    static TypeId tid =
        TypeId("ns3::pyagent::PortQueueDisc")
            .SetParent<QueueDisc>()
            .SetGroupName("Pyagent")
            .AddConstructor<PortQueueDisc>()
            .AddAttribute("MaxSize",
                          "The most that its queues hold in all",
                          QueueSizeValue(QueueSize("1000p")),
                          MakeQueueSizeAccessor(&QueueDisc::SetMaxSize, &QueueDisc::GetMaxSize),
                          MakeQueueSizeChecker())
            .AddAttribute("SharedBuffer",
                          "A further limit, which it shares with other queue discs",
                          PointerValue(),
                          MakePointerAccessor(&PortQueueDisc::m_sharedBuffer),
                          MakePointerChecker<SharedBuffer>())
            .AddAttribute("ClassifyBy",
                          "input or class",
                          StringValue("input"),
                          MakeStringAccessor(&PortQueueDisc::SetClassifier),
                          MakeStringChecker())
            .AddAttribute("Classes",
                          "The number of queues, where it classifies by class and has no children",
                          UintegerValue(8),
                          MakeUintegerAccessor(&PortQueueDisc::m_classes),
                          MakeUintegerChecker<uint32_t>(1))
            .AddAttribute("Discipline",
                          "fifo, round-robin, oldest-first or priorities",
                          StringValue("fifo"),
                          MakeStringAccessor(&PortQueueDisc::SetDisciplineByName),
                          MakeStringChecker())
            .AddTraceSource("Served",
                            "The queue that was served last",
                            MakeTraceSourceAccessor(&PortQueueDisc::m_served),
                            "ns3::TracedValueCallback::Int32");
    return tid;
}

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
PortQueueDisc::SetDisciplineByName(std::string name)
{
    const std::map<std::string, Discipline> known{{"fifo", FIFO},
                                                  {"round-robin", ROUND_ROBIN},
                                                  {"oldest-first", OLDEST_FIRST},
                                                  {"priorities", PRIORITIES}};
    NS_ABORT_MSG_UNLESS(known.count(name), "PortQueueDisc has no Discipline '" << name << "'");
    m_discipline = known.at(name);
}

void
PortQueueDisc::SetClassifier(std::string name)
{
    NS_ABORT_MSG_UNLESS(name == "input" || name == "class", "ClassifyBy must be input or class");
    m_byInput = name == "input";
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
            DropAfterDequeue(item, FLUSHED_DROP);
        }
    }
    Account();
}

bool
PortQueueDisc::DoEnqueue(Ptr<QueueDiscItem> item)
{
    if (m_sharedBuffer && m_sharedBuffer->packets >= m_sharedBuffer->maxPackets)
    {
        DropBeforeEnqueue(item, SHARED_BUFFER_DROP);
        return false;
    }
    if (GetCurrentSize() + item > GetMaxSize())
    {
        DropBeforeEnqueue(item, LIMIT_EXCEEDED_DROP);
        return false;
    }
    const size_t queue = QueueFor(item);
    NS_LOG_LOGIC("packet " << item->GetPacket()->GetUid() << " joins queue " << queue);
    const bool joined = m_ages.empty() ? GetQueueDiscClass(queue)->GetQueueDisc()->Enqueue(item)
                                       : GetInternalQueue(queue)->Enqueue(item);
    if (joined && !m_ages.empty())
    {
        const int64_t born = m_discipline == OLDEST_FIRST ? OrderOfBirth(*item->GetPacket()) : 0;
        m_ages[queue].push_back({m_joined++, born});
    }
    Account();
    return joined;
}

size_t
PortQueueDisc::QueueFor(Ptr<QueueDiscItem> item)
{
    int32_t wanted = 0;
    if (m_byInput)
    {
        wanted = m_tracker ? m_tracker->GetInput() : 0;
    }
    else if (GetNPacketFilters() > 0)
    {
        wanted = std::max(0, Classify(item));
    }
    else if (uint8_t field; item->GetUint8Value(QueueItem::IP_DSFIELD, field))
    {
        wanted = field >> PRECEDENCE_SHIFT;
    }
    return std::min<size_t>(wanted, GetNQueues() - 1);
}

Ptr<QueueDiscItem>
PortQueueDisc::DoDequeue()
{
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

std::optional<PortQueueDisc::Ages>
PortQueueDisc::HeadOf(size_t queue)
{
    if (!m_ages.empty())
    {
        return m_ages[queue].empty() ? std::nullopt : std::optional(m_ages[queue].front());
    }
    const Ptr<const QueueDiscItem> head = GetQueueDiscClass(queue)->GetQueueDisc()->Peek();
    if (!head)
    {
        return std::nullopt;
    }
    return Ages{head->GetTimeStamp().GetTimeStep(), OrderOfBirth(*head->GetPacket())};
}

int32_t
PortQueueDisc::PickQueue()
{
    const int32_t queues = GetNQueues();
    int32_t best = NONE;
    std::pair<int64_t, int64_t> bestKey;
    for (int32_t queue = 0; queue < queues; ++queue)
    {
        if (const std::optional<Ages> head = HeadOf(queue))
        {
            // By Discipline.
            const int64_t ranks[] = {0,
                                     (queue + queues - (m_served.Get() + 1)) % queues,
                                     head->born,
                                     IsIndex(queue, m_priorities.size()) ? m_priorities[queue]
                                                                         : INT64_MAX};
            if (const std::pair key{ranks[m_discipline], head->joined};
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
    if (m_ages.empty())
    {
        return GetQueueDiscClass(queue)->GetQueueDisc()->Dequeue();
    }
    if (m_ages[queue].empty())
    {
        return nullptr;
    }
    m_ages[queue].pop_front();
    return GetInternalQueue(queue)->Dequeue();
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
    const Ptr<NetDeviceQueueInterface> below = GetNetDeviceQueueInterface();
    const Ptr<NetDevice> device = m_device || !below ? m_device : below->GetObject<NetDevice>();
    if (m_byInput && device)
    {
        m_tracker = InputTracker::Of(device->GetNode());
    }
    if (GetNQueueDiscClasses() == 0)
    {
        m_ages.resize(!m_byInput ? m_classes : m_tracker ? m_tracker->GetNInputs() : 1);
    }
    while (GetNInternalQueues() < m_ages.size())
    {
        // The limit is the whole disc's, which may change.
        auto queue = CreateObject<DropTailQueue<QueueDiscItem>>();
        queue->SetMaxSize(QueueSize(QueueSizeUnit::PACKETS, INT32_MAX));
        AddInternalQueue(queue);
    }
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
    QueueDisc::DoDispose();
}

} // namespace ns3::pyagent
