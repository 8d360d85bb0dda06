"""Missions: a world's listed ones, or random ones that can be flown."""

from __future__ import annotations

import dataclasses
import math

import cv2
import numpy as np
from numpy.random import Generator

from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_core.kernel import Array
from uav_core.motion import Point, inside, point_of
from uav_mission.goals import written
from uav_sim.catalogue import EVALUATION
from uav_sim.scene import Scene, build_scene, clearances, drops
from uav_sim.walks import walked_missions
from uav_sim.world import MissionSpec, World

GOAL_DISTANCE = 50.0  # m, where the bounds allow it
_ROOM = 1.0  # m beyond the vehicle's radius, at a random start and goal and along some route between them
_HEAD_START = 2.0  # m more between a random start and a patrol, which no vehicle at rest could dodge
_BATCH = 1024


def missions_for(world: World, config: Config, count: int | None, seed: int) -> Array:
    """The missions to evaluate on: the listed ones in order, over again if need be, or else random ones."""
    if len(world.missions) == 0:
        return random_missions(world, config, count or 100, np.random.default_rng((seed, EVALUATION, 1)))
    return np.resize(listed_missions(world, config, slice(count)), count or len(world.missions))


def mission_of(world: World, config: Config, index: int, seed: int) -> MissionSpec:
    """Mission `index`, the same one that an evaluation with this seed flies as that episode."""
    listed = len(world.missions)
    if not 0 <= index < (listed or 10**6):
        raise UavnavError(f"there is no mission {index}: world {world.name} has 0 to {(listed or 10**6) - 1}")
    return (
        listed_missions(world, config, slice(index, index + 1))[0]
        if listed
        else missions_for(world, config, index + 1, seed)[index]
    )


def points_of(field: Array) -> Array:
    """[n, 3] from an array of Points."""
    return np.column_stack([field[name] for name in Point._fields])


def listed_missions(world: World, config: Config, which: slice = slice(None)) -> Array:
    """Some of a world's own, each with a height to start at, and checked that the vehicle fits there."""
    missions, radius = world.missions[which].copy(), config.vehicle.radius
    scene, starts = build_scene([world], radius), missions["start"]
    bare = np.isnan(starts["z"])
    starts["z"][bare] = config.vehicle.altitude + _ground_under(world, points_of(starts[bare]))
    blocked = clearances(scene, points_of(starts), radius, False) < radius
    for index, start, stuck in zip(range(len(world.missions))[which], starts.tolist(), blocked):
        if stuck or not inside(world.bounds, Point(*start)):
            where = "within vehicle.radius of an obstacle or the ground" if stuck else "outside the bounds"
            raise UavnavError(f"mission {index} of world {world.name} starts {where}, at ({written(start)})")
    return missions


def _ground_under(world: World, points: Array) -> Array:
    """The floor's height; or with no floor, that of the highest surface."""
    if world.ground or not len(world.surfaces.solids) or not len(points):
        return np.zeros(len(points))
    points[:, 2] = top = world.surfaces.extent()[1, 2] + 1
    return np.nan_to_num(top - drops(build_scene([world]), points, -1.0), neginf=0.0)


def take_off_point(world: World, config: Config, mission: MissionSpec) -> Point:
    """On the ground beneath a mission's start. Over nothing at all, it is a pad `vehicle.altitude` below."""
    x, y, z = point_of(mission.start)
    drop = float(drops(build_scene([world]), np.array([[x, y, z]]), -1.0)[0])
    return Point(x, y, z - (drop if drop < math.inf else config.vehicle.altitude))


def random_missions(world: World, config: Config, count: int, rng: Generator) -> Array:
    """Missions with a random yaw and a free goal. A longer list begins with the shorter one."""
    low, high = np.array(world.bounds[:2]), np.array(world.bounds[2:4])
    distance = min(GOAL_DISTANCE, 0.45 * max(high - low))
    if world.spatial:
        return walked_missions(world, config, count, distance, rng)
    room, altitude = config.vehicle.radius + _ROOM, config.vehicle.altitude
    scene = build_scene([dataclasses.replace(world, ground=False)], room + _HEAD_START)
    regions, cell = _regions(scene, low, high, altitude, room)
    inset = np.minimum(room, (high - low) / 4)
    if altitude < config.vehicle.radius:
        raise UavnavError("vehicle.altitude is below vehicle.radius, so a flight would start in the ground")

    def room_at(places: Array, most: float, patrols: bool) -> Array:
        return clearances(scene, np.insert(places, 2, altitude, axis=1), most, patrols)

    found: list[Array] = []
    while sum(map(len, found)) < count:
        starts = rng.uniform(low + inset, high - inset, (_BATCH, 2))
        if not world.roaming:
            starts[:] = (low + high) / 2
        yaw, bearing = rng.uniform(-math.pi, math.pi, (2, _BATCH))
        goals = starts + distance * np.column_stack((np.cos(bearing), np.sin(bearing)))
        good = ((goals > low + inset) & (goals < high - inset)).all(axis=1)
        good &= room_at(goals, room, False) >= room
        good &= room_at(starts, room, False) >= (room if world.roaming else room - _ROOM)
        good &= room_at(starts, room + _HEAD_START, True) >= (room + _HEAD_START) * world.roaming
        first, last = (regions[tuple(((p[good] - low) / cell).astype(int).T)] for p in (starts, goals))
        joined = (first == last) & (first > 0)
        if world.roaming or joined.any():  # a centre that is penned in still gets its goals
            good[good] = joined
        if not good.any() and not found:
            raise UavnavError(
                f"world {world.name} has no free start with a goal {distance:g} m away that can be reached; "
                "list its missions in the file"
            )
        rows = np.column_stack((starts, np.full(_BATCH, altitude), yaw, goals, np.full((_BATCH, 2), np.nan)))
        found.append(rows[good].view(MissionSpec.DTYPE).ravel())
    return np.concatenate(found)[:count]


def _regions(scene: Scene, low: Array, high: Array, altitude: float, room: float) -> tuple[Array, float]:
    """A grid [x, y] that numbers the connected free regions from 1, and its cell size."""
    cell = max(0.5, math.sqrt(np.prod(high - low) / 1e6))
    xs, ys = (low[axis] + (np.arange(math.ceil((high - low)[axis] / cell)) + 0.5) * cell for axis in (0, 1))
    points = np.stack(np.meshgrid(xs, ys, indexing="ij"), axis=-1).reshape(-1, 2)
    free = clearances(scene, np.insert(points, 2, altitude, axis=1), room, False) >= room
    return cv2.connectedComponents(free.reshape(len(xs), len(ys)).astype(np.uint8), connectivity=4)[1], cell
