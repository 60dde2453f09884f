// A stock ns-3 script, written with the default helpers and sharing no code with pyagent's program.
// It is the baseline for speed, and the independent check of `ospf` in continuous timing.
//
// Input:  ROUTERS LINKS PAYLOAD_BYTES; for each link, A B BITS_PER_SECOND DELAY_NS COST;
//         then for each packet, in order of time, TIME_NS SOURCE DESTINATION.
// Output: the count of packet-hops; then for each delivered packet, its number and its delay in ns.

#include "ns3/data-rate.h"
#include "ns3/internet-stack-helper.h"
#include "ns3/ipv4-address-helper.h"
#include "ns3/ipv4-global-routing-helper.h"
#include "ns3/point-to-point-helper.h"
#include "ns3/simulator.h"
#include "ns3/udp-socket-factory.h"

#include <iostream>
#include <unordered_map>

using namespace ns3;

namespace
{

constexpr uint16_t PORT = 4000;
uint32_t g_payload;
uint64_t g_hops;
std::vector<Ptr<Socket>> g_sockets;
std::vector<Ipv4Address> g_addresses;
std::unordered_map<uint64_t, std::pair<size_t, Time>> g_sent;
std::ostringstream g_deliveries;

void
ScheduleNext()
{
    int64_t time;
    uint32_t source;
    uint32_t destination;
    if (std::cin >> time >> source >> destination)
    {
        Simulator::Schedule(NanoSeconds(time) - Simulator::Now(), [=] {
            static size_t number = 0;
            auto packet = Create<Packet>(g_payload);
            g_sent[packet->GetUid()] = {number++, Simulator::Now()};
            g_sockets[source]->SendTo(packet, 0, InetSocketAddress(g_addresses[destination], PORT));
            ScheduleNext();
        });
    }
}

void
Receive(Ptr<Socket> socket)
{
    const auto [number, time] = g_sent.extract(socket->Recv()->GetUid()).mapped();
    g_deliveries << number << " " << (Simulator::Now() - time).GetNanoSeconds() << "\n";
}

void
CountHop(Ptr<const Packet>)
{
    ++g_hops;
}

} // namespace

int
main()
{
    std::ios::sync_with_stdio(false);
    uint32_t routers;
    uint32_t links;
    std::cin >> routers >> links >> g_payload;
    NodeContainer nodes(routers);
    InternetStackHelper().Install(nodes);
    Ipv4AddressHelper addresses("10.0.0.0", "255.255.255.252");
    for (uint32_t link = 0; link < links; ++link)
    {
        uint32_t ends[2];
        uint64_t rate;
        int64_t delay;
        uint16_t cost;
        std::cin >> ends[0] >> ends[1] >> rate >> delay >> cost;
        PointToPointHelper helper;
        helper.SetDeviceAttribute("DataRate", DataRateValue(DataRate(rate)));
        helper.SetChannelAttribute("Delay", TimeValue(NanoSeconds(delay)));
        NetDeviceContainer devices = helper.Install(nodes.Get(ends[0]), nodes.Get(ends[1]));
        Ipv4InterfaceContainer interfaces = addresses.Assign(devices);
        addresses.NewNetwork();
        for (uint32_t end = 0; end < 2; ++end)
        {
            interfaces.SetMetric(end, cost);
            devices.Get(end)->TraceConnectWithoutContext("PhyTxEnd", MakeCallback(&CountHop));
        }
    }
    Ipv4GlobalRoutingHelper::PopulateRoutingTables();
    for (uint32_t router = 0; router < routers; ++router)
    {
        g_addresses.push_back(nodes.Get(router)->GetObject<Ipv4>()->GetAddress(1, 0).GetLocal());
        g_sockets.push_back(Socket::CreateSocket(nodes.Get(router), UdpSocketFactory::GetTypeId()));
        g_sockets.back()->Bind(InetSocketAddress(Ipv4Address::GetAny(), PORT));
        g_sockets.back()->SetRecvCallback(MakeCallback(&Receive));
    }
    ScheduleNext();
    Simulator::Run();
    std::cout << g_hops << "\n" << g_deliveries.str();
    g_sockets.clear();
    Simulator::Destroy();
}
