#pragma once

#include "scenario.h"

#include "ns3/random-variable-stream.h"

namespace ns3::pyagent
{

/** ns-3's random streams are given out by hand, so that a seed repeats in a reused process. */
enum Stream : int64_t
{
    STREAM_TASKS,
    STREAM_TRANSFERS,
    STREAM_TIMES,
    STREAM_SIZES,
    STREAM_PORTS, //!< and one more for each port after the first
};

Ptr<UniformRandomVariable> CreateUniform(Stream stream);

/** The scenario's flows as Poisson sources. On/off flows are drawn at their peak and thinned. */
class Traffic
{
  public:
    /**
     * \param factor scales each flow's mean
     * \param tasks false to draw only Poisson events: no listed arrivals, streams or bursts
     */
    Traffic(const Scenario& scenario, double factor, Stream stream, bool tasks);

    /** A slot's births in task order. Ask for each slot in turn. */
    const std::vector<Birth>& Draw(int32_t slot);

  private:
    int32_t DrawPoisson(double mean);
    /** In this period. For UDP it counts the flow's own packets. */
    double MeanOf(size_t flow) const;
    void AddStreams(int32_t slot);
    void Add(int32_t slot, size_t flow, int32_t size, bool burst);

    struct Switch
    {
        double seen;
        bool on;
    };

    const Scenario& m_scenario;
    const bool m_tasks;
    const double m_duty;
    const double m_peakFactor;
    Ptr<UniformRandomVariable> m_uniform;
    size_t m_nextArrival = 0;
    std::vector<int64_t> m_periodsSent; //!< by stream
    size_t m_period = -1;
    Reals m_cumulative; //!< of the matrix's flows in this period
    std::vector<Switch> m_switches;
    std::vector<Birth> m_births;
};

} // namespace ns3::pyagent
