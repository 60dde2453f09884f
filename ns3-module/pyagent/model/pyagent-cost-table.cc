#include "pyagent-cost-table.h"

#include <algorithm>
#include <cmath>

namespace ns3::pyagent
{
namespace
{

constexpr float NO_WAY = 5e29; // and any larger cost

} // namespace

CostTable::CostTable(const NetworkMap& map,
                     const SlotClock& clock,
                     Ledger& ledger,
                     TrafficClasses& classes,
                     const std::vector<PropertiesRow>& properties)
    : m_map(map),
      m_clock(clock),
      m_ledger(ledger),
      m_classes(classes),
      m_properties(properties),
      m_terms(map.ports.size(), TermsRow{0, 0, 0, 1, 0}),
      m_recent(map.ports.size())
{
}

void
CostTable::Clear(bool byClass)
{
    Require(!byClass || m_classes.GetN(), "the table is by class, but there are no classes");
    m_onward.clear();
    m_classTerms.assign(byClass * m_classes.GetN() * m_map.ports.size(), {0, 0, 0, 0, 1});
}

void
CostTable::Update(Fields& action)
{
    const size_t rowCount = std::max(m_classTerms.size(), m_map.ports.size());
    const size_t routers = m_map.routers.size();
    const Ints ports = action.Take<int32_t>("onward_ports");
    const Reals rows = action.Take<double>("onward");
    Require(rows.size() == ports.size() * routers, "'onward' lacks a row for each 'onward_ports'");
    Require(std::none_of(rows.begin(), rows.end(), [](double cost) { return std::isnan(cost); }),
            "a cost onward is not a number");
    for (size_t at = 0; at < ports.size(); ++at)
    {
        Require(IsIndex(ports[at], rowCount), "a row lies outside the table");
        m_onward.resize(rowCount * routers, NO_WAY);
        std::copy_n(&rows[at * routers], routers, &m_onward[ports[at] * routers]);
    }
    if (auto terms = action.Take<TermsRow>("terms"); !terms.empty())
    {
        Require(terms.size() == m_terms.size(), "'terms' lacks a row for each port");
        for (const TermsRow& row : terms)
        {
            Require(row.backlog >= 0 && row.wait >= 0 && row.recent >= 0 && row.uTurn >= 0 &&
                        row.memory > 0,
                    "a term is negative or not a number");
        }
        m_terms = std::move(terms);
    }
    if (auto terms = action.Take<ClassTermsRow>("class_terms"); !terms.empty())
    {
        Require(terms.size() == m_classTerms.size(),
                "'class_terms' lacks a row for each class and port");
        for (const ClassTermsRow& row : terms)
        {
            Require(row.ahead >= 0 && row.behind >= 0 && row.urgency >= 0 && row.late >= 0 &&
                        row.shared >= 0,
                    "a term is negative or not a number");
        }
        m_classTerms = std::move(terms);
    }
}

int32_t
CostTable::Pick(int32_t router, int32_t destination, int32_t back, const Journey* journey) const
{
    if (m_onward.empty())
    {
        return NONE;
    }
    const int32_t wandered = journey ? std::max(1, journey->hops - 2) : 1;
    // A packet that the ledger does not follow is forwarded as the first class.
    journey = m_classTerms.empty() ? nullptr : journey;
    const size_t firstRow = journey ? journey->trafficClass * m_map.ports.size() : 0;
    int32_t best = NONE;
    double least = NO_WAY;
    for (const int32_t port : m_map.routers[router].ports)
    {
        const bool hasQueue = m_map.ports[port].sends;
        double cost = m_onward[(firstRow + port) * m_map.routers.size() + destination];
        if (port == back)
        {
            // A frame cannot return to its sender from the middle of a segment.
            cost += hasQueue ? m_terms[port].uTurn * wandered * wandered : NO_WAY;
        }
        // The live terms only add, so most ports need no look.
        cost += cost < least && hasQueue ? LiveCost(port, journey) : 0;
        if (cost < least && m_map.IsUp(port))
        {
            best = port;
            least = cost;
        }
    }
    return best;
}

void
CostTable::NoteGiven(int32_t port, uint32_t bytes)
{
    const double added = SlotsToSend(port, bytes) / m_terms[port].memory;
    m_recent[port] = {RecentShare(port) + added, Simulator::Now()};
}

double
CostTable::LiveCost(int32_t port, const Journey* journey) const
{
    const auto [began, bytes] = m_ledger.GetMeter(port).GetLastFrame();
    const double unsent = SlotsToSend(port, bytes) - m_clock.InSlots(Simulator::Now() - began);
    const double wait = std::max(0.0, unsent) + SlotsToSend(port, m_map.ports[port].GetBytes());
    const TermsRow& terms = m_terms[port];
    const double cost = (terms.backlog + terms.wait) * wait + terms.recent * RecentShare(port);
    if (!journey)
    {
        return cost;
    }
    const double shared = m_classTerms[journey->trafficClass * m_map.ports.size() + port].shared;
    return shared * cost + ClassCost(port, *journey, std::max(0.0, unsent));
}

double
CostTable::ClassCost(int32_t port, const Journey& journey, double unsent) const
{
    double ahead = unsent;
    double behind = 0;
    for (int32_t other = 0; other < static_cast<int32_t>(m_classes.GetN()); ++other)
    {
        (other <= journey.trafficClass ? ahead : behind) +=
            SlotsToSend(port, m_ledger.GetPortClass(port, other).waiting);
    }
    const ClassTermsRow& terms = m_classTerms[journey.trafficClass * m_map.ports.size() + port];
    const double cost = terms.ahead * ahead + terms.behind * behind;
    if (journey.due == Time::Max())
    {
        return cost;
    }
    const Time lastStart = m_classes.LastStartFrom(journey, m_map.ports[port].origin);
    const double slack = m_clock.InSlots(lastStart - Simulator::Now());
    const double detour = m_clock.InSlots(lastStart - m_classes.LastStart(journey, port));
    const double used = std::max(0.0, detour) + ahead;
    return cost + terms.urgency * std::min(1.0, used / std::max(slack, 1e-6)) +
           terms.late * ((used > slack) + (detour > slack));
}

double
CostTable::RecentShare(int32_t port) const
{
    const double age = m_clock.InSlots(Simulator::Now() - m_recent[port].at);
    return m_recent[port].share * std::exp(-age / m_terms[port].memory);
}

double
CostTable::SlotsToSend(int32_t port, double bytes) const
{
    const double seconds = 8 * bytes / std::max(1.0, m_properties[port].bitsPerSecond);
    return seconds / m_clock.GetSeconds();
}

} // namespace ns3::pyagent
