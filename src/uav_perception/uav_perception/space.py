"""The one model of space. The scan, the brake and the planner all ask it.

Each node that needs it keeps a copy, from the `views` topic; the batch simulator keeps one for each vehicle.
"""

from __future__ import annotations

import math
from types import SimpleNamespace
from typing import Annotated, NamedTuple

import numpy as np

from uav_core.config import Config
from uav_core.jit import compiled, inlined
from uav_core.kernel import Array, array_kernel, kernel
from uav_core.motion import Bounds, Motion, Point, distance, dot, minus, point_of
from uav_core.scan import BINS
from uav_core.stopping import stopping_distance
from uav_core.struct import Struct
from uav_perception.free_space import SLOTS, FreeSpace, History, keep_frame
from uav_perception.occupancy import Reach, forget_seen_through, mark_hits
from uav_perception.presumed import presume_surfaces
from uav_perception.tracks import Tracks, mark_movers, update_tracks
from uav_perception.views import MOST_PIXELS, MOST_VIEWS, Views, make_views
from uav_perception.voxels import (
    MASKS,
    MOVING,
    OCCUPIED,
    Block,
    Pool,
    Voxels,
    block_centre,
    block_radius,
    clear_voxels,
    make_room,
    stored_point,
)

_EVERYWHERE = Bounds()
_NOISY_RANGE = 12.0  # m: further off, stereo misplaces things by more than a gap is wide
_LOCAL_BLOCKS = 8192  # for a model that only reaches as far as a stop


class Summary(Struct):
    started: bool  # set it to false to forget everything
    level_only: bool  # the newest views are level lines
    noisy: bool  # some view has had holes, so what was seen from afar may be misplaced
    frames: int
    near_count: int
    sight: float  # m ahead of the centre within which the newest frame is sure to show the thinnest obstacle
    history: History
    pool: Pool
    tracks: Tracks
    movers: Annotated[Array, "f4", BINS]  # the range of what is seen to move in each bin of the scan, or 0


class Space(NamedTuple):
    summary: Summary
    free: FreeSpace
    voxels: Voxels
    near: Array  # the indices of the blocks that hold points within a stop of the vehicle


class Spaces(NamedTuple):
    """The arrays of `Space`, with an element for each vehicle."""

    summaries: Array
    poses: Array
    depths: Array
    heads: Array
    blocks: Array
    masks: Array
    codes: Array
    costs: Array
    near: Array


def make_spaces(config: Config, count: int, mapping: bool, line: int = 0) -> Spaces:
    """With `mapping` there is room for a whole flight. `line` is the width of the views, if all will be level lines."""
    layers = 1 if line else 8
    blocks = 24 * config.mission.map_cells**2 // 512 if mapping else _LOCAL_BLOCKS
    blocks //= 2 if line else 1
    views = make_views(
        count, SLOTS, count=len(config.cameras.active) if line else MOST_VIEWS, pixels=line or MOST_PIXELS
    )
    return Spaces(
        Summary.zeros(count),
        *views,
        np.zeros((count, 1 << math.floor(math.log2(blocks))), np.int32),
        Block.zeros(count, blocks),
        np.zeros((count, blocks, MASKS, layers), np.uint64),
        np.zeros((count, blocks, 64 * layers), np.uint16),
        np.zeros((count, blocks, 64 * layers * mapping), np.uint8),
        np.zeros((count, blocks), np.int32),
    )


@inlined
def space_of(spaces: Spaces, index: int) -> Space:
    summary = spaces.summaries[index]
    voxels = Voxels(
        summary.pool,
        spaces.heads[index],
        spaces.blocks[index],
        spaces.masks[index],
        spaces.codes[index],
        spaces.costs[index],
    )
    return Space(
        summary, FreeSpace(summary.history, spaces.poses[index], spaces.depths[index]), voxels, spaces.near[index]
    )


@kernel
def local_reach(config: Config) -> float:
    """How far from the vehicle obstacles matter to the longest stop (m), with half a second between frames.

    However short the stop, what lies just above or below the way must be noted before it leaves the image.
    """
    stop = stopping_distance(config, config.limits.max_speed, 0.5) + config.clear_radius
    return min(max(stop, config.cameras.apex + 6 * config.clear_radius), config.perception.max_range)


