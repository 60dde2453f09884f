#pragma once

#include "pyagent-ledger.h"

namespace ns3::pyagent
{

/**
 * Each port's cost onward to each destination. A router adds what its own port holds and has sent
 * of late, and takes the cheapest, as in CONGA and HULA.
 */
class CostTable
{
  public:
    /** \param properties each port's, which the owner keeps up to date */
    CostTable(const NetworkMap& map,
              const SlotClock& clock,
              const Ledger& ledger,
              const std::vector<PropertiesRow>& properties);

    /** Carry out an action's `onward_ports`, `onward` and `terms`. */
    void Update(Fields& action);

    /**
     * The cheapest port that is up, or NONE.
     * \param back the router's port on the link that the packet came by, or NONE
     */
    int32_t Pick(int32_t router, int32_t destination, int32_t back) const;
    /** A port has been given a packet. */
    void NoteGiven(int32_t port, uint32_t bytes);

  private:
    /** A moving average of the share of its capacity that a port was given. */
    struct Recent
    {
        double share = 0;
        Time at;
    };

    double LiveCost(int32_t port) const;
    double RecentShare(int32_t port) const;
    double SlotsToSend(int32_t port, double bytes) const;

    const NetworkMap& m_map;
    const SlotClock& m_clock;
    const Ledger& m_ledger;
    const std::vector<PropertiesRow>& m_properties;
    std::vector<float> m_onward; //!< by port, and then destination
    std::vector<TermsRow> m_terms;
    std::vector<Recent> m_recent;
};

} // namespace ns3::pyagent
