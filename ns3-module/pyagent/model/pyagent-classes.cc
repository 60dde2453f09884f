#include "pyagent-classes.h"

#include "pyagent-deadline-tag.h"
#include "pyagent-distances.h"

#include "ns3/socket.h"
#include "ns3/tcp-l4-protocol.h"
#include "ns3/udp-l4-protocol.h"

#include <arpa/inet.h>

namespace ns3::pyagent
{
namespace
{

constexpr uint32_t IP_AND_PPP_BYTES = 22;
constexpr uint32_t MISSING_UDP_BYTES = 8;
constexpr size_t MOST_KEPT_DISTANCES = 20'000'000;
// ns-3 rounds each link's times, which must not make a packet late that never waited.
constexpr int64_t ROUNDING_STEPS = 100;

} // namespace

TrafficClasses::TrafficClasses(const NetworkMap& map,
                               const SlotClock& clock,
                               const std::vector<PropertiesRow>& properties)
    : m_map(map),
      m_clock(clock),
      m_properties(properties)
{
}

void
TrafficClasses::Set(std::vector<ClassRow> classes, std::vector<MatchRow> matches)
{
    for (const ClassRow& row : classes)
    {
        Require(row.weight > 0 && row.deadline < INT32_MAX && row.slack < INT32_MAX,
                "a class's weight, deadline or slack is out of range");
    }
    for (const MatchRow& row : matches)
    {
        Require(IsIndex(row.trafficClass, classes.size()), "a match names no class");
    }
    m_classes = std::move(classes);
    m_matches = std::move(matches);
}

size_t
TrafficClasses::GetN() const
{
    return m_classes.size();
}

Reals
TrafficClasses::GetWeights() const
{
    Reals weights;
    for (const ClassRow& row : m_classes)
    {
        weights.push_back(row.weight);
    }
    return weights;
}

void
TrafficClasses::ForgetDelays()
{
    m_distances.clear();
}

void
TrafficClasses::Describe(Journey& journey,
                         const Ipv4Header& header,
                         const Packet& packet,
                         bool isWhole)
{
    const bool lacksUdp = !isWhole && header.GetProtocol() == UdpL4Protocol::PROT_NUMBER;
    journey.trafficClass = Classify(header, packet, !lacksUdp);
    journey.bytes = packet.GetSize() + IP_AND_PPP_BYTES + (lacksUdp ? MISSING_UDP_BYTES : 0);

    const ClassRow& row = m_classes[journey.trafficClass];
    const double slot = m_clock.length.GetDouble();
    journey.due = Time::Max();
    if (DeadlineTag tag; packet.PeekPacketTag(tag))
    {
        journey.due = tag.due;
    }
    else if (row.deadline >= 0)
    {
        journey.due = journey.birth + TimeStep(row.deadline * slot);
    }
    else if (row.slack >= 0)
    {
        const double least = LeastSteps(journey.source, journey.destination, journey.bytes);
        journey.due = journey.birth + TimeStep(least + row.slack * slot);
    }
    journey.due += TimeStep(journey.due == Time::Max() ? 0 : ROUNDING_STEPS);
}

int32_t
TrafficClasses::Classify(const Ipv4Header& header, const Packet& packet, bool hasPorts) const
{
    // Until IPv4 writes its header, the socket's DSCP is in a tag.
    SocketIpTosTag tag;
    const int32_t dscp = (packet.PeekPacketTag(tag) ? tag.GetTos() : header.GetTos()) >> 2;
    uint16_t ports[2] = {};
    if (hasPorts && (header.GetProtocol() == UdpL4Protocol::PROT_NUMBER ||
                     header.GetProtocol() == TcpL4Protocol::PROT_NUMBER))
    {
        packet.CopyData(reinterpret_cast<uint8_t*>(ports), sizeof(ports));
    }
    for (const MatchRow& row : m_matches)
    {
        if (row.dscp == dscp || row.port == ntohs(ports[0]) || row.port == ntohs(ports[1]))
        {
            return row.trafficClass;
        }
    }
    return m_classes.size() - 1;
}

Time
TrafficClasses::LastStart(const Journey& journey, int32_t port)
{
    const Time there = LastStartFrom(journey, m_map.ports[port].target);
    return there == Time::Max() ? there : there - TimeStep(StepsToCross(port, journey.bytes));
}

Time
TrafficClasses::LastStartFrom(const Journey& journey, int32_t router)
{
    return journey.due == Time::Max()
               ? journey.due
               : journey.due - TimeStep(LeastSteps(router, journey.destination, journey.bytes));
}

double
TrafficClasses::StepsToCross(int32_t port, uint32_t bytes) const
{
    static const double STEPS_A_SECOND = Seconds(1).GetDouble();
    const PropertiesRow& row = m_properties[port];
    const double sending =
        m_map.ports[port].sends ? 8 * bytes / std::max(1.0, row.bitsPerSecond) : 0;
    return (row.delaySeconds + sending) * STEPS_A_SECOND;
}

double
TrafficClasses::LeastSteps(int32_t router, int32_t destination, uint32_t bytes)
{
    const size_t routers = m_map.routers.size();
    if (!IsIndex(router, routers) || !IsIndex(destination, routers))
    {
        return 0;
    }
    if (m_distances.size() * routers > MOST_KEPT_DISTANCES)
    {
        ForgetDelays();
    }
    Reals& distances = m_distances[uint64_t(destination) << 32 | bytes];
    if (distances.empty())
    {
        auto lengthOf = [&](int32_t port) { return StepsToCross(port, bytes); };
        distances = DistancesTo(destination, routers, m_map.ports, lengthOf);
    }
    return std::isfinite(distances[router]) ? distances[router] : 0;
}

} // namespace ns3::pyagent
