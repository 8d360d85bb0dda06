"""Running a recording's sensor topics and waypoints through the nodes again."""

from __future__ import annotations

import math
import struct
import time
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from geometry_msgs.msg import TwistStamped
from rclpy.serialization import deserialize_message

from uav_bringup import graph
from uav_bringup.monitor import Monitor, monitoring
from uav_bringup.stack import Stack
from uav_core import topics
from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_core.motion import Command
from uav_core.processes import START_PATIENCE
from uav_core.ros.messages import waypoint_message
from uav_core.ros.node import RELIABLE
from uav_core.ros.readers import command_of, stamp_of
from uav_core.state import NANOSECONDS
from uav_core.statuses import FusionStatus
from uav_viz.recorder import recorded_topics
from uav_viz.recording import read_messages

TOLERANCE = 1e-4  # m/s and rad/s
_ANSWER = 2.0  # s of patience
_REHEARSAL_CLOCK = (2**31 - 10**5) * NANOSECONDS


def replay_recording(config: Config, path: Path) -> dict[str, Any]:
    """Each recorded command is waited for before going on, so the pace of the machine does not matter."""
    config = config.changed({"airsim.lockstep": True})
    cameras = [topic(name) for name in config.cameras.active for topic in (topics.camera_info, topics.image)]
    guidance = (topics.WAYPOINT, topics.RECOVERY_COMMAND, topics.SPEED_LIMIT)
    kinds = {topic: recorded_topics(config)[topic] for topic in (topics.ODOM, *guidance, *cameras)}
    replayed: dict[int, Command] = {}
    differences, missing = [], 0
    with Stack(config) as stack, monitoring() as monitor:
        stack.start_nodes(map(graph.program, graph.FLIGHT_PATH), config)
        node = monitor.node
        publishers = {topic: node.create_publisher(kind, topic, RELIABLE) for topic, kind in kinds.items()}
        node.create_subscription(
            TwistStamped, topics.COMMAND, lambda m: replayed.update({stamp_of(m): command_of(m)}), RELIABLE
        )
        _rehearse(stack, monitor, publishers, replayed, _first_messages(path, [topics.ODOM, *cameras]))
        for topic, _, data in read_messages(path):
            if topic in publishers:
                publishers[topic].publish(data)
                time.sleep(0.001 * (topic == topics.ODOM))  # before take-off there is no command to pace them
            elif topic == topics.COMMAND and (stamp := stamp_of(recorded := deserialize_message(data, TwistStamped))):
                if _wait(stack, monitor, partial(replayed.__contains__, stamp), _ANSWER):
                    differences.append(max(abs(a - b) for a, b in zip(replayed.pop(stamp), command_of(recorded))))
                else:
                    missing += 1
    if not differences and not missing:
        raise UavnavError(f"recording {path}: it holds no commands")
    differing = sum(difference > TOLERANCE for difference in differences)
    summary = {"commands": len(differences) + missing, "missing": missing, "differing": differing}
    return {"success": not missing and not differing, **summary, "largest_difference": max(differences, default=None)}


def _first_messages(path: Path, wanted: list[str]) -> dict[str, bytes]:
    first: dict[str, bytes] = {}
    for topic, _, data in read_messages(path):
        if topic in wanted and first.setdefault(topic, data) and len(first) == len(wanted):
            return first
    raise UavnavError(f"recording {path}: it holds nothing on {next(topic for topic in wanted if topic not in first)}")


def _rehearse(
    stack: Stack, monitor: Monitor, publishers: dict[str, Any], answers: dict[int, Command], frame: dict[str, bytes]
) -> None:
    """Repeat a frame until fusion answers it, since DDS can take seconds to link the last pair of nodes.

    Its clock is far ahead, so the recording's own makes every node forget it.
    """
    deadline, in_a_row = time.monotonic() + START_PATIENCE, 0
    for stamp in count(_REHEARSAL_CLOCK, NANOSECONDS // 10):
        if in_a_row == 3 or time.monotonic() > deadline:
            return
        publishers[topics.WAYPOINT].publish(waypoint_message(0, None))
        for topic, data in frame.items():  # the stamp follows the four bytes that name the encoding
            publishers[topic].publish(data[:4] + struct.pack("<iI", *divmod(stamp, NANOSECONDS)) + data[12:])
        answered = _wait(stack, monitor, partial(answers.__contains__, stamp), 0.3)
        linked = all(publisher.get_subscription_count() for publisher in publishers.values())
        in_a_row = in_a_row + 1 if answered and linked and not math.isnan(monitor.status(FusionStatus).speed) else 0


def _wait(stack: Stack, monitor: Monitor, done: Callable[[], bool], patience: float) -> bool:
    deadline = time.monotonic() + patience
    while not done() and time.monotonic() < deadline:
        if failure := stack.failure():
            raise UavnavError(failure)
        monitor.spin()
    return done()
