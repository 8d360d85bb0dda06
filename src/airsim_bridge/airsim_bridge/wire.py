"""msgpack as AirSim's rpclib uses it: bare values back to back, and floats in single precision."""

from __future__ import annotations

import struct
from typing import Any

import msgpack
import numpy as np

from uav_core.errors import UavnavError
from uav_core.kernel import Array

_FLOAT32 = 0xCA
_PIXELS = np.dtype([("tag", "u1"), ("value", ">f4")])
_COUNTED_ARRAYS = {0xDC: ">H", 0xDD: ">I"}
_MAX_DEPTH = 12
_MAX_VALUES = 200_000  # in one message, not counting pixels


class ProtocolError(UavnavError):
    """The other side sent something that is not AirSim's protocol."""


class Double(float):
    """A float that keeps its precision on the wire, as latitude and longitude do."""


def pack(value: Any) -> bytes:
    parts: list[bytes] = []
    _add(value, msgpack.Packer(use_single_float=True), parts)
    return b"".join(parts)


def _add(item: Any, packer: Any, parts: list[bytes]) -> None:
    """Not a closure: one that calls itself is a reference cycle, which would hold each image until a collection."""
    if isinstance(item, np.ndarray):
        pixels = np.empty(item.size, _PIXELS)
        pixels["tag"], pixels["value"] = _FLOAT32, item.ravel()
        parts.extend((packer.pack_array_header(item.size), pixels.tobytes()))
    elif isinstance(item, dict):
        parts.append(packer.pack_map_header(len(item)))
        for key, member in item.items():
            parts.append(packer.pack(key))
            _add(member, packer, parts)
    elif isinstance(item, (list, tuple)):
        parts.append(packer.pack_array_header(len(item)))
        for member in item:
            _add(member, packer, parts)
    else:
        parts.append(msgpack.packb(float(item)) if isinstance(item, Double) else packer.pack(item))


class Splitter:
    """Cuts a byte stream into whole messages. It builds nothing, so no claimed length costs memory."""

    def __init__(self, limit: int) -> None:
        self.limit = limit  # bytes in one message
        self._unpacker = msgpack.Unpacker(max_buffer_size=2**31 - 1, read_size=4096)
        self._pending, self._start = bytearray(), 0

    def feed(self, data: bytes) -> list[bytes]:
        self._pending += data
        self._unpacker.feed(data)
        messages = []
        while self._pending:
            if self._pending[0] not in (0x93, 0x94):  # every message is an array of three or four
                raise ProtocolError(f"not msgpack-rpc: a message starts with {bytes(self._pending[:12])!r}")
            try:
                self._unpacker.skip()
            except msgpack.OutOfData:
                break
            except (ValueError, msgpack.UnpackException):
                raise ProtocolError("malformed msgpack") from None
            size, self._start = self._unpacker.tell() - self._start, self._unpacker.tell()
            messages.append(bytes(self._pending[:size]))
            del self._pending[:size]
        if max(map(len, (self._pending, *messages))) > self.limit:
            raise ProtocolError(f"a message is larger than the limit of {self.limit:,} bytes")
        return messages


def unpack(message: bytes) -> Any:
    """A whole message. Long arrays of floats come as NumPy views, a hundred times sooner than as lists."""
    try:
        return _Reader(message).read(0) if len(message) > 4096 else msgpack.unpackb(message, unicode_errors="replace")
    except (ValueError, TypeError, IndexError, struct.error, msgpack.UnpackException):
        raise ProtocolError("malformed msgpack") from None


class _Reader:
    def __init__(self, message: bytes) -> None:
        self._message, self._budget = message, _MAX_VALUES
        self._unpacker = msgpack.Unpacker(max_buffer_size=len(message), unicode_errors="replace")
        self._unpacker.feed(message)

    def read(self, depth: int) -> Any:
        self._budget -= 1
        if depth > _MAX_DEPTH or self._budget < 0:
            raise ProtocolError("a message is nested too deeply, or holds too many values")
        unpacker, at = self._unpacker, self._unpacker.tell()
        tag = self._message[at]
        if tag in _COUNTED_ARRAYS and (pixels := self._pixels(at, _COUNTED_ARRAYS[tag])) is not None:
            return pixels
        if tag >> 4 == 0x9 or tag in _COUNTED_ARRAYS:
            return [self.read(depth + 1) for _ in range(unpacker.read_array_header())]
        if tag >> 4 == 0x8 or tag in (0xDE, 0xDF):
            return {self.read(depth + 1): self.read(depth + 1) for _ in range(unpacker.read_map_header())}
        return unpacker.unpack()

    def _pixels(self, at: int, header: str) -> Array | None:
        (count,), start = struct.unpack_from(header, self._message, at + 1), at + 1 + struct.calcsize(header)
        for tag, kind in ((_FLOAT32, _PIXELS), (0xCB, np.dtype([("tag", "u1"), ("value", ">f8")]))):
            if count and self._message[start] == tag and start + count * kind.itemsize <= len(self._message):
                pixels = np.frombuffer(self._message, kind, count, start)
                if (pixels["tag"] == tag).all():
                    self._unpacker.read_bytes(start - at + pixels.nbytes)
                    return pixels["value"]
        return None
