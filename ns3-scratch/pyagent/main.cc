// The scenario runner of ns3-pyagent. With an agent it speaks the ns3-gym protocol, one exchange a
// slot (docs/architecture.md). Without one, it runs the scenario under OSPF and FIFO.

#include "continuous-episode.h"
#include "slotted-episode.h"

#include "ns3/command-line.h"
#include "ns3/rng-seed-manager.h"

#include <algorithm>
#include <iostream>
#include <numeric>

using namespace ns3;
using namespace ns3::pyagent;

namespace
{

/** Makes one episode after another. */
class Runner
{
  public:
    Runner(const Scenario& scenario, Settings settings)
        : m_scenario(scenario),
          m_settings(std::move(settings))
    {
    }

    void RunAlone()
    {
        const std::unique_ptr<Episode> episode = NewEpisode();
        episode->Play([](const Fields&, float, bool) { return Fields(); });
        std::cout << "delivered " << episode->delivered << " dropped " << episode->dropped << "\n";
    }

    /** \param awaitsReset whether the first episode begins only with the agent's first reset */
    void Serve(const std::string& endpoint, bool awaitsReset)
    {
        GymBridge bridge(endpoint);
        bool playsAgain = Greet(bridge);
        auto agent = [&](const Fields& observation, float reward, bool over) {
            std::optional<Fields> action = bridge.Exchange(observation, reward, over);
            playsAgain = action && ReadReset(*action);
            Require(!action || playsAgain || !over, "no episode is under way: reset or stop");
            return playsAgain ? std::nullopt : std::move(action);
        };
        if (playsAgain && awaitsReset)
        {
            agent({}, 0, true);
        }
        while (playsAgain)
        {
            NewEpisode()->Play(agent);
        }
    }

  private:
    bool Greet(GymBridge& bridge) const
    {
        // No slot has more tasks than the buffers hold, and the sources add.
        double tasks =
            std::accumulate(m_scenario.buffers.begin(), m_scenario.buffers.end(), 1024.0);
        for (const FlowSpec& flow : m_scenario.flows)
        {
            const double peak = 1 + m_scenario.offSlots / m_scenario.onSlots;
            tasks += 4 * peak * *std::max_element(flow.means.begin(), flow.means.end());
        }
        const uint32_t most = std::min(tasks + m_scenario.arrivals.size(), 1e8);
        DictSpace observations = SlottedEpisode::ObservationSpace(m_scenario, most);
        DictSpace actions = SlottedEpisode::ActionSpace();
        if (m_scenario.continuous)
        {
            const size_t routers = m_scenario.buffers.size();
            observations = Controller::ObservationSpace(routers, m_scenario.ports.size(), most);
            actions = Controller::ActionSpace();
        }
        actions.push_back(AnyLength<ResetRow>("reset"));
        actions.push_back(AnyLength<LinkChangeRow>("link_changes"));
        return bridge.Greet(observations, actions);
    }

    /** \return whether the action is a reset. */
    bool ReadReset(Fields& action)
    {
        const std::optional<ResetRow> reset = action.TakeOne<ResetRow>("reset");
        if (reset)
        {
            Require(IsIndex(reset->discipline, m_scenario.classes.empty() ? PRIORITY : LSTF + 1),
                    "'reset' names no discipline");
            m_settings.seed = reset->seed;
            m_settings.ospf = reset->fillsOspf;
            m_settings.discipline = static_cast<Discipline>(reset->discipline);
            m_settings.linkChanges = action.Take<LinkChangeRow>("link_changes");
            m_scenario.CheckLinkChanges(m_settings.linkChanges);
        }
        return reset.has_value();
    }

    std::unique_ptr<Episode> NewEpisode()
    {
        RngSeedManager::SetRun(m_settings.seed);
        if (m_scenario.continuous)
        {
            return std::make_unique<ContinuousEpisode>(m_scenario, m_settings);
        }
        return std::make_unique<SlottedEpisode>(m_scenario, m_settings, m_intactOspf);
    }

    const Scenario& m_scenario;
    Settings m_settings;
    Ints m_intactOspf;
};

/** As an option's value, it keeps its spaces: ns-3.37 would cut a string at the first. */
struct WholeText
{
    std::string& text;

    friend std::istream& operator>>(std::istream& in, WholeText& option)
    {
        return std::getline(in, option.text, '\0');
    }

    friend std::ostream& operator<<(std::ostream& out, const WholeText& option)
    {
        return out << option.text;
    }
};

} // namespace

int
main(int argc, char* argv[])
{
    std::string scenarioFile;
    std::string endpoint;
    uint16_t port = 0;
    bool managed = false;
    Settings settings;
    WholeText scenarioOption{scenarioFile};
    WholeText pcapOption{settings.pcapPrefix};
    WholeText monitorOption{settings.flowMonitorFile};
    CommandLine command;
    command.AddValue("scenario", "A file written by `pyagent export`", scenarioOption);
    command.AddValue("openGymPort", "The agent's TCP port on loopback", port);
    command.AddValue("openGymEndpoint", "The agent's ZMQ endpoint, in place of a port", endpoint);
    command.AddValue("simSeed", "The first episode's seed", settings.seed);
    command.AddValue("pcap", "Capture each port, in files with this prefix", pcapOption);
    command.AddValue("flowMonitor", "Write FlowMonitor's XML here", monitorOption);
    command.AddValue("managed", "Wait for a reset before the first episode", managed);
    command.Parse(argc, argv);
    try
    {
        const Scenario scenario = Scenario::Read(scenarioFile);
        settings.linkChanges = scenario.linkChanges;
        Runner runner(scenario, settings);
        if (port)
        {
            endpoint = "tcp://127.0.0.1:" + std::to_string(port);
        }
        endpoint.empty() ? runner.RunAlone() : runner.Serve(endpoint, managed);
    }
    catch (const std::exception& error)
    {
        std::cerr << "pyagent: " << error.what() << "\n";
        return 1;
    }
    return 0;
}
