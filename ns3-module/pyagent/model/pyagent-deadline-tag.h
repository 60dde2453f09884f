#pragma once

#include "ns3/nstime.h"
#include "ns3/tag.h"

namespace ns3::pyagent
{

/** A packet's own deadline. It takes the place of its class's. */
class DeadlineTag : public Tag
{
  public:
    static TypeId GetTypeId();
    TypeId GetInstanceTypeId() const override;
    uint32_t GetSerializedSize() const override;
    void Serialize(TagBuffer buffer) const override;
    void Deserialize(TagBuffer buffer) override;
    void Print(std::ostream& out) const override;

    Time due = Time::Max(); //!< at its destination
    /** How long it may still wait. A PortQueueDisc that stands alone takes each wait off it. */
    Time slack = Time::Max();
};

} // namespace ns3::pyagent
