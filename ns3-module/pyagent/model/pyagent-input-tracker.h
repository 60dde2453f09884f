#pragma once

#include "pyagent-fields.h"

#include "ns3/node.h"

namespace ns3::pyagent
{

/**
 * Knows by which input the packet came that its node is handling now. IPv4 receives, routes and
 * queues a packet within one event, so no tag is needed. Input 0 is local traffic.
 */
class InputTracker : public Object
{
  public:
    static TypeId GetTypeId();

    /** The node's own, which is made on first use. */
    static Ptr<InputTracker> Of(Ptr<Node> node);

    /** By IPv4 interface. At first, an input's number is its interface's. */
    void SetInputs(Ints inputs);
    size_t GetNInputs() const;
    int32_t GetInput() const;

  private:
    Ints m_inputs{0};
    uint32_t m_interface = 0;
};

} // namespace ns3::pyagent
