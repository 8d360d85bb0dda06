"""The scan: a slice of the model of space, through the vehicle and along its way to the waypoint."""

from __future__ import annotations

import math

import numpy as np

from uav_core.config import Config
from uav_core.geometry import clip, length, rotate
from uav_core.jit import compiled
from uav_core.kernel import Array, bearing_of, kernel, lowest_bit
from uav_core.motion import Motion, Point, level_distance, minus, moved, point_of
from uav_core.scan import BIN_WIDTH, BINS, COS, SIN, bin_of
from uav_core.stopping import stopping_distance
from uav_perception.space import Space, Spaces, space_of
from uav_perception.views import View, Views, pixel_ray, project
from uav_perception.voxels import MOVING, OCCUPIED, block_centre, stored_point

_HORIZON_ROWS = 3  # above and below the horizon, in which a bearing needs two returns to count as seen
_STEEPEST = 1.25  # times the route's gradient, to regain the route after falling off it


@kernel
def gradient_to(config: Config, motion: Motion, waypoint: Point) -> float:
    """The rise over run at which the vehicle makes for a waypoint; 0 if that has no height."""
    if math.isnan(waypoint.z):
        return 0.0
    steepest = _STEEPEST * config.limits.gradient
    return clip((waypoint.z - motion.z) / max(level_distance(waypoint, point_of(motion)), 1e-3), -steepest, steepest)


@kernel
def slice_scan(config: Config, space: Space, views: Views, motion: Motion, waypoint: Point, scan: Array) -> None:
    """Fill `scan` from a frame's views, and from the obstacles that have left the top or bottom of the images."""
    gradient, half = gradient_to(config, motion, waypoint), config.perception.half_height
    if not math.isnan(waypoint.z):  # a route passes closely over and under things, which must not look like walls
        half = min(half, config.vehicle.radius + config.safety.margin / 2)
    scan[:] = np.nan
    for index in range(len(views.poses)):
        if views.poses[index].width > 0:
            _clear_horizon(config, views.poses[index], views.depths[index], motion, scan)
    for index in range(len(views.poses)):
        if views.poses[index].width > 0:
            _add_hits(config, views.poses[index], views.depths[index], motion, gradient, half, scan)
    if space.summary.started and not space.summary.level_only:
        _add_remembered(config, space, views, motion, gradient, half, scan)


@kernel
def _clear_horizon(config: Config, view: View, depths: Array, motion: Motion, scan: Array) -> None:
    """A bearing is seen if its horizon is in the image, and has returns or is free for the length of a stop."""
    enough = min(stopping_distance(config, config.limits.max_speed, 0.0), config.perception.max_range) / view.unit
    cos, sin = math.cos(motion.yaw), math.sin(motion.yaw)
    middle = bin_of(bearing_of(view.forward.x, view.forward.y) - motion.yaw)
    spread = BINS // 4 if view.fy > 0 else int(math.atan(view.width / 2 / view.fx) / BIN_WIDTH) + 2
    for turn in range(middle - spread, middle + spread):
        index = turn % BINS
        east, north = rotate(COS[index], SIN[index], cos, sin)
        u, v, depth = project(view, moved(view.position, Point(east, north, 0.0), 1.0))
        if depth == 0:
            continue
        returns = 0
        for row in range(int(v) - _HORIZON_ROWS, int(v) + _HORIZON_ROWS + 1):
            code = depths[min(max(row, 0), view.height - 1) * view.width + int(u)]
            returns += code & 1 or code > enough
            if returns == 2:
                scan[index] = np.inf
                break


@kernel
def _add_hits(
    config: Config, view: View, depths: Array, motion: Motion, gradient: float, half: float, scan: Array
) -> None:
    camera = minus(view.position, point_of(motion))
    highest = half + abs(gradient) * config.perception.max_range
    parts = math.ceil(1 / (view.fx * BIN_WIDTH))  # a pixel wider than a bin fills several
    for row in range(view.height):
        for column in range(view.width):
            code = depths[np.uintp(row * view.width + column)]
            if code & 1:
                offset = moved(camera, pixel_ray(view, column, row), code * view.unit)
                for part in range(parts if abs(offset.z) <= highest else 0):
                    aside = ((part + 0.5) / parts - 0.5) * code * view.unit / view.fx
                    _add_point(config, moved(offset, view.right, aside), motion.yaw, gradient, half, scan)


@kernel
def _add_point(config: Config, offset: Point, yaw: float, gradient: float, half: float, scan: Array) -> None:
    reach = length(offset.x, offset.y)
    if abs(offset.z - gradient * reach) <= half and reach <= config.perception.max_range:
        index = bin_of(bearing_of(offset.x, offset.y) - yaw)
        if not scan[index] < reach:
            scan[index] = reach


@kernel
def _add_remembered(
    config: Config, space: Space, views: Views, motion: Motion, gradient: float, half: float, scan: Array
) -> None:
    voxels, pool, here = space.voxels, space.voxels.pool, point_of(motion)
    for index in space.near[: space.summary.near_count]:
        block = voxels.blocks[index]
        centre = block_centre(pool, block)
        if abs(centre.z - here.z) > half + abs(gradient) * level_distance(centre, here) + 6 * pool.cell:
            continue
        for layer in range(voxels.masks.shape[2]):
            bits = voxels.masks[index, OCCUPIED, layer] & ~voxels.masks[index, MOVING, layer]
            while bits:
                place = 64 * layer + lowest_bit(bits)
                bits &= bits - np.uint64(1)
                point = stored_point(pool, block, place, voxels.codes[index, place])
                within = abs(point.z - here.z - gradient * level_distance(point, here)) <= half
                if within and not _in_view(views, point) and _in_view(views, Point(point.x, point.y, here.z)):
                    _add_point(config, minus(point, here), motion.yaw, gradient, half, scan)


@kernel
def _in_view(views: Views, point: Point) -> bool:
    seen = False
    for view in views.poses:
        seen = seen or project(view, point)[2] > 0
    return seen


@compiled
def slice_one(
    configs: Array, spaces: Spaces, index: int, views: Views, motion: Motion, waypoint: Point, scan: Array
) -> None:
    slice_scan(configs[0], space_of(spaces, index), views, motion, waypoint, scan)
