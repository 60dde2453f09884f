#include "pyagent-session.h"

#include "ns3/rng-seed-manager.h"

#include <csignal>
#include <cstdlib>
#include <thread>
#include <unistd.h>
#include <utility>

namespace ns3::pyagent
{

NS_OBJECT_ENSURE_REGISTERED(AttachingSimulatorImpl);

namespace
{

constexpr size_t USUAL_PACKETS_LISTED = 100'000;

/** The variable's value. It is removed, so that programs that the script starts do not see it. */
std::string
TakeVariable(const char* name)
{
    const char* found = std::getenv(name);
    const std::string value = found ? found : "";
    unsetenv(name);
    return value;
}

/**
 * The agent that started us holds the other end of a pipe, which closes even if it is killed. It
 * gave us a process group of our own.
 */
const bool g_endsWithAgent = [] {
    const std::string pipe = TakeVariable("PYAGENT_LIFELINE");
    if (!pipe.empty())
    {
        std::thread([descriptor = std::stoi(pipe)] {
            char ignored;
            while (read(descriptor, &ignored, 1) < 0 && errno == EINTR)
            {
            }
            kill(getpgrp() == getpid() ? 0 : getpid(), SIGKILL);
        }).detach();
    }
    return !pipe.empty();
}();

} // namespace

Session&
Session::Get()
{
    // Never destroyed: it is still needed while the process exits.
    static auto* session = new Session;
    return *session;
}

Session::Session()
    : endpoint(TakeVariable("PYAGENT_ENDPOINT"))
{
    // Many scripts never call Simulator::Destroy.
    std::atexit([] { Get().EndProcess(); });
}

void
Session::Attach()
{
    if (endpoint.empty() || m_controller)
    {
        return;
    }
    if (NetworkMap map; map.ports.empty())
    {
        m_unroutable = map.Describe();
        return;
    }
    m_controller = CreateObject<Controller>();
    Simulator::ScheduleDestroy(&Session::EndEpisode, this);
    if (chosen.GetN() > 0)
    {
        m_controller->Choose(std::exchange(chosen, {}));
    }
    NetworkMap& map = m_controller->GetMap();
    Fields description = map.Describe();
    description.reals["run"] = {1.0 * RngSeedManager::GetRun()};
    std::optional<Fields> answer = Introduce(description, map.routers.size(), map.ports.size());
    if (!answer)
    {
        Simulator::Stop(Time(0));
        return;
    }
    if (const auto setup = answer->TakeOne<SetupRow>("setup"))
    {
        m_controller->SetAttribute("Slot", TimeValue(Seconds(setup->slotSeconds)));
        const Time warmup = m_controller->GetClock().length * int64_t(setup->warmupSlots);
        m_controller->SetAttribute("Warmup", TimeValue(warmup));
        m_controller->GetLedger().reportsBirths = setup->reportsBirths;
        m_controller->SetClasses(answer->Take<ClassRow>("classes"),
                                 answer->Take<MatchRow>("matches"),
                                 setup->dropLate);
    }
    answer->RequireAllTaken();
    m_connections.emplace_back(m_controller->GetLedger(), m_controller->GetClock());
    m_controller->Start([this](Fields observation, float reward, bool over) {
        if (over)
        {
            observation.Put("transfers", m_connections.back().Describe());
        }
        return m_bridge->Exchange(observation, reward, over);
    });
    m_controller->GetClock().Advance();
}

std::optional<Fields>
Session::Introduce(const Fields& description, size_t routers, size_t ports)
{
    if (!m_bridge)
    {
        DictSpace observations = Controller::ObservationSpace(routers, ports, USUAL_PACKETS_LISTED);
        observations.insert(
            observations.end(),
            {SpaceOf<NodeRow>("nodes", routers), SpaceOf<WiringRow>("wiring", ports)});
        for (const char* texts : {"names", "queue_discs", "left_out"})
        {
            observations.push_back(SpaceOf<int32_t>(texts, description.ints.at(texts).size()));
        }
        observations.push_back(SpaceOf<double>("run", 1));
        DictSpace actions = Controller::ActionSpace();
        actions.push_back(AnyLength<SetupRow>("setup"));
        actions.push_back(AnyLength<ClassRow>("classes"));
        actions.push_back(AnyLength<MatchRow>("matches"));
        if (!m_bridge.emplace(endpoint).Greet(observations, actions))
        {
            return std::nullopt;
        }
    }
    return m_bridge->Exchange(description, 0, false);
}

void
Session::EndEpisode()
{
    if (m_controller)
    {
        m_finished.push_back(std::exchange(m_controller, nullptr));
        m_finished.back()->Finish();
    }
    chosen = {};
}

void
Session::EndProcess()
{
    EndEpisode();
    if (!m_bridge && m_unroutable)
    {
        Introduce(*m_unroutable, 0, 0);
    }
}

TypeId
AttachingSimulatorImpl::GetTypeId()
{
    static TypeId tid = TypeId("ns3::pyagent::AttachingSimulatorImpl")
                            .SetParent<DefaultSimulatorImpl>()
                            .SetGroupName("Pyagent")
                            .AddConstructor<AttachingSimulatorImpl>();
    return tid;
}

void
AttachingSimulatorImpl::Run()
{
    Session::Get().Attach();
    DefaultSimulatorImpl::Run();
}

} // namespace ns3::pyagent
