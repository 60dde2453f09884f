#pragma once

#include "tcp-transfers.h"

#include "ns3/tag.h"

namespace ns3::pyagent
{

/** What is known of a packet in the network. Its JourneyTag leads to it. */
struct Journey
{
    int32_t number = NONE; //!< NONE while the entry is free
    uint32_t handle = 0;
    int32_t source = 0;
    int32_t destination = 0;
    int32_t router = 0;
    int32_t port = NONE;
    int32_t hops = 0;
    int32_t birthSlot = 0;
    Time birth;
    uint64_t flow = 0;
    bool isTcp = false;
    bool counts = true;                        //!< false for TCP's segments without data
    TcpTransfers::Transfer* firstOf = nullptr; //!< if it carries data not sent before
    Flowlet::Path path;                        //!< of its flowlet
};

class JourneyTag : public Tag
{
  public:
    static TypeId GetTypeId()
    {
        static TypeId tid = TypeId("ns3::pyagent::JourneyTag").SetParent<Tag>();
        return tid;
    }

    TypeId GetInstanceTypeId() const override
    {
        return GetTypeId();
    }

    uint32_t GetSerializedSize() const override
    {
        return sizeof(handle) + sizeof(number);
    }

    void Print(std::ostream& out) const override
    {
        out << "packet " << number;
    }

    void Serialize(TagBuffer buffer) const override
    {
        buffer.WriteU32(handle);
        buffer.WriteU32(number);
    }

    void Deserialize(TagBuffer buffer) override
    {
        handle = buffer.ReadU32();
        number = buffer.ReadU32();
    }

    uint32_t handle = 0;
    int32_t number = NONE;
};

/** The packets in the network. An entry is used again after its journey has ended. */
class Journeys
{
  public:
    /** Number and tag a new packet. */
    Journey& Begin(Packet& packet);
    /** Null if the packet's journey has ended. */
    Journey* Find(const Packet& packet);
    void End(Journey& journey);

    std::deque<Journey> entries; //!< by handle

  private:
    std::vector<uint32_t> m_freeHandles;
    int32_t m_nextNumber = 0;
};

} // namespace ns3::pyagent
