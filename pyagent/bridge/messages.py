"""The ns3-gym protocol's messages, described to protobuf at import, so that no protoc is needed."""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

PACKAGE = "ns3opengym"
DISCRETE, BOX, TUPLE, DICT = 1, 2, 3, 4
INT, UINT, FLOAT, DOUBLE = 1, 2, 3, 4
SIMULATION_ENDED = 0

# Fields are numbered from 1 as listed; a star marks a repeated one. Enums are int32 on the wire.
_LAYOUT = {
    "Any": "string type_url, bytes value",
    "SpaceDescription": "int32 kind, Any packed, string name",
    "DiscreteSpace": "int32 n",
    "BoxSpace": "float low, float high, int32 dtype, *uint32 shape",
    "TupleSpace": "*SpaceDescription elements",
    "DictSpace": "*SpaceDescription elements",
    "DataContainer": "int32 kind, Any packed, string name",
    "DiscreteDataContainer": "int32 value",
    "BoxDataContainer": (
        "int32 dtype, *uint32 shape, *int32 ints, *uint32 uints, *float floats, *double doubles"
    ),
    # The same on the wire, where packed floats are their plain bytes.
    "FloatBox": (
        "int32 dtype, *uint32 shape, *int32 ints, *uint32 uints, bytes floats, bytes doubles"
    ),
    "TupleDataContainer": "*DataContainer elements",
    "DictDataContainer": "*DataContainer elements",
    "SimInitMsg": (
        "uint64 process, uint64 parent, SpaceDescription observation, SpaceDescription action"
    ),
    "SimInitAck": "bool done, bool stop",
    "EnvStateMsg": (
        "DataContainer observation, float reward, bool game_over, int32 reason, string info"
    ),
    "EnvActMsg": "DataContainer action, bool stop",
}


def _message_classes() -> dict[str, Any]:
    field_type = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="gym.proto", package=PACKAGE, syntax="proto3")
    for message_name, fields in _LAYOUT.items():
        message = file.message_type.add(name=message_name)
        for number, declaration in enumerate(fields.split(", "), 1):
            kind, name = declaration.lstrip("*").split()
            repeated = declaration.startswith("*")
            field = message.field.add(name=name, number=number)
            field.label = field_type.LABEL_REPEATED if repeated else field_type.LABEL_OPTIONAL
            if kind in _LAYOUT:
                field.type, field.type_name = field_type.TYPE_MESSAGE, f".{PACKAGE}.{kind}"
            else:
                field.type = field_type.Type.Value(f"TYPE_{kind.upper()}")
    # A pool of our own, so that a program may also import upstream's generated module.
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return {
        name: message_factory.GetMessageClass(pool.FindMessageTypeByName(f"{PACKAGE}.{name}"))
        for name in _LAYOUT
    }


MESSAGES = _message_classes()
