// How a PortQueueDisc is set up by name. pyagent-queue-disc.cc has what it does.

#include "pyagent-queue-disc.h"

#include "ns3/boolean.h"
#include "ns3/pointer.h"
#include "ns3/string.h"
#include "ns3/uinteger.h"

#include <sstream>

namespace ns3::pyagent
{

NS_OBJECT_ENSURE_REGISTERED(SharedBuffer);
NS_OBJECT_ENSURE_REGISTERED(PortQueueDisc);

namespace
{

template <typename Value>
std::vector<Value>
ReadList(const std::string& list)
{
    std::istringstream words(list);
    std::vector<Value> values;
    for (std::string word; words >> word;)
    {
        std::istringstream text(word);
        NS_ABORT_MSG_UNLESS(text >> values.emplace_back(), "PortQueueDisc cannot read " << word);
    }
    return values;
}

} // namespace

TypeId
SharedBuffer::GetTypeId()
{
    static TypeId tid = TypeId("ns3::pyagent::SharedBuffer")
                            .SetParent<Object>()
                            .SetGroupName("Pyagent")
                            .AddConstructor<SharedBuffer>()
                            .AddAttribute("MaxPackets",
                                          "The most packets that its queue discs hold in all",
                                          UintegerValue(1000),
                                          MakeUintegerAccessor(&SharedBuffer::maxPackets),
                                          MakeUintegerChecker<uint32_t>());
    return tid;
}

TypeId
PortQueueDisc::GetTypeId()
{
    static TypeId tid =
        TypeId("ns3::pyagent::PortQueueDisc")
            .SetParent<QueueDisc>()
            .SetGroupName("Pyagent")
            .AddConstructor<PortQueueDisc>()
            .AddAttribute("MaxSize",
                          "The most that its queues hold in all",
                          QueueSizeValue(QueueSize("1000p")),
                          MakeQueueSizeAccessor(&QueueDisc::SetMaxSize, &QueueDisc::GetMaxSize),
                          MakeQueueSizeChecker())
            .AddAttribute("SharedBuffer",
                          "A further limit, which it shares with other queue discs",
                          PointerValue(),
                          MakePointerAccessor(&PortQueueDisc::m_sharedBuffer),
                          MakePointerChecker<SharedBuffer>())
            .AddAttribute("ClassifyBy",
                          "input or class",
                          StringValue("input"),
                          MakeStringAccessor(&PortQueueDisc::SetClassifier),
                          MakeStringChecker())
            .AddAttribute("Classes",
                          "The number of queues, where it classifies by class and has no children",
                          UintegerValue(8),
                          MakeUintegerAccessor(&PortQueueDisc::m_classes),
                          MakeUintegerChecker<uint32_t>(1))
            .AddAttribute("Discipline",
                          "fifo, round-robin, oldest-first or priorities; or for classes, "
                          "priority, priority-lstf, drr, wfq, edf or lstf",
                          StringValue("fifo"),
                          MakeStringAccessor(&PortQueueDisc::SetDisciplineByName),
                          MakeStringChecker())
            .AddAttribute("Dscps",
                          "Each class's DSCP, such as '46 34 0'. It then classifies by class",
                          StringValue(""),
                          MakeStringAccessor(&PortQueueDisc::SetDscps),
                          MakeStringChecker())
            .AddAttribute("Weights",
                          "Each class's, for drr and wfq, such as '4 2 1'",
                          StringValue(""),
                          MakeStringAccessor(&PortQueueDisc::SetWeights),
                          MakeStringChecker())
            .AddAttribute("Deadlines",
                          "Of the first classes, from the first such disc on, such as '5ms 20ms'",
                          StringValue(""),
                          MakeStringAccessor(&PortQueueDisc::SetDeadlines),
                          MakeStringChecker())
            .AddAttribute("DropLate",
                          "Whether to drop a packet that has no slack left",
                          BooleanValue(false),
                          MakeBooleanAccessor(&PortQueueDisc::m_dropsLate),
                          MakeBooleanChecker())
            .AddAttribute("MarkAt",
                          "A packet that finds this many waiting gets ECN's mark, if it can",
                          UintegerValue(UINT32_MAX),
                          MakeUintegerAccessor(&PortQueueDisc::m_markThreshold),
                          MakeUintegerChecker<uint32_t>())
            .AddAttribute("Quantum",
                          "For drr: the bytes that the lightest class may send in a round",
                          UintegerValue(1500),
                          MakeUintegerAccessor(&PortQueueDisc::m_quantum),
                          MakeUintegerChecker<uint32_t>(1))
            .AddAttribute("LinkRate",
                          "For wfq; by default that of its device or channel",
                          DataRateValue(DataRate(0)),
                          MakeDataRateAccessor(&PortQueueDisc::m_linkRate),
                          MakeDataRateChecker())
            .AddTraceSource("Served",
                            "The queue that was served last",
                            MakeTraceSourceAccessor(&PortQueueDisc::m_served),
                            "ns3::TracedValueCallback::Int32");
    return tid;
}

void
PortQueueDisc::SetDisciplineByName(std::string name)
{
    const std::map<std::string, Discipline> known{{"fifo", FIFO},
                                                  {"round-robin", ROUND_ROBIN},
                                                  {"oldest-first", OLDEST_FIRST},
                                                  {"priorities", PRIORITIES},
                                                  {"priority", PRIORITY},
                                                  {"priority-lstf", PRIORITY_LSTF},
                                                  {"drr", DRR},
                                                  {"wfq", WFQ},
                                                  {"edf", EDF},
                                                  {"lstf", LSTF}};
    NS_ABORT_MSG_UNLESS(known.count(name), "PortQueueDisc has no Discipline '" << name << "'");
    m_discipline = known.at(name);
}

void
PortQueueDisc::SetClassifier(std::string name)
{
    NS_ABORT_MSG_UNLESS(name == "input" || name == "class", "ClassifyBy must be input or class");
    m_byInput = name == "input";
}

void
PortQueueDisc::SetWeights(std::string list)
{
    m_weights = ReadList<double>(list);
    for (const double weight : m_weights)
    {
        NS_ABORT_MSG_UNLESS(weight > 0, "PortQueueDisc's Weights must be above 0");
    }
}

void
PortQueueDisc::SetDeadlines(std::string list)
{
    m_ownClasses.deadlines = ReadList<Time>(list);
}

void
PortQueueDisc::SetDscps(std::string list)
{
    m_ownClasses.dscps = ReadList<int32_t>(list);
}

} // namespace ns3::pyagent
