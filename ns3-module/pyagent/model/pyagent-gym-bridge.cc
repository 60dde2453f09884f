#include "pyagent-gym-bridge.h"

#include <cerrno>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <unistd.h>
#include <zmq.h>

namespace ns3::pyagent
{
namespace
{

using protozero::pbf_reader;
using protozero::pbf_wire_type;
using protozero::pbf_writer;
using protozero::tag_and_type;

// Field numbers and enumerations of the protocol's messages.
constexpr uint32_t CONTAINER_KIND = 1, CONTAINER_VALUE = 2, CONTAINER_NAME = 3;
constexpr uint32_t ANY_TYPE = 1, ANY_VALUE = 2, DICT_ELEMENT = 1;
constexpr uint32_t SPACE_LOW = 1, SPACE_HIGH = 2, SPACE_DTYPE = 3, SPACE_SHAPE = 4;
constexpr uint32_t BOX_DTYPE = 1, BOX_SHAPE = 2, BOX_INTS = 3, BOX_FLOATS = 5, BOX_DOUBLES = 6;
constexpr uint32_t INIT_PROCESS = 1, INIT_PARENT = 2, INIT_OBSERVATION = 3, INIT_ACTION = 4;
constexpr uint32_t STATE_OBSERVATION = 1, STATE_REWARD = 2, STATE_OVER = 3;
constexpr uint32_t REPLY_ACTION = 1, REPLY_STOP = 2;
constexpr int32_t KIND_BOX = 2, KIND_DICT = 4, DTYPE_INT = 1, DTYPE_DOUBLE = 4;
constexpr float LARGEST_INT = 2147483520.0F; // the last float within int32

/** Write a SpaceDescription or a DataContainer, whose Any is filled by \p fill. */
template <typename Fill>
void
WriteContainer(pbf_writer& parent,
               uint32_t field,
               int32_t kind,
               const char* type,
               const std::string& name,
               Fill fill)
{
    pbf_writer container(parent, field);
    container.add_enum(CONTAINER_KIND, kind);
    container.add_string(CONTAINER_NAME, name);
    pbf_writer any(container, CONTAINER_VALUE);
    any.add_string(ANY_TYPE, std::string("type.googleapis.com/ns3opengym.") + type);
    pbf_writer value(any, ANY_VALUE);
    fill(value);
}

void
WriteSpace(pbf_writer& parent, uint32_t field, const DictSpace& space)
{
    WriteContainer(parent, field, KIND_DICT, "DictSpace", "", [&](pbf_writer& dict) {
        for (const BoxSpace& box : space)
        {
            WriteContainer(dict,
                           DICT_ELEMENT,
                           KIND_BOX,
                           "BoxSpace",
                           box.name,
                           [&](pbf_writer& out) {
                               out.add_float(SPACE_LOW, -2);
                               out.add_float(SPACE_HIGH, LARGEST_INT);
                               out.add_enum(SPACE_DTYPE, box.real ? DTYPE_DOUBLE : DTYPE_INT);
                               out.add_packed_uint32(SPACE_SHAPE, &box.length, &box.length + 1);
                           });
        }
    });
}

template <typename Values>
void
WriteBoxes(pbf_writer& dict, const std::map<std::string, Values>& boxes)
{
    for (const auto& entry : boxes)
    {
        const Values& values = entry.second;
        const uint32_t length = values.size();
        WriteContainer(dict,
                       DICT_ELEMENT,
                       KIND_BOX,
                       "BoxDataContainer",
                       entry.first,
                       [&](pbf_writer& box) {
                           box.add_packed_uint32(BOX_SHAPE, &length, &length + 1);
                           if constexpr (std::is_same_v<Values, Ints>)
                           {
                               box.add_enum(BOX_DTYPE, DTYPE_INT);
                               box.add_packed_int32(BOX_INTS, values.begin(), values.end());
                           }
                           else
                           {
                               box.add_enum(BOX_DTYPE, DTYPE_DOUBLE);
                               box.add_packed_double(BOX_DOUBLES, values.begin(), values.end());
                           }
                       });
    }
}

/** The bytes of a field that holds a message or a string; none if it is absent. */
protozero::data_view
Bytes(protozero::data_view message, uint32_t field)
{
    pbf_reader reader(message);
    return reader.next(field, pbf_wire_type::length_delimited) ? reader.get_view()
                                                               : protozero::data_view();
}

int32_t
Number(protozero::data_view message, uint32_t field)
{
    pbf_reader reader(message);
    return reader.next(field, pbf_wire_type::varint) ? reader.get_int32() : 0;
}

protozero::data_view
Unpack(protozero::data_view container, int32_t kind)
{
    Require(Number(container, CONTAINER_KIND) == kind, "an action must be a Dict of Boxes");
    return Bytes(Bytes(container, CONTAINER_VALUE), ANY_VALUE);
}

template <typename Range, typename Values>
void
Append(Range range, Values& values)
{
    for (auto value : range)
    {
        values.push_back(value);
    }
}

Fields
ReadAction(protozero::data_view container)
{
    constexpr auto packed = pbf_wire_type::length_delimited;
    Fields action;
    pbf_reader dict(container.empty() ? container : Unpack(container, KIND_DICT));
    while (dict.next(DICT_ELEMENT, packed))
    {
        const auto element = dict.get_view();
        const auto name = std::string(Bytes(element, CONTAINER_NAME));
        pbf_reader box(Unpack(element, KIND_BOX));
        while (box.next())
        {
            switch (box.tag_and_type())
            {
            case tag_and_type(BOX_INTS, packed):
                Append(box.get_packed_int32(), action.ints[name]);
                break;
            case tag_and_type(BOX_FLOATS, packed):
                Append(box.get_packed_float(), action.reals[name]);
                break;
            case tag_and_type(BOX_DOUBLES, packed):
                Append(box.get_packed_double(), action.reals[name]);
                break;
            default:
                Require(box.tag() <= BOX_SHAPE, "an action's Boxes must hold int32 or reals");
                box.skip();
            }
        }
    }
    return action;
}

} // namespace

GymBridge::GymBridge(const std::string& endpoint)
    : m_context(zmq_ctx_new(), zmq_ctx_term),
      m_socket(zmq_socket(m_context.get(), ZMQ_REQ), zmq_close)
{
    const int linger = 0;
    zmq_setsockopt(m_socket.get(), ZMQ_LINGER, &linger, sizeof(linger));
    Require(zmq_connect(m_socket.get(), endpoint.c_str()) == 0, "cannot connect to the agent");
}

bool
GymBridge::Greet(const DictSpace& observation, const DictSpace& action)
{
    std::string message;
    pbf_writer init(message);
    init.add_uint64(INIT_PROCESS, getpid());
    init.add_uint64(INIT_PARENT, getppid());
    WriteSpace(init, INIT_OBSERVATION, observation);
    WriteSpace(init, INIT_ACTION, action);
    return !Number(Request(message), REPLY_STOP);
}

std::optional<Fields>
GymBridge::Exchange(const Fields& observation, float reward, bool over)
{
    std::string message;
    pbf_writer state(message);
    WriteContainer(state,
                   STATE_OBSERVATION,
                   KIND_DICT,
                   "DictDataContainer",
                   "",
                   [&](pbf_writer& dict) {
                       WriteBoxes(dict, observation.ints);
                       WriteBoxes(dict, observation.reals);
                   });
    state.add_float(STATE_REWARD, reward);
    state.add_bool(STATE_OVER, over);
    const std::string reply = Request(message);
    if (Number(reply, REPLY_STOP))
    {
        return std::nullopt;
    }
    return ReadAction(Bytes(reply, REPLY_ACTION));
}

std::string
GymBridge::Request(const std::string& message)
{
    while (zmq_send(m_socket.get(), message.data(), message.size(), 0) < 0)
    {
        Require(errno == EINTR, "cannot send to the agent");
    }
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    while (zmq_msg_recv(&frame, m_socket.get(), 0) < 0)
    {
        Require(errno == EINTR, "cannot receive from the agent");
    }
    std::string reply(static_cast<const char*>(zmq_msg_data(&frame)), zmq_msg_size(&frame));
    zmq_msg_close(&frame);
    return reply;
}

} // namespace ns3::pyagent
