#include "ns3/csma-helper.h"
#include "ns3/inet-socket-address.h"
#include "ns3/internet-stack-helper.h"
#include "ns3/ipv4-address-generator.h"
#include "ns3/ipv4-address-helper.h"
#include "ns3/ipv4-global-routing-helper.h"
#include "ns3/point-to-point-helper.h"
#include "ns3/pyagent-controller.h"
#include "ns3/string.h"
#include "ns3/test.h"
#include "ns3/traffic-control-helper.h"
#include "ns3/udp-socket-factory.h"

using namespace ns3;
using namespace ns3::pyagent;

namespace
{

/** Nodes 0, 1 and 2 in a triangle, with a segment that joins node 2 to nodes 3 and 4. */
class TriangleTest : public TestCase
{
  public:
    using TestCase::TestCase;

  protected:
    void DoSetup() override
    {
        Ipv4AddressGenerator::Reset();
        m_nodes.Create(5);
        InternetStackHelper().Install(m_nodes);
        PointToPointHelper link;
        link.SetDeviceAttribute("DataRate", StringValue("8Mbps"));
        link.SetQueue("ns3::DropTailQueue", "MaxSize", StringValue("1p"));
        TrafficControlHelper queues;
        queues.SetRootQueueDisc("ns3::pyagent::PortQueueDisc", "MaxSize", StringValue("3p"));
        Ipv4AddressHelper addresses("172.16.0.0", "255.255.255.0");
        for (const auto& [from, to] : {std::pair{0, 1}, {1, 2}, {0, 2}})
        {
            const NetDeviceContainer devices = link.Install(m_nodes.Get(from), m_nodes.Get(to));
            queues.Install(devices);
            addresses.Assign(devices);
            addresses.NewNetwork();
        }
        addresses.Assign(CsmaHelper().Install({m_nodes.Get(2), m_nodes.Get(3), m_nodes.Get(4)}));
        Ipv4GlobalRoutingHelper::PopulateRoutingTables();
        m_controller = CreateObject<Controller>();
    }

    void DoTeardown() override
    {
        Simulator::Destroy();
        m_nodes = {};
    }

    /** Send packets from node 0 to \p address after an idle hour, and gather their ends. */
    void Play(const Fields& firstAction, const char* address, int packets)
    {
        m_controller->Start([&](Fields observation, float, bool) {
            const auto rows = observation.Take<FinishedRow>("finished");
            m_finished.insert(m_finished.end(), rows.begin(), rows.end());
            return m_observations++ == 0 ? firstAction : Fields();
        });
        m_controller->GetClock().Advance();
        const auto socket = Socket::CreateSocket(m_nodes.Get(0), UdpSocketFactory::GetTypeId());
        const InetSocketAddress to(address, 9);
        for (int sent = 0; sent < packets; ++sent)
        {
            Simulator::Schedule(Hours(1) + MicroSeconds(sent),
                                [socket, to] { socket->SendTo(Create<Packet>(970), 0, to); });
        }
        Simulator::Run();
        m_controller->Finish();
    }

    /** For each packet: its fate, and then its hops. */
    std::string Ends() const
    {
        std::string ends;
        for (const FinishedRow& row : m_finished)
        {
            ends += (row.fate == DELIVERED ? "D" : "x") + std::to_string(row.hops);
        }
        return ends;
    }

    NodeContainer m_nodes;
    Ptr<Controller> m_controller;
    std::vector<FinishedRow> m_finished;
    int m_observations = 0;
};

class MapTest : public TriangleTest
{
  public:
    MapTest()
        : TriangleTest("A segment is a star, and its other nodes are hosts")
    {
    }

  private:
    void DoRun() override
    {
        Fields description = m_controller->GetMap().Describe();
        std::string nodes;
        for (const NodeRow& node : description.Take<NodeRow>("nodes"))
        {
            nodes += node.id == NONE ? 'm' : node.isHost ? 'h' : 'r';
        }
        NS_TEST_EXPECT_MSG_EQ(nodes, "rrrmhh", "routers, the middle and hosts");
        const auto properties = description.Take<PropertiesRow>("properties");
        NS_TEST_ASSERT_MSG_EQ(properties.size(), 12, "three links and three rays");
        NS_TEST_EXPECT_MSG_EQ(properties[0].bitsPerSecond, 8e6, "the device's rate");
        NS_TEST_EXPECT_MSG_EQ(properties[0].bufferPackets, 4, "the disc and the device's queue");
    }
};

class WatchingTest : public TriangleTest
{
  public:
    WatchingTest()
        : TriangleTest("Watching counts a queue disc's drops, and idle time costs nothing")
    {
    }

  private:
    void DoRun() override
    {
        // One is being sent, one is in the device's queue, and three fit in the disc.
        Play({}, "172.16.1.2", 7);
        NS_TEST_EXPECT_MSG_EQ(Ends(), "x0x0D1D1D1D1D1", "fates and hops");
        NS_TEST_EXPECT_MSG_LT(m_observations, 12, "only slots in which packets move are observed");
    }
};

class TableTest : public TriangleTest
{
  public:
    TableTest()
        : TriangleTest("Packets follow the agent's table, also across a segment")
    {
    }

  private:
    void DoRun() override
    {
        // To router 5, which is node 4: by way of nodes 1 and 2, and then the segment.
        constexpr int32_t ROUTERS = 6;
        Fields action;
        action.Put<TableRow>("table", {{0, FLOWLET, 1, 0}});
        for (int32_t port : {0, 2, 6, 11})
        {
            action.ints["cells"].push_back(port * ROUTERS + 5);
            action.reals["weights"].push_back(1);
        }
        Play(action, "172.16.3.3", 2);
        NS_TEST_EXPECT_MSG_EQ(Ends(), "D3D3", "fates and hops");
    }
};

class ControllerTestSuite : public TestSuite
{
  public:
    ControllerTestSuite()
        : TestSuite("pyagent-controller")
    {
        AddTestCase(new MapTest);
        AddTestCase(new WatchingTest);
        AddTestCase(new TableTest);
    }
} g_controllerTestSuite;

} // namespace
