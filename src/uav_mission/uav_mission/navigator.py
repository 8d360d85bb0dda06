"""From goals and scans to waypoints, for one vehicle or many. Each vehicle has its own map."""

from __future__ import annotations

import math

import numpy as np

from uav_core.config import Config
from uav_core.geometry import clip, length
from uav_core.jit import compiled
from uav_core.kernel import Array, Bounds, Motion, Record, kernel
from uav_core.outcome import FLYING, REACHED, UNREACHABLE
from uav_core.scan import BINS
from uav_mission.grid import Grid, add_scan, forget_doubtful, make_stamp, shift
from uav_mission.planner import Point, Workspace, make_workspace
from uav_mission.route import ROUTE, follow
from uav_perception.tracks import TRACKS, mark_movers, update_tracks

_BORDER = 4  # cells of map beyond the bounds
_PATIENCE = 5.0  # s without a route before a goal is unreachable; a mover may yet clear the way
_SETTLED_SHARE, _SETTLED_TIME = 0.6, 1.0  # at the goal once within this share of its radius, or inside this long

# In odom: m and s.
GUIDE = np.dtype(
    [
        ("mapping", "?"),  # false until the first scan, and set to false to start a new map
        ("active", "?"),  # whether there is a goal still to be reached
        ("hold", "?"),  # out: stay still; there is no waypoint
        ("outcome", "i8"),  # out
        ("waypoint", "f8", 2),  # out
        ("goal", "f8", 2),
        ("fence", "f8", 4),
        ("origin", "f8", 2),  # the map's corner
        ("arrived", "f8"),  # how long it has been within the goal's radius
        ("blocked", "f8"),  # how long it has had no route
        ("t", "f8"),
        ("route", ROUTE),
        ("tracks", TRACKS),
        ("movers", "u1", BINS),
    ],
    align=True,
)


@kernel
def set_goal(guide: Record, x: float, y: float) -> None:
    guide["goal"][0], guide["goal"][1] = x, y
    guide["active"], guide["outcome"], guide["arrived"], guide["blocked"] = True, FLYING, 0.0, 0.0
    guide["route"]["count"], guide["route"]["next_plan"] = 0, -math.inf


@kernel
def motion_of(row: Array) -> Motion:
    return Motion(row[0], row[1], row[2], row[3], row[4], row[5], row[6])


@kernel
def to_cells(config: Config, guide: Record, x: float, y: float) -> Point:
    return (x - guide["origin"][0]) / config.mission.map_resolution, (
        y - guide["origin"][1]
    ) / config.mission.map_resolution


@kernel
def fence_in_cells(config: Config, guide: Record) -> Bounds:
    """Where routes may go: a little further inside the bounds than the brake allows."""
    fence, margin = guide["fence"], 2 * config.safety.margin
    low = to_cells(config, guide, fence[0] + margin, fence[1] + margin)
    high = to_cells(config, guide, fence[2] - margin, fence[3] - margin)
    return low[0], low[1], high[0], high[1]


@kernel
def _place_map(config: Config, guide: Record, grid: Grid, motion: Motion) -> None:
    """Keep the window round the vehicle, and as far as it fits inside the bounds."""
    resolution, side = config.mission.map_resolution, len(grid.evidence)
    here = to_cells(config, guide, motion.x, motion.y)
    if guide["mapping"] and max(abs(here[0] - side / 2), abs(here[1] - side / 2)) < side / 4:
        return
    moves = [0, 0]
    for axis, position in enumerate((motion.x, motion.y)):
        low = guide["fence"][axis] / resolution - _BORDER
        high = max(guide["fence"][axis + 2] / resolution + _BORDER - side, low)
        corner = math.floor(clip(position / resolution - side / 2, low, high))
        moves[axis] = corner - round(guide["origin"][axis] / resolution)
        if guide["mapping"] and abs(moves[axis]) < side / 8 and low < position / resolution - side / 2 < high:
            moves[axis] = 0
        guide["origin"][axis] += moves[axis] * resolution
    if not guide["mapping"]:
        grid.evidence[:] = 0
        grid.penalty[:] = 0
        guide["tracks"]["sightings"][:] = 0.0
    elif moves[0] or moves[1]:
        shift(grid.evidence, moves[1], moves[0])
        shift(grid.penalty, moves[1], moves[0])
    else:
        return
    guide["mapping"], guide["route"]["count"], guide["route"]["next_plan"] = True, 0, -math.inf
    guide["route"]["trail_count"] = 0


