#pragma once

#include "pyagent-ledger.h"

#include <tuple>

namespace ns3::pyagent
{

/**
 * Follows a script's TCP connections by their packets alone. Each direction that carries data is a
 * transfer. It lasts from the first SYN until all that was sent has arrived.
 */
class Connections
{
  public:
    /** It must outlive the simulation. */
    Connections(Ledger& ledger, const SlotClock& clock);

    std::vector<TransferRow> Describe() const;

  private:
    struct Transfer
    {
        int32_t source;
        int32_t destination;
        Time start;
        Time end;
        uint32_t nextSequence = 0; //!< after the highest byte sent
        int64_t sent = 0;
        int64_t received = 0;                //!< in order
        std::map<int64_t, int64_t> overtook; //!< the first and the end of each run beyond that
        int32_t segments = 0;
        int32_t resent = 0;
    };

    struct Segment
    {
        Transfer* transfer;
        int64_t first;
        int64_t end;
    };

    /** The source's address and port, and the destination's. */
    using Ends = std::tuple<Ipv4Address, uint16_t, Ipv4Address, uint16_t>;

    void NoteSent(Journey& journey, const Ipv4Header& header, const Packet& segment);
    void NoteFinished(const Journey& journey, Fate fate);
    void Open(const Journey& journey, const Ends& ends, uint32_t sequence, bool isAnswer);

    const SlotClock& m_clock;
    std::deque<Transfer> m_transfers;
    std::map<Ends, Transfer*> m_latest;
    std::unordered_map<int32_t, Segment> m_inFlight; //!< by packet number
};

} // namespace ns3::pyagent
