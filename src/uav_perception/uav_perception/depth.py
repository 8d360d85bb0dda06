"""From depth images to views."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from uav_core.config import Config
from uav_core.jit import compiled
from uav_core.kernel import FAR, Array, kernel
from uav_core.motion import Point, distance, moved
from uav_core.scan import BIN_WIDTH
from uav_core.settings.cameras import Camera
from uav_core.state import NANOSECONDS, State
from uav_perception.views import BEYOND, MOST_PIXELS, View, Views, depth_code, depth_unit, pixel_ray

_CELL_ANGLE = 0.6 * BIN_WIDTH  # pixels are pooled to about this size, each group keeping its nearest
_SPECK = 5  # pixels: a return that is shorter than this is a speck, and a gap that is shorter is filled


class Lens:
    """What stays the same from one of a camera's images to the next."""

    def __init__(self, camera: Camera, width: int, height: int, intrinsics: tuple[float, float, float, float]) -> None:
        self.shape = (height, width)
        self.mount = camera.mount
        fx, fy, cx, cy = intrinsics
        self.pool = max(round(_CELL_ANGLE * min(fx, fy)), 1)
        while math.ceil(width / self.pool) * math.ceil(height / self.pool) > MOST_PIXELS:
            self.pool += 1
        self.pooled = (fx / self.pool, fy / self.pool, (cx + 0.5) / self.pool, (cy + 0.5) / self.pool)

    @classmethod
    def of(cls, camera: Camera) -> Lens:
        """Of a simulated camera."""
        return cls(camera, camera.width, camera.height, camera.intrinsics())


class Shot(NamedTuple):
    lens: Lens
    depth: Array  # along the optical axis: float32 metres or uint16 millimetres; 0 and NaN are no return
    state: State  # the vehicle's when the image was taken


def fill_views(config: Config, shots: Sequence[Shot], views: Views) -> None:
    views.poses["width"] = 0
    for index, (lens, depth, state) in enumerate(shots):
        pose = state.rotation @ lens.mount
        pose[:, 0] += state.position
        height, width = (math.ceil(side / lens.pool) for side in lens.shape)
        vectors = map(tuple, pose.T.tolist())
        views.poses[index] = (state.stamp / NANOSECONDS, *vectors, *lens.pooled, depth_unit(config), width, height)
        depth = _despeckled(depth) if config.perception.despeckle else depth.view()
        depth = np.ascontiguousarray(depth)
        depth.flags.writeable = False  # as a message's pixels are, so that one compiled version serves
        metres = 0.001 if depth.dtype == np.uint16 else 1.0
        centre, airframe = Point(*state.position.tolist()), config.perception.self_radius
        _encode(depth, metres, lens.pool, centre, airframe, views.poses[index], views.depths[index])


def _despeckled(depth: Array) -> Array:
    # With no return made the furthest of all, a minimum passes over holes. For integers, 0 - 1 wraps round.
    whole = depth.dtype == np.uint16
    keys = (
        depth - np.uint16(1) if whole else np.where(depth > 0, np.minimum(depth, np.float32(FAR / 2)), np.float32(FAR))
    )
    keys = cv2.min(_lines(keys, (_SPECK, 1), (1, 3)), _lines(keys, (1, _SPECK), (3, 1)))
    return keys + np.uint16(1) if whole else keys * (keys < FAR)


def _lines(keys: Array, along: tuple[int, int], across: tuple[int, int]) -> Array:
    """What is near for a whole run of pixels. Widening first keeps a thin trunk that leans or has holes."""
    widened = cv2.erode(keys, np.ones(across, np.uint8))
    return cv2.dilate(widened, np.ones(along, np.uint8), borderType=cv2.BORDER_CONSTANT, borderValue=FAR)


@kernel
def _gap(codes: Array, pixel: int, stride: int, before: int, after: int) -> int:
    """The nearer of the returns that end a gap along a row or a column; 0 if the gap is too long to fill."""
    gap, least = 1, BEYOND + 1
    for step, room in ((-stride, before), (stride, after)):
        for count in range(1, min(room, _SPECK) + 1):
            if codes[pixel + count * step] > 0:
                least = min(least, codes[pixel + count * step])
                break
            gap += 1
    return least & BEYOND if gap < _SPECK and least <= BEYOND else 0


@kernel
def _drop_airframe(view: View, codes: Array, centre: Point, airframe: float) -> None:
    furthest = (airframe + distance(view.position, centre)) / view.unit
    for pixel in range(view.width * view.height):
        if 0 < codes[pixel] < furthest:
            ray = pixel_ray(view, pixel % view.width, pixel // view.width)
            if distance(moved(view.position, ray, codes[pixel] * view.unit), centre) < airframe:
                codes[pixel] = 0


@compiled
def _encode(depth: Array, metres: float, pool: int, centre: Point, airframe: float, view: View, codes: Array) -> None:
    width, height, nothing = view.width, view.height, np.float32(2 * FAR)
    nearest, filled, holes = np.empty(width * pool, np.float32), np.zeros(width * height, np.uint16), 0
    for row in range(height):
        nearest[:] = nothing
        for line in range(row * pool, min((row + 1) * pool, len(depth))):
            for column in range(depth.shape[1]):
                value = np.float32(depth[line, column])
                value = min(value, np.float32(FAR)) if value > 0 else nothing
                nearest[column] = value if value < nearest[column] else nearest[column]
        for column in range(width):
            least = nothing
            for part in range(pool):
                least = min(least, nearest[np.uintp(column * pool + part)])
            codes[np.uintp(row * width + column)] = depth_code(view, float(least) * metres) if least < nothing else 0
    _drop_airframe(view, codes, centre, airframe)
    for pixel in range(width * height):
        if codes[pixel] == 0:
            row, column = pixel // width, pixel % width
            filled[pixel] = min(
                _gap(codes, pixel, 1, column, width - 1 - column), _gap(codes, pixel, width, row, height - 1 - row)
            )
            holes += 1
    for pixel in range(width * height if holes else 0):
        codes[pixel] |= filled[pixel]
    if holes == width * height:  # a failed capture says nothing, and so casts no doubt on earlier views
        view.width = 0
