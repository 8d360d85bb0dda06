"""Recordings: MCAP files with ROS 2's profile, whole at every moment."""

from __future__ import annotations

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mcap.data_stream import RecordBuilder
from mcap.reader import NonSeekingReader, make_reader
from mcap.records import DataEnd, Footer
from mcap.writer import MCAP0_MAGIC, Writer

from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_core.ros.cdr import type_store

FORMAT = "1"
_METADATA = "uavnav"
# `ros2 bag play` latches a topic only if told to. The numbers say keep last, reliable and transient local.
_LATCHED_QOS = """- history: 1
  depth: 20
  reliability: 1
  durability: 1
  deadline: {sec: 0, nsec: 0}
  lifespan: {sec: 0, nsec: 0}
  liveliness: 1
  liveliness_lease_duration: {sec: 0, nsec: 0}
  avoid_ros_namespace_conventions: false
"""


class _SealedFile(io.BytesIO):
    """Gathers what the writer gives. `seal` stores it with an ending, which the next seal writes over."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._file, self._stored = path.open("xb", buffering=0), 0
        ending = RecordBuilder()
        DataEnd(0).write(ending)
        Footer(0, 0, 0).write(ending)
        self._ending = ending.end() + MCAP0_MAGIC

    def tell(self) -> int:
        return self._stored + super().tell()

    def seal(self, final: bool = False) -> None:
        data = self.getvalue()
        self._file.seek(self._stored)
        self._file.write(data if final else data + self._ending)
        self._stored += len(data)
        self.seek(0)
        self.truncate()
        if final:
            self._file.close()


class Recording:
    """Killed, it lacks only its index and what came after the last `seal`."""

    def __init__(self, path: Path, config: Config) -> None:
        try:
            self._file = _SealedFile(path)
        except OSError as error:
            raise UavnavError(f"cannot record to {path}: {error.strerror}") from None
        self._writer = Writer(self._file)
        self._writer.start("ros2", "uavnav")
        self._writer.add_metadata(_METADATA, {"format": FORMAT, "settings": json.dumps(config.values())})
        self._channels: dict[str, int] = {}
        self._schemas: dict[str, int] = {}
        self.seal()

    def write(self, topic: str, kind: str, data: bytes, time: int, latched: bool = False) -> None:
        if kind not in self._schemas:
            definition = type_store().generate_msgdef(kind, ros_version=2)[0]
            self._schemas[kind] = self._writer.register_schema(kind, "ros2msg", definition.encode())
        if topic not in self._channels:
            self._channels[topic] = self._writer.register_channel(
                topic, "cdr", self._schemas[kind], {"offered_qos_profiles": _LATCHED_QOS * latched}
            )
        self._writer.add_message(self._channels[topic], time, data, time)

    def seal(self) -> None:
        self._writer.flush()
        self._file.seal()

    def close(self) -> None:
        self._writer.finish()
        self._file.seal(final=True)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with path.expanduser().open("rb") as file:
            reader = make_reader(file)
            if reader.get_summary() is None:  # the recorder was killed
                file.seek(0)
                reader = NonSeekingReader(file)
            yield reader
    except UavnavError:
        raise
    except Exception as error:  # the reader raises whatever damage leads to
        cause = (
            error.strerror
            if isinstance(error, FileNotFoundError)
            else f"not a whole MCAP file ({type(error).__name__})"
        )
        raise UavnavError(f"recording {path}: {cause}") from None


def recorded_settings(path: Path) -> dict[str, Any]:
    """The configuration that was flown; empty for another recorder's file."""
    with _opened(path) as reader:
        for record in reader.iter_metadata():
            if record.name == _METADATA:
                if record.metadata["format"] != FORMAT:
                    raise UavnavError(
                        f"recording {path}: format {record.metadata['format']} is newer than this release"
                    )
                return json.loads(record.metadata["settings"])
    return {}


def read_messages(path: Path) -> Iterator[tuple[str, str, bytes]]:
    """Topic, type and CDR of each message. Topics are relative: the recorder leaves out the namespace."""
    with _opened(path) as reader:
        # Sorting a file that has no index would need all of it in memory, and it is nearly in order as it is.
        for schema, channel, message in reader.iter_messages(log_time_order=not isinstance(reader, NonSeekingReader)):
            yield channel.topic.lstrip("/"), schema.name if schema else "", message.data
