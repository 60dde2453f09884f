#pragma once

#include "capture.h"
#include "gym-bridge.h"
#include "topology.h"

#include "ns3/flow-monitor.h"
#include "ns3/socket.h"

namespace ns3::pyagent
{

/** In the order of pyagent.sim.state.FATES. */
enum Fate : int32_t
{
    DELIVERED,
    BUFFER_FULL,
    HOP_LIMIT,
    NO_ROUTE,
    LINK_DOWN,
};

struct Settings
{
    uint32_t seed = 1;
    bool ospf = true;       //!< whether to fill ns-3's global routing tables
    int32_t discipline = 0; //!< continuous timing: see InputQueueDisc::Discipline
    std::vector<LinkChange> linkChanges;
    std::string pcapPrefix;
    std::string flowMonitorFile;
};

/** One run of a scenario: what the two timings share. Only one may exist at a time. */
class Episode : public Forwarder
{
  public:
    Episode(const Scenario& scenario, Settings settings);
    ~Episode() override;

    /** Run to the first observation. */
    void Start();
    /** Carry out an action, and run to the next observation. */
    void Step(Fields action);
    /** What has happened since the last observation, and how things stand. */
    Fields Observe();
    bool IsOver() const;

    int64_t delivered = 0; //!< packets
    int64_t dropped = 0;

  protected:
    /** The slot m_slot begins, after its links have failed or come back. */
    virtual void BeginSlot() = 0;
    /** Apply the action for this slot. Remove the keys that were understood. */
    virtual void Act(Fields& action) = 0;
    virtual void Describe(Fields& observation) = 0;
    virtual bool IsIdle() const = 0;
    virtual void DropAllOn(int32_t link) = 0;
    virtual void UpdateOspf() = 0;
    /** The destination's UDP socket has received a datagram. */
    virtual void Consume(Ptr<Packet> datagram) = 0;

    /** A packet has been sent or received. */
    void NoteActivity();
    /** Start this monitor, and write its XML when the episode is over. */
    void Monitor(Ptr<FlowMonitor> monitor);

    static Ints Take(Fields& action, const std::string& key);
    /** Move a list that has grown since the last observation into this one. */
    static void Hand(Ints& list, Ints& field);

    const Scenario& m_scenario;
    const Settings m_settings;
    Topology m_topology;
    Ints m_used; //!< packets in each router's buffer
    int32_t m_slot = 0;

  private:
    void EnterSlot();
    int32_t SlotsToRun();
    void ReadSocket(Ptr<Socket> socket);

    size_t m_nextChange = 0;
    size_t m_nextConvergence = 0;
    int32_t m_lastActivity = 0; //!< a slot
    bool m_isAsleep = false;
    EventId m_slotEnd;
    Ptr<FlowMonitor> m_flowMonitor;
    std::optional<Capture> m_capture;
};

} // namespace ns3::pyagent
