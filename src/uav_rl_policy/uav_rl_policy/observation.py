"""What a policy is shown. Every input is scaled to about [-1, 1] by a fixed constant.

`paper` is Eq. 3. `sectors` is the same without the absolute position, which would tie a policy to one map.
`pilot` adds the free run on each of many headings, and the obstacles that are seen to move.
`runs` is `pilot` for any top speed: with haste, it looks further, more finely ahead, and at quicker paces.
"""

from __future__ import annotations

import math

import numpy as np

from uav_core.config import FRAME_PERIOD, Config
from uav_core.geometry import clip, length, rotate, wrap
from uav_core.kernel import Array, array_kernel, direction, kernel
from uav_core.motion import Bounds, Motion, Point, distance_to_bounds, point_of
from uav_core.scan import SECTORS
from uav_core.settings.flight import FASTEST
from uav_core.stopping import stopping_distance
from uav_core.struct import Struct
from uav_perception.tracks import Tracks, mover, moving, update_tracks
from uav_rl_policy.scan_memory import ScanPoints, free_runs, remember_points

SPEED_SCALE = 3.5  # m/s
WAYPOINT_SCALE = 10.0  # m; a waypoint further off looks the same as one this far
RUN_SCALE = 10.0  # m
INPUT_LIMIT = 5.0  # no input is larger than this, either way
_HALF_FAN = np.array([4, 8, 13, 18, 24, 31, 39, 48, 58, 70, 85, 100])
HEADINGS = np.radians(np.concatenate((-_HALF_FAN[::-1], [0], _HALF_FAN)))
_STRETCH = 0.9  # what the greatest haste adds to the scales of length, as a share
_FAN = len(HEADINGS)
_MOVERS, _MOVER_INPUTS = 3, 5
_MOVER_RANGE, _MOVER_ROOM, _MOVER_HORIZON = 14.0, 1.5, 4.5  # m, m, s
PACES = (3.0, 1.3)  # m/s at which each heading is tried against the movers
_LAG, _TURN_TIME = 0.5, 0.7  # s for which the present velocity lasts, and s more for each radian of turn
_SQUEEZE = 0.5 * HEADINGS * (1 - (HEADINGS / HEADINGS[-1]) ** 2)  # what it takes off each heading
_FINE_BEARING = 0.3  # rad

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
INPUTS["runs"] = (*INPUTS["pilot"], "haste", "stop_length", "waypoint_fine_bearing", "course_run")
BLOCKED = len(INPUTS["sectors"])  # where each group of the pilot's inputs starts
CONFLICT = BLOCKED + _FAN
AT_REST = CONFLICT + len(PACES) * _FAN
HASTE = len(INPUTS["pilot"])

KINDS = tuple(INPUTS)
_PAPER, _PILOT, _RUNS = map(KINDS.index, ("paper", "pilot", "runs"))


@array_kernel
def fan_of(haste: float) -> Array:
    """The headings (rad) along which the free run is measured."""
    return HEADINGS - haste * _SQUEEZE


@kernel
def stretch_of(haste: float) -> float:
    return 1 + _STRETCH * haste


@kernel
def speed_scale(haste: float) -> float:
    return SPEED_SCALE + haste * (FASTEST - SPEED_SCALE)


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
    if kind >= _PILOT:
        observe_surroundings(config, kind, memory, scan, motion, fence, out)


@kernel
def observe_from_sectors(
    config: Config, kind: int, motion: Motion, waypoint: Point, sectors: Array, out: Array
) -> None:
    """As much of an observation as needs no scan."""
    if kind == _PAPER:
        observe_paper(config, motion, waypoint, sectors, out)
    else:
        observe_sectors(config, config.limits.haste * (kind == _RUNS), motion, waypoint, sectors, out)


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
def observe_sectors(config: Config, haste: float, motion: Motion, waypoint: Point, sectors: Array, out: Array) -> None:
    cos, sin = direction(motion.yaw)
    ahead, aside = rotate(waypoint.x - motion.x, waypoint.y - motion.y, cos, -sin)
    distance = max(length(ahead, aside), 1e-6)
    out[0], out[1], out[2] = min(distance / WAYPOINT_SCALE / stretch_of(haste), 1.0), ahead / distance, aside / distance
    forward, left = rotate(motion.vx, motion.vy, cos, -sin)
    out[3], out[4] = _scaled(forward, speed_scale(haste)), _scaled(left, SPEED_SCALE)
    out[5] = _scaled(motion.yaw_rate, 1.0)
    for sector in range(SECTORS):
        # The gap and not the distance, so that one policy flies vehicles of any size.
        gap = sectors[sector, 0] - config.vehicle.radius
        out[6 + sector] = (1 - max(gap, 0.0) / RUN_SCALE) ** 2 if gap < RUN_SCALE else 0.0


