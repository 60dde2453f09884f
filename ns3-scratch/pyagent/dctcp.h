#pragma once

#include "ns3/tcp-dctcp.h"

namespace ns3::pyagent
{

/**
 * ns-3's DCTCP, but its window never falls below two segments, as in Linux.
 *
 * With one segment in flight, each would wait for the receiver's delayed acknowledgement.
 */
class Dctcp : public TcpDctcp
{
  public:
    static TypeId GetTypeId();

    uint32_t GetSsThresh(Ptr<const TcpSocketState> state, uint32_t bytesInFlight) override;
    Ptr<TcpCongestionOps> Fork() override;
};

} // namespace ns3::pyagent
