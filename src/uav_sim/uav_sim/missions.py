"""Missions: a world's listed ones, or random ones that can be flown."""

from __future__ import annotations

import math

import cv2
import numpy as np
from numpy.random import Generator

from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_core.kernel import Array
from uav_sim.catalogue import EVALUATION
from uav_sim.scene import Scene, build_scene, clearances
from uav_sim.world import MISSION, World

GOAL_DISTANCE = 50.0  # m, where the bounds allow it
_ROOM = 1.0  # m beyond the vehicle's radius, at a random start and goal and along some route between them
_HEAD_START = 2.0  # m more between a random start and a patrol, which no vehicle at rest could dodge
_BATCH = 1024


def missions_for(world: World, config: Config, count: int | None, seed: int) -> Array:
    """The missions to evaluate on: the listed ones in order, over again if need be, or else random ones."""
    if len(world.missions) == 0:
        return random_missions(world, config, count or 100, np.random.default_rng((seed, EVALUATION, 1)))
    return np.resize(world.missions, count or len(world.missions))


def mission_of(world: World, config: Config, index: int, seed: int) -> np.void:
    """Mission `index`, the same one that an evaluation with this seed flies as that episode."""
    listed = len(world.missions)
    if not 0 <= index < (listed or 10**6):
        raise UavnavError(f"there is no mission {index}: world {world.name} has 0 to {(listed or 10**6) - 1}")
    mission = missions_for(world, config, index + 1, seed)[index]
    start = np.array([[mission["x"], mission["y"]]])
    radius = config.vehicle.radius
    if clearances(build_scene([world], radius), start, 0.0, radius, False)[0] < radius:
        raise UavnavError(f"mission {index} of world {world.name} starts within vehicle.radius of an obstacle")
    return mission


def random_missions(world: World, config: Config, count: int, rng: Generator) -> Array:
    """Missions with a random yaw and a free goal. A longer list begins with the shorter one."""
    room = config.vehicle.radius + _ROOM
    scene = build_scene([world], room + _HEAD_START)
    low, high = np.array(world.bounds[:2]), np.array(world.bounds[2:])
    distance = min(GOAL_DISTANCE, 0.45 * max(high - low))
    regions, cell = _regions(scene, low, high, config.vehicle.altitude, room)
    inset = np.minimum(room, (high - low) / 4)
    found: list[Array] = []
    while sum(map(len, found)) < count:
        starts = rng.uniform(low + inset, high - inset, (_BATCH, 2))
        if not world.roaming:
            starts[:] = (low + high) / 2
        yaw, bearing = rng.uniform(-math.pi, math.pi, (2, _BATCH))
        goals = starts + distance * np.column_stack((np.cos(bearing), np.sin(bearing)))
        good = ((goals > low + inset) & (goals < high - inset)).all(axis=1)
        good &= clearances(scene, goals, 0.0, room, False) >= room
        good &= clearances(scene, starts, 0.0, room, False) >= (room if world.roaming else room - _ROOM)
        good &= clearances(scene, starts, 0.0, room + _HEAD_START, True) >= (room + _HEAD_START) * world.roaming
        first, last = (regions[tuple(((p[good] - low) / cell).astype(int).T)] for p in (starts, goals))
        joined = (first == last) & (first > 0)
        if world.roaming or joined.any():  # a centre that is penned in still gets its goals
            good[good] = joined
        if not good.any() and not found:
            raise UavnavError(
                f"world {world.name} has no free start with a goal {distance:g} m away that can be reached; "
                "list its missions in the file"
            )
        rows = np.column_stack((starts, yaw, goals, np.full(_BATCH, np.nan)))
        found.append(rows[good].view(MISSION).ravel())
    return np.concatenate(found)[:count]


def _regions(scene: Scene, low: Array, high: Array, altitude: float, room: float) -> tuple[Array, float]:
    """A grid [x, y] that numbers the connected free regions from 1, and its cell size."""
    cell = max(0.5, math.sqrt(np.prod(high - low) / 1e6))
    xs, ys = (low[axis] + (np.arange(math.ceil((high - low)[axis] / cell)) + 0.5) * cell for axis in (0, 1))
    points = np.stack(np.meshgrid(xs, ys, indexing="ij"), axis=-1).reshape(-1, 2)
    free = clearances(scene, points, altitude, room, False) >= room
    return cv2.connectedComponents(free.reshape(len(xs), len(ys)).astype(np.uint8), connectivity=4)[1], cell
