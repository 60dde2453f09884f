#include "ns3/boolean.h"
#include "ns3/fifo-queue-disc.h"
#include "ns3/ipv4-queue-disc-item.h"
#include "ns3/pointer.h"
#include "ns3/pyagent-deadline-tag.h"
#include "ns3/pyagent-queue-disc.h"
#include "ns3/simulator.h"
#include "ns3/string.h"
#include "ns3/test.h"
#include "ns3/uinteger.h"

using namespace ns3;
using namespace ns3::pyagent;

namespace
{

/** Its size tells it from the others. */
Ptr<QueueDiscItem>
ItemOfClass(uint8_t precedence, Ptr<Packet> packet)
{
    Ipv4Header header;
    header.SetTos(precedence << 5);
    return Create<Ipv4QueueDiscItem>(packet, Address(), 0, header);
}

Ptr<PortQueueDisc>
DiscByClass(const std::string& discipline)
{
    return CreateObjectWithAttributes<PortQueueDisc>("ClassifyBy",
                                                     StringValue("class"),
                                                     "Discipline",
                                                     StringValue(discipline));
}

std::string
SizesInOrderOfService(QueueDisc& disc)
{
    std::string sizes;
    while (const Ptr<QueueDiscItem> item = disc.Dequeue())
    {
        sizes += std::to_string(item->GetPacket()->GetSize());
    }
    return sizes;
}

class ServiceOrderTest : public TestCase
{
  public:
    ServiceOrderTest(std::string discipline, std::string expected)
        : TestCase("The order of service under " + discipline),
          m_discipline(discipline),
          m_expected(expected)
    {
    }

  private:
    void DoRun() override
    {
        const auto disc = DiscByClass(m_discipline);
        disc->Initialize();
        disc->SetPriorities({0, 2});
        // Made in the order 5, 4, 3, 2, 1, and queued in the order 1, 2, 3, 4, 5.
        std::vector<Ptr<Packet>> packets(6);
        for (size_t size = 5; size > 0; --size)
        {
            packets[size] = Create<Packet>(size);
        }
        for (const auto& [size, precedence] : {std::pair{1, 1}, {2, 1}, {3, 0}, {4, 2}, {5, 0}})
        {
            disc->Enqueue(ItemOfClass(precedence, packets[size]));
        }
        const std::string order = SizesInOrderOfService(*disc);
        NS_TEST_EXPECT_MSG_EQ(order, m_expected, "the packets left in another order");
        Simulator::Destroy();
    }

    std::string m_discipline;
    std::string m_expected;
};

/** Classes have the DSCPs 46, 34 and 0. A packet's size, in hundreds of bytes, is its name. */
class ClassRuleTest : public TestCase
{
  public:
    ClassRuleTest(std::string discipline, bool dropLate, std::string expected)
        : TestCase("Classes under " + discipline + (dropLate ? ", with late drops" : "")),
          m_discipline(discipline),
          m_dropLate(dropLate),
          m_expected(expected)
    {
    }

  private:
    void DoRun() override
    {
        const auto disc = CreateObject<PortQueueDisc>();
        disc->SetAttribute("Discipline", StringValue(m_discipline));
        disc->SetAttribute("Dscps", StringValue("46 34 0"));
        disc->SetAttribute("Weights", StringValue("1 1 4"));
        disc->SetAttribute("Deadlines", StringValue("9ms 2ms"));
        disc->SetAttribute("DropLate", BooleanValue(m_dropLate));
        disc->SetAttribute("Quantum", UintegerValue(300));
        disc->SetAttribute("LinkRate", StringValue("1Mbps"));
        disc->Initialize();
        for (const auto& [name, dscp] : {std::pair{5, 0}, {2, 46}, {3, 34}, {4, 46}, {1, 7}})
        {
            Ipv4Header header;
            header.SetTos(dscp << 2);
            const auto packet = Create<Packet>(100 * name - header.GetSerializedSize());
            if (name == 4) // it is due last, but has far to go
            {
                DeadlineTag tag;
                tag.due = MilliSeconds(20);
                tag.slack = MilliSeconds(1);
                packet->AddPacketTag(tag);
            }
            disc->Enqueue(Create<Ipv4QueueDiscItem>(packet, Address(), 0, header));
        }
        Simulator::Stop(MilliSeconds(3));
        Simulator::Run();
        std::string order;
        while (const Ptr<QueueDiscItem> item = disc->Dequeue())
        {
            order += std::to_string(item->GetSize() / 100);
            if (DeadlineTag tag; item->GetSize() == 200)
            {
                item->GetPacket()->PeekPacketTag(tag);
                NS_TEST_EXPECT_MSG_EQ(tag.slack, MilliSeconds(6), "the wait comes off the slack");
            }
        }
        NS_TEST_EXPECT_MSG_EQ(order, m_expected, "the packets left in another order");
        Simulator::Destroy();
    }

