#include "pyagent-port-meter.h"

#include <utility>

namespace ns3::pyagent
{

void
PortMeter::NoteTransmissionBegin(uint32_t bytes)
{
    m_since = Simulator::Now();
    m_lastFrame = {*m_since, bytes};
}

void
PortMeter::NoteTransmissionEnd(Time countFrom, Time countUntil)
{
    AddSendingTime(countFrom, countUntil);
    m_since.reset();
}

void
PortMeter::NoteQueueChange(int change)
{
    m_queued += change;
    m_leftLessJoined -= change * Simulator::Now().GetDouble();
}

Time
PortMeter::TakeSendingTime(Time countFrom, Time countUntil)
{
    AddSendingTime(countFrom, countUntil);
    return std::exchange(m_unreported, Time(0));
}

Time
PortMeter::GetCountedTime() const
{
    return m_counted;
}

SampleRow
PortMeter::GetTotals(const SlotClock& clock, Time until) const
{
    const Time sending = m_total + (until - m_since.value_or(until));
    const double waiting = m_leftLessJoined + m_queued * until.GetDouble();
    return {clock.InSlots(sending), waiting / clock.length.GetDouble()};
}

PortMeter::Frame
PortMeter::GetLastFrame() const
{
    return m_lastFrame;
}

bool
PortMeter::IsSending() const
{
    return m_since.has_value();
}

void
PortMeter::AddSendingTime(Time countFrom, Time countUntil)
{
    if (m_since)
    {
        const Time now = Simulator::Now();
        m_unreported += now - *m_since;
        m_total += now - *m_since;
        m_counted += Max(Time(0), Min(now, countUntil) - Max(*m_since, countFrom));
        m_since = now;
    }
}

} // namespace ns3::pyagent
