#pragma once

#include "pyagent-input-tracker.h"

#include "ns3/net-device.h"
#include "ns3/queue-disc.h"

#include <deque>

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
 * filters or, without any, from the first three bits of the DSCP. A class past the last queue
 * takes the last. The queues are the child queue discs if there are any, and otherwise FIFO.
 */
class PortQueueDisc : public QueueDisc
{
  public:
    static TypeId GetTypeId();
    static constexpr const char* LIMIT_EXCEEDED_DROP = "The port's buffer is full";
    static constexpr const char* SHARED_BUFFER_DROP = "The shared buffer is full";
    static constexpr const char* FLUSHED_DROP = "Flushed";

    PortQueueDisc();

    /**
     * Give this device a packet only when it is idle. Otherwise ns-3 fills the device's own queue
     * first, and the discipline orders only what does not fit there.
     */
    void FeedSingly(Ptr<NetDevice> device);
    void SetDiscipline(Discipline discipline);
    /** For Discipline::PRIORITIES: queues, from the best down. The others go last. */
    void SetPriorities(const Ints& queues);
    size_t GetNQueues() const;
    /** The queue that was served last, or NONE. */
    int32_t GetServed() const;
    /** Drop all that it holds. */
    void Flush();

  private:
    struct Ages
    {
        int64_t joined; //!< this port; lower is earlier
        int64_t born;   //!< the network
    };

    bool DoEnqueue(Ptr<QueueDiscItem> item) override;
    Ptr<QueueDiscItem> DoDequeue() override;
    bool CheckConfig() override;
    void InitializeParams() override;
    void DoDispose() override;

    void SetDisciplineByName(std::string name);
    void SetClassifier(std::string name);
    size_t QueueFor(Ptr<QueueDiscItem> item);
    std::optional<Ages> HeadOf(size_t queue);
    int32_t PickQueue();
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
    std::vector<std::deque<Ages>> m_ages; //!< in step with the internal queues
    std::vector<int64_t> m_priorities;
    int64_t m_joined = 0;
    uint32_t m_accounted = 0;
    TracedValue<int32_t> m_served{NONE};
};

} // namespace ns3::pyagent
