#include "journey.h"

namespace ns3::pyagent
{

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
    packet.AddPacketTag(tag);
    return journey;
}

Journey*
Journeys::Find(const Packet& packet)
{
    JourneyTag tag;
    const bool live = packet.PeekPacketTag(tag) && entries[tag.handle].number == tag.number;
    return live ? &entries[tag.handle] : nullptr;
}

void
Journeys::End(Journey& journey)
{
    m_freeHandles.push_back(journey.handle);
    journey = {};
}

} // namespace ns3::pyagent
