#include "pyagent-port.h"

#include "ns3/channel.h"
#include "ns3/data-rate.h"
#include "ns3/node.h"
#include "ns3/pointer.h"
#include "ns3/traffic-control-layer.h"

namespace ns3::pyagent
{
namespace
{

constexpr uint32_t USUAL_DISC_PACKETS = 1000; // of a disc that leaves the limit to its children

} // namespace

Port::Attribute::Attribute(Ptr<Object> owner, const std::string& name)
    : m_owner(owner)
{
    TypeId::AttributeInformation found;
    if (owner && owner->GetInstanceTypeId().LookupAttributeByName(name, &found))
    {
        m_accessor = found.accessor;
    }
}

bool
Port::Attribute::Read(AttributeValue& value) const
{
    return m_accessor && m_accessor->Get(PeekPointer(m_owner), value);
}

Port::Port(int32_t origin,
           int32_t target,
           Ptr<Ipv4Interface> interface,
           Ptr<NetDevice> device,
           bool sends)
    : origin(origin),
      target(target),
      interface(interface),
      device(device),
      sends(sends),
      m_rate(device->IsPointToPoint() ? Ptr<Object>(device) : Ptr<Object>(device->GetChannel()),
             "DataRate"),
      m_delay(device->GetChannel(), "Delay")
{
    PointerValue queue;
    device->GetAttribute("TxQueue", queue);
    m_deviceQueue = queue.Get<QueueBase>();
    if (const auto control = device->GetNode()->GetObject<TrafficControlLayer>(); control && sends)
    {
        Follow(control->GetRootQueueDiscOnDevice(interface->GetDevice()));
    }
}

Ptr<QueueDisc>
Port::GetQueueDisc() const
{
    return m_disc;
}

void
Port::SetQueueDisc(Ptr<QueueDisc> disc)
{
    const auto control = device->GetNode()->GetObject<TrafficControlLayer>();
    if (m_disc)
    {
        control->DeleteRootQueueDiscOnDevice(interface->GetDevice());
    }
    control->SetRootQueueDiscOnDevice(interface->GetDevice(), disc);
    // The node may have been initialised already.
    control->ScanDevices();
    disc->Initialize();
    Follow(disc);
}

void
Port::Follow(Ptr<QueueDisc> disc)
{
    m_disc = disc;
    m_discSize = Attribute(disc, "MaxSize");
    m_discRate = Attribute(disc, "Rate");
}

int32_t
Port::GetBacklog() const
{
    return sends ? m_deviceQueue->GetNPackets() + (m_disc ? m_disc->GetNPackets() : 0) : 0;
}

uint32_t
Port::GetBytes() const
{
    return sends ? m_deviceQueue->GetNBytes() + (m_disc ? m_disc->GetNBytes() : 0) : 0;
}

Time
Port::GetDelay() const
{
    TimeValue delay;
    m_delay.Read(delay);
    return sends ? delay.Get() : Time(0);
}

PropertiesRow
Port::ReadProperties(int32_t number) const
{
    DataRateValue rate;
    m_rate.Read(rate);
    if (DataRateValue shaped; m_discRate.Read(shaped) && shaped.Get() < rate.Get())
    {
        rate = shaped;
    }
    PropertiesRow row{1.0 * number, 1.0 * rate.Get().GetBitRate(), GetDelay().GetSeconds(), 0, 0};
    QueueSizeValue discSize(QueueSize(QueueSizeUnit::PACKETS, m_disc ? USUAL_DISC_PACKETS : 0));
    m_discSize.Read(discSize);
    for (const QueueSize& size : {m_deviceQueue->GetMaxSize(), discSize.Get()})
    {
        (size.GetUnit() == QueueSizeUnit::PACKETS ? row.bufferPackets : row.bufferBytes) +=
            size.GetValue();
    }
    return row;
}

} // namespace ns3::pyagent
