"""Occupied space: the points that the cameras have hit. One is forgotten only when a camera sees through its place."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from uav_core.config import Config
from uav_core.geometry import length
from uav_core.kernel import Array, bearing_of, kernel, lowest_bit
from uav_core.motion import Motion, Point, distance, dot, minus, moved, point_of
from uav_core.scan import bin_of
from uav_perception.thin import is_thin
from uav_perception.views import View, Views, nearest_code, pixel_ray, project
from uav_perception.voxels import (
    INFLATED,
    MOVING,
    OCCUPIED,
    POSITION_BITS,
    PRESUMED,
    Voxels,
    block_centre,
    block_radius,
    ensure_block,
    stored_point,
)

_MISSES = 12  # a point is forgotten at this count
_NEAR_MISS, _FAR_MISS, _MOVER_MISS = 12, 3, 1  # what a frame adds: seen through when trusted or not; a mover unseen
_THIN = 15  # in place of a count: the point is of something so thin that later pixels may well miss it
_FINEST = 0.01  # m: such a point is forgotten only by a view that would show a thing this thin
_EDGE_MISS = 1  # and at the image's top or bottom
_POSE_ERROR = 0.04  # m by which a point may lie beside the pixel that hit it
_DEPTH_ERROR = 0.04  # share of the depth by which it may lie before the surface


class Reach(NamedTuple):
    """What lies beyond a stop matters only to the planner, so each frame brings only a part of that up to date."""

    near: float  # m
    far: float  # m
    frame: int  # counts up


@kernel
def forget_seen_through(config: Config, voxels: Voxels, views: Views, here: Point, reach: Reach) -> None:
    pool = voxels.pool
    radius = block_radius(pool)
    for index in range(pool.top):
        block = voxels.blocks[index]
        furthest = reach.far if (index + reach.frame) % 4 == 0 else reach.near
        if not block.filled or distance(block_centre(pool, block), here) > furthest + radius:
            continue
        facing = _facing(views, block_centre(pool, block), radius)
        masks, codes = voxels.masks[index], voxels.codes[index]
        for layer in range(masks.shape[1]):
            bits = masks[OCCUPIED, layer] | masks[PRESUMED, layer] if facing else masks[MOVING, layer]
            while bits:
                place = 64 * layer + lowest_bit(bits)
                bit = bits & ~(bits - np.uint64(1))
                bits ^= bit
                thin, count = codes[place] >> POSITION_BITS == _THIN, codes[place] >> POSITION_BITS
                point = stored_point(pool, block, place, codes[place])
                misses = _misses(views, facing, point, pool.cell, _FINEST if thin else config.safety.thinnest)
                if thin and misses < _NEAR_MISS and not masks[MOVING, layer] & bit:
                    continue
                if masks[MOVING, layer] & bit:  # it will not stay there, whether or not that is seen
                    misses = max(misses, _MOVER_MISS)
                if masks[PRESUMED, layer] & bit and misses > 0:
                    misses = _MISSES
                if count + misses < _MISSES:
                    codes[place] += misses << POSITION_BITS
                    continue
                masks[OCCUPIED, layer] &= ~bit
                masks[MOVING, layer] &= ~bit
                masks[PRESUMED, layer] &= ~bit
                block.changed = True


@kernel
def _facing(views: Views, centre: Point, radius: float) -> int:
    """A bit for each view whose image a sphere may reach into."""
    bits = 0
    for index in range(len(views.poses)):
        view = views.poses[index]
        offset = minus(centre, view.position)
        depth = dot(offset, view.forward)
        across, upright = max(view.cx, view.width - view.cx), max(view.cy, view.height - view.cy)
        if (
            view.width > 0
            and view.fx * abs(dot(offset, view.right)) - across * depth < radius * length(view.fx, across)
            and view.fy * abs(dot(offset, view.down)) - upright * depth < radius * length(view.fy, upright)
        ):
            bits |= 1 << index
    return bits


@kernel
def _misses(views: Views, facing: int, point: Point, cell: float, width: float) -> int:
    """`width` is that of the thinnest thing that the point may belong to (m)."""
    for index in range(len(views.poses)):
        if facing >> index & 1:
            view = views.poses[index]
            u, v, depth = project(view, point)
            if depth > 0:
                return _misses_in(view, views.depths[index], u, v, depth, cell, width)
    return 0


@kernel
def _misses_in(view: View, depths: Array, u: float, v: float, depth: float, cell: float, width: float) -> int:
    beyond = (depth * (1 + _DEPTH_ERROR) + cell / 2) / view.unit
    if depths[np.uintp(int(v) * view.width + int(u))] <= beyond:  # nearly always, so it is asked first
        return 0
    half = max(_POSE_ERROR * view.fx / depth, 1.0)
    if nearest_code(view, depths, u, v, half, half) <= beyond:
        return 0
    if view.fy > 0 and not half < v < view.height - half:  # what was hit there may be just out of the image
        return _EDGE_MISS
    return _NEAR_MISS if depth < width * view.focal else _FAR_MISS


@kernel
def mark_hits(config: Config, voxels: Voxels, views: Views, motion: Motion, reach: Reach, movers: Array) -> None:
    """Occupy the cells that the views hit. `movers` holds the range of what is seen to move in each bin, or 0."""
    pool, here = voxels.pool, point_of(motion)
    per_step, any_movers = 16 / pool.cell, False
    for mover in movers:
        any_movers |= mover > 0
    last, index = (1 << 60, 0, 0), -1
    for which in range(len(views.poses)):
        view, depths = views.poses[which], views.depths[which]
        for row in range(view.height):
            furthest = reach.far if (row + reach.frame) % 2 == 0 else reach.near
            deepest = int(min((furthest + distance(view.position, here)) / view.unit, 65_535.0))
            for column in range(view.width):
                code = depths[np.uintp(row * view.width + column)]
                if not code & 1 or code > deepest:
                    continue
                point = moved(view.position, pixel_ray(view, column, row), code * view.unit)
                offset = minus(point, here)
                if dot(offset, offset) > furthest * furthest:
                    continue
                x, y, z = math.floor(point.x * per_step), math.floor(point.y * per_step), math.floor(point.z * per_step)
                key = (x >> 7, y >> 7, z >> 4 >> pool.layer_bits)
                if key != last:
                    last, index = key, ensure_block(voxels, key[0], key[1], key[2])
                if index >= 0:
                    moving = any_movers and _is_moving(movers, offset, motion.yaw)
                    thin = not moving and is_thin(config, view, depths, column, row)
                    _occupy(voxels, np.uintp(index), (x, y, z), here, dot(offset, offset), moving, thin)


@kernel
def _is_moving(movers: Array, offset: Point, yaw: float) -> bool:
    mover = movers[bin_of(bearing_of(offset.x, offset.y) - yaw)]
    return mover > 0 and abs(length(offset.x, offset.y) - mover) < 0.5


@kernel
def _occupy(
    voxels: Voxels, index: np.uintp, at: tuple[int, int, int], here: Point, square: float, moving: bool, thin: bool
) -> None:
    """`at` is in sixteenths of a cell, and `square` is the squared distance from `here`."""
    pool, block, (x, y, z) = voxels.pool, voxels.blocks[index], at
    layer, within = np.uintp(z >> 4 & (1 << pool.layer_bits) - 1), (y >> 4 & 7) << 3 | x >> 4 & 7
    place, bit = int(np.intp(layer)) << 6 | within, np.uint64(1) << np.uint64(within)
    code = (z & 15) << 8 | (y & 15) << 4 | x & 15
    if voxels.masks[index, OCCUPIED, layer] & bit:
        # Of a cell's points, the one nearest the vehicle is the one that it would touch.
        old = voxels.codes[index, np.uintp(place)] & (1 << POSITION_BITS) - 1
        offset = minus(stored_point(pool, block, place, old), here)
        thin |= not moving and voxels.codes[index, np.uintp(place)] >> POSITION_BITS == _THIN
        code = old if dot(offset, offset) < square else code
        if not moving and voxels.masks[index, MOVING, layer] & bit:
            voxels.masks[index, MOVING, layer] ^= bit
            block.changed = True
    else:
        voxels.masks[index, OCCUPIED, layer] |= bit
        voxels.masks[index, PRESUMED, layer] &= ~bit
        voxels.masks[index, MOVING, layer] |= bit if moving else np.uint64(0)
        block.filled = block.changed = True
    voxels.codes[index, np.uintp(place)] = code | (_THIN << POSITION_BITS if thin else 0)


@kernel
def forget_beyond(voxels: Voxels, here: Point, kept: float) -> None:
    """Forget the points of the blocks that lie wholly more than `kept` metres away."""
    for index in range(voxels.pool.top):
        block = voxels.blocks[index]
        if block.filled and distance(block_centre(voxels.pool, block), here) > kept + block_radius(voxels.pool):
            voxels.masks[index, :INFLATED] = 0
            block.changed = True
