#pragma once

#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace ns3::pyagent
{

using Ints = std::vector<int32_t>;
using Reals = std::vector<double>;

/** An observation or an action: a Dict of flat Boxes. */
struct Fields
{
    std::map<std::string, Ints> ints;
    std::map<std::string, Reals> reals;
};

/** Index of nothing: no port, no route, no transfer. */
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

} // namespace ns3::pyagent
