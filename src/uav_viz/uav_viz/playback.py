"""A recording as the moments of an animation. It needs no ROS."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from uav_core import topics
from uav_core.errors import UavnavError
from uav_core.geometry import euler_from_matrix, matrix_from_quaternion
from uav_core.ros.cdr import type_store
from uav_core.ros.readers import cells_of, command_of, depth_of, metres, scan_of, stamp_of
from uav_core.settings.cameras import CAMERA_NAMES
from uav_core.state import NANOSECONDS
from uav_core.statuses import MissionStatus
from uav_viz.animation import Moment, Moments
from uav_viz.recording import read_messages, recorded_settings
from uav_viz.shapes import COMMAND_TOPICS, Pose


def recorded_moments(path: Path) -> Moments:
    """A moment for each fused command, from the newest message of every topic."""
    bounds = recorded_settings(path).get("mission.bounds", ())
    newest: dict[str, tuple[str, bytes]] = {}
    goal, began = None, None
    for topic, kind, data in read_messages(path):
        newest[topic] = (kind, data)
        if topic == topics.STATUS:
            goal = (MissionStatus.read(_read(newest, topic)) or MissionStatus()).goal or goal
        if topic == topics.COMMAND and {topics.SCAN, topics.ODOM} <= newest.keys():
            odometry = _read(newest, topics.ODOM)
            place, turn = odometry.pose.pose.position, odometry.pose.pose.orientation
            pose = (place.x, place.y, euler_from_matrix(matrix_from_quaternion((turn.x, turn.y, turn.z, turn.w)))[2])
            began = stamp_of(odometry) if began is None else began
            if np.isfinite(pose).all():
                yield (pose, partial(_moment, newest, (stamp_of(odometry) - began) / NANOSECONDS, pose, goal, bounds))


def _read(newest: dict[str, tuple[str, bytes]], topic: str) -> Any:
    return parsed(topic, *newest[topic])


def parsed(topic: str, kind: str, data: bytes) -> Any:
    try:
        return type_store().deserialize_cdr(data, kind)
    except Exception:  # damaged bytes can raise anything
        raise UavnavError(f"a recorded message on {topic} is not a {kind}") from None


def _moment(newest: dict[str, tuple[str, bytes]], t: float, pose: Pose, goal: Any, bounds: Any) -> Moment:
    def read(topic: str, convert: Any) -> Any:
        return convert(_read(newest, topic)) if topic in newest else None

    commands = {name: read(topic, command_of) for name, topic in COMMAND_TOPICS.items() if topic in newest}
    return Moment(
        t,
        pose,
        read(topics.ODOM, lambda odometry: odometry.pose.pose.position.z),
        read(topics.SCAN, scan_of),
        {name: command for name, command in commands.items() if np.isfinite(command).all()},
        {name: metres(read(topics.image(name), depth_of)) for name in CAMERA_NAMES if topics.image(name) in newest},
        goal,
        read(topics.ROUTE, lambda route: np.array([(p.pose.position.x, p.pose.position.y) for p in route.poses])),
        bounds,
        read(topics.MAP, cells_of),
        read(topics.COVERAGE, cells_of),
    )
