#include "pyagent-journey.h"

namespace ns3::pyagent
{

NS_OBJECT_ENSURE_REGISTERED(JourneyTag);

TypeId
JourneyTag::GetTypeId()
{
    static TypeId tid = TypeId("ns3::pyagent::JourneyTag")
                            .SetParent<Tag>()
                            .SetGroupName("Pyagent")
                            .AddConstructor<JourneyTag>();
    return tid;
}

TypeId
JourneyTag::GetInstanceTypeId() const
{
    return GetTypeId();
}

uint32_t
JourneyTag::GetSerializedSize() const
{
    return sizeof(handle) + sizeof(number);
}

void
JourneyTag::Serialize(TagBuffer buffer) const
{
    buffer.WriteU32(handle);
    buffer.WriteU32(number);
}

void
JourneyTag::Deserialize(TagBuffer buffer)
{
    handle = buffer.ReadU32();
    number = buffer.ReadU32();
}

void
JourneyTag::Print(std::ostream& out) const
{
    out << "packet " << number;
}

Journey&
Journeys::Begin(Packet& packet)
{
    if (m_freeHandles.empty())
    {
        m_freeHandles.push_back(entries.size());
        entries.emplace_back();
    }
    Require(m_nextNumber < INT32_MAX, "too many packets for one episode");
    Journey& journey = entries[m_freeHandles.back()];
    JourneyTag tag;
    tag.handle = journey.handle = m_freeHandles.back();
    tag.number = journey.number = m_nextNumber++;
    m_freeHandles.pop_back();
    packet.ReplacePacketTag(tag);
    return journey;
}

Journey*
Journeys::Find(const Packet& packet)
{
    JourneyTag tag;
    const bool live = packet.PeekPacketTag(tag) && tag.handle < entries.size() &&
                      entries[tag.handle].number == tag.number;
    return live ? &entries[tag.handle] : nullptr;
}

void
Journeys::End(Journey& journey)
{
    m_freeHandles.push_back(journey.handle);
    journey.number = NONE;
    journey.isQueued = false;
    journey.path = nullptr;
    journey.routers.clear();
}

} // namespace ns3::pyagent
