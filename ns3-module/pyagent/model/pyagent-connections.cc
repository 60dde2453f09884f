#include "pyagent-connections.h"

#include "ns3/tcp-header.h"
#include "ns3/tcp-l4-protocol.h"

#include <arpa/inet.h>

namespace ns3::pyagent
{
namespace
{

/** The start of a TCP header, which is far quicker to copy than TcpHeader is to parse. */
struct TcpStart
{
    uint16_t sourcePort;
    uint16_t destinationPort;
    uint32_t sequence;
    uint32_t acknowledged;
    uint8_t words; //!< in its upper half
    uint8_t flags;
};

} // namespace

Connections::Connections(Ledger& ledger, const SlotClock& clock)
    : m_clock(clock)
{
    ledger.TraceConnectWithoutContext("Sent", MakeCallback(&Connections::NoteSent, this));
    ledger.TraceConnectWithoutContext("Finished", MakeCallback(&Connections::NoteFinished, this));
}

void
Connections::NoteSent(Journey& journey, const Ipv4Header& header, const Packet& segment)
{
    if (header.GetProtocol() != TcpL4Protocol::PROT_NUMBER)
    {
        return;
    }
    TcpStart tcp{};
    segment.CopyData(reinterpret_cast<uint8_t*>(&tcp), sizeof(tcp));
    const Ends ends{header.GetSource(),
                    tcp.sourcePort,
                    header.GetDestination(),
                    tcp.destinationPort};
    if (tcp.flags & TcpHeader::SYN)
    {
        Open(journey, ends, ntohl(tcp.sequence), tcp.flags & TcpHeader::ACK);
    }
    const auto found = journey.carriesData ? m_latest.find(ends) : m_latest.end();
    if (found == m_latest.end())
    {
        return;
    }
    Transfer& transfer = *found->second;
    // Sequence numbers wrap, so only their difference is used.
    const int64_t first = transfer.sent + int32_t(ntohl(tcp.sequence) - transfer.nextSequence);
    const int64_t end = first + segment.GetSize() - 4 * (tcp.words >> 4);
    ++transfer.segments;
    transfer.resent += first < transfer.sent;
    transfer.nextSequence += std::max<int64_t>(0, end - transfer.sent);
    transfer.sent = std::max(transfer.sent, end);
    m_inFlight[journey.number] = {&transfer, first, end};
}

void
Connections::Open(const Journey& journey, const Ends& ends, uint32_t sequence, bool isAnswer)
{
    const auto& [source, sourcePort, destination, destinationPort] = ends;
    const auto opener = m_latest.find({destination, destinationPort, source, sourcePort});
    Transfer*& latest = m_latest[ends];
    // A SYN that is sent again begins nothing new.
    const bool isUsed =
        latest && (latest->sent || (opener != m_latest.end() && opener->second->sent));
    if (!latest || isUsed)
    {
        latest = &m_transfers.emplace_back();
        latest->source = journey.source;
        latest->destination = journey.destination;
        latest->start =
            isAnswer && opener != m_latest.end() ? opener->second->start : journey.birth;
    }
    latest->nextSequence = sequence + 1;
}

void
Connections::NoteFinished(const Journey& journey, Fate fate)
{
    const auto entry = m_inFlight.extract(journey.number);
    if (!entry || fate != DELIVERED)
    {
        return;
    }
    const auto [transfer, first, end] = entry.mapped();
    auto& runs = transfer->overtook;
    runs[first] = std::max(runs[first], end);
    for (; !runs.empty() && runs.begin()->first <= transfer->received; runs.erase(runs.begin()))
    {
        if (runs.begin()->second > transfer->received)
        {
            transfer->received = runs.begin()->second;
            transfer->end = Simulator::Now();
        }
    }
}

std::vector<TransferRow>
Connections::Describe() const
{
    std::vector<TransferRow> rows;
    for (const Transfer& t : m_transfers)
    {
        if (t.sent > 0)
        {
            TransferRow& row = rows.emplace_back();
            row.source = t.source;
            row.destination = t.destination;
            row.start = m_clock.InSlots(t.start);
            row.bytes = t.sent;
            row.duration = t.received < t.sent ? NONE : m_clock.InSlots(t.end - t.start);
            row.segments = t.segments;
            row.resent = t.resent;
        }
    }
    return rows;
}

} // namespace ns3::pyagent
