#pragma once

#include "pyagent-wire.h"

#include <cstring>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

namespace ns3::pyagent
{

using Ints = std::vector<int32_t>;
using Reals = std::vector<double>;

/** Index of nothing: no port, no route, no router. */
constexpr int32_t NONE = -1;

/** Everything that comes from outside is checked with this. */
inline void
Require(bool condition, const char* fault)
{
    if (!condition)
    {
        throw std::runtime_error(fault);
    }
}

inline bool
IsIndex(int64_t index, size_t count)
{
    return index >= 0 && static_cast<size_t>(index) < count;
}

/** The type of a row's members. A plain int32_t or double is a row too. */
template <typename Row>
using NumberOf = std::
    conditional_t<std::is_same_v<Row, double> || alignof(Row) == alignof(double), double, int32_t>;

template <typename Row>
constexpr uint32_t COLUMNS = sizeof(Row) / sizeof(NumberOf<Row>);

/** An observation or an action: a Dict of flat Boxes, each a table of pyagent-wire.h's rows. */
struct Fields
{
    template <typename Row>
    void Put(const std::string& key, const std::vector<Row>& rows)
    {
        const auto* first = reinterpret_cast<const NumberOf<Row>*>(rows.data());
        BoxesOf<Row>()[key].assign(first, first + rows.size() * COLUMNS<Row>);
    }

    /** Put the rows that have gathered since the last observation, and forget them. */
    template <typename Row>
    void PutAndClear(const std::string& key, std::vector<Row>& rows)
    {
        Put(key, rows);
        rows.clear();
    }

    /** Each text's bytes, and then a 0. */
    void PutTexts(const std::string& key, const std::vector<std::string>& texts)
    {
        Ints& box = ints[key];
        for (const std::string& text : texts)
        {
            const auto* bytes = reinterpret_cast<const unsigned char*>(text.c_str());
            box.insert(box.end(), bytes, bytes + text.size() + 1);
        }
    }

    /** Remove a Box. \return its rows; none if it was absent. */
    template <typename Row>
    std::vector<Row> Take(const std::string& key)
    {
        const auto box = BoxesOf<Row>().extract(key);
        if (!box || box.mapped().empty())
        {
            return {};
        }
        if (box.mapped().size() % COLUMNS<Row> != 0)
        {
            throw std::runtime_error("the action's '" + key + "' ends within a row");
        }
        std::vector<Row> rows(box.mapped().size() / COLUMNS<Row>);
        std::memcpy(rows.data(), box.mapped().data(), rows.size() * sizeof(Row));
        return rows;
    }

    template <typename Row>
    std::optional<Row> TakeOne(const std::string& key)
    {
        const std::vector<Row> rows = Take<Row>(key);
        if (rows.size() > 1)
        {
            throw std::runtime_error("the action's '" + key + "' has more than one row");
        }
        return rows.empty() ? std::nullopt : std::optional(rows.front());
    }

    void RequireAllTaken() const
    {
        Require(ints.empty() && reals.empty(), "the action has an unknown key or type");
    }

    std::map<std::string, Ints> ints;
    std::map<std::string, Reals> reals;

  private:
    template <typename Row>
    auto& BoxesOf()
    {
        if constexpr (std::is_same_v<NumberOf<Row>, double>)
        {
            return reals;
        }
        else
        {
            return ints;
        }
    }
};

} // namespace ns3::pyagent
