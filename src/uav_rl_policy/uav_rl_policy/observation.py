"""What a policy is shown. Every input is scaled to about [-1, 1] by a fixed constant.

`paper` is Eq. 3. `sectors` is the same without the absolute position, which would tie a policy to one map.
`pilot` adds the free run on each of many headings, and the obstacles that are seen to move.
"""

from __future__ import annotations

import math

import numpy as np

from uav_core.config import Config
from uav_core.geometry import clip, length, rotate, wrap
from uav_core.kernel import Array, array_kernel, direction, kernel
from uav_core.motion import Bounds, Motion, Point, distance_to_bounds, point_of
from uav_core.scan import SECTORS
from uav_core.struct import Struct
from uav_perception.tracks import Tracks, mover, moving, update_tracks
from uav_rl_policy.scan_memory import ScanPoints, free_runs, remember_points

SPEED_SCALE = 3.5  # m/s
WAYPOINT_SCALE = 10.0  # m; a waypoint further off looks the same as one this far
RUN_SCALE = 10.0  # m
INPUT_LIMIT = 5.0  # no input is larger than this, either way
_HALF_FAN = np.array([4, 8, 13, 18, 24, 31, 39, 48, 58, 70, 85, 100])
HEADINGS = np.radians(np.concatenate((-_HALF_FAN[::-1], [0], _HALF_FAN)))
_HEADING_COS, _HEADING_SIN = np.cos(HEADINGS), np.sin(HEADINGS)
_FAN = len(HEADINGS)
_MOVERS, _MOVER_INPUTS = 3, 5
_MOVER_RANGE, _MOVER_ROOM, _MOVER_HORIZON = 14.0, 1.5, 4.5  # m, m, s
PACES = (3.0, 1.3)  # m/s at which each heading is tried against the movers
_LAG, _TURN_TIME = 0.5, 0.7  # s for which the present velocity lasts, and s more for each radian of turn
# Each heading at each pace, and then rest.
_TRIAL_VX, _TRIAL_VY = (np.append(np.outer(PACES, part), 0.0) for part in (_HEADING_COS, _HEADING_SIN))
_TRIAL_LAG = _LAG + _TURN_TIME * np.append(np.tile(np.abs(HEADINGS), len(PACES)), 0.0)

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
        *(f"conflict_{pace}_{name}" for pace in ("fast", "slow") for name in _HEADINGS),
        "conflict_at_rest",
        *(f"mover_{index}_{name}" for index in range(_MOVERS) for name in ("near", "cos", "sin", "vx", "vy")),
    ),
}
BLOCKED = len(INPUTS["sectors"])  # where each group of the pilot's inputs starts
CONFLICT = BLOCKED + _FAN
AT_REST = CONFLICT + len(PACES) * _FAN

KINDS = tuple(INPUTS)
_PAPER, _PILOT = KINDS.index("paper"), KINDS.index("pilot")


class PilotMemory(Struct):
    """What the `pilot` observation remembers."""

    started: bool  # set it to false to forget
    points: ScanPoints
    tracks: Tracks


@array_kernel
def observe(
    config: Config,
    kind: int,
    memory: PilotMemory,
    scan: Array,
    sectors: Array,
    motion: Motion,
    fence: Bounds,
    waypoint: Point,
    out: Array,
) -> None:
    """Fill `out` with a frame's observation. `kind` indexes KINDS."""
    observe_from_sectors(config, kind, motion, waypoint, sectors, out)
    if kind == _PILOT:
        observe_surroundings(config, memory, scan, motion, fence, out)


@kernel
def observe_from_sectors(
    config: Config, kind: int, motion: Motion, waypoint: Point, sectors: Array, out: Array
) -> None:
    """As much of an observation as needs no scan."""
    if kind == _PAPER:
        observe_paper(config, motion, waypoint, sectors, out)
    else:
        observe_sectors(config, motion, waypoint, sectors, out)


@kernel
def _scaled(value: float, scale: float) -> float:
    return clip(value / scale, -INPUT_LIMIT, INPUT_LIMIT)


@kernel
def observe_paper(config: Config, motion: Motion, goal: Point, sectors: Array, out: Array) -> None:
    """Eq. 3. The paper flies level, so z and v_z are constants."""
    east, north = goal.x - motion.x, goal.y - motion.y
    out[0], out[1], out[2] = _scaled(motion.x, 60.0), _scaled(motion.y, 60.0), 0.5
    out[3], out[4] = _scaled(length(east, north), 50.0), wrap(math.atan2(north, east) - motion.yaw) / math.pi
    out[5], out[6], out[7] = _scaled(motion.vx, SPEED_SCALE), _scaled(motion.vy, SPEED_SCALE), 0.0
    out[8] = _scaled(motion.yaw_rate, math.pi / 6)
    reach = config.perception.max_range
    for sector in range(SECTORS):
        out[9 + sector] = 1 - sectors[sector, 0] / reach if sectors[sector, 0] < reach else 0.0


