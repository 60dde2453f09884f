#pragma once

#include "ns3/header.h"
#include "ns3/packet.h"

#include <arpa/inet.h>

namespace ns3::pyagent
{

/** The task's number, which follows \p WORDS 32-bit words of headers. */
template <size_t WORDS>
int32_t
ReadNumber(const Packet& packet)
{
    uint32_t words[WORDS + 1] = {};
    packet.CopyData(reinterpret_cast<uint8_t*>(words), sizeof(words));
    return ntohl(words[WORDS]);
}

/** Puts the task's number before a payload that takes no memory. */
class TaskHeader : public Header
{
  public:
    static TypeId GetTypeId()
    {
        static TypeId tid = TypeId("ns3::pyagent::TaskHeader").SetParent<Header>();
        return tid;
    }

    TypeId GetInstanceTypeId() const override
    {
        return GetTypeId();
    }

    uint32_t GetSerializedSize() const override
    {
        return sizeof(number);
    }

    void Serialize(Buffer::Iterator start) const override
    {
        start.WriteHtonU32(number);
    }

    void Print(std::ostream& out) const override
    {
        out << "task " << number;
    }

    uint32_t Deserialize(Buffer::Iterator start) override
    {
        number = start.ReadNtohU32();
        return sizeof(number);
    }

    uint32_t number = 0;
};

} // namespace ns3::pyagent
