// The simulator of ns3-pyagent. With an agent it speaks the ns3-gym protocol, one exchange a slot
// (docs/architecture.md). Without one, it runs the scenario under OSPF and FIFO.

#include "continuous-episode.h"
#include "slotted-episode.h"

#include "ns3/command-line.h"
#include "ns3/rng-seed-manager.h"

#include <algorithm>
#include <iostream>
#include <numeric>
#include <thread>
#include <unistd.h>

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
        Reset();
        while (!m_episode->IsOver())
        {
            m_episode->Step({});
            m_episode->Observe();
        }
        std::cout << "delivered " << m_episode->delivered << " dropped " << m_episode->dropped
                  << "\n";
    }

    /** \param awaitsReset whether the first episode begins only with the agent's first reset */
    void Serve(const std::string& endpoint, bool awaitsReset)
    {
        GymBridge bridge(endpoint);
        if (!Greet(bridge))
        {
            return;
        }
        if (!awaitsReset)
        {
            Reset();
        }
        float reward = 0;
        while (auto action =
                   m_episode ? bridge.Exchange(m_episode->Observe(), reward, m_episode->IsOver())
                             : bridge.Exchange({}, 0, true))
        {
            if (action->ints.count("reset"))
            {
                ReadReset(*action);
                Reset();
                reward = 0;
                continue;
            }
            Require(m_episode != nullptr, "the first action must be a reset");
            const int64_t dropped = m_episode->dropped;
            m_episode->Step(std::move(*action));
            reward = dropped - m_episode->dropped;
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
        const bool continuous = m_scenario.continuous;
        DictSpace actions = continuous ? ContinuousEpisode::ActionSpace(m_scenario)
                                       : SlottedEpisode::ActionSpace(most);
        actions.insert(actions.end(), {{"slots", 1}, {"reset", 3}, {"link_changes", 3 * most}});
        return bridge.Greet(continuous ? ContinuousEpisode::ObservationSpace(m_scenario, most)
                                       : SlottedEpisode::ObservationSpace(m_scenario, most),
                            actions);
    }

    void ReadReset(Fields& action)
    {
        const Ints& reset = action.ints["reset"];
        Require(reset.size() == 3 && IsIndex(reset[2], InputQueueDisc::PRIORITIES + 1),
                "'reset' is a seed, whether to fill OSPF's tables, and a discipline");
        m_settings.seed = reset[0];
        m_settings.ospf = reset[1];
        m_settings.discipline = reset[2];
        const auto changes = action.ints.find("link_changes");
        m_settings.linkChanges =
            m_scenario.ToLinkChanges(changes == action.ints.end() ? Ints() : changes->second);
    }

    void Reset()
    {
        m_episode.reset();
        RngSeedManager::SetRun(m_settings.seed);
        if (m_scenario.continuous)
        {
            m_episode = std::make_unique<ContinuousEpisode>(m_scenario, m_settings);
        }
        else
        {
            m_episode = std::make_unique<SlottedEpisode>(m_scenario, m_settings, m_intactOspf);
        }
        m_episode->Start();
    }

    const Scenario& m_scenario;
    Settings m_settings;
    Ints m_intactOspf;
    std::unique_ptr<Episode> m_episode;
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

/** The agent holds the other end of our standard input, which closes even if it is killed. */
void
ExitWithAgent()
{
    std::thread([] {
        char ignored;
        while (read(STDIN_FILENO, &ignored, 1) != 0 && errno == EINTR)
        {
        }
        _exit(1);
    }).detach();
}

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
    command.AddValue("managed", "Wait for a reset, and exit when standard input closes", managed);
    command.Parse(argc, argv);
    if (managed)
    {
        ExitWithAgent();
    }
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
