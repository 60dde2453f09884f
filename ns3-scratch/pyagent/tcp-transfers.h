#pragma once

#include "topology.h"
#include "traffic.h"

#include "ns3/pyagent-ledger.h"
#include "ns3/socket.h"
#include "ns3/tcp-header.h"

#include <deque>

namespace ns3::pyagent
{

/** File transfers on ns-3's TCP, with Poisson starts, and sizes from Pareto or a table. */
class TcpTransfers
{
  public:
    TcpTransfers(const Scenario& scenario, Topology& topology, Ledger& ledger);

    /** Schedule the starts that fall in the slot that begins now. */
    void BeginSlot(int32_t slot);
    std::vector<TransferRow> Describe() const;

    size_t unfinished = 0;

  private:
    struct Transfer
    {
        int32_t source;
        int32_t destination;
        uint32_t bytes;
        uint8_t tos = 0;
        Ptr<Socket> sender;
        Time start;
        Time end = Time(-1);
        uint32_t written = 0;
        uint32_t received = 0;
        uint32_t segments = 0;
        uint32_t retransmitted = 0;
        uint32_t reordered = 0;
        uint32_t timelyBytes = 0; //!< received within the slots that count
        SequenceNumber32 highestSent{0};
        int32_t highestArrived = NONE; //!< the number of a packet
    };

    double DrawBytes();
    void Start(Birth birth, Transfer* transfer, uint32_t attempt);
    void Accept(Ptr<Socket> socket, const Address& from);
    static void Write(Transfer* transfer, Ptr<Socket> socket, uint32_t room);
    static void Read(TcpTransfers* self, Transfer* transfer, Ptr<Socket> socket);
    void NoteSent(Journey& journey, const Ipv4Header& ip, const Packet& segment);
    void NoteFinished(const Journey& journey, Fate fate);

    const Scenario& m_scenario;
    Topology& m_topology;
    const uint32_t m_segmentBytes;
    const double m_leastBytes;
    Traffic m_starts;
    Ptr<UniformRandomVariable> m_uniform;
    std::deque<Transfer> m_transfers;
    std::map<std::pair<Ipv4Address, uint16_t>, Transfer*> m_bySender;
    std::unordered_map<int32_t, Transfer*> m_firstSendings; //!< in flight, by packet number
};

} // namespace ns3::pyagent
