"""What a policy is shown. Every input is scaled to about [-1, 1] by a fixed constant.

`paper` is Eq. 3. `sectors` is the same without the absolute position, which would tie a policy to one map.
`pilot` adds the free run on each of many headings, and the obstacles that are seen to move.
"""

from __future__ import annotations

import math

import numpy as np

from uav_core.config import Config
from uav_core.geometry import clip, distance_to_bounds, length, rotate, wrap
from uav_core.kernel import Array, Bounds, Motion, Record, kernel
from uav_core.scan import SECTORS
from uav_perception.points import POINTS, free_run, remember_points
from uav_perception.tracks import TRACKS, mover, moving, update_tracks

SPEED_SCALE = 3.5  # m/s
WAYPOINT_SCALE = 10.0  # m; a waypoint further off looks the same as one this far
RUN_SCALE = 10.0  # m
INPUT_LIMIT = 5.0  # no input is larger than this, either way
_HALF_FAN = np.array([4, 8, 13, 18, 24, 31, 39, 48, 58, 70, 85, 100])
HEADINGS = np.radians(np.concatenate((-_HALF_FAN[::-1], [0], _HALF_FAN)))
_HEADING_COS, _HEADING_SIN = np.cos(HEADINGS), np.sin(HEADINGS)
_FAN = len(HEADINGS)
_MOVERS, _MOVER_INPUTS = 3, 5
_MOVER_RANGE, _MOVER_ROOM, _MOVER_HORIZON, _CRUISE = 14.0, 0.6, 4.0, 3.0  # m, m, s, m/s

_COMMON = ("waypoint_distance", "waypoint_cos", "waypoint_sin", "v_forward", "v_left", "yaw_rate")
_SECTORS = tuple(f"sector_{index}" for index in range(SECTORS))
_HEADINGS = [f"{math.degrees(heading):+.0f}" for heading in HEADINGS]
INPUTS: dict[str, tuple[str, ...]] = {
    "paper": ("x", "y", "z", "goal_distance", "goal_bearing", "vx", "vy", "vz", "yaw_rate", *_SECTORS),
    "sectors": (*_COMMON, *_SECTORS),
    "pilot": (
        *_COMMON,
        *_SECTORS,
        *(f"blocked_{name}" for name in _HEADINGS),
        *(f"conflict_{name}" for name in _HEADINGS),
        "conflict_at_rest",
        *(f"mover_{index}_{name}" for index in range(_MOVERS) for name in ("near", "cos", "sin", "vx", "vy")),
    ),
}
BLOCKED = len(INPUTS["sectors"])  # where each group of the pilot's inputs starts
CONFLICT = BLOCKED + _FAN
_MOVER_START = CONFLICT + _FAN + 1

SIGHT = np.dtype([("points", POINTS), ("tracks", TRACKS)])  # what the `pilot` observation remembers


@kernel
def _scaled(value: float, scale: float) -> float:
    return clip(value / scale, -INPUT_LIMIT, INPUT_LIMIT)


@kernel
def observe_paper(
    config: Config, motion: Motion, goal: tuple[float, float], sectors: Array, out: Array
) -> None:
    """Eq. 3. The flight is level, so z and v_z are constants."""
    east, north = goal[0] - motion.x, goal[1] - motion.y
    out[0], out[1], out[2] = _scaled(motion.x, 60.0), _scaled(motion.y, 60.0), 0.5
    out[3], out[4] = _scaled(length(east, north), 50.0), wrap(math.atan2(north, east) - motion.yaw) / math.pi
    out[5], out[6], out[7] = _scaled(motion.vx, SPEED_SCALE), _scaled(motion.vy, SPEED_SCALE), 0.0
    out[8] = _scaled(motion.yaw_rate, math.pi / 6)
    reach = config.perception.max_range
    for sector in range(SECTORS):
        out[9 + sector] = 1 - sectors[sector, 0] / reach if sectors[sector, 0] < reach else 0.0


