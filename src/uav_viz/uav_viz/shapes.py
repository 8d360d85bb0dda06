"""What is drawn round the vehicle, as points in odom; rviz2's markers and the animation share it."""

from __future__ import annotations

import numpy as np

from uav_core import topics
from uav_core.geometry import rotate_points
from uav_core.kernel import Array
from uav_core.motion import Command, Motion
from uav_core.scan import COS, SECTOR_EDGES, SIN

Pose = tuple[float, float, float]  # x, y, yaw

COMMAND_COLOURS = {"RL": (31, 119, 180), "APF": (255, 127, 14), "fused": (44, 160, 44)}  # red, green, blue
COMMAND_TOPICS = dict(zip(COMMAND_COLOURS, (topics.POLICY_COMMAND, topics.APF_COMMAND, topics.COMMAND)))
FAN_REACH = 8.0  # m: a clear sector is drawn this long
ARC_TIME = 1.5  # s of a command that are drawn


def pose_of(motion: Motion) -> Pose:
    return motion.x, motion.y, motion.yaw


def _placed(pose: Pose, x: Array, y: Array) -> Array:
    return np.column_stack(rotate_points(x, y, np.cos(pose[2]), np.sin(pose[2]))) + pose[:2]


def scan_points(pose: Pose, scan: Array) -> Array:
    hit = np.isfinite(scan)
    return _placed(pose, scan[hit] * COS[hit], scan[hit] * SIN[hit])


def sector_wedges(pose: Pose, distances: Array) -> list[tuple[Array, float]]:
    """A triangle for each sector of which anything is known, with its nearness from 0 to 1."""
    wedges = []
    for index, distance in enumerate(np.minimum(distances, FAN_REACH)):
        if not np.isnan(distance):
            edges, reach = SECTOR_EDGES[[index, index, index + 1]], np.array([0, distance, distance])
            wedges.append(
                (_placed(pose, reach * np.cos(edges), reach * np.sin(edges)), float(1 - distance / FAN_REACH))
            )
    return wedges


def command_arc(pose: Pose, command: Command) -> Array:
    """Where the command would lead. A turn on the spot is drawn as if it crept, so that it shows."""
    turned = command.yaw_rate * np.linspace(0, ARC_TIME, 12)
    step = max(command.speed, 0.3) * ARC_TIME / 11
    return _placed(pose, np.cumsum(np.cos(turned)) * step - step, np.cumsum(np.sin(turned)) * step)


def force_line(pose: Pose, force: tuple[float, float]) -> Array:
    return _placed(pose, np.array([0, 2 * force[0]]), np.array([0, 2 * force[1]]))
