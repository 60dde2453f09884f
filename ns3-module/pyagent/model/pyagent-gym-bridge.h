#pragma once

#include "pyagent-fields.h"

#include <memory>
#include <optional>

namespace ns3::pyagent
{

/** One Box of a declared Dict space. Its data may be shorter. */
struct BoxSpace
{
    std::string name;
    uint32_t length;
    bool real = false;
};

template <typename Row>
BoxSpace
SpaceOf(std::string name, size_t rows)
{
    return {std::move(name), uint32_t(rows * COLUMNS<Row>), std::is_same_v<NumberOf<Row>, double>};
}

/**
 * A Box of an action. Its length varies, and it may be left out, so it is declared as empty. What a
 * client samples from the declared space is then a valid action, which changes nothing.
 */
template <typename Row>
BoxSpace
AnyLength(std::string name)
{
    return SpaceOf<Row>(std::move(name), 0);
}

using DictSpace = std::vector<BoxSpace>;

/** The simulator's end of the ns3-gym protocol: a ZMQ REQ socket. */
class GymBridge
{
  public:
    explicit GymBridge(const std::string& endpoint);

    /** Declare the spaces. \return false if the agent asks to stop. */
    bool Greet(const DictSpace& observation, const DictSpace& action);

    /** \return the agent's action, or nothing if it asks to stop. */
    std::optional<Fields> Exchange(const Fields& observation, float reward, bool over);

  private:
    std::string Request(const std::string& message);

    std::unique_ptr<void, int (*)(void*)> m_context;
    std::unique_ptr<void, int (*)(void*)> m_socket;
};

} // namespace ns3::pyagent
