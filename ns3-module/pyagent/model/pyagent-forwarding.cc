#include "pyagent-forwarding.h"

#include "ns3/tcp-l4-protocol.h"

#include <algorithm>
#include <arpa/inet.h>

namespace ns3::pyagent
{
namespace
{

/** A number in [0, 1), as in Python's pick_hops, so that `ecmp` is the same in both timings. */
double
HashToUnit(uint64_t key, uint64_t salt)
{
    // Multiply and fold until every input bit has reached the high ones.
    uint64_t mixed = key;
    for (int round = 0; round < 3; ++round)
    {
        mixed = (mixed + salt) * 0x9E3779B97F4A7C15ULL;
        mixed ^= mixed >> 31;
    }
    return static_cast<double>(mixed >> 11) * 0x1p-53;
}

/** The source and destination ports of a TCP segment. */
std::optional<uint32_t>
TcpPorts(const Ipv4Header& header, const Packet* packet)
{
    uint32_t ports = 0;
    const bool isTcp = header.GetProtocol() == TcpL4Protocol::PROT_NUMBER;
    if (!packet || !isTcp || header.GetFragmentOffset() != 0)
    {
        return std::nullopt;
    }
    packet->CopyData(reinterpret_cast<uint8_t*>(&ports), sizeof(ports));
    return ntohl(ports);
}

} // namespace

Forwarding::Forwarding(NetworkMap& map,
                       SlotClock& clock,
                       Ledger& ledger,
                       TrafficClasses& classes,
                       const std::vector<PropertiesRow>& properties)
    : m_map(map),
      m_clock(clock),
      m_ledger(ledger),
      m_classes(classes),
      m_properties(properties),
      m_table(map),
      m_costs(map, clock, ledger, classes, properties)
{
}

void
Forwarding::Act(Fields& action)
{
    if (const auto settings = action.TakeOne<TableRow>("table"))
    {
        Require(IsIndex(settings->split, CONNECTION + 1), "'table' names no way to split");
        if (!m_settings)
        {
            const Callback<void, Journey&, const Ipv4Header&, const Packet&> givePath(
                [this](Journey& journey, const Ipv4Header&, const Packet&) {
                    journey.path = std::move(m_newPath);
                });
            m_ledger.TraceConnectWithoutContext("Sent", givePath);
        }
        m_settings = settings;
        m_table.Clear(settings->bySource);
        m_costs.Clear(settings->byClass);
    }
    m_table.Update(action.Take<int32_t>("cells"), action.Take<double>("weights"));
    m_costs.Update(action);
}

bool
Forwarding::IsActive() const
{
    return m_settings.has_value();
}

int32_t
Forwarding::DestinationFrom(int32_t router, Ipv4Address address) const
{
    const int32_t found = m_map.RouterAt(address);
    const bool isOther = found != NONE && found != router;
    return isOther && m_map.routers[found].part == m_map.routers[router].part ? found : NONE;
}

Ptr<Ipv4Route>
Forwarding::Route(int32_t router,
                  int32_t destination,
                  const Ipv4Header& header,
                  const Packet* packet,
                  int32_t interface)
{
    m_clock.Notice();
    const bool isAtSource = interface == NONE;
    const int32_t sender = isAtSource ? router : m_map.RouterAt(header.GetSource());
    Choice choice{sender == NONE ? router : sender, destination, std::nullopt, nullptr};
    const uint64_t pair = (uint64_t(choice.source) << 16) + destination;
    if (const auto ports = TcpPorts(header, packet); !ports)
    {
        choice.flow = m_settings->split == FLOW ? std::optional(pair) : std::nullopt;
    }
    else if (m_settings->split != FLOWLET)
    {
        choice.flow = pair << 32 | *ports;
    }
    else if (isAtSource)
    {
        m_newPath = choice.path = FollowFlowlet(pair << 32 | *ports, router, choice);
    }
    else if (Journey* journey = m_ledger.Find(*packet))
    {
        // A packet from outside the agent's routers gets its path at the first of them.
        if (!journey->path)
        {
            journey->path = FollowFlowlet(pair << 32 | *ports, router, choice);
        }
        choice.path = journey->path;
    }

    // At its source, a packet asks for a route before its journey begins.
    std::optional<Journey> beginning;
    if (m_settings->byClass && packet && isAtSource)
    {
        choice.journey = &beginning.emplace();
        beginning->source = router;
        beginning->destination = destination;
        beginning->birth = Simulator::Now();
        m_classes.Describe(*beginning, header, *packet, false);
    }
    else if (m_settings->hasCosts && packet && !isAtSource)
    {
        choice.journey = m_ledger.Find(*packet);
    }

    const Ints& portOf = m_map.routers[router].portOfInterface;
    const int32_t back = IsIndex(interface, portOf.size()) ? portOf[interface] : NONE;
    const int32_t port = NextPort(router, back, choice);
    if (port == NONE)
    {
        return nullptr;
    }
    // From the middle of a segment, a second choice names the node that the frame is for.
    const bool isDirect = m_map.ports[port ^ 1].sends;
    const int32_t last = isDirect ? port ^ 1 : NextPort(m_map.ports[port].target, port ^ 1, choice);
    if (last == NONE || (!isDirect && last == (port ^ 1)) ||
        m_map.ports[last].interface->GetNAddresses() == 0)
    {
        return nullptr;
    }
    if (m_settings->hasCosts && packet)
    {
        m_costs.NoteGiven(port, header.GetSerializedSize() + packet->GetSize());
    }
    auto route = Create<Ipv4Route>();
    route->SetDestination(header.GetDestination());
    route->SetGateway(m_map.ports[last].interface->GetAddress(0).GetLocal());
    route->SetOutputDevice(m_map.ports[port].interface->GetDevice());
    return route;
}

int32_t
Forwarding::NextPort(int32_t router, int32_t back, const Choice& choice)
{
    for (size_t at = 0; choice.path && at < choice.path->size(); ++at)
    {
        const int32_t port = (*choice.path)[at];
        if (m_map.ports[port].origin == router && (!m_settings->hasCosts || m_map.IsUp(port)))
        {
            return port;
        }
    }
    if (m_settings->hasCosts)
    {
        const int32_t port = m_costs.Pick(router, choice.destination, back, choice.journey);
        if (choice.path && port != NONE)
        {
            Extend(*choice.path, port);
        }
        return port;
    }
    // The salt keeps one router's choice from deciding the next one's.
    const uint64_t salt = (uint64_t(m_settings->salt) << 16) + router;
    const double draw = choice.flow ? HashToUnit(*choice.flow, salt) : Draw();
    return m_table.Pick(router, choice.source, choice.destination, draw);
}

void
Forwarding::Extend(Ints& path, int32_t port) const
{
    // The next router forgets any earlier choice, so that no loop is ever kept.
    const auto isReplaced = [this, port](int32_t earlier) {
        const int32_t origin = m_map.ports[earlier].origin;
        return origin == m_map.ports[port].origin || origin == m_map.ports[port].target;
    };
    path.erase(std::remove_if(path.begin(), path.end(), isReplaced), path.end());
    path.push_back(port);
}

Path
Forwarding::FollowFlowlet(uint64_t connection, int32_t router, const Choice& choice)
{
    if (m_flowlets.size() > m_flowletsBeforeSweep)
    {
        for (auto entry = m_flowlets.begin(); entry != m_flowlets.end();)
        {
            entry = HasPaused(entry->second) ? m_flowlets.erase(entry) : std::next(entry);
        }
        m_flowletsBeforeSweep = std::max(m_flowletsBeforeSweep, 2 * m_flowlets.size());
    }
    Flowlet& flowlet = m_flowlets[connection];
    if (HasPaused(flowlet))
    {
        // By costs, each router chooses as the flowlet's first packet reaches it.
        flowlet.path = m_settings->hasCosts ? std::make_shared<Ints>() : DrawPath(router, choice);
    }
    flowlet.lastSent = Simulator::Now();
    return flowlet.path;
}

bool
Forwarding::HasPaused(const Flowlet& flowlet) const
{
    if (!flowlet.path)
    {
        return true;
    }
    double seconds = 0;
    for (const int32_t port : *flowlet.path)
    {
        seconds += m_properties[port].delaySeconds;
    }
    return m_clock.InSlots(Simulator::Now() - flowlet.lastSent) >
           1 + seconds / m_clock.GetSeconds();
}

Path
Forwarding::DrawPath(int32_t router, const Choice& choice)
{
    // The whole path comes from one table: hops kept from different tables could form a loop.
    Path path = std::make_shared<Ints>();
    while (router != choice.destination)
    {
        const int32_t port = m_table.Pick(router, choice.source, choice.destination, Draw());
        if (port == NONE || path->size() >= m_map.routers.size())
        {
            return nullptr;
        }
        path->push_back(port);
        router = m_map.ports[port].target;
    }
    return path;
}

double
Forwarding::Draw()
{
    // Not one of ns-3's variables: making one would shift the streams of those made after it.
    return HashToUnit(++m_draws, uint64_t(m_settings->salt) << 32);
}

} // namespace ns3::pyagent
