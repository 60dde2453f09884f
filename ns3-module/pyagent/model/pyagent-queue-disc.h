#pragma once

#include "pyagent-fair-queueing.h"
#include "pyagent-input-tracker.h"
#include "pyagent-port-classes.h"

#include "ns3/data-rate.h"
#include "ns3/net-device.h"
#include "ns3/queue-disc.h"

#include <functional>

namespace ns3::pyagent
{

/** Packets that several queue discs may hold in all, such as those of one router. */
class SharedBuffer : public Object
{
  public:
    static TypeId GetTypeId();

    uint32_t maxPackets = 0;
    uint32_t packets = 0;
};

/**
 * A port with several queues, and a discipline that picks among them.
 *
 * A packet's queue is that of its input, or that of its class. The class comes from the packet
 * filters or, without any, from the DSCP. A class past the last queue takes the last. The queues
 * are the child queue discs if there are any. The disciplines for classes need it to have none.
 */
class PortQueueDisc : public QueueDisc
{
  public:
    static TypeId GetTypeId();
    static constexpr const char* LIMIT_EXCEEDED_DROP = "The port's buffer is full";
    static constexpr const char* SHARED_BUFFER_DROP = "The shared buffer is full";
    static constexpr const char* FLUSHED_DROP = "Flushed";
    static constexpr const char* LATE_DROP = "It can no longer arrive in time";
    static constexpr const char* THRESHOLD_MARK = "The queue is above its threshold";

    PortQueueDisc();

    /**
     * Give this device a packet only when it is idle. Otherwise ns-3 fills the device's own queue
     * first, and the discipline orders only what does not fit there.
     */
    void FeedSingly(Ptr<NetDevice> device);
    void SetDiscipline(Discipline discipline);
    /** For Discipline::PRIORITIES: queues, from the best down. The others go last. */
    void SetPriorities(const Ints& queues);
    /** Before it is initialised: a queue for each weight, and `urgencyOf` in place of DSCP and
     * tags. */
    void UseClasses(Reals weights, std::function<Urgency(const Packet&)> urgencyOf);
    /** For Discipline::PRIORITIES: picks the queue whenever several hold packets. */
    void SetChooser(std::function<int32_t()> chooser);
    const FairQueueing::Queues& GetRankedQueues() const;
    size_t GetNQueues() const;
    /** The queue that was served last, or NONE. */
    int32_t GetServed() const;
    /** Drop all that it holds. */
    void Flush();

  private:
    bool DoEnqueue(Ptr<QueueDiscItem> item) override;
    Ptr<QueueDiscItem> DoDequeue() override;
    bool CheckConfig() override;
    void InitializeParams() override;
    void DoDispose() override;

    void SetDisciplineByName(std::string name);
    void SetClassifier(std::string name);
    void SetWeights(std::string list);
    void SetDeadlines(std::string list);
    void SetDscps(std::string list);
    Urgency Assess(Ptr<QueueDiscItem> item);
    bool IsLate(const Urgency& urgency) const;
    void Insert(Ptr<QueueDiscItem> item, const Urgency& urgency);
    void DropLate();
    std::optional<RankedQueue::Entry> HeadOf(size_t queue);
    int32_t PickQueue();
    int32_t PickByHeads();
    Ptr<QueueDiscItem> Remove(size_t queue);
    void HandleIdleDevice(Ptr<const Packet> frame);
    /** Tell the shared buffer of the packets that have come or gone since the last call. */
    void Account();

    Discipline m_discipline = FIFO;
    bool m_byInput = true;
    uint32_t m_classes = 0;
    Ptr<SharedBuffer> m_sharedBuffer;
    Ptr<InputTracker> m_tracker;
    Ptr<NetDevice> m_device; //!< if it is fed singly
    bool m_deviceIsBusy = false;
    FairQueueing::Queues m_queues; //!< none if it has children
    PortClasses m_ownClasses;
    std::function<Urgency(const Packet&)> m_urgencyOf;
    std::function<int32_t()> m_chooser;
    Reals m_weights;
    std::optional<FairQueueing> m_fair;
    uint32_t m_quantum = 0;
    DataRate m_linkRate;
    uint32_t m_markThreshold = UINT32_MAX;
    bool m_dropsLate = false;
    Time m_noneLateUntil = Time::Max();
    std::vector<int64_t> m_priorities;
    int64_t m_joined = 0;
    uint32_t m_accounted = 0;
    TracedValue<int32_t> m_served{NONE};
};

} // namespace ns3::pyagent
