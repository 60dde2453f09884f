#pragma once

#include "pyagent-fields.h"
#include "pyagent-ranked-queue.h"

namespace ns3::pyagent
{

/** Shares a link among queues by weight. Python's sim/class_queues.py is the slotted twin. */
class FairQueueing
{
  public:
    using Queues = std::vector<Ptr<RankedQueue>>;

    /** \param weights of the first queues; each of the others has 1 */
    FairQueueing(size_t queues, Reals weights);

    /**
     * Deficit round robin (Shreedhar and Varghese, 1996). Some queue must hold a packet.
     * \param quantum the bytes that the lightest queue gets in each round
     */
    int32_t NextByDeficit(const Queues& queues, uint32_t quantum);

    /** Weighted fair queueing (Demers, Keshav and Shenker, 1989). */
    int32_t FirstToFinish(const Queues& queues);
    /** A packet joins the fluid server that WFQ imitates. \return that server's virtual time */
    double Join(size_t queue, uint32_t bytes, double bitsPerSecond);
    /** A queue pays only for what it sends. */
    void Refund(size_t queue, uint32_t bytes);

  private:
    struct Share
    {
        double weight;
        double credit = 0;
        double finish = 0;      //!< of the packet that was served last
        double fluidFinish = 0; //!< of the one that joined last
    };

    std::vector<Share> m_shares;
    size_t m_turn;
    double m_virtualTime = 0;
    Time m_updated;
};

} // namespace ns3::pyagent
