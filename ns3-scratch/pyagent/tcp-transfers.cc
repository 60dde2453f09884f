#include "tcp-transfers.h"

#include "ns3/boolean.h"
#include "ns3/config.h"
#include "ns3/double.h"
#include "ns3/inet-socket-address.h"
#include "ns3/simulator.h"
#include "ns3/tcp-l4-protocol.h"
#include "ns3/uinteger.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ns3::pyagent
{
namespace
{

constexpr uint32_t TCP_BYTES = 32;   // with timestamps
constexpr double LARGEST_SIZE = 1e3; // times the mean
constexpr const char* BBR = "ns3::TcpBbr";
constexpr uint32_t CONNECTION_ATTEMPTS = 7;
constexpr uint32_t LARGEST_WINDOW = 65535 << 14; // so that no path is too long and fast for it

/** Linux's values, where ns-3's defaults are those of older standards. */
void
ConfigureTcp(uint32_t segmentBytes, bool pacing, Time leastTimeout)
{
    Config::SetDefault("ns3::TcpSocket::SegmentSize", UintegerValue(segmentBytes));
    Config::SetDefault("ns3::TcpSocket::InitialCwnd", UintegerValue(10));
    Config::SetDefault("ns3::TcpSocket::SndBufSize", UintegerValue(LARGEST_WINDOW));
    Config::SetDefault("ns3::TcpSocket::RcvBufSize", UintegerValue(LARGEST_WINDOW));
    Config::SetDefault("ns3::TcpSocket::ConnTimeout", TimeValue(Seconds(1)));
    Config::SetDefault("ns3::TcpSocket::ConnCount", UintegerValue(CONNECTION_ATTEMPTS));
    Config::SetDefault("ns3::TcpSocket::DataRetries", UintegerValue(15));
    Config::SetDefault("ns3::TcpSocket::DelAckTimeout",
                       TimeValue(Min(MilliSeconds(40), leastTimeout / 5)));
    Config::SetDefault("ns3::TcpSocketBase::MinRto", TimeValue(leastTimeout));
    Config::SetDefault("ns3::TcpSocketState::EnablePacing", BooleanValue(pacing));
    // ns-3 searches all of a node's sockets for each segment, so closed ones must not linger.
    Config::SetDefault("ns3::TcpSocketBase::MaxSegLifetime",
                       DoubleValue(1.25 * leastTimeout.GetSeconds()));
}

double
LargestBytes(const Scenario& scenario)
{
    return std::min(LARGEST_SIZE * scenario.tcpMeanBytes, 4e9);
}

/** The least of Pareto's sizes, which makes the mean come out right after the largest are cut. */
double
LeastBytes(const Scenario& scenario)
{
    const double shape = scenario.tcpShape;
    double least = scenario.tcpMeanBytes;
    for (int round = 0; round < 30; ++round)
    {
        least = scenario.tcpMeanBytes * (shape - 1) /
                (shape - std::pow(least / LargestBytes(scenario), shape - 1));
    }
    return least;
}

void
CloseSoon(Ptr<Socket> socket)
{
    Simulator::ScheduleNow(&Socket::Close, socket);
}

} // namespace

TcpTransfers::TcpTransfers(const Scenario& scenario, Topology& topology, Ledger& ledger)
    : m_scenario(scenario),
      m_topology(topology),
      m_segmentBytes(scenario.packetBytes - PPP_AND_IP_BYTES - TCP_BYTES),
      m_leastBytes(LeastBytes(scenario)),
      m_starts(scenario,
               scenario.tcpShare * m_segmentBytes / scenario.tcpMeanBytes,
               STREAM_TRANSFERS,
               false),
      m_uniform(CreateUniform(STREAM_SIZES))
{
    ConfigureTcp(m_segmentBytes, scenario.tcpType == BBR, Seconds(scenario.tcpLeastTimeout));
    ledger.TraceConnectWithoutContext("Sent", MakeCallback(&TcpTransfers::NoteSent, this));
    ledger.TraceConnectWithoutContext("Finished", MakeCallback(&TcpTransfers::NoteFinished, this));
    for (const auto& router : topology.routers)
    {
        auto tcp = router.node->GetObject<TcpL4Protocol>();
        tcp->SetAttribute("SocketType", TypeIdValue(TypeId::LookupByName(scenario.tcpType)));
        Ptr<Socket> listener = tcp->CreateSocket();
        listener->Bind(InetSocketAddress(Ipv4Address::GetAny(), TCP_PORT));
        listener->Listen();
        listener->SetAcceptCallback(MakeNullCallback<bool, Ptr<Socket>, const Address&>(),
                                    MakeCallback(&TcpTransfers::Accept, this));
    }
}

double
TcpTransfers::DrawBytes()
{
    const double draw = m_uniform->GetValue();
    const std::vector<SizeSpec>& sizes = m_scenario.tcpSizes;
    if (sizes.empty())
    {
        const double bytes = m_leastBytes * std::pow(draw, -1 / m_scenario.tcpShape);
        return std::min(bytes, LargestBytes(m_scenario));
    }
    const auto above = std::find_if(sizes.begin(), sizes.end(), [draw](const SizeSpec& point) {
        return point.share > draw;
    });
    const SizeSpec& below = *std::prev(above);
    const double along = (draw - below.share) / (above->share - below.share);
    return std::max(1.0, below.bytes + along * (above->bytes - below.bytes));
}

void
TcpTransfers::BeginSlot(int32_t slot)
{
    for (const Birth& birth : m_starts.Draw(slot))
    {
        Transfer& transfer = m_transfers.emplace_back();
        transfer.source = birth.source;
        transfer.destination = birth.destination;
        transfer.bytes = std::ceil(DrawBytes());
        const Time wait = m_topology.TimeOf(m_uniform->GetValue());
        transfer.start = Simulator::Now() + wait;
        ++unfinished;
        Simulator::Schedule(wait, &TcpTransfers::Start, this, birth, &transfer, 0);
    }
}

void
TcpTransfers::Start(Birth birth, Transfer* transfer, uint32_t attempt)
{
    const Topology::Router& source = m_topology.routers[birth.source];
    Ptr<Socket> socket = source.node->GetObject<TcpL4Protocol>()->CreateSocket();
    Address local;
    Require(socket->Bind() == 0, "a router has run out of TCP ports; use larger transfers");
    socket->GetSockName(local);
    m_bySender[{source.address, InetSocketAddress::ConvertFrom(local).GetPort()}] = transfer;
    transfer->sender = socket;
    if (m_scenario.tcpType == BBR)
    {
        // After a lost SYN, ns-3 takes the whole wait for a round trip, and BBR then crawls for
        // seconds. A new socket sends the same SYN at the same time, and measures afresh.
        socket->SetAttribute("ConnCount", UintegerValue(1));
        socket->SetAttribute("ConnTimeout", TimeValue(Seconds(1 << attempt)));
        auto retry = [=, this](Ptr<Socket>) {
            if (attempt + 1 < CONNECTION_ATTEMPTS)
            {
                Simulator::ScheduleNow(&TcpTransfers::Start, this, birth, transfer, attempt + 1);
            }
        };
        socket->SetConnectCallback({}, Callback<void, Ptr<Socket>>(retry));
    }
    transfer->tos =
        m_scenario.classes.empty() ? 0 : m_scenario.dscps[birth.marking.trafficClass] << 2;
    socket->SetIpTos(transfer->tos);
    socket->SetSendCallback(MakeBoundCallback(&TcpTransfers::Write, transfer));
    socket->Connect(InetSocketAddress(m_topology.routers[birth.destination].address, TCP_PORT));
    socket->SetIpTos(transfer->tos); // again, as Connect clears it in older versions of ns-3
}

void
TcpTransfers::Write(Transfer* transfer, Ptr<Socket> socket, uint32_t)
{
    const uint32_t bytes = std::min(transfer->bytes - transfer->written, socket->GetTxAvailable());
    if (bytes > 0 && socket->Send(Create<Packet>(bytes)) > 0)
    {
        transfer->written += bytes;
    }
}

void
TcpTransfers::Accept(Ptr<Socket> socket, const Address& from)
{
    const auto sender = InetSocketAddress::ConvertFrom(from);
    Transfer* transfer = m_bySender.at({sender.GetIpv4(), sender.GetPort()});
    socket->SetIpTos(transfer->tos);
    socket->SetRecvCallback(MakeBoundCallback(&TcpTransfers::Read, this, transfer));
    socket->SetCloseCallbacks(MakeCallback(&CloseSoon), MakeNullCallback<void, Ptr<Socket>>());
}

void
TcpTransfers::Read(TcpTransfers* self, Transfer* transfer, Ptr<Socket> socket)
{
    const Time now = Simulator::Now();
    const bool counts = now >= self->m_topology.TimeOf(self->m_scenario.warmupSlots) &&
                        now < self->m_topology.TimeOf(self->m_scenario.trafficSlots);
    for (Ptr<Packet> data; (data = socket->Recv()) && data->GetSize() > 0;)
    {
        transfer->received += data->GetSize();
        transfer->timelyBytes += counts ? data->GetSize() : 0;
        if (transfer->received == transfer->bytes)
        {
            transfer->end = now;
            --self->unfinished;
            // Not earlier: ns-3 recovers badly from a loss once a connection has begun to close.
            CloseSoon(std::exchange(transfer->sender, nullptr));
        }
    }
}

void
TcpTransfers::NoteSent(Journey& journey, const Ipv4Header& ip, const Packet& segment)
{
    if (!journey.carriesData || ip.GetProtocol() != TcpL4Protocol::PROT_NUMBER)
    {
        return;
    }
    TcpHeader tcp;
    const uint32_t data = segment.GetSize() - segment.PeekHeader(tcp);
    Transfer& transfer = *m_bySender.at({ip.GetSource(), tcp.GetSourcePort()});
    ++transfer.segments;
    if (tcp.GetSequenceNumber() < transfer.highestSent)
    {
        ++transfer.retransmitted;
    }
    else
    {
        m_firstSendings[journey.number] = &transfer;
    }
    transfer.highestSent = std::max(transfer.highestSent, tcp.GetSequenceNumber() + data);
}

void
TcpTransfers::NoteFinished(const Journey& journey, Fate fate)
{
    // Packets are numbered as they are sent.
    if (const auto first = m_firstSendings.extract(journey.number); first && fate == DELIVERED)
    {
        Transfer& transfer = *first.mapped();
        transfer.reordered += journey.number < transfer.highestArrived;
        transfer.highestArrived = std::max(transfer.highestArrived, journey.number);
    }
}

std::vector<TransferRow>
TcpTransfers::Describe() const
{
    const double slot = m_topology.TimeOf(1).GetDouble();
    std::vector<TransferRow> rows;
    for (const Transfer& t : m_transfers)
    {
        rows.push_back({.source = 1.0 * t.source,
                        .destination = 1.0 * t.destination,
                        .start = t.start.GetDouble() / slot,
                        .bytes = 1.0 * t.bytes,
                        .duration = t.end < t.start ? -1 : (t.end - t.start).GetDouble() / slot,
                        .timelyBytes = 1.0 * t.timelyBytes,
                        .segments = 1.0 * t.segments,
                        .resent = 1.0 * t.retransmitted,
                        .reordered = 1.0 * t.reordered});
    }
    return rows;
}

} // namespace ns3::pyagent
