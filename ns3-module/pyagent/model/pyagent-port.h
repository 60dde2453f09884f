#pragma once

#include "pyagent-fields.h"

#include "ns3/ipv4-interface.h"
#include "ns3/net-device.h"
#include "ns3/queue-disc.h"
#include "ns3/queue.h"

namespace ns3::pyagent
{

/** One direction of a link: reads its rate, delay, buffer and backlog from ns-3's objects. */
class Port
{
  public:
    /**
     * \param interface the origin's or, from the middle of a segment, the target's
     * \param device the wired device beneath that interface
     */
    Port(int32_t origin,
         int32_t target,
         Ptr<Ipv4Interface> interface,
         Ptr<NetDevice> device,
         bool sends);

    Ptr<QueueDisc> GetQueueDisc() const;
    /** Make this the device's root queue disc, in place of any other. */
    void SetQueueDisc(Ptr<QueueDisc> disc);
    /** Packets in the queue disc and in the device's own queue. */
    int32_t GetBacklog() const;
    uint32_t GetBytes() const;
    Time GetDelay() const;
    PropertiesRow ReadProperties(int32_t number) const;

    const int32_t origin;
    const int32_t target;
    const Ptr<Ipv4Interface> interface;
    const Ptr<NetDevice> device;
    const bool sends; //!< false from the middle of a segment, where there is no queue

  private:
    /** An attribute that is read often. By name, each reading would search for it again. */
    class Attribute
    {
      public:
        Attribute(Ptr<Object> owner = nullptr, const std::string& name = "");

        /** \return false if the owner has no such attribute. */
        bool Read(AttributeValue& value) const;

      private:
        Ptr<Object> m_owner;
        Ptr<const AttributeAccessor> m_accessor;
    };

    void Follow(Ptr<QueueDisc> disc);

    Ptr<QueueBase> m_deviceQueue;
    Ptr<QueueDisc> m_disc;
    Attribute m_rate;
    Attribute m_delay;
    Attribute m_discSize;
    Attribute m_discRate;
};

} // namespace ns3::pyagent
