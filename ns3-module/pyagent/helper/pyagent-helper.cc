#include "pyagent-helper.h"

#include "ns3/pyagent-session.h"

namespace ns3
{

void
PyagentHelper::SetPort(uint16_t port) const
{
    if (port != 0)
    {
        pyagent::Session::Get().endpoint = "tcp://127.0.0.1:" + std::to_string(port);
    }
}

void
PyagentHelper::Install(const NodeContainer& nodes) const
{
    pyagent::Session& session = pyagent::Session::Get();
    session.chosen.Add(nodes);
    Simulator::ScheduleNow(&pyagent::Session::Attach, &session);
}

void
PyagentHelper::InstallAll() const
{
    Install(NodeContainer::GetGlobal());
}

} // namespace ns3