@kernel
def observe_sectors(
    config: Config, motion: Motion, waypoint: tuple[float, float], sectors: Array, out: Array
) -> None:
    cos, sin = math.cos(motion.yaw), math.sin(motion.yaw)
    ahead, aside = rotate(waypoint[0] - motion.x, waypoint[1] - motion.y, cos, -sin)
    distance = max(length(ahead, aside), 1e-6)
    out[0], out[1], out[2] = min(distance / WAYPOINT_SCALE, 1.0), ahead / distance, aside / distance
    forward, left = rotate(motion.vx, motion.vy, cos, -sin)
    out[3], out[4] = _scaled(forward, SPEED_SCALE), _scaled(left, SPEED_SCALE)
    out[5] = _scaled(motion.yaw_rate, 1.0)
    for sector in range(SECTORS):
        # The gap and not the distance, so that one policy flies vehicles of any size.
        gap = sectors[sector, 0] - config.vehicle.radius
        out[6 + sector] = (1 - max(gap, 0.0) / RUN_SCALE) ** 2 if gap < RUN_SCALE else 0.0


@kernel
def observe_surroundings(
    config: Config, sight: Record, scan: Array, motion: Motion, fence: Bounds, out: Array
) -> None:
    """The inputs that `pilot` has after those of `sectors`."""
    radius = config.vehicle.radius + config.safety.margin
    x, y = remember_points(config, sight["points"], scan, motion, RUN_SCALE + radius)
    cos, sin = math.cos(motion.yaw), math.sin(motion.yaw)
    for index in range(_FAN):
        ahead, aside = float(_HEADING_COS[index]), float(_HEADING_SIN[index])
        east, north = rotate(ahead, aside, cos, sin)
        run = min(distance_to_bounds(fence, motion.x, motion.y, east, north, config.safety.margin), RUN_SCALE)
        out[BLOCKED + index] = 1 - free_run(x, y, ahead, aside, radius + 0.05, run) / RUN_SCALE
    update_tracks(sight["tracks"], scan, motion)
    _observe_movers(config, sight["tracks"], motion, out)


@kernel
def _observe_movers(config: Config, tracks: Record, motion: Motion, out: Array) -> None:
    out[CONFLICT:] = 0.0
    slots = np.flatnonzero(moving(tracks))
    gaps = np.empty(len(slots))
    for index in range(len(slots)):
        x, y, vx, vy = mover(tracks, slots[index], motion)
        gaps[index] = length(x, y) - tracks["radius"][slots[index]] - config.vehicle.radius
    for rank in range(min(len(slots), 2 * _MOVERS)):
        index = gaps.argmin()
        gap, gaps[index] = gaps[index], math.inf
        x, y, vx, vy = mover(tracks, slots[index], motion)
        distance = max(length(x, y), 1e-6)
        room = distance - gap + _MOVER_ROOM
        for heading in range(_FAN):
            closing = (vx - _CRUISE * _HEADING_COS[heading], vy - _CRUISE * _HEADING_SIN[heading])
            out[CONFLICT + heading] = max(out[CONFLICT + heading], _conflict(x, y, closing, room))
        out[CONFLICT + _FAN] = max(out[CONFLICT + _FAN], _conflict(x, y, (vx, vy), room))
        if rank < _MOVERS:
            at, near = _MOVER_START + rank * _MOVER_INPUTS, clip(1 - gap / _MOVER_RANGE, 0.0, 1.0)
            out[at], out[at + 1], out[at + 2] = near, near * x / distance, near * y / distance
            out[at + 3], out[at + 4] = _scaled(near * vx, 1.5), _scaled(near * vy, 1.5)


@kernel
def _conflict(x: float, y: float, velocity: tuple[float, float], room: float) -> float:
    """1 for a point that is closing within `room` now, falling to 0 for one that takes the whole horizon."""
    square = velocity[0] ** 2 + velocity[1] ** 2
    closing = -(x * velocity[0] + y * velocity[1])
    depth = closing * closing - square * (x * x + y * y - room * room)
    if closing <= 0 or depth <= 0:
        return 0.0
    return clip(1 - (closing - math.sqrt(depth)) / square / _MOVER_HORIZON, 0.0, 1.0)
