#pragma once

#include "pyagent-classes.h"
#include "pyagent-port-meter.h"

#include "ns3/traced-callback.h"

namespace ns3::pyagent
{

/**
 * Follows every unicast IPv4 packet, and changes nothing but a tag. pyagent-watch.h connects it to
 * ns-3's trace sources.
 *
 * It counts those that carry data: not TCP's bare acknowledgements, nor ICMP's errors. Each such
 * packet is delivered, dropped or in flight, and only one of these.
 */
class Ledger : public Object
{
  public:
    static TypeId GetTypeId();

    using SentCallback = void (*)(Journey&, const Ipv4Header&, const Packet&);
    using FinishedCallback = void (*)(const Journey&, Fate);

    /** All three must outlive the simulation. */
    Ledger(NetworkMap& map, SlotClock& clock, TrafficClasses& classes);

    // `router` is the map's number for the node or, outside the map, the number after the last.
    void NoteSending(const Ipv4L3Protocol& ipv4,
                     int32_t router,
                     const Ipv4Header& header,
                     Ptr<const Packet> packet,
                     uint32_t interface);
    void NoteForwarding(const Ipv4L3Protocol& ipv4,
                        int32_t router,
                        const Ipv4Header& header,
                        const Packet& packet,
                        uint32_t interface);
    void NoteDelivery(int32_t router, const Ipv4Header& header, const Packet& packet);
    void NoteDrop(int32_t router, const Packet& packet, Fate fate);
    void NoteTransmissionBegin(int32_t port, const Packet& frame);
    void NoteTransmissionEnd(int32_t port);

    const PortMeter& GetMeter(int32_t port) const;
    /** Only with classes. */
    PortClassRow& GetPortClass(int32_t port, int32_t trafficClass);
    Journey* Find(const Packet& packet);
    /** End the journeys of all packets that wait for this link, or are crossing it. */
    void DropAllOn(int32_t link);
    /** Packets that carry data, including those born in the warm-up. */
    int64_t GetInFlight() const;

    /** Add what has happened since the last call. \return the packets dropped in that time. */
    int32_t Report(Fields& observation);
    /** The packets that wait, by port and in order of joining. */
    std::vector<QueuedRow> ListQueued() const;
    /** Count as lost what has not been seen for long, add the totals, and stop counting. */
    void Close(Fields& observation);

    Time countFrom;
    Time countUntil = Time::Max();
    bool reportsBirths = false;
    bool reportsPaths = false;

  private:
    void NoteBirth(const Journey& journey, const Ipv4Header& header, uint32_t bytes);
    void NoteLeaving(Journey& journey,
                     const Ipv4L3Protocol& ipv4,
                     int32_t router,
                     uint32_t interface);
    void SetQueued(Journey& journey, bool isQueued);
    DeadlineRow DeadlineOf(const Journey& journey) const;
    FinishedRow RowOf(const Journey& journey, Fate fate) const;
    void NotePath(const Journey& journey);
    void Finish(Journey& journey, Fate fate);

    NetworkMap& m_map;
    SlotClock& m_clock;
    TrafficClasses& m_classes;
    const int32_t m_elsewhere; //!< the number of every router outside the map
    Journeys m_journeys;
    bool m_isClosed = false;
    int64_t m_inFlight = 0;
    uint64_t m_joined = 0;
    std::vector<RouterRow> m_routers;
    std::vector<PortMeter> m_meters;
    std::vector<FinishedRow> m_finished;
    Reals m_latencies;
    Ints m_paths; //!< each one's routers, and then NONE
    Reals m_birthTimes;
    std::vector<DeadlineRow> m_deadlines;
    std::vector<PortClassRow> m_portClasses; //!< by port, and then class
    std::unordered_map<int64_t, BirthsRow> m_births;
    EndingRow m_ending{0, 0, NONE, 0};
    Time m_lastReport;

    TracedCallback<Journey&, const Ipv4Header&, const Packet&> m_sentTrace;
    TracedCallback<const Journey&, Fate> m_finishedTrace;
};

} // namespace ns3::pyagent