@kernel
def observe_sectors(config: Config, motion: Motion, waypoint: Point, sectors: Array, out: Array) -> None:
    cos, sin = direction(motion.yaw)
    ahead, aside = rotate(waypoint.x - motion.x, waypoint.y - motion.y, cos, -sin)
    distance = max(length(ahead, aside), 1e-6)
    out[0], out[1], out[2] = min(distance / WAYPOINT_SCALE, 1.0), ahead / distance, aside / distance
    forward, left = rotate(motion.vx, motion.vy, cos, -sin)
    out[3], out[4] = _scaled(forward, SPEED_SCALE), _scaled(left, SPEED_SCALE)
    out[5] = _scaled(motion.yaw_rate, 1.0)
    for sector in range(SECTORS):
        # The gap and not the distance, so that one policy flies vehicles of any size.
        gap = sectors[sector, 0] - config.vehicle.radius
        out[6 + sector] = (1 - max(gap, 0.0) / RUN_SCALE) ** 2 if gap < RUN_SCALE else 0.0


@array_kernel
def observe_surroundings(
    config: Config, memory: PilotMemory, scan: Array, motion: Motion, fence: Bounds, out: Array
) -> None:
    """The inputs that `pilot` has after those of `sectors`."""
    if not memory.started:
        memory.started, memory.points.count = True, 0
        memory.tracks.sightings[:] = 0.0
    radius = config.clear_radius
    x, y = remember_points(config, memory.points, scan, motion, RUN_SCALE + radius)
    runs = free_runs(x, y, _HEADING_COS, _HEADING_SIN, radius + 0.05)
    margin = config.safety.margin
    if (
        min(motion.x - fence.x_min, motion.y - fence.y_min, fence.x_max - motion.x, fence.y_max - motion.y)
        < RUN_SCALE + margin
    ):
        for index in range(_FAN):
            east, north = math.cos(motion.yaw + HEADINGS[index]), math.sin(motion.yaw + HEADINGS[index])
            runs[index] = min(runs[index], distance_to_bounds(fence, point_of(motion), Point(east, north, 0.0), margin))
    out[BLOCKED:CONFLICT] = 1 - np.minimum(runs, RUN_SCALE) / RUN_SCALE
    update_tracks(memory.tracks, scan, motion)
    _observe_movers(config, memory.tracks, motion, out)


@array_kernel
def _observe_movers(config: Config, tracks: Tracks, motion: Motion, out: Array) -> None:
    out[CONFLICT:] = 0.0
    slots = np.flatnonzero(moving(tracks))
    now = rotate(motion.vx, motion.vy, math.cos(motion.yaw), -math.sin(motion.yaw))
    gaps = np.empty(len(slots))
    for index in range(len(slots)):
        x, y, vx, vy = mover(tracks, slots[index], motion)
        gaps[index] = length(x, y) - tracks.radius[slots[index]] - config.vehicle.radius
    for rank in range(min(len(slots), _MOVERS + 2)):
        index = int(gaps.argmin())
        gap, gaps[index] = gaps[index], math.inf
        x, y, vx, vy = mover(tracks, slots[index], motion)
        distance = max(length(x, y), 1e-6)
        other = (x, y, vx, vy, distance - gap)
        out[CONFLICT : AT_REST + 1] = np.maximum(out[CONFLICT : AT_REST + 1], _conflicts(other, now))
        if rank < _MOVERS:
            at, near = AT_REST + 1 + rank * _MOVER_INPUTS, clip(1 - gap / _MOVER_RANGE, 0.0, 1.0)
            out[at], out[at + 1], out[at + 2] = near, near * x / distance, near * y / distance
            out[at + 3], out[at + 4] = _scaled(near * vx, 1.5), _scaled(near * vy, 1.5)


@array_kernel
def _conflicts(other: tuple[float, float, float, float, float], now: tuple[float, float]) -> Array:
    """For each trial velocity, taken up after its lag: how near and how soon a mover passes, from 0 to 1.

    `other` is its position, its velocity, and the distance between centres at which the two touch.
    """
    x, y = other[0] + (other[2] - now[0]) * _TRIAL_LAG, other[1] + (other[3] - now[1]) * _TRIAL_LAG
    vx, vy = other[2] - _TRIAL_VX, other[3] - _TRIAL_VY
    t = np.minimum(np.maximum(-(x * vx + y * vy) / np.maximum(vx * vx + vy * vy, 1e-6), 0.0), _MOVER_HORIZON)
    gap = np.sqrt((x + vx * t) ** 2 + (y + vy * t) ** 2) - other[4]
    return np.minimum(np.maximum(1 - gap / _MOVER_ROOM, 0.0), 1.5) / 1.5 * (1 - 0.7 * t / _MOVER_HORIZON)
