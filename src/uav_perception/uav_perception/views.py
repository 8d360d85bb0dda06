"""The space that recent scans showed to be free, carried along by odometry."""

from __future__ import annotations

import math

import numpy as np

from uav_core.config import Config
from uav_core.geometry import length, rotate, wrap
from uav_core.kernel import Array, Motion, Record, bearing_of, kernel
from uav_core.scan import BIN_WIDTH, BINS, sees_free
from uav_perception.points import NEARBY

_VIEWS = 24
_AHEAD, _QUARTER = BINS // 2, BINS // 4  # bins
# A view is kept only after this much motion, so that hovering does not push out the views of the flanks.
_VIEW_SPACING, _VIEW_TURN = 0.25, math.radians(12)  # m, rad

VIEWS = np.dtype(
    [
        ("count", "i8"),
        ("start", "f8", 2),  # where the first scan was taken, in odom (m)
        ("anchor", "f8", 3),  # x, y and yaw of the newest view that is kept for good
        ("open", "f8", 2),  # the bearings (rad), right and left, between which the newest view has no gap
        ("pose", "f8", (_VIEWS, 5)),  # t, x, y, cos yaw, sin yaw
        ("scan", "f4", (_VIEWS, BINS)),
    ]
)


@kernel
def _known_angle(unknown: Array) -> float:
    first = int(unknown.argmax())
    return BIN_WIDTH * (first if unknown[first] else len(unknown))


@kernel
def remember_view(views: Record, scan: Array, motion: Motion) -> None:
    """Make `scan` the newest view."""
    anchor = views["anchor"]
    if views["count"] == 0:
        views["start"][0], views["start"][1] = motion.x, motion.y
    slot = views["count"] % _VIEWS
    pose = views["pose"][slot]
    pose[0], pose[1], pose[2] = motion.t, motion.x, motion.y
    pose[3], pose[4] = math.cos(motion.yaw), math.sin(motion.yaw)
    views["scan"][slot] = scan
    unknown = np.isnan(scan[_AHEAD - _QUARTER : _AHEAD + _QUARTER])
    right, left = unknown[_QUARTER - 1 :: -1], unknown[_QUARTER:]
    views["open"][0], views["open"][1] = -_known_angle(right), _known_angle(left)
    moved = length(motion.x - anchor[0], motion.y - anchor[1]) > _VIEW_SPACING
    if views["count"] == 0 or moved or abs(wrap(motion.yaw - anchor[2])) > _VIEW_TURN:
        anchor[0], anchor[1], anchor[2] = motion.x, motion.y, motion.yaw
        views["count"] += 1
        # The slot after the kept views always holds the newest one.
        views["pose"][(slot + 1) % _VIEWS] = pose
        views["scan"][(slot + 1) % _VIEWS] = scan


@kernel
def known_free(config: Config, views: Record, motion: Motion, east: float, north: float) -> bool:
    """Whether the point at this offset from the vehicle was seen free, or lies in the take-off disc."""
    x, y = motion.x + east, motion.y + north
    nearby = length(east, north) < config.vehicle.radius + NEARBY
    poses, scans, count = views["pose"], views["scan"], int(views["count"])
    for back in range(min(count + 1, _VIEWS)):
        slot = (count - back) % _VIEWS
        pose = poses[slot]
        if motion.t - float(pose[0]) > config.safety.memory and not nearby:
            break
        forward, left = rotate(x - float(pose[1]), y - float(pose[2]), float(pose[3]), -float(pose[4]))
        if sees_free(scans[slot], config.cameras.apex, forward, left):
            return True
    start_radius = max(config.safety.start_radius, config.clear_radius)
    return length(x - views["start"][0], y - views["start"][1]) <= start_radius


@kernel
def in_open_view(config: Config, views: Record, forward: float, left: float) -> bool:
    """Whether a body-frame point is in the wedge ahead of the cameras in which the newest view has no gap."""
    ahead = forward - max(config.cameras.apex, 0.0)
    return ahead > 0 and float(views["open"][0]) < bearing_of(ahead, left) < float(views["open"][1])
