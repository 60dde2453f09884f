#include "pyagent-deadline-tag.h"

namespace ns3::pyagent
{

NS_OBJECT_ENSURE_REGISTERED(DeadlineTag);

TypeId
DeadlineTag::GetTypeId()
{
    static TypeId tid = TypeId("ns3::pyagent::DeadlineTag")
                            .SetParent<Tag>()
                            .SetGroupName("Pyagent")
                            .AddConstructor<DeadlineTag>();
    return tid;
}

TypeId
DeadlineTag::GetInstanceTypeId() const
{
    return GetTypeId();
}

uint32_t
DeadlineTag::GetSerializedSize() const
{
    return 2 * sizeof(uint64_t);
}

void
DeadlineTag::Serialize(TagBuffer buffer) const
{
    buffer.WriteU64(due.GetTimeStep());
    buffer.WriteU64(slack.GetTimeStep());
}

void
DeadlineTag::Deserialize(TagBuffer buffer)
{
    due = TimeStep(buffer.ReadU64());
    slack = TimeStep(buffer.ReadU64());
}

void
DeadlineTag::Print(std::ostream& out) const
{
    out << "due " << due << " slack " << slack;
}

} // namespace ns3::pyagent
