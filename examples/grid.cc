// An ordinary ns-3 script, which knows nothing of pyagent: a grid of routers with hosts, UDP and
// TCP, and a link that fails.
//
//   pyagent compare examples/grid.cc
//   pyagent compare examples/grid.cc -- --size=6 --seconds=5
//
//   west0 - r - r - r - r - east0      Each western host sends UDP to the eastern host that is two
//           |   |   |   |              rows further down, counting round. Each eastern host sends
//   west1 - r - r x r - r - east1      TCP back along its own row. The link marked x fails half
//           :   :   :   :              way through.

#include "ns3/applications-module.h"
#include "ns3/core-module.h"
#include "ns3/flow-monitor-module.h"
#include "ns3/internet-module.h"
#include "ns3/point-to-point-module.h"
#include "ns3/traffic-control-module.h"

using namespace ns3;

namespace
{

double g_start = 0;
double g_seconds = 10;

Ipv4InterfaceContainer
Connect(Ptr<Node> one, Ptr<Node> other, DataRate rate)
{
    static Ipv4AddressHelper addresses("10.1.0.0", "255.255.255.252");
    PointToPointHelper link;
    link.SetDeviceAttribute("DataRate", DataRateValue(rate));
    link.SetChannelAttribute("Delay", StringValue("2ms"));
    link.SetQueue("ns3::DropTailQueue", "MaxSize", StringValue("1p"));
    const NetDeviceContainer devices = link.Install(one, other);
    TrafficControlHelper queues;
    queues.SetRootQueueDisc("ns3::FifoQueueDisc", "MaxSize", StringValue("50p"));
    queues.Install(devices);
    const Ipv4InterfaceContainer interfaces = addresses.Assign(devices);
    addresses.NewNetwork();
    return interfaces;
}

/** Bursts of 20 ms and pauses of 5 ms, on average. */
ApplicationContainer
Send(const std::string& protocol, Ptr<Node> from, Ptr<Node> to, DataRate mean)
{
    const InetSocketAddress address(to->GetObject<Ipv4>()->GetAddress(1, 0).GetLocal(), 9);
    OnOffHelper source(protocol, address);
    source.SetConstantRate(DataRate(mean.GetBitRate() * 5 / 4), 1400);
    source.SetAttribute("OnTime", StringValue("ns3::ExponentialRandomVariable[Mean=0.02]"));
    source.SetAttribute("OffTime", StringValue("ns3::ExponentialRandomVariable[Mean=0.005]"));
    ApplicationContainer sender = source.Install(from);
    sender.Start(Seconds(g_start));
    sender.Stop(Seconds(g_start + g_seconds));
    return PacketSinkHelper(protocol, address).Install(to);
}

} // namespace

int
main(int argc, char* argv[])
{
    uint32_t size = 4;
    DataRate rate("20Mbps");
    bool monitors = true;
    CommandLine command(__FILE__);
    command.AddValue("size", "Routers along each side, at least 3", size);
    command.AddValue("seconds", "Of traffic", g_seconds);
    command.AddValue("start", "The second at which traffic starts", g_start);
    command.AddValue("rate", "Of the grid's links", rate);
    command.AddValue("flowMonitor", "Write FlowMonitor's counts to flows.xml", monitors);
    command.Parse(argc, argv);
    Config::SetDefault("ns3::TcpSocket::SegmentSize", UintegerValue(1400));
    auto share = [&](double part) { return DataRate(part * rate.GetBitRate()); };

    const NodeContainer routers(size * size);
    const NodeContainer west(size);
    const NodeContainer east(size);
    InternetStackHelper().InstallAll();
    auto router = [&](uint32_t row, uint32_t column) { return routers.Get(row * size + column); };
    Ipv4InterfaceContainer failing;
    for (uint32_t row = 0; row < size; ++row)
    {
        Names::Add("west" + std::to_string(row), west.Get(row));
        Names::Add("east" + std::to_string(row), east.Get(row));
        Connect(west.Get(row), router(row, 0), share(5));
        Connect(east.Get(row), router(row, size - 1), share(5));
        for (uint32_t column = 0; column < size; ++column)
        {
            if (column + 1 < size)
            {
                const auto across = Connect(router(row, column), router(row, column + 1), rate);
                failing = row == 1 && column == 1 ? across : failing;
            }
            if (row + 1 < size)
            {
                Connect(router(row, column), router(row + 1, column), rate);
            }
        }
    }
    Ipv4GlobalRoutingHelper::PopulateRoutingTables();

    Simulator::Schedule(Seconds(g_start + g_seconds / 2), [&] {
        for (auto end = failing.Begin(); end != failing.End(); ++end)
        {
            end->first->SetDown(end->second);
        }
        Simulator::Schedule(MilliSeconds(50), &Ipv4GlobalRoutingHelper::RecomputeRoutingTables);
    });

    ApplicationContainer sinks;
    for (uint32_t row = 0; row < size; ++row)
    {
        const Ptr<Node> far = east.Get((row + 2) % size);
        sinks.Add(Send("ns3::UdpSocketFactory", west.Get(row), far, share(0.6)));
        sinks.Add(Send("ns3::TcpSocketFactory", east.Get(row), west.Get(row), share(0.1)));
    }

    FlowMonitorHelper flows;
    const Ptr<FlowMonitor> monitor = monitors ? flows.InstallAll() : nullptr;
    Simulator::Stop(Seconds(g_start + g_seconds + 1));
    Simulator::Run();

    for (uint32_t at = 0; at < sinks.GetN(); ++at)
    {
        const uint64_t bytes = DynamicCast<PacketSink>(sinks.Get(at))->GetTotalRx();
        std::cout << (at % 2 ? "TCP" : "UDP") << " sink " << at / 2 << ": " << bytes << " bytes\n";
    }
    if (monitor)
    {
        monitor->SerializeToXmlFile("flows.xml", false, false);
    }
    Simulator::Destroy();
    return 0;
}
