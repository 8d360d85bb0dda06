"""Depth images to the level scan."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from uav_core.config import Config
from uav_core.geometry import matrix_from_euler
from uav_core.kernel import Array
from uav_core.ros.readers import metres
from uav_core.scan import BIN_WIDTH, BINS, COS, SIN, bins_of
from uav_core.settings.cameras import FURTHEST_MOUNT, Camera
from uav_core.state import State

_CELL_ANGLE = 0.6 * BIN_WIDTH  # pixels are pooled to cells of about this size, each keeping its nearest
_ROW_STRIDE, _SAME_DEPTH = 6, 0.002  # down a column of one depth (within this share), every sixth cell will do
_SPECK, _HORIZON_ROWS = 5, 7  # pixels, rows
_HORIZON = np.stack((COS, SIN)).astype(np.float32)
_NOTHING = np.float32(1e6)  # m: stands in for a pixel with no return, since 0 x inf is NaN


class Lens:
    """What stays the same for all of a camera's images."""

    def __init__(self, camera: Camera, width: int, height: int, intrinsics: tuple[float, float, float, float]) -> None:
        self.shape, self.intrinsics = (height, width), intrinsics
        self.position, self.rotation = camera.position(), camera.rotation()
        fx, fy, cx, cy = intrinsics
        self.pool = max(round(_CELL_ANGLE * min(fx, fy)), 1)
        self.spread = math.ceil(1 / (fx * BIN_WIDTH))  # a pixel wider than a bin is repeated to fill them
        columns = np.arange(0, width, self.pool / self.spread)[: -(-width // self.pool) * self.spread]
        rows = np.arange(0, height, self.pool) + (self.pool - 1) / 2
        # Tangents right and down, of each cell.
        self.right = ((columns + (self.pool / self.spread - 1) / 2 - cx) / fx).astype(np.float32)
        self.down = ((rows - cy) / fy).astype(np.float32)
        upright = abs(self.rotation[2, 1]) > 0.8
        self.always = (np.arange(len(rows))[1:, None] % _ROW_STRIDE == 0) | (not upright)
        self.strip = (np.arange(_HORIZON_ROWS) - _HORIZON_ROWS // 2)[:, None] * self.pool


class View(NamedTuple):
    lens: Lens
    depth: Array  # along the optical axis: float32 metres or uint16 millimetres; 0 and NaN are no return
    state: State  # the vehicle's when the image was taken


def level_scan(config: Config, views: Iterable[View], now: State) -> Array:
    """The scan from where the vehicle is `now`, level whatever its attitude."""
    nearest = np.full(BINS, np.inf, np.float32)
    known = np.zeros(BINS, bool)
    to_level = matrix_from_euler(0.0, 0.0, -now.yaw)
    for lens, depth, state in views:
        body = to_level @ state.rotation
        axes = (body @ lens.rotation).astype(np.float32)
        origin = (body @ lens.position + to_level @ (state.position - now.position)).tolist()
        known[_seen_bearings(config, lens, depth, axes, origin)] = True
        x, y = _obstacle_points(config, lens, _cells(lens, depth, config.perception.despeckle), axes, origin)
        ranges = np.sqrt(x * x + y * y)
        ranges[(ranges > config.perception.max_range) | (ranges < config.perception.self_radius)] = np.inf
        np.minimum.at(nearest, bins_of(np.arctan2(y, x)), ranges)
    nearest[~known & (nearest == np.inf)] = np.nan
    return nearest


def _cells(lens: Lens, depth: Array, despeckle: bool) -> Array:
    """The nearest return in each cell, in metres."""
    whole = depth.dtype == np.uint16
    # With no return made the furthest of all, a minimum passes over holes. For integers, 0 - 1 wraps round.
    keys = depth - np.uint16(1) if whole else np.where(depth > 0, np.minimum(depth, _NOTHING), _NOTHING)
    if despeckle:
        keys = cv2.min(_lines(keys, (_SPECK, 1), (1, 3)), _lines(keys, (1, _SPECK), (3, 1)))
    if lens.pool > 1:
        keys = cv2.erode(keys, np.ones((lens.pool, lens.pool), np.uint8), anchor=(0, 0))[:: lens.pool, :: lens.pool]
    cells = (keys + np.float32(1)) * np.float32(0.001) if whole else keys
    return np.repeat(cells, lens.spread, axis=1) if lens.spread > 1 else cells


def _lines(keys: Array, along: tuple[int, int], across: tuple[int, int]) -> Array:
    """What is near for a whole run of pixels. Widening first keeps a thin trunk that leans or has holes."""
    widened = cv2.erode(keys, np.ones(across, np.uint8))
    return cv2.dilate(widened, np.ones(along, np.uint8), borderType=cv2.BORDER_CONSTANT, borderValue=float(_NOTHING))


def _obstacle_points(config: Config, lens: Lens, cells: Array, axes: Array, origin: list[float]) -> tuple[Array, Array]:
    """Level x and y of the cells at flight height, thinned where a column repeats itself, as on a wall."""
    heights = (axes[2, 0] * lens.right + axes[2, 2]) + (axes[2, 1] * lens.down)[:, None]
    heights *= cells
    heights += origin[2]
    # The depth of a point in range can pass the range by no more than the camera is from the centre.
    kept = cells < config.perception.max_range + FURTHEST_MOUNT
    kept &= np.abs(heights, out=heights) <= config.perception.half_height
    kept[1:] &= ~kept[:-1] | lens.always | (np.abs(cells[1:] - cells[:-1]) > _SAME_DEPTH * cells[1:])
    chosen = np.flatnonzero(kept)
    rows, columns = np.divmod(chosen, kept.shape[1])
    depth, right, down = cells.take(chosen), lens.right[columns], lens.down[rows]
    x = depth * (axes[0, 0] * right + axes[0, 1] * down + axes[0, 2]) + origin[0]
    return x, depth * (axes[1, 0] * right + axes[1, 1] * down + axes[1, 2]) + origin[1]


def _seen_bearings(config: Config, lens: Lens, depth: Array, axes: Array, origin: list[float]) -> Array:
    """The bins whose horizon is in the image and has returns. Seeing only the ground below it clears nothing."""
    fx, fy, cx, cy = lens.intrinsics
    height, width = lens.shape
    right, down, forward = axes[:2].T @ _HORIZON
    forward = np.maximum(forward, 1e-6)
    u, v = right / forward * fx + (cx + 0.5), down / forward * fy + (cy + 0.5)
    bins = np.flatnonzero((np.abs(u - width / 2) < width / 2) & (np.abs(v - height / 2) < height / 2))
    rows = np.minimum(np.maximum(v[bins].astype(np.intp) + lens.strip, 0), height - 1)
    returns = metres(depth[rows, u[bins].astype(np.intp)])
    airframe = (config.perception.self_radius - math.hypot(origin[0], origin[1])) * forward[bins]
    return bins[(returns > np.maximum(airframe, 0)).sum(axis=0) >= 2]
