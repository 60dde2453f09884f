#pragma once

#include "pyagent-ledger.h"

namespace ns3::pyagent
{

/** Connect the ledger to the trace sources of all nodes. It must outlive the simulation. */
void WatchNetwork(Ledger& ledger, const NetworkMap& map);

/** Count the drops of a queue disc that was installed since. */
void WatchQueueDisc(Ledger& ledger, Ptr<QueueDisc> disc, int32_t router);

} // namespace ns3::pyagent
