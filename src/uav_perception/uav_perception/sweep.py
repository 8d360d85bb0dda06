"""How far the vehicle's sphere can move through the model of space."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from uav_core.config import Config
from uav_core.geometry import clip, length
from uav_core.kernel import kernel, lowest_bit
from uav_core.motion import (
    Bounds,
    Motion,
    Point,
    cross,
    distance,
    distance_to_bounds,
    dot,
    minus,
    moved,
    nearest_on_segment,
    point_of,
)
from uav_perception.free_space import assumed_free, known_free, seen_as
from uav_perception.space import Space, local_reach
from uav_perception.views import NO_RETURN
from uav_perception.voxels import OCCUPIED, block_centre, block_radius, stored_point

CLEAR, OBSTACLE, UNSEEN, GEOFENCE, RANGE, RESOLUTION = range(6)


class Run(NamedTuple):
    length: float  # m
    limit: int  # what ends it
    bearing: float  # rad in odom, from the vehicle to the unseen space, if that is what ends it


def _probes() -> np.ndarray:
    """Rows of (ahead, left, up, half width) on the front of a sphere of radius 1, with the level ones first.

    Seven squares cover its cross-section, so that no hole or shadow slips between them. Twelve points round its rim
    find where it leaves the field of view.
    """
    rings = [(0.0, 0.0, 0.4)] + [(0.62, 60.0 * k, 0.4) for k in range(6)] + [(1.04, 30.0 * k, 0.0) for k in range(12)]
    rows = [
        (math.sqrt(max(1 - out**2, 0)), out * math.cos(math.radians(a)), out * math.sin(math.radians(a)), half)
        for out, a, half in rings
    ]
    return np.array(sorted(rows, key=lambda row: abs(row[2]) > 1e-6))


_PROBES, _LEVEL_PROBES = _probes(), 5
# Rows of (ahead, left). Something may stand in a hole, so the flanks keep a third of the margin from those.
_FLANKS = np.array([(math.cos(angle), math.sin(angle)) for angle in np.radians((-85, -55, 55, 85))])


@kernel
def free_run(
    config: Config, space: Space, motion: Motion, fence: Bounds, start: Point, way: Point, wanted: float, radius: float
) -> Run:
    """Up to `wanted` metres from `start` along the unit vector `way`.

    The centre keeps `radius` from obstacles and the margin from the fence, and the body stays in space seen free.
    """
    run, limit = wanted, CLEAR
    sight = min(local_reach(config) + 0.02, config.perception.max_range - radius) - radius
    for end, cause in (
        (sight - distance(start, point_of(motion)), RANGE),
        (space.summary.sight - radius - distance(start, point_of(motion)), RESOLUTION),
        (distance_to_bounds(fence, start, way, config.safety.margin), GEOFENCE),
        (obstacle_run(space, start, way, wanted, radius), OBSTACLE),
    ):
        if end < run:
            run, limit = max(end, 0.0), cause
    seen, bearing = _seen_run(config, space, motion, start, way, run)
    return Run(seen, UNSEEN, bearing) if seen < run else Run(run, limit, 0.0)


@kernel
def obstacle_run(space: Space, start: Point, way: Point, run: float, radius: float) -> float:
    """A point that is already within `radius` blocks only the ways that lead nearer to it."""
    voxels, pool = space.voxels, space.voxels.pool
    for index in space.near[: space.summary.near_count]:
        block, centre = voxels.blocks[index], block_centre(pool, voxels.blocks[index])
        if distance(nearest_on_segment(start, moved(start, way, run), centre), centre) > radius + block_radius(pool):
            continue
        for layer in range(voxels.masks.shape[2]):
            bits = voxels.masks[index, OCCUPIED, layer]
            while bits:
                place = 64 * layer + lowest_bit(bits)
                bits &= bits - np.uint64(1)
                offset = minus(stored_point(pool, block, place, voxels.codes[index, place]), start)
                along = dot(offset, way)
                overlap = radius * radius - dot(offset, offset) + along * along
                if overlap > 0 and along > 0:
                    run = min(run, max(along - math.sqrt(overlap), 0.0))
    return run


@kernel
def clearance(space: Space, point: Point, most: float) -> float:
    """The distance, up to `most`, from a point near the vehicle to the nearest obstacle that it knows of."""
    voxels, pool = space.voxels, space.voxels.pool
    for index in space.near[: space.summary.near_count]:
        block = voxels.blocks[index]
        if distance(block_centre(pool, block), point) > most + block_radius(pool):
            continue
        for layer in range(voxels.masks.shape[2]):
            bits = voxels.masks[index, OCCUPIED, layer]
            while bits:
                place = 64 * layer + lowest_bit(bits)
                bits &= bits - np.uint64(1)
                most = min(most, distance(stored_point(pool, block, place, voxels.codes[index, place]), point))
    return most


@kernel
def squeeze_radius(config: Config, space: Space, here: Point) -> float:
    """The room that a recovery keeps: two thirds of the margin, or as little as one third to leave a tighter spot."""
    least, most = (
        config.vehicle.radius + config.safety.margin / 3,
        config.vehicle.radius + config.safety.margin * 2 / 3,
    )
    return clip(clearance(space, here, config.clear_radius) - config.safety.margin / 10, least, most)


@kernel
def _seen_run(
    config: Config, space: Space, motion: Motion, start: Point, way: Point, run: float
) -> tuple[float, float]:
    """How much of `run` keeps the body in space that was seen free; and the bearing of the first place that was not."""
    radius, here, level = config.vehicle.radius, point_of(motion), length(way.x, way.y)
    left = Point(-way.y / level, way.x / level, 0.0) if level > 1e-6 else Point(0.0, 1.0, 0.0)
    up, passed, spare = cross(way, left), 0.0, config.safety.margin / 3
    while passed < run:
        # What a view lacks stretches along its rays, so the squares overlap in the image at steps that grow.
        station = min(passed + 0.25 * radius + min(0.25 * passed, radius), run)
        for probe in range(_LEVEL_PROBES if space.summary.level_only else len(_PROBES)):
            point = moved(start, way, station + radius * _PROBES[probe, 0] + spare * (_PROBES[probe, 3] > 0))
            point = moved(moved(point, left, radius * _PROBES[probe, 1]), up, radius * _PROBES[probe, 2])
            outside = distance(point, here) > radius
            if outside and not known_free(config, space.free, motion, point, radius * _PROBES[probe, 3]):
                return passed, math.atan2(point.y - here.y, point.x - here.x)
        for probe in range(len(_FLANKS) if space.summary.noisy else 0):
            point = moved(moved(start, way, station + radius * _FLANKS[probe, 0]), left, radius * _FLANKS[probe, 1])
            if seen_as(config, space.free, point, spare, -math.inf, spare) == NO_RETURN and not assumed_free(
                config, space.free.history, point
            ):
                return passed, math.atan2(point.y - here.y, point.x - here.x)
        passed = station
    return run, 0.0