@kernel
def _guide(config: Config, guide: Record, grid: Grid, work: Workspace, scan: Array, motion: Motion) -> None:
    dt = clip(motion.t - guide["t"], 0.0, 0.5)  # an outage is not time spent trying
    guide["t"], guide["hold"] = motion.t, True
    if config.mission.use_map:
        _place_map(config, guide, grid, motion)
        x, y = to_cells(config, guide, motion.x, motion.y)
        update_tracks(guide["tracks"], scan, motion)
        mark_movers(guide["tracks"], scan, motion, guide["movers"])
        add_scan(config, grid, scan, guide["movers"], x, y, motion.yaw)
    if not guide["active"]:
        return
    goal, radius = guide["goal"], config.mission.goal_radius
    distance = length(goal[0] - motion.x, goal[1] - motion.y)
    guide["arrived"] = guide["arrived"] + dt if distance < radius else 0.0
    if distance < _SETTLED_SHARE * radius or guide["arrived"] > _SETTLED_TIME:
        guide["active"], guide["outcome"] = False, REACHED
        return
    guide["hold"] = False
    guide["waypoint"][:] = goal
    if config.mission.use_map:
        _steer_by_map(config, guide, grid, work, motion, dt)


@kernel
def _steer_by_map(config: Config, guide: Record, grid: Grid, work: Workspace, motion: Motion, dt: float) -> None:
    here = to_cells(config, guide, motion.x, motion.y)
    goal = to_cells(config, guide, guide["goal"][0], guide["goal"][1])
    waypoint = follow(config, guide["route"], grid, work, fence_in_cells(config, guide), motion, here, goal)
    for axis in range(2):
        guide["waypoint"][axis] = guide["origin"][axis] + waypoint[axis] * config.mission.map_resolution
    if guide["route"]["count"] > 0:
        return
    guide["hold"] = True
    # Once for each goal, or the same doubtful cells would be forgotten and found again for ever.
    if guide["blocked"] <= 1 < guide["blocked"] + dt:
        forget_doubtful(grid)
    guide["blocked"] += dt
    if guide["blocked"] > _PATIENCE:
        guide["active"], guide["outcome"] = False, UNREACHABLE


@compiled
def _update(
    configs: Array,
    guides: Array,
    evidence: Array,
    penalty: Array,
    stamp: Array,
    work: Workspace,
    scans: Array,
    motions: Array,
    fresh: Array,
) -> None:
    for index in range(len(guides)):
        if fresh[index]:
            grid = Grid(evidence[index], penalty[index], stamp)
            _guide(configs[0], guides[index], grid, work, scans[index], motion_of(motions[index]))


class Navigator:
    """Guides `count` vehicles. `extent` is the longest side of their bounds (m); it sizes the maps."""

    def __init__(self, config: Config, count: int, extent: float) -> None:
        mission = config.mission
        side = min(math.ceil(extent / mission.map_resolution) + 2 * _BORDER + 1, mission.map_cells)
        side = side if mission.use_map else 1
        self.config = config
        self.record = config.record()
        self.guides = np.zeros(count, GUIDE)
        self.evidence = np.zeros((count, side, side), np.uint8)
        self.penalty = np.zeros_like(self.evidence)
        self.work = make_workspace(side)
        self._stamp = make_stamp(config)

    def update(self, scans: Array, motions: Array, fresh: Array) -> None:
        """Take in a scan and a `Motion` row for each vehicle whose `fresh` is set."""
        _update(self.record, self.guides, self.evidence, self.penalty, self._stamp, self.work, scans, motions, fresh)

    def route(self, index: int) -> Array:
        """The corners still ahead of a vehicle, in odom (m)."""
        guide = self.guides[index]
        corners = guide["route"]["corners"][guide["route"]["leg"] : guide["route"]["count"] * guide["active"]]
        return guide["origin"] + corners * self.config.mission.map_resolution
