"""Running a recording's sensor topics and waypoints through the nodes again."""

from __future__ import annotations

import time
from collections.abc import Callable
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
from uav_core.ros.node import RELIABLE
from uav_core.ros.readers import command_of, stamp_of
from uav_viz.recorder import recorded_topics
from uav_viz.recording import read_messages

TOLERANCE = 1e-4  # m/s and rad/s
_DISCOVERY, _ANSWER = 60.0, 1.0  # s of patience


def replay_recording(config: Config, path: Path) -> dict[str, Any]:
    """Each recorded command is waited for before going on, so the pace of the machine does not matter."""
    config = config.changed({"airsim.lockstep": True})
    cameras = [topic(name) for name in config.cameras.active for topic in (topics.camera_info, topics.image)]
    kinds = {topic: recorded_topics(config)[topic] for topic in (topics.ODOM, topics.WAYPOINT, *cameras)}
    replayed: dict[int, tuple[float, float]] = {}
    differences, missing = [], 0
    with Stack(config) as stack, monitoring() as monitor:
        stack.start_nodes(map(graph.program, graph.FLIGHT_PATH), config)
        node = monitor.node
        publishers = {topic: node.create_publisher(kind, topic, RELIABLE) for topic, kind in kinds.items()}
        node.create_subscription(
            TwistStamped, topics.COMMAND, lambda m: replayed.update({stamp_of(m): command_of(m)}), RELIABLE
        )
        _wait(
            stack,
            monitor,
            lambda: (
                len(monitor.statuses) == len(graph.FLIGHT_PATH)
                and all(p.get_subscription_count() for p in publishers.values())
            ),
            _DISCOVERY,
        )
        _wait(stack, monitor, lambda: False, 0.5)  # for the nodes to find one another
        for topic, _, data in read_messages(path):
            if topic in publishers:
                publishers[topic].publish(data)
                time.sleep(0.001 * (topic == topics.ODOM))  # before take-off there is no command to pace them
            elif topic == topics.COMMAND and (stamp := stamp_of(recorded := deserialize_message(data, TwistStamped))):
                if _wait(stack, monitor, lambda stamp=stamp: stamp in replayed, _ANSWER):  # type: ignore[misc]
                    differences.append(max(abs(a - b) for a, b in zip(replayed.pop(stamp), command_of(recorded))))
                else:
                    missing += 1
    if not differences and not missing:
        raise UavnavError(f"recording {path}: it holds no commands")
    differing = sum(difference > TOLERANCE for difference in differences)
    summary = {"commands": len(differences) + missing, "missing": missing, "differing": differing}
    return {"success": not missing and not differing, **summary, "largest_difference": max(differences, default=None)}


def _wait(stack: Stack, monitor: Monitor, done: Callable[[], bool], patience: float) -> bool:
    deadline = time.monotonic() + patience
    while not done() and time.monotonic() < deadline:
        if failure := stack.failure():
            raise UavnavError(failure)
        monitor.spin()
    return done()
