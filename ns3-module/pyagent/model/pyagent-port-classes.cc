#include "pyagent-port-classes.h"

#include "pyagent-deadline-tag.h"

#include "ns3/simulator.h"

#include <algorithm>

namespace ns3::pyagent
{

int32_t
PortClasses::ClassOf(const QueueDiscItem& item, size_t classes) const
{
    uint8_t field = 0;
    item.GetUint8Value(QueueItem::IP_DSFIELD, field);
    if (dscps.empty())
    {
        return field >> 5;
    }
    const auto found = std::find(dscps.begin(), dscps.end(), field >> 2);
    return found == dscps.end() ? classes - 1 : found - dscps.begin();
}

Urgency
PortClasses::Stamp(const QueueDiscItem& item, int32_t trafficClass) const
{
    const Time now = Simulator::Now();
    DeadlineTag tag;
    if (!item.GetPacket()->PeekPacketTag(tag) && IsIndex(trafficClass, deadlines.size()))
    {
        tag.slack = deadlines[trafficClass];
        tag.due = now + tag.slack;
        item.GetPacket()->AddPacketTag(tag);
    }
    const Time left = tag.due - now;
    return {trafficClass, tag.due, now + Min(tag.slack, left)};
}

void
PortClasses::NoteLeaving(const QueueDiscItem& item, const Urgency& urgency)
{
    if (DeadlineTag tag; urgency.lastStart != Time::Max() && item.GetPacket()->PeekPacketTag(tag))
    {
        tag.slack = urgency.lastStart - Simulator::Now();
        item.GetPacket()->ReplacePacketTag(tag);
    }
}

} // namespace ns3::pyagent
