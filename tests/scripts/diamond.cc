// 1,250 packets a second, of 1,500 bytes on the wire, cross a diamond of 10 Mbit/s links for two
// seconds. One path carries two thirds of them. --case picks a way for the script to be awkward.

#include "ns3/applications-module.h"
#include "ns3/core-module.h"
#include "ns3/csma-module.h"
#include "ns3/internet-module.h"
#include "ns3/point-to-point-module.h"
#include "ns3/traffic-control-module.h"

#include <fstream>

using namespace ns3;

namespace
{

std::string g_case;
std::string g_queue = "ns3::FifoQueueDisc";
uint32_t g_perSecond = 1250;
double g_start = 0;

NetDeviceContainer
Connect(const NodeContainer& ends)
{
    if (ends.GetN() > 2)
    {
        CsmaHelper segment;
        segment.SetChannelAttribute("DataRate", StringValue("100Mbps"));
        return segment.Install(ends);
    }
    PointToPointHelper link;
    link.SetDeviceAttribute("DataRate", StringValue("10Mbps"));
    link.SetChannelAttribute("Delay", StringValue("1ms"));
    link.SetQueue("ns3::DropTailQueue", "MaxSize", StringValue("1p"));
    const NetDeviceContainer devices = link.Install(ends);
    TrafficControlHelper queues;
    queues.SetRootQueueDisc(g_queue, "MaxSize", StringValue("20p"));
    queues.Install(devices);
    if (g_case != "rebuild")
    {
        link.EnablePcap("link", devices.Get(0));
    }
    return devices;
}

void
Simulate(uint32_t count)
{
    NodeContainer nodes(count);
    InternetStackHelper().Install(nodes);
    std::vector<NodeContainer> links;
    for (const auto& [from, to] : {std::pair{0, 1}, {0, 2}, {1, 3}, {2, 3}})
    {
        links.emplace_back(nodes.Get(from), nodes.Get(to));
    }
    if (count == 6)
    {
        links.emplace_back(nodes.Get(3), nodes.Get(4), nodes.Get(5));
    }
    Ipv4AddressHelper addresses("192.168.7.0", "255.255.255.240");
    Ipv4Address last;
    for (const NodeContainer& ends : links)
    {
        last = addresses.Assign(Connect(ends)).GetAddress(ends.GetN() - 1);
        addresses.NewNetwork();
    }
    Ipv4GlobalRoutingHelper::PopulateRoutingTables();

    UdpClientHelper client(last, 4000);
    client.SetAttribute("MaxPackets", UintegerValue(g_case == "forever" ? ~0U : 2 * g_perSecond));
    client.SetAttribute("Interval", TimeValue(Seconds(1.0 / g_perSecond)));
    client.SetAttribute("PacketSize", UintegerValue(1470));
    client.Install(nodes.Get(0)).Start(Seconds(g_start));
    const auto server = UdpServerHelper(4000).Install(nodes.Get(count - 1)).Get(0);

    if (g_case == "abort")
    {
        Simulator::Schedule(Seconds(1), [] { NS_FATAL_ERROR("the cable is on fire"); });
    }
    if (g_case == "pause")
    {
        Simulator::Stop(Seconds(1));
        Simulator::Run();
    }
    Simulator::Run();
    std::cout << DynamicCast<UdpServer>(server)->GetReceived() << "\n";
    if (g_case != "no-destroy")
    {
        Simulator::Destroy();
    }
}

} // namespace

int
main(int argc, char* argv[])
{
    CommandLine command;
    command.AddValue("case", "", g_case);
    command.AddValue("queue", "", g_queue);
    command.AddValue("start", "", g_start);
    command.Parse(argc, argv);

    if (g_case == "files")
    {
        std::ifstream("inputs/rate.txt") >> g_perSecond;
        std::ofstream("notes.txt") << "the script's";
    }
    if (g_case == "own-seed")
    {
        RngSeedManager::SetRun(7);
    }
    if (g_case == "no-links")
    {
        InternetStackHelper().Install(NodeContainer(2));
        Simulator::Run();
    }
    else if (g_case != "no-run")
    {
        Simulate(g_case == "segment" ? 6 : 4);
    }
    if (g_case == "rebuild" || g_case == "another")
    {
        Simulate(g_case == "another" ? 6 : 4);
    }
    return 0;
}
