"""Depth images to the level scan."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from uav_core.config import Config
from uav_core.geometry import matrix_from_euler
from uav_core.kernel import Array
from uav_core.ros.readers import metres
from uav_core.scan import BINS, COS, SIN, bins_of
from uav_core.settings.cameras import FURTHEST_MOUNT
from uav_core.state import State
from uav_perception.lens import Lens, Panorama, panorama_of

_SPECK = 5  # pixels
_SAME_DEPTH = 14  # low bits of a float32, which are at most 0.2% of it
_HORIZON = np.stack((COS, SIN)).astype(np.float32)
_NOTHING = np.float32(1e6)  # m: stands in for a pixel with no return, where pixels are pooled


class View(NamedTuple):
    lens: Lens
    depth: Array  # along the optical axis: float32 metres or uint16 millimetres; 0 and NaN are no return
    state: State  # the vehicle's when the image was taken


def level_scan(config: Config, views: Sequence[View], now: State) -> Array:
    """The scan from where the vehicle is `now`, level whatever its attitude."""
    scan = np.full(BINS, np.inf, np.float32)
    if not views:
        return scan * np.nan
    panorama = panorama_of(tuple(view.lens for view in views))
    poses = np.array([view.state.rotation for view in views]) @ panorama.mounts
    for pose, view in zip(poses, views):
        if view.state is not now:
            pose[:, 3] += view.state.position - now.position
    poses = matrix_from_euler(0.0, 0.0, -now.yaw) @ poses
    cells = np.zeros(panorama.down.shape, np.float32)
    for view, place in zip(views, panorama.places):
        cells[place] = _cells(view.lens, view.depth, config.perception.despeckle)
    x, y = _obstacle_points(config, panorama, cells, poses)
    ranges = np.sqrt(x * x + y * y)
    ranges[ranges < config.perception.self_radius] = np.inf
    np.minimum.at(scan, bins_of(np.arctan2(y, x)), ranges)
    return np.where(scan <= config.perception.max_range, scan, _blank_scan(config, panorama, views, poses))


def _cells(lens: Lens, depth: Array, despeckle: bool) -> Array:
    """The nearest return in each cell, in metres."""
    if despeckle or lens.pool > 1:
        whole = depth.dtype == np.uint16
        # With no return made the furthest of all, a minimum passes over holes. For integers, 0 - 1 wraps round.
        keys = depth - np.uint16(1) if whole else np.where(depth > 0, depth, _NOTHING)
        if despeckle:
            keys = cv2.min(_lines(keys, (_SPECK, 1), (1, 3)), _lines(keys, (1, _SPECK), (3, 1)))
        keys = cv2.erode(keys, np.ones((lens.pool, lens.pool), np.uint8), anchor=(0, 0))[:: lens.pool, :: lens.pool]
        depth = keys + np.uint16(1) if whole else keys
    return np.repeat(metres(depth), lens.spread, axis=1) if lens.spread > 1 else metres(depth)


def _lines(keys: Array, along: tuple[int, int], across: tuple[int, int]) -> Array:
    """What is near for a whole run of pixels. Widening first keeps a thin trunk that leans or has holes."""
    widened = cv2.erode(keys, np.ones(across, np.uint8))
    return cv2.dilate(widened, np.ones(along, np.uint8), borderType=cv2.BORDER_CONSTANT, borderValue=float(_NOTHING))


def _obstacle_points(config: Config, panorama: Panorama, cells: Array, poses: Array) -> Array:
    """Level x and y of the cells at flight height, thinned where a column repeats itself, as on a wall."""
    vectors = (poses.transpose(1, 0, 2).reshape(3, -1).astype(np.float32) @ panorama.basis).reshape(3, 3, -1)
    middle, per_down, start = vectors[2]
    heights = panorama.down * per_down
    heights += middle
    with np.errstate(invalid="ignore", over="ignore"):
        heights *= cells
    heights += start
    # As integers, positive floats keep their order; NaN, negative numbers and 0 - 1 come after them all.
    keys = cells.view(np.uint32) - np.uint32(1)
    kept = keys < np.float32(config.perception.max_range + FURTHEST_MOUNT).view(np.uint32)
    kept &= np.abs(heights, out=heights) <= config.perception.half_height
    keys >>= _SAME_DEPTH
    kept[1:] &= ~kept[:-1] | panorama.always[1:] | (keys[1:] != keys[:-1])
    chosen = kept.ravel().nonzero()[0]
    own = vectors[:2].take(panorama.columns.take(chosen), axis=2)
    return (own[:, 0] + own[:, 1] * panorama.down.take(chosen)) * cells.take(chosen) + own[:, 2]


def _blank_scan(config: Config, panorama: Panorama, views: Sequence[View], poses: Array) -> Array:
    """Clear where the horizon is in an image and has returns, and else unknown: the ground alone clears nothing."""
    rays = (panorama.projections @ poses[:, :2, :3].transpose(0, 2, 1)).astype(np.float32) @ _HORIZON
    pixels = rays[:, :2] / np.maximum(rays[:, 2:], 1e-6)
    framed = (pixels > 0) & (pixels < panorama.sizes)
    framed = framed[:, 0] & framed[:, 1] & (rays[:, 2] > 0)
    pixels = pixels.astype(np.intp)
    blank = np.full(BINS, np.nan, np.float32)
    for index, (view, (x, y, _)) in enumerate(zip(views, poses[:, :, 3].tolist())):
        bins = framed[index].nonzero()[0]
        u, v = pixels[index].take(bins, axis=1)
        rows = np.minimum(np.maximum(v + panorama.strips[index], 0), len(view.depth) - 1)
        airframe = config.perception.self_radius - math.hypot(x, y)
        returns = metres(view.depth[rows, u]) > (airframe * rays[index, 2, bins] if airframe > 0 else 0)
        blank[bins[returns.sum(axis=0) >= 2]] = np.inf
    return blank
