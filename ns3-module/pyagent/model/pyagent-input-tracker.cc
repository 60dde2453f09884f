#include "pyagent-input-tracker.h"

#include "ns3/ipv4-header.h"
#include "ns3/ipv4.h"
#include "ns3/packet.h"

#include <algorithm>
#include <numeric>

namespace ns3::pyagent
{

NS_OBJECT_ENSURE_REGISTERED(InputTracker);

TypeId
InputTracker::GetTypeId()
{
    static TypeId tid = TypeId("ns3::pyagent::InputTracker")
                            .SetParent<Object>()
                            .SetGroupName("Pyagent")
                            .AddConstructor<InputTracker>();
    return tid;
}

Ptr<InputTracker>
InputTracker::Of(Ptr<Node> node)
{
    if (const auto known = node->GetObject<InputTracker>())
    {
        return known;
    }
    const auto tracker = CreateObject<InputTracker>();
    node->AggregateObject(tracker);
    if (const auto ipv4 = node->GetObject<Ipv4>())
    {
        tracker->m_inputs.resize(ipv4->GetNInterfaces());
        std::iota(tracker->m_inputs.begin(), tracker->m_inputs.end(), 0);
        uint32_t* latest = &tracker->m_interface;
        const Callback<void, Ptr<const Packet>, Ptr<Ipv4>, uint32_t> received(
            [latest](Ptr<const Packet>, Ptr<Ipv4>, uint32_t interface) { *latest = interface; });
        const Callback<void, const Ipv4Header&, Ptr<const Packet>, uint32_t> sent(
            [latest](const Ipv4Header&, Ptr<const Packet>, uint32_t) { *latest = 0; });
        ipv4->TraceConnectWithoutContext("Rx", received);
        ipv4->TraceConnectWithoutContext("SendOutgoing", sent);
    }
    return tracker;
}

void
InputTracker::SetInputs(Ints inputs)
{
    m_inputs = std::move(inputs);
}

size_t
InputTracker::GetNInputs() const
{
    return *std::max_element(m_inputs.begin(), m_inputs.end()) + 1;
}

int32_t
InputTracker::GetInput() const
{
    return m_interface < m_inputs.size() ? m_inputs[m_interface] : 0;
}

} // namespace ns3::pyagent
