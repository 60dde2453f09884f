#include "pyagent-fair-queueing.h"

#include "ns3/simulator.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ns3::pyagent
{
namespace
{

constexpr double TIE_BYTES = 1e-6;

} // namespace

FairQueueing::FairQueueing(size_t queues, Reals weights)
    : m_turn(queues - 1)
{
    weights.resize(queues, 1);
    const double lightest = *std::min_element(weights.begin(), weights.end());
    for (const double weight : weights)
    {
        m_shares.push_back({weight / lightest});
    }
}

int32_t
FairQueueing::NextByDeficit(const Queues& queues, uint32_t quantum)
{
    while (true)
    {
        const auto& entries = queues[m_turn]->GetEntries();
        double& credit = m_shares[m_turn].credit;
        if (entries.empty())
        {
            credit = 0;
        }
        else if (const uint32_t bytes = entries.front().item->GetSize();
                 credit + TIE_BYTES >= bytes)
        {
            credit = entries.size() > 1 ? credit - bytes : 0;
            return m_turn;
        }
        m_turn = (m_turn + 1) % m_shares.size();
        m_shares[m_turn].credit += m_shares[m_turn].weight * quantum;
    }
}

int32_t
FairQueueing::FirstToFinish(const Queues& queues)
{
    int32_t best = NONE;
    double earliest = HUGE_VAL;
    for (size_t queue = 0; queue < queues.size(); ++queue)
    {
        if (const auto& entries = queues[queue]->GetEntries(); !entries.empty())
        {
            const Share& share = m_shares[queue];
            const double start = std::max(share.finish, entries.front().virtualArrival);
            const double finish = start + entries.front().item->GetSize() / share.weight;
            if (finish < earliest - TIE_BYTES)
            {
                best = queue;
                earliest = finish;
            }
        }
    }
    m_shares[best].finish = earliest;
    return best;
}

double
FairQueueing::Join(size_t queue, uint32_t bytes, double bitsPerSecond)
{
    const Time elapsed = Simulator::Now() - std::exchange(m_updated, Simulator::Now());
    for (double work = elapsed.GetSeconds() * bitsPerSecond / 8; work > 0;)
    {
        double weights = 0;
        double emptied = HUGE_VAL;
        for (const Share& share : m_shares)
        {
            if (share.fluidFinish > m_virtualTime)
            {
                weights += share.weight;
                emptied = std::min(emptied, share.fluidFinish);
            }
        }
        if (weights == 0)
        {
            break;
        }
        const double needed = (emptied - m_virtualTime) * weights;
        m_virtualTime = needed <= work ? emptied : m_virtualTime + work / weights;
        work -= needed;
    }
    Share& own = m_shares[queue];
    own.fluidFinish = std::max(own.fluidFinish, m_virtualTime) + bytes / own.weight;
    return m_virtualTime;
}

void
FairQueueing::Refund(size_t queue, uint32_t bytes)
{
    m_shares[queue].fluidFinish -= bytes / m_shares[queue].weight;
}

} // namespace ns3::pyagent
