"""Random missions with heights. The goal is where a random walk from the start ends, so there is a way to it."""

from __future__ import annotations

import math

import numpy as np
from numpy.random import Generator

from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_core.geometry import clip, wrap
from uav_core.jit import compiled
from uav_core.kernel import Array, kernel, store
from uav_core.motion import Bounds, Point, has_heights, inside, level_distance, moved
from uav_sim.noise import Stream, uniform
from uav_sim.scene import Scene, build_scene, clearance, first_hit
from uav_sim.world import MissionSpec, World

_START_ROOM, _WAY_ROOM = 2.8, 2.0  # vehicle radii from the centre to anything: at the start, and along the walk
_HEAD_START = 3.5  # m between a start and a patrol, which no vehicle at rest could dodge
_HOVER = (3.0, 10.0)  # vehicle radii above the ground at which a mission starts
_CRUISE = (3.0, 18.0)  # and at which its walk goes
_SHORTEST = 0.3  # share of the wanted distance that will do, where the place is small
_TRIES = 20_000  # for one mission
_UP, _DOWN = Point(0.0, 0.0, 1.0), Point(0.0, 0.0, -1.0)


def walked_missions(world: World, config: Config, count: int, distance: float, rng: Generator) -> Array:
    radius, box = config.vehicle.radius, world.bounds
    if not has_heights(box):
        low, high = world.surfaces.extent()[:, 2]
        box = box._replace(z_min=min(low, 0.0) if world.ground else low, z_max=high + _CRUISE[1] * radius)
    missions, noise = MissionSpec.zeros(count), Stream.new()
    noise.bits = np.uint64(rng.integers(2**63))
    scene = build_scene([world], max(_START_ROOM * radius, _HEAD_START))
    if not _draw(scene, box, radius, 0.9 * config.limits.gradient, distance, noise, missions):
        raise UavnavError(
            f"world {world.name} has no place to take off and fly {_SHORTEST * distance:.0f} m with vehicle.radius "
            f"{radius:g}; check its scale and which axis is up, or list its missions in a world file"
        )
    return missions


@kernel
def _between(noise: Stream, low: float, high: float) -> float:
    return low + (high - low) * uniform(noise)


@kernel
def _has_room(scene: Scene, box: Bounds, point: Point, room: float) -> bool:
    within = inside(box, moved(point, Point(1.0, 1.0, 1.0), room)) and inside(
        box, moved(point, Point(1.0, 1.0, 1.0), -room)
    )
    return within and clearance(scene, 0, 0.0, point, room, False) >= room


@kernel
def _find_start(scene: Scene, box: Bounds, radius: float, noise: Stream) -> Point:
    """Above some ground, with a clear way up from it; its z is NaN if this try failed."""
    x, y = _between(noise, box.x_min, box.x_max), _between(noise, box.y_min, box.y_max)
    high = Point(x, y, _between(noise, box.z_min, box.z_max))
    drop = first_hit(scene, 0, 0.0, high, _DOWN, math.inf)
    floor, height = moved(high, _DOWN, drop), radius * _between(noise, _HOVER[0], _HOVER[1])
    start = moved(floor, _UP, height)
    good = 0 < drop < math.inf and _has_room(scene, box, start, _START_ROOM * radius)
    for step in range(4, int(2 * height / radius) if good else 0):
        good = (
            good and clearance(scene, 0, 0.0, moved(floor, _UP, step * radius / 2), 1.4 * radius, False) >= 1.4 * radius
        )
    good = good and clearance(scene, 0, 0.0, start, _HEAD_START, True) >= _HEAD_START
    return start if good else Point(x, y, math.nan)


@kernel
def _walk(
    scene: Scene, box: Bounds, radius: float, gradient: float, distance: float, noise: Stream, start: Point
) -> Point:
    """Towards one bearing and round whatever is in the way. Returns the furthest place that it came to."""
    room, bearing = _WAY_ROOM * radius, _between(noise, -math.pi, math.pi)
    place, furthest, heading, cruise = start, start, bearing, radius * _between(noise, _CRUISE[0], _CRUISE[1])
    for _ in range(int(8 * distance / radius)):
        below = first_hit(scene, 0, 0.0, place, _DOWN, 4 * cruise)
        for attempt in range(24):
            turn = 0.05 * wrap(bearing - heading) + _between(noise, -1.0, 1.0) * (0.05 + 0.13 * attempt)
            rise = clip((cruise - below) / cruise, -1.0, 1.0) if attempt == 0 else _between(noise, -1.0, 1.0)
            step = moved(place, Point(math.cos(heading + turn), math.sin(heading + turn), rise * gradient), radius)
            if _has_room(scene, box, step, room):
                place, heading = step, heading + turn
                break
        if level_distance(place, start) > level_distance(furthest, start) and below < 4 * cruise:
            furthest = place
        if level_distance(furthest, start) >= distance:
            break
    return furthest


@compiled
def _draw(
    scene: Scene, box: Bounds, radius: float, gradient: float, distance: float, noise: Stream, missions: Array
) -> bool:
    for mission in missions:
        found, walks = False, 0
        for _ in range(_TRIES):
            start = _find_start(scene, box, radius, noise)
            if math.isnan(start.z):
                continue
            goal, walks = _walk(scene, box, radius, gradient, distance, noise, start), walks + 1
            found = level_distance(start, goal) >= distance * max(1 - 0.05 * walks, _SHORTEST)
            if found or walks > 200:
                break
        if not found:
            return False
        store(mission.start, start)
        store(mission.goal, goal)
        mission.yaw, mission.shortest = _between(noise, -math.pi, math.pi), math.nan
    return True
