#pragma once

#include "pyagent-fields.h"

#include "ns3/ipv4-address.h"
#include "ns3/nstime.h"
#include "ns3/packet.h"
#include "ns3/tag.h"

#include <deque>
#include <memory>

namespace ns3::pyagent
{

/** The port that a flowlet takes at each router that has chosen one for it. */
using Path = std::shared_ptr<Ints>;

/** What is known of a unicast packet in the network. Its JourneyTag leads to it. */
struct Journey
{
    int32_t number = NONE; //!< in order of birth; NONE while the entry is free
    uint32_t handle = 0;
    int32_t source = 0;
    int32_t destination = 0;
    Ipv4Address destinationAddress;
    int32_t router = 0;
    int32_t port = NONE; //!< that it waits for, or has left by
    int32_t input = 0;
    int32_t hops = 0;
    int32_t birthSlot = 0;
    Time birth;
    Time lastMove;
    uint64_t joined = 0; //!< its place in the order in which packets came to ports
    bool isQueued = false;
    bool carriesData = false;
    Path path;    //!< of its flowlet
    Ints routers; //!< that it has left, if the ledger reports paths
    // Only with classes:
    int32_t trafficClass = 0;
    uint32_t bytes = 0; //!< on a point-to-point link
    Time due;           //!< Time::Max() if it has no deadline
};

class JourneyTag : public Tag
{
  public:
    static TypeId GetTypeId();
    TypeId GetInstanceTypeId() const override;
    uint32_t GetSerializedSize() const override;
    void Serialize(TagBuffer buffer) const override;
    void Deserialize(TagBuffer buffer) override;
    void Print(std::ostream& out) const override;

    uint32_t handle = 0;
    int32_t number = NONE;
};

/** The packets in the network. An entry is used again after its journey has ended. */
class Journeys
{
  public:
    /** Number and tag a new packet. */
    Journey& Begin(Packet& packet);
    /** Null if the packet has no journey, or that has ended. */
    Journey* Find(const Packet& packet);
    void End(Journey& journey);

    std::deque<Journey> entries; //!< by handle

  private:
    std::vector<uint32_t> m_freeHandles;
    int32_t m_nextNumber = 0;
};

} // namespace ns3::pyagent
