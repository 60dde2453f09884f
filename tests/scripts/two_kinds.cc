// One link of 10 Mbit/s. For a second, bulk traffic overfills it, and small control packets with
// DSCP 46 cross it every 10 ms.

#include "ns3/core-module.h"
#include "ns3/internet-module.h"
#include "ns3/point-to-point-module.h"
#include "ns3/traffic-control-module.h"

using namespace ns3;

namespace
{

void
SendEvery(Time gap, Ptr<Node> from, InetSocketAddress to, uint32_t bytes, uint8_t dscp)
{
    const Ptr<Socket> socket = Socket::CreateSocket(from, UdpSocketFactory::GetTypeId());
    socket->Connect(to);
    socket->SetIpTos(dscp << 2);
    for (Time at = gap; at < Seconds(1); at += gap)
    {
        Simulator::Schedule(at, [=] { socket->Send(Create<Packet>(bytes)); });
    }
}

} // namespace

int
main()
{
    NodeContainer nodes(2);
    InternetStackHelper().Install(nodes);
    PointToPointHelper link;
    link.SetDeviceAttribute("DataRate", StringValue("10Mbps"));
    link.SetChannelAttribute("Delay", StringValue("1ms"));
    const NetDeviceContainer devices = link.Install(nodes);
    TrafficControlHelper queues;
    queues.SetRootQueueDisc("ns3::FifoQueueDisc");
    queues.Install(devices);
    const Ipv4Address to =
        Ipv4AddressHelper("10.0.0.0", "255.255.255.0").Assign(devices).GetAddress(1);
    for (const uint16_t port : {5000, 6000})
    {
        Socket::CreateSocket(nodes.Get(1), UdpSocketFactory::GetTypeId())
            ->Bind(InetSocketAddress(Ipv4Address::GetAny(), port));
    }
    SendEvery(MilliSeconds(10), nodes.Get(0), InetSocketAddress(to, 5000), 100, 46);
    SendEvery(MicroSeconds(1010), nodes.Get(0), InetSocketAddress(to, 6000), 1470, 0);
    Simulator::Run();
    Simulator::Destroy();
}
