#pragma once

#include "pyagent-fields.h"
#include "pyagent-ranked-queue.h"

namespace ns3::pyagent
{

/** How a PortQueueDisc that stands alone tells a packet's class and deadline. */
struct PortClasses
{
    /** By the DSCP: its place in `dscps`, or the last class; or without those, its first three
     * bits. */
    int32_t ClassOf(const QueueDiscItem& item, size_t classes) const;
    /** A packet without a DeadlineTag is given one here, if its class has a deadline. */
    Urgency Stamp(const QueueDiscItem& item, int32_t trafficClass) const;
    /** Take the packet's wait off the slack in its tag. */
    static void NoteLeaving(const QueueDiscItem& item, const Urgency& urgency);

    Ints dscps;
    std::vector<Time> deadlines; //!< of the first classes
};

} // namespace ns3::pyagent
