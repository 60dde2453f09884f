#include "dctcp.h"

#include <algorithm>

namespace ns3::pyagent
{

NS_OBJECT_ENSURE_REGISTERED(Dctcp);

TypeId
Dctcp::GetTypeId()
{
    static TypeId id = TypeId("ns3::pyagent::Dctcp").SetParent<TcpDctcp>().AddConstructor<Dctcp>();
    return id;
}

uint32_t
Dctcp::GetSsThresh(Ptr<const TcpSocketState> state, uint32_t bytesInFlight)
{
    return std::max(TcpDctcp::GetSsThresh(state, bytesInFlight), 2 * state->m_segmentSize);
}

Ptr<TcpCongestionOps>
Dctcp::Fork()
{
    return CopyObject<Dctcp>(this);
}

} // namespace ns3::pyagent