    std::string m_discipline;
    bool m_dropLate;
    std::string m_expected;
};

class LimitsTest : public TestCase
{
  public:
    LimitsTest()
        : TestCase("A port's own limit, a shared buffer, and a stock child's limit")
    {
    }

  private:
    void DoRun() override
    {
        const auto shared =
            CreateObjectWithAttributes<SharedBuffer>("MaxPackets", UintegerValue(5));
        const auto limited = DiscByClass("fifo");
        limited->SetMaxSize(QueueSize("2p"));
        const auto parent = DiscByClass("fifo");
        const auto child = CreateObject<QueueDiscClass>();
        child->SetQueueDisc(
            CreateObjectWithAttributes<FifoQueueDisc>("MaxSize", StringValue("1p")));
        parent->AddQueueDiscClass(child);
        const auto last = DiscByClass("fifo");
        for (const auto& disc : {limited, parent, last})
        {
            disc->SetAttribute("SharedBuffer", PointerValue(shared));
            disc->Initialize();
            for (uint32_t size = 1; size <= 3; ++size)
            {
                disc->Enqueue(ItemOfClass(size, Create<Packet>(size)));
            }
        }
        NS_TEST_EXPECT_MSG_EQ(
            limited->GetStats().GetNDroppedPackets(PortQueueDisc::LIMIT_EXCEEDED_DROP),
            1,
            "own limit");
        NS_TEST_EXPECT_MSG_EQ(parent->GetStats().nTotalDroppedPackets, 2, "the child's limit");
        NS_TEST_EXPECT_MSG_EQ(
            last->GetStats().GetNDroppedPackets(PortQueueDisc::SHARED_BUFFER_DROP),
            1,
            "shared limit");
        const std::string order = SizesInOrderOfService(*parent);
        NS_TEST_EXPECT_MSG_EQ(order, "1", "the child holds the first");
        last->Flush();
        NS_TEST_EXPECT_MSG_EQ(shared->packets, 2, "what left must free its space");
        Simulator::Destroy();
    }
};

class PortQueueDiscTestSuite : public TestSuite
{
  public:
    PortQueueDiscTestSuite()
        : TestSuite("pyagent-queue-disc")
    {
        AddTestCase(new ServiceOrderTest("fifo", "12345"));
        AddTestCase(new ServiceOrderTest("round-robin", "31452"));
        AddTestCase(new ServiceOrderTest("oldest-first", "43512"));
        AddTestCase(new ServiceOrderTest("priorities", "35412"));
        AddTestCase(new ClassRuleTest("priority", false, "24351"));
        AddTestCase(new ClassRuleTest("priority-lstf", false, "42351"));
        AddTestCase(new ClassRuleTest("edf", false, "32451"));
        AddTestCase(new ClassRuleTest("lstf", false, "43251"));
        AddTestCase(new ClassRuleTest("drr", false, "23514"));
        AddTestCase(new ClassRuleTest("wfq", false, "51234"));
        AddTestCase(new ClassRuleTest("edf", true, "251"));
        AddTestCase(new LimitsTest);
    }
} g_portQueueDiscTestSuite;

} // namespace
