"""ML-Agents' protocol buffer messages, built from a table so that nothing is generated or compiled."""

from mmap import mmap
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from playfield.spec.behavior import ActionSpec

Message = Any  # their fields exist only at run time
_Field = descriptor_pb2.FieldDescriptorProto

# Only the numbers and the types are sent, so the names are ours. A field that is left out is skipped when read.
_SCHEMA: dict[str, dict[int, str]] = {
    "DemonstrationMeta": {
        1: "int32 api_version",
        2: "string name",
        3: "int32 records",
        4: "int32 episodes",
        5: "float mean_reward",
    },
    "BrainParameters": {
        3: "repeated int32 old_action_sizes",
        6: "int32 old_actions_are_continuous",
        7: "string brain_name",
        8: "bool is_training",
        9: "ActionSpec action_spec",
        1000: "repeated SensorSettings sensor_settings",  # Playfield's addition, which ML-Agents skips
    },
    "SensorSettings": {1: "int32 stack", 2: "double low", 3: "double high"},
    "ActionSpec": {1: "int32 continuous", 2: "int32 branch_count", 3: "repeated int32 branches"},
    "AgentInfoActionPair": {1: "AgentInfo agent_info", 2: "AgentAction action"},
    "AgentInfo": {
        7: "float reward",
        8: "bool done",
        9: "bool max_step_reached",
        10: "int32 id",
        11: "repeated bool forbidden",
        13: "repeated Observation observations",
        14: "int32 group",
        15: "float group_reward",
    },
    "Observation": {
        1: "repeated int32 shape",
        2: "int32 compression",
        3: "bytes pngs",
        4: "optional bytes floats",  # a Floats, left unparsed so that NumPy can take its values in one piece
        5: "repeated int32 channel_mapping",
        6: "repeated int32 dimension_properties",
        7: "bool is_goal",
        8: "string name",
    },
    "Floats": {1: "repeated float values"},
    "Agent2019": {1: "repeated float observations", 10: "int32 id"},  # only to recognise it
    "AgentAction": {1: "repeated float old_actions", 6: "repeated float continuous", 7: "repeated int32 discrete"},
    # What a player and a trainer exchange. A map is sent as a list of pairs, so it is read as one.
    "Envelope": {1: "Header header", 2: "Output output", 3: "Input input"},
    "Header": {1: "int32 status", 2: "string message"},
    "Output": {1: "Report report", 2: "Introduction introduction"},
    "Input": {1: "Orders orders", 2: "Welcome welcome"},
    "Introduction": {
        1: "string name",
        2: "string protocol",
        3: "string log_path",
        5: "repeated BrainParameters brains",
        7: "string package",
        8: "Capabilities capabilities",
    },
    "Welcome": {
        1: "int32 seed",
        2: "string protocol",
        3: "string package",
        4: "Capabilities capabilities",
        5: "int32 areas",
    },
    "Capabilities": {
        1: "bool basics",
        2: "bool joined_pngs",
        3: "bool channel_mapping",
        4: "bool hybrid_actions",
        5: "bool analytics",
        6: "bool sets",
        7: "bool groups",
    },
    "Report": {2: "repeated BehaviorReport behaviors", 3: "bytes side_channels"},
    "BehaviorReport": {1: "string name", 2: "AgentInfos agents"},
    "AgentInfos": {1: "repeated AgentInfo each"},
    "Orders": {1: "repeated BehaviorOrders behaviors", 4: "int32 command", 5: "bytes side_channels"},
    "BehaviorOrders": {1: "string name", 2: "AgentActions actions"},
    "AgentActions": {1: "repeated AgentAction each"},
}
SERVICE, METHOD = "communicator_objects.UnityToExternalProto", "Exchange"
PROTOCOL = "1.5.0"
GO_ON, STOP = 200, 400  # a header's status
STEP, RESET, QUIT = 0, 1, 2  # commands


def _build_pool() -> descriptor_pool.DescriptorPool:
    """A pool of our own, since ML-Agents' package may have filled the default one."""
    file = descriptor_pb2.FileDescriptorProto(name="playfield.proto", syntax="proto3")
    for name, fields in _SCHEMA.items():
        message = file.message_type.add(name=name)
        for number, declaration in fields.items():
            *label, kind, field_name = declaration.split()
            field = message.field.add(name=field_name, number=number, label=_Field.LABEL_OPTIONAL)
            if kind in _SCHEMA:
                field.type, field.type_name = _Field.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = getattr(_Field, f"TYPE_{kind.upper()}")
            if label == ["repeated"]:
                field.label = _Field.LABEL_REPEATED
            elif label == ["optional"]:  # sent even when it is empty
                field.proto3_optional, field.oneof_index = True, len(message.oneof_decl)
                message.oneof_decl.add(name=f"_{field_name}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return pool


_POOL = _build_pool()


def _message_class(name: str) -> Message:
    return message_factory.GetMessageClass(_POOL.FindMessageTypeByName(name))


DemonstrationMeta = _message_class("DemonstrationMeta")
BrainParameters = _message_class("BrainParameters")
AgentInfoActionPair = _message_class("AgentInfoActionPair")
Observation = _message_class("Observation")
Floats = _message_class("Floats")
Agent2019 = _message_class("Agent2019")
Envelope = _message_class("Envelope")


def action_spec_of(brain: Message) -> ActionSpec:
    """From a BrainParameters, new or old. Raises ValueError if it makes no sense."""
    spec, old_sizes = (
        ActionSpec(brain.action_spec.continuous, tuple(brain.action_spec.branches)),
        brain.old_action_sizes,
    )
    if spec == ActionSpec():
        spec = ActionSpec(sum(old_sizes)) if brain.old_actions_are_continuous else ActionSpec(0, tuple(old_sizes))
    if spec.continuous < 0 or min(spec.branches, default=1) < 1 or spec == ActionSpec():
        raise ValueError("its header describes no valid actions")
    return spec


def varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def prefixed(content: bytes) -> bytes:
    return varint(len(content)) + content


def prefixed_span(data: bytes | mmap, offset: int) -> tuple[int, int]:
    """Where the content whose length is at `offset` starts and stops. It may stop beyond the end of `data`."""
    length = 0
    for index, byte in enumerate(data[offset : offset + 5]):
        length |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return offset + index + 1, offset + index + 1 + length
    return offset, len(data) + 1
