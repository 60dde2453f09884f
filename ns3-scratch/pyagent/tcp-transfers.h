#pragma once

#include "flowlet.h"
#include "traffic.h"

#include "ns3/socket.h"
#include "ns3/tcp-header.h"

#include <deque>

namespace ns3::pyagent
{

/** File transfers on ns-3's TCP, with Poisson starts and Pareto sizes. */
class TcpTransfers
{
  public:
    struct Transfer
    {
        /** Count a segment with \p data bytes. Returns whether it is their first sending. */
        bool NoteSent(const TcpHeader& tcp, uint32_t data);
        /** Count the arrival of a first sending; packets are numbered as they are sent. */
        void NoteArrived(int32_t number);

        uint32_t bytes;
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
        Flowlet flowlets[2];           //!< data, and acknowledgements
    };

    TcpTransfers(const Scenario& scenario, Topology& topology);

    /** Schedule the starts that fall in the slot that begins now. */
    void BeginSlot(int32_t slot);
    /** The transfer that a segment belongs to, or none. */
    Transfer* Find(const Ipv4Header& ip, const TcpHeader& tcp);
    /** Rows of start slot, bytes, duration or -1, bytes in time, segments, resent, reordered. */
    Reals Describe() const;

    size_t unfinished = 0;

  private:
    void Start(Birth birth, Transfer* transfer, uint32_t attempt);
    void Accept(Ptr<Socket> socket, const Address& from);
    static void Write(Transfer* transfer, Ptr<Socket> socket, uint32_t room);
    static void Read(TcpTransfers* self, Transfer* transfer, Ptr<Socket> socket);

    const Scenario& m_scenario;
    Topology& m_topology;
    const uint32_t m_segmentBytes;
    Traffic m_starts;
    Ptr<UniformRandomVariable> m_uniform;
    std::deque<Transfer> m_transfers;
    std::map<std::pair<Ipv4Address, uint16_t>, Transfer*> m_bySender;
};

} // namespace ns3::pyagent
