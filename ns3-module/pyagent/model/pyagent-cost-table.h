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
              Ledger& ledger,
              TrafficClasses& classes,
              const std::vector<PropertiesRow>& properties);

    /** Forget the costs. \param byClass whether each class will have its own */
    void Clear(bool byClass);
    /** Carry out an action's `onward_ports`, `onward`, `terms` and `class_terms`. */
    void Update(Fields& action);

    /**
     * The cheapest port that is up, or NONE.
     * \param back the router's port on the link that the packet came by, or NONE
     * \param journey the packet's; needed only where the costs are by class
     */
    int32_t Pick(int32_t router, int32_t destination, int32_t back, const Journey* journey) const;
    /** A port has been given a packet. */
    void NoteGiven(int32_t port, uint32_t bytes);

  private:
    /** A moving average of the share of its capacity that a port was given. */
    struct Recent
    {
        double share = 0;
        Time at;
    };

    double LiveCost(int32_t port, const Journey* journey) const;
    /** \param unsent the slots until the port has sent the frame that it has begun */
    double ClassCost(int32_t port, const Journey& journey, double unsent) const;
    double RecentShare(int32_t port) const;
    double SlotsToSend(int32_t port, double bytes) const;

    const NetworkMap& m_map;
    const SlotClock& m_clock;
    Ledger& m_ledger;
    TrafficClasses& m_classes;
    const std::vector<PropertiesRow>& m_properties;
    std::vector<float> m_onward;             //!< by class, port and destination
    std::vector<ClassTermsRow> m_classTerms; //!< by class and port; none unless costs are by class
    std::vector<TermsRow> m_terms;
    std::vector<Recent> m_recent;
};

} // namespace ns3::pyagent