@array_kernel
def observe_surroundings(
    config: Config, kind: int, memory: PilotMemory, scan: Array, motion: Motion, fence: Bounds, out: Array
) -> None:
    """The inputs that come after those of `sectors`."""
    if not memory.started:
        memory.started, memory.points.count = True, 0
        memory.tracks.sightings[:] = 0.0
    haste, radius, margin = config.limits.haste * (kind == _RUNS), config.clear_radius, config.safety.margin
    reach, speed = RUN_SCALE * stretch_of(haste), length(motion.vx, motion.vy)
    headings = np.append(fan_of(haste), math.atan2(out[4] * SPEED_SCALE, max(out[3] * speed_scale(haste), 0.5)))
    cos, sin = np.cos(headings), np.sin(headings)  # the last is the course
    x, y = remember_points(config, memory.points, scan, motion, reach + radius)
    runs = free_runs(x, y, cos, sin, radius + 0.05)
    room = min(motion.x - fence.x_min, motion.y - fence.y_min, fence.x_max - motion.x, fence.y_max - motion.y)
    for index in range(len(runs) if room < reach + margin else 0):
        east, north = math.cos(motion.yaw + headings[index]), math.sin(motion.yaw + headings[index])
        runs[index] = min(runs[index], distance_to_bounds(fence, point_of(motion), Point(east, north, 0.0), margin))
    out[BLOCKED:CONFLICT] = 1 - np.minimum(runs[:_FAN], reach) / reach
    update_tracks(memory.tracks, scan, motion)
    out[CONFLICT:HASTE] = 0.0
    if moving(memory.tracks).any():
        trials = _trials(speed_scale(haste) / SPEED_SCALE, headings[:_FAN], cos[:_FAN], sin[:_FAN])
        _observe_movers(config, memory.tracks, motion, trials, out)
    if kind == _RUNS:
        out[HASTE], out[HASTE + 1] = haste, _scaled(stopping_distance(config, speed, FRAME_PERIOD), reach)
        out[HASTE + 2] = clip(math.atan2(out[2], out[1]) / _FINE_BEARING, -1.0, 1.0)
        out[HASTE + 3] = min(runs[_FAN], reach) / reach


@array_kernel
def _trials(quicker: float, headings: Array, cos: Array, sin: Array) -> Array:
    """Rows of forward speed, leftward speed and lag: for each heading at each pace, and then for rest."""
    trials = np.zeros((3, len(PACES) * _FAN + 1))
    trials[2] = _LAG
    for index in range(len(PACES) * _FAN):
        pace, way = quicker * PACES[index // _FAN], index % _FAN
        trials[0, index], trials[1, index] = pace * cos[way], pace * sin[way]
        trials[2, index] += _TURN_TIME * abs(headings[way])
    return trials


@array_kernel
def _observe_movers(config: Config, tracks: Tracks, motion: Motion, trials: Array, out: Array) -> None:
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
        out[CONFLICT : AT_REST + 1] = np.maximum(out[CONFLICT : AT_REST + 1], _conflicts(other, now, trials))
        if rank < _MOVERS:
            at, near = AT_REST + 1 + rank * _MOVER_INPUTS, clip(1 - gap / _MOVER_RANGE, 0.0, 1.0)
            out[at], out[at + 1], out[at + 2] = near, near * x / distance, near * y / distance
            out[at + 3], out[at + 4] = _scaled(near * vx, 1.5), _scaled(near * vy, 1.5)


@array_kernel
def _conflicts(other: tuple[float, float, float, float, float], now: tuple[float, float], trials: Array) -> Array:
    """For each trial velocity, taken up after its lag: how near and how soon a mover passes, from 0 to 1.

    `other` is its position, its velocity, and the distance between centres at which the two touch.
    """
    x, y = other[0] + (other[2] - now[0]) * trials[2], other[1] + (other[3] - now[1]) * trials[2]
    vx, vy = other[2] - trials[0], other[3] - trials[1]
    t = np.minimum(np.maximum(-(x * vx + y * vy) / np.maximum(vx * vx + vy * vy, 1e-6), 0.0), _MOVER_HORIZON)
    gap = np.sqrt((x + vx * t) ** 2 + (y + vy * t) ** 2) - other[4]
    return np.minimum(np.maximum(1 - gap / _MOVER_ROOM, 0.0), 1.5) / 1.5 * (1 - 0.7 * t / _MOVER_HORIZON)
