#pragma once

#include "ns3/pyagent-fields.h"

namespace ns3::pyagent
{

/** Link l is ports 2l and 2l + 1. In slotted timing, delays are whole. */
struct PortSpec
{
    int32_t origin;
    int32_t target;
    double rate;  //!< packets a slot
    double delay; //!< slots
    uint16_t cost;
    int32_t buffer = INT32_MAX; //!< packets
    uint32_t markAt = UINT32_MAX;
    std::string queue; //!< the TypeId of a stock queue disc, if it has one
    int32_t rank;      //!< its place among its router's ports
};

/** What a flow, or a listed arrival, says of its packets. */
struct Marking
{
    int32_t trafficClass = 0;
    double deadline = -1;     //!< slots; negative for none
    uint32_t packetBytes = 0; //!< on the wire; 0 for the scenario's
};

struct Birth
{
    int32_t slot;
    int32_t source;
    int32_t destination;
    int32_t size;
    /** Its time within the slot, from 0 to 1; negative for a packet of a Poisson process. */
    double phase = 0;
    Marking marking = {};
};

struct FlowSpec
{
    int32_t source;
    int32_t destination;
    Reals means; //!< packets a slot, in each period
    int32_t start = 0;
    int32_t stop = INT32_MAX; //!< the first slot without it
    Marking marking;
};

/** A listed flow that is periodic. Times are in slots. */
struct StreamSpec
{
    size_t flow;
    double period;
    double offset;
    int32_t size;
};

/** A point of the cumulative distribution of transfers' sizes. */
struct SizeSpec
{
    double bytes;
    double share;
};

/** A scenario as `pyagent export` writes it. Python has resolved every default. */
struct Scenario
{
    static Scenario Read(const std::string& path);

    void CheckLinkChanges(const std::vector<LinkChangeRow>& changes) const;

    /** The port from a router to its neighbour, or NONE. */
    int32_t PortBetween(int32_t router, int32_t neighbour) const;

    /** The input queue that a packet joins after crossing this port's link. */
    int32_t FarInput(int32_t port) const;

    uint32_t BytesOf(const Marking& marking) const;

    bool continuous;
    double slotSeconds;
    uint32_t packetBytes; //!< on the wire, headers included
    int32_t hopLimit;
    int32_t warmupSlots;
    int32_t trafficSlots;
    int32_t drainSlots;
    int32_t reconvergence;
    double onSlots;
    double offSlots; //!< 0 where flows are always on
    double tcpShare;
    double tcpMeanBytes;
    double tcpShape;
    std::string tcpType;
    double tcpLeastTimeout = 0.2;   //!< seconds
    std::vector<SizeSpec> tcpSizes; //!< in place of Pareto's, if there are any
    Ints buffers;
    std::vector<bool> isHost;
    std::vector<PortSpec> ports;
    std::vector<Ints> routerPorts;
    std::vector<Birth> arrivals;
    Ints bursts; //!< of the listed flows; the other flows are a matrix's
    size_t periods;
    std::vector<FlowSpec> flows;
    std::vector<LinkChangeRow> linkChanges;
    std::vector<StreamSpec> streams;
    std::vector<ClassRow> classes;
    Ints dscps; //!< by class
    bool dropLate = false;
};

} // namespace ns3::pyagent
