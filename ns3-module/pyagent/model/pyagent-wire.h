#pragma once

#include <cstdint>

// What the numbers on the wire mean. Each Box is a table, written row after row, and each struct
// here is one table's row. Python reads this file (pyagent/wire.py), so keep to its plain form: one
// member a line, and in each struct either all int32_t or all double.

namespace ns3::pyagent
{

enum Fate : int32_t
{
    DELIVERED,
    BUFFER_FULL, //!< or dropped early by a queue disc
    HOP_LIMIT,
    NO_ROUTE,
    LINK_DOWN,
    LINK_LOSS, //!< to an error model, collisions, a radio or ARP
    LATE,      //!< it could no longer arrive by its deadline
};

/** What keeps to one next hop where a table has several. */
enum Split : int32_t
{
    FLOWLET,    //!< a TCP connection, until it pauses; other packets are split one by one
    FLOW,       //!< each source and destination, and each TCP connection
    CONNECTION, //!< each TCP connection; other packets are split one by one
};

/** The order in which a port serves its queues. */
enum Discipline : int32_t
{
    FIFO,
    ROUND_ROBIN,
    OLDEST_FIRST,
    PRIORITIES, //!< strict, as the agent has set them; with classes, it is asked for each packet
    // The rest are for classes.
    PRIORITY,      //!< the first class that has a packet
    PRIORITY_LSTF, //!< the same, with the least slack first within a class
    DRR,
    WFQ,
    EDF,
    LSTF,
};

// ---- The network that was found

struct NodeRow
{
    int32_t id; //!< ns-3's, or -1 for the middle of a shared segment
    int32_t isHost;
};

/** Link l is ports 2l and 2l + 1. */
struct WiringRow
{
    int32_t origin;
    int32_t target;
    int32_t metric; //!< 0 from the middle of a segment
};

struct PropertiesRow
{
    double port;
    double bitsPerSecond;
    double delaySeconds;
    double bufferPackets; //!< the buffer is the sum of these two
    double bufferBytes;
};

struct SetupRow
{
    double slotSeconds;
    double warmupSlots;
    double reportsBirths;
    double dropLate;
};

// ---- Classes, from the highest priority down

/** Times are in slots, and negative for none. */
struct ClassRow
{
    double deadline;
    double slack; //!< in place of a deadline: on top of the packet's least delay
    double weight;
};

/** A packet is in the class of the first row that it matches, or else in the last class. */
struct MatchRow
{
    int32_t trafficClass;
    int32_t dscp; //!< or -1
    int32_t port; //!< of UDP or TCP, at either end; or -1
};

/** Bytes of one class at one port. All but `waiting` count from the start. */
struct PortClassRow
{
    double waiting;
    double sent;
    double late;
};

/** A packet at a port that asks which class to serve. Times are in slots. */
struct ChoiceRow
{
    double port;
    double trafficClass;
    double number;
    double destination;
    double birth;
    double slack; //!< how long it may still wait
    double bytes;
};

/** Goes with a FinishedRow, or stands for a packet that is in flight at the end. */
struct DeadlineRow
{
    double trafficClass;
    double deadline; //!< slots; infinite for none
    double age;
};

// ---- Continuous timing

struct PortRow
{
    int32_t up;
    int32_t bytes;  //!< that wait
    int32_t served; //!< the input served last
};

/** Packets. All but `used` count since the last observation. */
struct RouterRow
{
    int32_t used;
    int32_t born;
    int32_t dropped;
    int32_t refused;   //!< those dropped by a queue
    int32_t generated; //!< those born after the warm-up
};

/** Where a router is not in the network that was found, it is the number after the last. */
struct FinishedRow
{
    int32_t number;
    int32_t slot;
    int32_t router;
    int32_t fate;
    int32_t hops;
    int32_t source;
    int32_t destination;
    int32_t birth; //!< a slot
};

struct QueuedRow
{
    int32_t port;
    int32_t input;
    int32_t number;
    int32_t destination;
    int32_t birth; //!< a slot
};

/** A pair's new packets since the last observation. */
struct BirthsRow
{
    double source;
    double destination;
    double packets;
    double bytes; //!< with their IPv4 headers
    double firstSlot;
    double lastSlot;
    double tcpPackets;
    double trafficClass;
};

struct LinkChangeRow
{
    int32_t slot;
    int32_t link;
    int32_t up;
};

struct EndingRow
{
    double generated;  //!< packets born outside the network that was found
    double broadcasts; //!< and multicasts, which are not counted
    double firstSlot;  //!< of the first packet that carried data; with a fraction
    double lastSlot;
};

/** One port's totals from the start until one of an action's `sample_slots`. Times are in slots. */
struct SampleRow
{
    double sending;
    double waiting; //!< summed over its packets
};

struct TableRow
{
    int32_t bySource;
    int32_t split;
    int32_t salt;
    int32_t hasCosts; //!< and not weights
    int32_t byClass;  //!< whether each class has its own rows of costs
};

/** What a router adds to a port's cost onward. Python's CostTable defines them. */
struct TermsRow
{
    double backlog;
    double wait;
    double recent;
    double memory;
    double uTurn;
};

/** For one class at one port. Python's ClassCosts defines them. */
struct ClassTermsRow
{
    double ahead;
    double behind;
    double urgency;
    double late;
    double shared;
};

struct PriorityRow
{
    int32_t port;
    int32_t input;
};

// ---- The scenario runner

struct ResetRow
{
    int32_t seed;
    int32_t fillsOspf;
    int32_t discipline;
};

struct BornRow
{
    int32_t slot;
    int32_t source;
    int32_t destination;
    int32_t size;
};

/** With classes, one goes with each BornRow. */
struct BornClassRow
{
    int32_t trafficClass;
    int32_t deadline; //!< slots, or -1
};

struct WaitingRow
{
    int32_t number;
    int32_t router;
    int32_t destination;
};

struct EndedRow
{
    int32_t number;
    int32_t slot;
    int32_t router;
    int32_t fate;
    int32_t hops;
};

/** Times are in slots. */
struct TransferRow
{
    double source;
    double destination;
    double start;
    double bytes;
    double duration;    //!< -1 if it is unfinished
    double timelyBytes; //!< received in the slots that count
    double segments;
    double resent;
    double reordered;
};

} // namespace ns3::pyagent
