"""Presumed obstacles: where a flat surface runs out of the top or bottom of an image, it probably goes on.

Only the planner heeds them. Without them, each route from beside a wall would lead over or under the strip of it that
the cameras show. Like any obstacle, one is forgotten when a camera sees through its place.
"""

from __future__ import annotations

import math

import numpy as np

from uav_core.config import Config
from uav_core.kernel import Array, kernel
from uav_core.motion import Point, distance, dot, minus, moved
from uav_perception.free_space import FreeSpace, seen_as
from uav_perception.views import FREE, View, Views, pixel_ray
from uav_perception.voxels import OCCUPIED, PRESUMED, Voxels, ensure_block

_NEAR, _EXTENT = 14.0, 8.0  # vehicle radii: how near a surface must be, and how far it is taken to go on
_STRAIGHT = 0.9  # the cosine between two stretches of a surface that counts as flat
_SPACING = 2.0  # cells between presumed points; inflation closes the gaps


@kernel
def presume_surfaces(config: Config, voxels: Voxels, free: FreeSpace, views: Views, here: Point) -> None:
    for index in range(len(views.poses)):
        view, depths = views.poses[index], views.depths[index]
        rows = max(view.height // 7, 1)
        for column in range(2, view.width if view.height > 2 * rows else 0, max(view.width // 24, 1)):
            for edge, inwards in ((0, rows), (view.height - 1, -rows)):
                last, way = _hit(view, depths, column, edge), _tangent(view, depths, column, edge, inwards)
                if way.z == way.z and distance(last, here) < _NEAR * config.vehicle.radius:
                    _extend(config, voxels, free, last, way, here)


@kernel
def _hit(view: View, depths: Array, column: int, row: int) -> Point:
    """NaN where the pixel hit nothing."""
    code = depths[row * view.width + column]
    return moved(view.position, pixel_ray(view, column, row), code * view.unit if code & 1 else math.nan)


@kernel
def _tangent(view: View, depths: Array, column: int, edge: int, inwards: int) -> Point:
    """The unit vector along which a column's surface leaves the image; NaN unless it is flat there."""
    middle = _hit(view, depths, column, edge + inwards)
    outer = minus(_hit(view, depths, column, edge), middle)
    inner = minus(middle, _hit(view, depths, column, edge + 2 * inwards))
    first, second = math.sqrt(dot(outer, outer)), math.sqrt(dot(inner, inner))
    if not (dot(outer, inner) > _STRAIGHT * first * second and max(first, second) < 3 * min(first, second)):
        return Point(math.nan, math.nan, math.nan)
    way = moved(outer, inner, 1.0)
    return moved(Point(0.0, 0.0, 0.0), way, 1 / math.sqrt(dot(way, way)))


@kernel
def _extend(config: Config, voxels: Voxels, free: FreeSpace, start: Point, way: Point, here: Point) -> None:
    pool = voxels.pool
    for step in range(1, int(_EXTENT * config.vehicle.radius / (_SPACING * pool.cell)) + 1):
        point = moved(start, way, step * _SPACING * pool.cell)
        x, y, z = math.floor(point.x / pool.cell), math.floor(point.y / pool.cell), math.floor(point.z / pool.cell)
        index = ensure_block(voxels, x >> 3, y >> 3, z >> 3)
        if index < 0 or distance(point, here) < config.clear_radius + pool.cell:
            return
        within, masks = (y & 7) << 3 | x & 7, voxels.masks[index]
        bit = np.uint64(1) << np.uint64(within)
        if masks[OCCUPIED, z & 7] & bit:
            return
        if not masks[PRESUMED, z & 7] & bit:
            if seen_as(config, free, point, 0.0, -math.inf) == FREE:
                return
            masks[PRESUMED, z & 7] |= bit
            voxels.codes[index, (z & 7) << 6 | within] = 0x888  # the middle of the cell
            voxels.blocks[index].filled = voxels.blocks[index].changed = True
