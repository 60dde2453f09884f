#pragma once

#include "ns3/net-device.h"
#include "ns3/queue-disc.h"

#include <deque>

namespace ns3::pyagent
{

/**
 * A port in continuous timing: one FIFO queue for each input, in a buffer that the router's ports
 * share. It hands the device a packet only when that is idle, so nothing below hides a backlog.
 */
class InputQueueDisc : public QueueDisc
{
  public:
    enum Discipline : int32_t
    {
        FIFO,
        ROUND_ROBIN,
        OLDEST_FIRST,
        PRIORITIES, //!< strict, as the agent has set them; FIFO among equals
    };

    /** What the port knows of a packet that it holds. */
    struct Entry
    {
        uint32_t handle;
        int32_t number;
        int32_t input;
        uint64_t joined = 0;
    };

    struct Buffer
    {
        int32_t* used;
        int32_t size;
    };

    static TypeId GetTypeId();
    static constexpr const char* BUFFER_FULL_DROP = "The router's buffer is full";

    InputQueueDisc(Buffer buffer, size_t inputs, Discipline discipline, Ptr<NetDevice> device);

    /** Describe the packet that is enqueued next. \return whether there is room for it. */
    bool Announce(Entry entry);
    /** Inputs not given a priority since the last reset go last. */
    void ResetPriorities();
    void AppendPriority(size_t input);
    /** Discard all that it holds. */
    void Flush();

    /** What it holds, in order of joining. */
    std::vector<Entry> GetEntries() const;

    /** How long the device has been sending its present packet. */
    Time GetSendingTime() const;

    uint64_t sentBytes = 0;
    int32_t served = -1; //!< the input served last

  private:
    bool DoEnqueue(Ptr<QueueDiscItem> item) override;
    Ptr<QueueDiscItem> DoDequeue() override;
    bool CheckConfig() override;
    void InitializeParams() override;

    size_t PickInput() const;
    Ptr<QueueDiscItem> Remove(size_t input);
    void HandleIdleDevice(Ptr<const Packet> sent);

    Buffer m_buffer;
    Discipline m_discipline;
    std::vector<std::deque<Entry>> m_entries; //!< in step with the internal queues
    std::vector<size_t> m_priorities;
    size_t m_nextPriority = 0;
    Entry m_announced{};
    uint64_t m_joined = 0;
    bool m_deviceIsBusy = false;
    Time m_sendingSince;
};

} // namespace ns3::pyagent