@array_kernel
def update_space(config: Config, space: Space, views: Views, scan: Array, motion: Motion) -> None:
    """Take in a frame. `scan` is that frame's, by which the things that move are told from the rest."""
    summary, here, local = space.summary, point_of(motion), local_reach(config)
    if not summary.started:
        summary.started, summary.history.kept, summary.frames, summary.sight = True, 0, 0, math.inf
        summary.tracks.sightings[:], summary.noisy = 0.0, False
        clear_voxels(space.voxels, config.cell)
    summary.level_only = views.poses[0].width > 0 and views.poses[0].fy == 0
    for view in views.poses:
        summary.noisy |= view.width > 0 and view.has_holes > 0
    mapped = min(0.9 * config.perception.max_range, _NOISY_RANGE if summary.noisy else math.inf)
    far = max(mapped, local) if space.voxels.costs.shape[1] else local
    reach, summary.frames = Reach(far if summary.level_only else local, far, summary.frames), summary.frames + 1
    _update_sight(config, summary, views, motion)
    keep_frame(config, space.free, views, motion)
    update_tracks(summary.tracks, scan, motion)
    mark_movers(summary.tracks, scan, motion, summary.movers)
    make_room(space.voxels, here, local + block_radius(summary.pool))
    forget_seen_through(config, space.voxels, views, here, reach)
    mark_hits(config, space.voxels, views, motion, reach, summary.movers)
    if space.voxels.costs.shape[1] and not summary.level_only:
        presume_surfaces(config, space.voxels, space.free, views, here)
    _list_near(space, here, local)


@kernel
def _update_sight(config: Config, summary: Summary, views: Views, motion: Motion) -> None:
    """By the camera that looks most nearly ahead."""
    heading, best = Point(math.cos(motion.yaw), math.sin(motion.yaw), 0.0), 0.5
    for view in views.poses:
        if view.width > 0 and dot(view.forward, heading) > best:
            best = dot(view.forward, heading)
            summary.sight = config.safety.thinnest * view.focal + dot(minus(view.position, point_of(motion)), heading)


@kernel
def _list_near(space: Space, here: Point, reach: float) -> None:
    summary, pool = space.summary, space.voxels.pool
    summary.near_count, reach = 0, reach + block_radius(pool)
    for index in range(pool.top):
        block = space.voxels.blocks[index]
        if block.filled and distance(block_centre(pool, block), here) < reach:
            space.near[summary.near_count] = index
            summary.near_count += 1


def occupied_points(spaces: Spaces, index: int, box: Bounds = _EVERYWHERE) -> Array:
    """[n, 3]: a vehicle's points that are not known to move, in odom; of the blocks that reach into `box`."""
    pool, masks = spaces.summaries[index].pool, spaces.masks[index]
    made = spaces.blocks[index, : pool.top]
    corners = np.column_stack([made[axis] for axis in "xyz"]) * (side := pool.cell * np.array([8, 8, masks.shape[2]]))
    within = (corners + side >= (box.x_min, box.y_min, box.z_min)) & (corners <= (box.x_max, box.y_max, box.z_max))
    filled = np.flatnonzero(made["filled"] & within.all(axis=1))
    still = masks[filled, OCCUPIED] & ~masks[filled, MOVING]
    rows, places = np.unpackbits(still.view(np.uint8), axis=1, bitorder="little").nonzero()
    blocks = SimpleNamespace(**{axis: spaces.blocks[index][axis][filled[rows]] for axis in "xyz"})
    codes = spaces.codes[index, filled[rows], places].astype(np.int64)
    return np.column_stack(stored_point(pool, blocks, places, codes))  # type: ignore[arg-type]


@compiled
def update_one(configs: Array, spaces: Spaces, index: int, views: Views, scan: Array, motion: Motion) -> None:
    update_space(configs[0], space_of(spaces, index), views, scan, motion)
