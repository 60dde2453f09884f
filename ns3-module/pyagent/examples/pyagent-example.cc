// A flow of 15 Mbit/s crosses a diamond of 10 Mbit/s links. Only node 0, where the two paths part,
// is handed to the agent. Global routing uses one path, and loses a third of the packets.
//
//        1
//      /   \     ./ns3 run pyagent-example
//     0     3    pyagent compare build/contrib/pyagent/examples/ns3*-pyagent-example-*
//      \   /
//        2

#include "ns3/applications-module.h"
#include "ns3/core-module.h"
#include "ns3/internet-module.h"
#include "ns3/point-to-point-module.h"
#include "ns3/pyagent-helper.h"
#include "ns3/traffic-control-module.h"

using namespace ns3;

int
main(int argc, char* argv[])
{
    uint16_t agentPort = 0;
    CommandLine command(__FILE__);
    command.AddValue("openGymPort", "The port of an agent that you start yourself", agentPort);
    command.Parse(argc, argv);

    NodeContainer nodes(4);
    InternetStackHelper().Install(nodes);
    PointToPointHelper link;
    link.SetDeviceAttribute("DataRate", StringValue("10Mbps"));
    link.SetChannelAttribute("Delay", StringValue("1ms"));
    link.SetQueue("ns3::DropTailQueue", "MaxSize", StringValue("1p"));
    TrafficControlHelper queues;
    queues.SetRootQueueDisc("ns3::pyagent::PortQueueDisc", "MaxSize", StringValue("50p"));
    Ipv4AddressHelper addresses("10.0.0.0", "255.255.255.252");
    Ipv4Address last;
    for (const auto& [from, to] : {std::pair{0, 1}, {0, 2}, {1, 3}, {2, 3}})
    {
        const NetDeviceContainer devices = link.Install(nodes.Get(from), nodes.Get(to));
        queues.Install(devices);
        last = addresses.Assign(devices).GetAddress(1);
        addresses.NewNetwork();
    }
    Ipv4GlobalRoutingHelper::PopulateRoutingTables();

    const InetSocketAddress destination(last, 9);
    OnOffHelper source("ns3::UdpSocketFactory", destination);
    source.SetConstantRate(DataRate("15Mbps"), 1400);
    source.Install(nodes.Get(0)).Stop(Seconds(2));
    const auto sink = PacketSinkHelper("ns3::UdpSocketFactory", destination).Install(nodes.Get(3));

    PyagentHelper agent;
    agent.SetPort(agentPort);
    agent.Install(nodes.Get(0));

    Simulator::Stop(Seconds(3));
    Simulator::Run();
    std::cout << "received " << DynamicCast<PacketSink>(sink.Get(0))->GetTotalRx() << " bytes\n";
    Simulator::Destroy();
    return 0;
}
