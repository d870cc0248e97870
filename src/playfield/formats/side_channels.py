"""Messages that travel beside the agents' own. The classes have ML-Agents' names, so users' channels carry over."""

import struct
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any
from uuid import UUID

_FRAME = struct.Struct("<16si")  # a channel's id in .NET's byte order, and the length of what follows


class OutgoingMessage:
    def __init__(self) -> None:
        self.buffer = bytearray()

    def write_bool(self, value: bool) -> None:
        self.buffer += struct.pack("<?", value)

    def write_int32(self, value: int) -> None:
        self.buffer += struct.pack("<i", value)

    def write_float32(self, value: float) -> None:
        self.buffer += struct.pack("<f", value)

    def write_float32_list(self, values: Sequence[float]) -> None:
        self.buffer += struct.pack(f"<i{len(values)}f", len(values), *values)

    def write_string(self, text: str) -> None:
        """Unity reads only ASCII."""
        self.buffer += struct.pack(f"<i{len(text)}s", len(text), text.encode("ascii"))

    def set_raw_bytes(self, content: bytes | bytearray) -> None:
        self.buffer = bytearray(content)


class IncomingMessage:
    """Each `read_` method gives its default once the message is used up."""

    def __init__(self, buffer: bytes, offset: int = 0) -> None:
        self.buffer, self.offset = buffer, offset

    def read_bool(self, default_value: bool = False) -> bool:
        return self._read("?")[0] if self._has_more() else default_value

    def read_int32(self, default_value: int = 0) -> int:
        return self._read("i")[0] if self._has_more() else default_value

    def read_float32(self, default_value: float = 0.0) -> float:
        return self._read("f")[0] if self._has_more() else default_value

    def read_float32_list(self, default_value: list[float] | None = None) -> list[float]:
        return list(self._read(f"{self.read_int32()}f")) if self._has_more() else default_value or []

    def read_string(self, default_value: str = "") -> str:
        return self._read(f"{self.read_int32()}s")[0].decode(errors="replace") if self._has_more() else default_value

    def get_raw_bytes(self) -> bytes:
        return self.buffer

    def _has_more(self) -> bool:
        return self.offset < len(self.buffer)

    def _read(self, layout: str) -> tuple[Any, ...]:
        try:
            values = struct.unpack_from(f"<{layout}", self.buffer, self.offset)
        except struct.error as error:
            raise ValueError("a side channel's message ends in the middle of a value") from error
        self.offset += struct.calcsize(f"<{layout}")
        return values


class SideChannel(ABC):
    """Python's end of a channel that the scene registers under the same id."""

    def __init__(self, channel_id: UUID) -> None:
        self.channel_id = channel_id
        self.message_queue: list[bytes] = []

    def queue_message_to_send(self, msg: OutgoingMessage) -> None:
        """It goes with the next step or reset."""
        self.message_queue.append(bytes(msg.buffer))

    @abstractmethod
    def on_message_received(self, msg: IncomingMessage) -> None: ...


def frame(channel: UUID, content: bytes | bytearray) -> bytes:
    return _FRAME.pack(channel.bytes_le, len(content)) + content


def frames_in(data: bytes) -> Iterator[tuple[UUID, IncomingMessage]]:
    start = 0
    while start < len(data):
        channel, length = _FRAME.unpack_from(data, start) if start + _FRAME.size <= len(data) else (b"", -1)
        start += _FRAME.size
        if not 0 <= length <= len(data) - start:
            raise ValueError("its side-channel data is cut short")
        yield UUID(bytes_le=channel), IncomingMessage(data[start : start + length])
        start += length
