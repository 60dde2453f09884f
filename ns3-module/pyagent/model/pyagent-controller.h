#pragma once

#include "pyagent-forwarding.h"
#include "pyagent-gym-bridge.h"
#include "pyagent-queue-disc.h"

namespace ns3::pyagent
{

/**
 * Joins a simulation to an agent. In each slot in which packets move, it sends an observation and
 * carries out the action. Until the agent sets a table or a discipline, it only watches.
 */
class Controller : public Object
{
  public:
    /** From an observation, a reward and whether it is the last, to an action; or none, to stop. */
    using Agent = std::function<std::optional<Fields>(Fields, float, bool)>;

    using ExchangeCallback = void (*)(int32_t slot);

    static TypeId GetTypeId();

    /** Find the network. \param first as for NetworkMap */
    explicit Controller(const NodeContainer& first = {});

    /** The nodes whose routing and queues the agent may take over; at first, all. */
    void Choose(const NodeContainer& nodes);
    /** Before any queue disc is installed. */
    void SetClasses(std::vector<ClassRow> classes, std::vector<MatchRow> matches, bool dropLate);
    /** Begin to count. The first observation comes with the clock's first slot. */
    void Start(Agent agent);
    /** Put a PortQueueDisc on a port, to be scheduled and counted. */
    void Install(int32_t port, Ptr<PortQueueDisc> disc);
    /** Send the last observation. After this, it holds none of ns-3's objects. */
    void Finish();

    /** \param most packets that an observation lists, as a guide */
    static DictSpace ObservationSpace(size_t routers, size_t ports, size_t most);
    static DictSpace ActionSpace();

    NetworkMap& GetMap();
    SlotClock& GetClock();
    Ledger& GetLedger();

  private:
    void SetSlot(Time length);
    void BeginSlot();
    /** Note each port's totals at those of the agent's `sample_slots` that are due. */
    void TakeSamples(int32_t slot);
    void PollLinks();
    Fields Observe();
    void Act(Fields& action);
    void InstallRouting();
    void InstallQueueDiscs(Discipline discipline);
    void SetPriorities(const std::vector<PriorityRow>& rows);
    Urgency UrgencyAt(int32_t port, const Packet& packet);
    /** The class that the agent wants this port to serve; NONE if it has stopped. */
    int32_t AskForClass(int32_t port);

    NetworkMap m_map;
    SlotClock m_clock;
    std::vector<PropertiesRow> m_properties;
    TrafficClasses m_classes;
    Ptr<Ledger> m_ledger;
    Forwarding m_forwarding;
    Agent m_agent;
    Time m_warmup;
    std::vector<bool> m_isChosen; //!< by router
    std::vector<Ptr<PortQueueDisc>> m_discs;
    std::vector<bool> m_isUp; //!< by link
    std::vector<LinkChangeRow> m_linkChanges;
    int64_t m_nextExchange = 0; //!< a slot
    int64_t m_nextReading = 0;  //!< of the properties
    std::deque<int32_t> m_sampleSlots;
    std::vector<SampleRow> m_samples;
    bool m_listsQueues = false;
    bool m_dropsLate = false;
    bool m_hasPriorities = false;
    TracedCallback<int32_t> m_exchangeTrace;
};

} // namespace ns3::pyagent
