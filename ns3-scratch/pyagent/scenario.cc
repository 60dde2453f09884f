#include "scenario.h"

#include <fstream>

namespace ns3::pyagent
{
namespace
{

template <typename... Values>
void
ReadValues(std::istream& file, Values&... values)
{
    (file >> ... >> values);
    Require(!file.fail(), "the scenario is cut off or ill-formed; write it with `pyagent export`");
}

template <typename... Values>
void
ReadLine(std::istream& file, const std::string& key, Values&... values)
{
    std::string word;
    file >> word;
    if (word != key)
    {
        file.setstate(std::ios::failbit);
    }
    ReadValues(file, values...);
}

template <typename Row, typename ReadRow>
void
ReadSection(std::istream& file, const std::string& key, std::vector<Row>& rows, ReadRow readRow)
{
    size_t count = 0;
    ReadLine(file, key, count);
    while (rows.size() < count)
    {
        readRow(rows.emplace_back());
    }
}

/** A section that the file may end before. Each row begins with an index below \p limit. */
template <typename ReadRow>
void
ReadExceptions(std::istream& file, const std::string& key, size_t limit, ReadRow readRow)
{
    if (!file.eof() && !(file >> std::ws).eof())
    {
        std::vector<size_t> indices;
        ReadSection(file, key, indices, [&](size_t& index) {
            ReadValues(file, index);
            Require(index < limit, "the scenario names a router, port or flow that does not exist");
            readRow(index);
        });
    }
}

void
ReadClasses(std::istream& file, Scenario& s)
{
    ReadExceptions(file, "classes", 64, [&](size_t dscp) {
        ClassRow& row = s.classes.emplace_back();
        ReadValues(file, row.deadline, row.slack, row.weight);
        s.dscps.push_back(dscp);
    });
    if (s.classes.empty())
    {
        return;
    }
    ReadLine(file, "drop_late", s.dropLate);
    // The flows, and then the listed arrivals.
    ReadExceptions(file, "markings", s.flows.size() + s.arrivals.size(), [&](size_t at) {
        Marking& marking =
            at < s.flows.size() ? s.flows[at].marking : s.arrivals[at - s.flows.size()].marking;
        ReadValues(file, marking.trafficClass, marking.deadline, marking.packetBytes);
        Require(IsIndex(marking.trafficClass, s.classes.size()) && marking.packetBytes >= 64 &&
                    marking.deadline < INT32_MAX,
                "a flow's class, deadline or packet size is out of range");
    });
}

} // namespace

Scenario
Scenario::Read(const std::string& path)
{
    std::ifstream file(path);
    Require(file.is_open(), "cannot open the file that --scenario names");
    Scenario s;
    int version = 0;
    std::string timing;
    ReadLine(file, "pyagent-scenario", version);
    Require(version == 1, "the scenario was exported by another version of pyagent");
    ReadLine(file, "timing", timing);
    s.continuous = timing == "continuous";
    ReadLine(file, "slot", s.slotSeconds);
    ReadLine(file, "packet_bytes", s.packetBytes);
    ReadLine(file, "hop_limit", s.hopLimit);
    ReadLine(file, "slots", s.warmupSlots, s.trafficSlots, s.drainSlots);
    ReadLine(file, "reconvergence", s.reconvergence);
    ReadLine(file, "on_off", s.onSlots, s.offSlots);
    ReadLine(file, "tcp", s.tcpShare, s.tcpMeanBytes, s.tcpShape, s.tcpType);
    if ((file >> std::ws).peek() == 't')
    {
        ReadLine(file, "tcp_timeout", s.tcpLeastTimeout);
        ReadSection(file, "tcp_sizes", s.tcpSizes, [&](SizeSpec& point) {
            ReadValues(file, point.bytes, point.share);
        });
        Require(s.tcpSizes.empty() || (s.tcpSizes[0].share == 0 && s.tcpSizes.back().share == 1),
                "the shares of the transfers' sizes must run from 0 to 1");
    }
    Require(s.slotSeconds >= 1e-7 && s.packetBytes >= 64 &&
                IsIndex(s.warmupSlots, s.trafficSlots) && s.onSlots > 0 &&
                IsIndex(s.hopLimit, 256) && s.reconvergence >= 0,
            "a setting of the scenario is out of range");

    ReadSection(file, "routers", s.buffers, [&](int32_t& buffer) { ReadValues(file, buffer); });
    s.routerPorts.resize(s.buffers.size());
    auto readEnds = [&](int32_t& from, int32_t& to) {
        ReadValues(file, from, to);
        Require(IsIndex(from, s.buffers.size()) && IsIndex(to, s.buffers.size()) && from != to,
                "the scenario names a router that does not exist");
    };
    ReadSection(file, "ports", s.ports, [&](PortSpec& port) {
        readEnds(port.origin, port.target);
        ReadValues(file, port.rate, port.delay, port.cost);
        Require(port.rate > 0 && port.delay >= (s.continuous ? 0 : 1),
                "a port's rate or delay is out of range");
        port.rank = s.routerPorts[port.origin].size();
        s.routerPorts[port.origin].push_back(s.ports.size() - 1);
    });
    for (size_t port = 0; port < s.ports.size(); ++port)
    {
        Require((port ^ 1) < s.ports.size() && s.ports[port].origin == s.ports[port ^ 1].target,
                "ports must come in pairs");
    }
    ReadSection(file, "arrivals", s.arrivals, [&](Birth& birth) {
        ReadValues(file, birth.slot);
        readEnds(birth.source, birth.destination);
        ReadValues(file, birth.size);
        Require(birth.size > 0, "a task needs a packet");
    });
    ReadSection(file, "listed_flows", s.bursts, [&](int32_t& burst) { ReadValues(file, burst); });
    ReadLine(file, "periods", s.periods);
    ReadSection(file, "flows", s.flows, [&](FlowSpec& flow) {
        readEnds(flow.source, flow.destination);
        while (flow.means.size() < s.periods)
        {
            ReadValues(file, flow.means.emplace_back());
        }
    });
    Require(s.periods > 0 && s.bursts.size() <= s.flows.size(), "the flows are ill-formed");
    ReadSection(file, "link_changes", s.linkChanges, [&](LinkChangeRow& change) {
        ReadValues(file, change.slot, change.link, change.up);
    });
    s.CheckLinkChanges(s.linkChanges);

    s.isHost.resize(s.buffers.size());
    ReadExceptions(file, "hosts", s.buffers.size(), [&](size_t router) {
        s.isHost[router] = true;
    });
    ReadExceptions(file, "port_buffers", s.ports.size(), [&](size_t port) {
        ReadValues(file, s.ports[port].buffer);
    });
    ReadExceptions(file, "port_queues", s.ports.size(), [&](size_t port) {
        ReadValues(file, s.ports[port].queue);
    });
    ReadExceptions(file, "flow_windows", s.bursts.size(), [&](size_t flow) {
        ReadValues(file, s.flows[flow].start, s.flows[flow].stop);
    });
    ReadExceptions(file, "streams", s.bursts.size(), [&](size_t flow) {
        StreamSpec& stream = s.streams.emplace_back(StreamSpec{flow, 0, 0, 0});
        ReadValues(file,
                   stream.period,
                   stream.offset,
                   stream.size,
                   s.flows[flow].marking.packetBytes);
        Require(stream.period > 1e-7 && stream.offset >= 0 && stream.size > 0 &&
                    s.flows[flow].marking.packetBytes >= 64,
                "a stream is ill-formed");
    });
    if (s.tcpType == "ns3::pyagent::Dctcp")
    {
        ReadExceptions(file, "port_marks", s.ports.size(), [&](size_t port) {
            ReadValues(file, s.ports[port].markAt);
        });
    }
    ReadClasses(file, s);
    return s;
}

uint32_t
Scenario::BytesOf(const Marking& marking) const
{
    return marking.packetBytes ? marking.packetBytes : packetBytes;
}

void
Scenario::CheckLinkChanges(const std::vector<LinkChangeRow>& changes) const
{
    int32_t earliest = 0;
    for (const LinkChangeRow& change : changes)
    {
        Require(IsIndex(change.link, ports.size() / 2), "a change names no link");
        Require(change.slot >= earliest, "link changes must be in order of slot");
        earliest = change.slot;
    }
}

int32_t
Scenario::PortBetween(int32_t router, int32_t neighbour) const
{
    for (int32_t port : routerPorts[router])
    {
        if (ports[port].target == neighbour)
        {
            return port;
        }
    }
    return NONE;
}

int32_t
Scenario::FarInput(int32_t port) const
{
    return ports[port ^ 1].rank + 1;
}

} // namespace ns3::pyagent
