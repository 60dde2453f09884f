#pragma once

#include "pyagent-fields.h"

#include "ns3/simulator.h"

#include <functional>

namespace ns3::pyagent
{

/**
 * Counts slots without scheduling any event, so it neither keeps a simulation alive nor costs
 * anything while that is idle. Whoever is about to move a packet calls Notice first. If a new slot
 * has begun, nothing has changed since it did, so the slot's work can still be done.
 */
class SlotClock
{
  public:
    void Notice()
    {
        if (!isDriven)
        {
            Advance();
        }
    }

    /** Begin the present slot, unless it has begun. */
    void Advance()
    {
        if (const Time now = Simulator::Now(); now >= m_nextSlot)
        {
            const int64_t slot = now.GetTimeStep() / length.GetTimeStep();
            Require(slot < INT32_MAX, "the simulation has too many slots; use longer ones");
            m_slot = slot;
            m_nextSlot = length * (slot + 1);
            if (onNewSlot)
            {
                onNewSlot();
            }
        }
    }

    int32_t GetSlot() const
    {
        return m_slot;
    }

    double InSlots(Time time) const
    {
        return time.GetDouble() / length.GetDouble();
    }

    double GetSeconds() const
    {
        // Time::GetSeconds divides 128-bit numbers, which is slow for each packet.
        static const double STEPS_A_SECOND = Seconds(1).GetDouble();
        return length.GetDouble() / STEPS_A_SECOND;
    }

    Time length;
    bool isDriven = false; //!< whether the owner calls Advance itself, at the start of each slot
    std::function<void()> onNewSlot;

  private:
    int32_t m_slot = 0;
    Time m_nextSlot;
};

} // namespace ns3::pyagent
