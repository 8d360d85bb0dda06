"""A view: one cleaned depth image with its pose, and what it says of a point.

Depths are uint16 codes. The code times `unit` is how far the pixel's ray is free, along the optical axis. The lowest
bit says that an obstacle stands there, and 0 that nothing is known.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from uav_core.config import Config
from uav_core.kernel import Array, kernel
from uav_core.motion import Point, dot, minus
from uav_core.settings.cameras import FURTHEST_MOUNT
from uav_core.struct import Struct

MOST_VIEWS = 4  # in a frame
MOST_PIXELS = 40_960  # in a view
SKY = 60.0  # m: a return from further off is how a camera says that nothing is there
SPECK = 5  # pixels, or cells: a return that is shorter than this may be false, and a shorter gap is filled
BEYOND = 65_534  # the code of a ray that is free as far as perception reaches
OUT_OF_VIEW, FREE, HIDDEN, NO_RETURN = range(4)


class View(Struct):
    t: float  # s
    position: Point  # in odom, as are the optical frame's axes
    right: Point
    down: Point
    forward: Point
    fx: float  # pixels
    fy: float  # 0 for a level line of ranges, which takes what it hits to be upright and endless
    cx: float  # pixels from the image's left edge
    cy: float  # and from its top edge
    focal: float  # of the image itself, before its pixels were pooled
    unit: float  # m
    width: int  # 0 if the camera gave nothing in this frame
    height: int
    camera: int  # its place in `cameras.active`
    has_holes: int  # 1 if the image had any, as a stereo camera's do


class Views(NamedTuple):
    """Those of one frame."""

    poses: Array  # of View
    depths: Array  # [view, pixel], row after row


def make_views(*batch: int, count: int = MOST_VIEWS, pixels: int = MOST_PIXELS) -> Views:
    return Views(View.zeros(*batch, count), np.zeros((*batch, count, pixels), np.uint16))


@kernel
def depth_unit(config: Config) -> float:
    return (config.perception.max_range + FURTHEST_MOUNT) / BEYOND


@kernel
def depth_code(view: View, depth: float) -> int:
    """Of a return."""
    return int(depth / view.unit) | 1 if depth < (BEYOND - 1) * view.unit else BEYOND


@kernel
def project(view: View, point: Point) -> tuple[float, float, float]:
    """The column and row, from the image's corner, and the depth (m). The depth is 0 if the point is out of view."""
    offset = minus(point, view.position)
    depth = dot(offset, view.forward)
    if depth < 1e-3:
        return 0.0, 0.0, 0.0
    u, v = view.cx + view.fx * dot(offset, view.right) / depth, view.cy + view.fy * dot(offset, view.down) / depth
    return u, v, depth if 0 <= u < view.width and 0 <= v < view.height else 0.0


@kernel
def pixel_ray(view: View, column: int, row: int) -> Point:
    """From the camera through a pixel's centre to a depth of 1 m, in odom."""
    right = (column + 0.5 - view.cx) / view.fx
    down = (row + 0.5 - view.cy) / view.fy if view.fy > 0 else 0.0
    return Point(
        view.forward.x + right * view.right.x + down * view.down.x,
        view.forward.y + right * view.right.y + down * view.down.y,
        view.forward.z + right * view.right.z + down * view.down.z,
    )


@kernel
def nearest_code(view: View, depths: Array, u: float, v: float, half_u: float, half_v: float) -> int:
    """The least code among the pixels that a rectangle touches, as far as it lies in the image."""
    first, end = int(max(u - half_u, 0.0)), min(int(u + half_u) + 1, view.width)
    least = np.uint16(BEYOND)
    for row in range(int(max(v - half_v, 0.0)), min(int(v + half_v) + 1, view.height)):
        for pixel in range(row * view.width + first, row * view.width + end):
            least = min(least, depths[np.uintp(pixel)])  # unsigned, so that the loop has no test for index < 0
    return int(least)


@kernel
def look_at(view: View, depths: Array, point: Point, half: float, behind: float) -> tuple[int, float]:
    """What a view shows of a square round `point` that faces the camera and is 2 `half` wide; and at what depth.

    It is free only if the view sees `behind` metres past it.
    """
    u, v, depth = project(view, point)
    if depth == 0:
        return OUT_OF_VIEW, 0.0
    code = nearest_code(view, depths, u, v, view.fx * half / depth, view.fy * half / depth)
    return FREE if code * view.unit > depth + behind else HIDDEN if code & 1 else NO_RETURN, depth
