#pragma once

#include "pyagent-slot-clock.h"

#include <optional>

namespace ns3::pyagent
{

/** How long one port has been sending, and how long its packets have waited. */
class PortMeter
{
  public:
    struct Frame
    {
        Time began;
        uint32_t bytes = 0;
    };

    void NoteTransmissionBegin(uint32_t bytes);
    /** Only the time from `countFrom` to `countUntil` adds to GetCountedTime. */
    void NoteTransmissionEnd(Time countFrom, Time countUntil);
    /** \param change 1 when a packet joins the queue, and -1 when one leaves */
    void NoteQueueChange(int change);

    /** The time spent sending since the last call. */
    Time TakeSendingTime(Time countFrom, Time countUntil);
    /** As of the last TakeSendingTime. */
    Time GetCountedTime() const;
    /** \param until no earlier than the last packet's move */
    SampleRow GetTotals(const SlotClock& clock, Time until) const;
    Frame GetLastFrame() const;
    bool IsSending() const;

  private:
    void AddSendingTime(Time countFrom, Time countUntil);

    std::optional<Time> m_since; //!< while it sends
    Frame m_lastFrame;
    Time m_unreported;
    Time m_counted;
    Time m_total;
    int64_t m_queued = 0;
    double m_leftLessJoined = 0; //!< the sum of the times at which packets did so, in steps
};

} // namespace ns3::pyagent
