#include "traffic.h"

#include <algorithm>
#include <cmath>

namespace ns3::pyagent
{
namespace
{

constexpr double SAME_TIME =
    1e-6; // slots: a period that is due this soon before a slot falls in it

} // namespace

Ptr<UniformRandomVariable>
CreateUniform(Stream stream)
{
    auto uniform = CreateObject<UniformRandomVariable>();
    uniform->SetStream(stream);
    return uniform;
}

Traffic::Traffic(const Scenario& scenario, double factor, Stream stream, bool tasks)
    : m_scenario(scenario),
      m_tasks(tasks),
      m_duty(scenario.onSlots / (scenario.onSlots + scenario.offSlots)),
      m_peakFactor(factor / m_duty),
      m_uniform(CreateUniform(stream)),
      m_periodsSent(tasks ? scenario.streams.size() : 0),
      m_switches(m_duty < 1 ? scenario.flows.size() : 0, Switch{-HUGE_VAL, false})
{
}

const std::vector<Birth>&
Traffic::Draw(int32_t slot)
{
    const Scenario& s = m_scenario;
    m_births.clear();
    if (slot >= s.trafficSlots)
    {
        return m_births;
    }
    while (m_tasks && m_nextArrival < s.arrivals.size() && s.arrivals[m_nextArrival].slot <= slot)
    {
        m_births.push_back(s.arrivals[m_nextArrival++]);
    }

    AddStreams(slot);

    const size_t listed = s.bursts.size();
    const size_t measured = std::max(0, slot - s.warmupSlots);
    if (const size_t period = measured * s.periods / (s.trafficSlots - s.warmupSlots);
        period != m_period)
    {
        m_period = period;
        m_cumulative.assign(1, 0);
        for (size_t flow = listed; flow < s.flows.size(); ++flow)
        {
            m_cumulative.push_back(m_cumulative.back() + MeanOf(flow));
        }
    }
    for (size_t flow = 0; flow < listed; ++flow)
    {
        if (slot < s.flows[flow].start || slot >= s.flows[flow].stop)
        {
            continue;
        }
        const bool burst = m_tasks && s.bursts[flow];
        const int32_t packets = DrawPoisson(MeanOf(flow) * m_peakFactor);
        for (int32_t drawn = 0; drawn < packets; drawn += burst ? packets : 1)
        {
            Add(slot, flow, burst ? packets : 1, burst);
        }
    }
    // One Poisson count for the whole matrix, then a flow for each task, gives a random order.
    for (int32_t left = DrawPoisson(m_cumulative.back() * m_peakFactor); left > 0; --left)
    {
        const double pick = m_uniform->GetValue() * m_cumulative.back();
        const auto first = m_cumulative.begin() + 1;
        Add(slot,
            listed + (std::upper_bound(first, m_cumulative.end() - 1, pick) - first),
            1,
            false);
    }
    return m_births;
}

double
Traffic::MeanOf(size_t flow) const
{
    const FlowSpec& spec = m_scenario.flows[flow];
    const double each =
        m_tasks ? 1.0 * m_scenario.BytesOf(spec.marking) / m_scenario.packetBytes : 1;
    return spec.means[m_period] / each;
}

void
Traffic::AddStreams(int32_t slot)
{
    for (size_t at = 0; at < m_periodsSent.size(); ++at)
    {
        const StreamSpec& stream = m_scenario.streams[at];
        const FlowSpec& flow = m_scenario.flows[stream.flow];
        for (;; ++m_periodsSent[at])
        {
            const double time = stream.offset + m_periodsSent[at] * stream.period;
            if (std::floor(time + SAME_TIME) > slot)
            {
                break;
            }
            if (flow.start <= slot && slot < flow.stop)
            {
                const double phase = std::max(0.0, time - slot);
                m_births.push_back(
                    {slot, flow.source, flow.destination, stream.size, phase, flow.marking});
            }
        }
    }
}

int32_t
Traffic::DrawPoisson(double mean)
{
    // ns-3 has no Poisson variable: count the exponential gaps that fit in the mean.
    int32_t count = 0;
    while (mean > 0 && (mean += std::log(m_uniform->GetValue())) > 0)
    {
        ++count;
    }
    return count;
}

void
Traffic::Add(int32_t slot, size_t flow, int32_t size, bool burst)
{
    if (!m_switches.empty())
    {
        // A two-state Markov process, looked at only when the flow has something to send.
        Switch& state = m_switches[flow];
        const double rate = 1 / m_scenario.onSlots + 1 / m_scenario.offSlots;
        const double memory = std::exp(-rate * (slot - state.seen));
        state = {double(slot), m_uniform->GetValue() < m_duty + (state.on - m_duty) * memory};
        if (!state.on)
        {
            return;
        }
    }
    const FlowSpec& spec = m_scenario.flows[flow];
    m_births.push_back(
        {slot, spec.source, spec.destination, size, burst ? 0.0 : -1.0, spec.marking});
}

} // namespace ns3::pyagent
