"""What a missing return means. It is the sky, or too far, or a surface that gives none: so by itself it is unknown.

But whatever stands on the ground hides the ground behind it. A hole is therefore free as far off as the return that
lies just beneath it, if the hole is open to the top of the image, or if the ground fades into it at the end of the
camera's reach. Any other hole among returns stays unknown. Ground that ends well within reach ends at an obstacle.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from uav_core.geometry import clip, length
from uav_core.kernel import FAR, Array, array_kernel, kernel
from uav_core.motion import Point, dot
from uav_perception.views import SKY, View, pixel_ray

_TRUSTED = 0.88  # of the range of a last return, which is the noisiest that a camera gives
_FADING = 0.7  # of a camera's reach: returns that end beyond this have ended for their distance
_STEP = 0.7  # cells between the samples of an upright plane, and between planes
_BASE = 6  # samples over which the ground must be seen to recede
_RIM = 0.15  # of the image at each side, where real cameras lose returns for no outward reason
_UNSET = np.float32(FAR)


class Plane(NamedTuple):
    """Scratch for the samples of one upright plane through the camera, from the lowest up."""

    rows: Array
    columns: Array
    scales: Array  # depth along the optical axis for a metre of level range
    rises: Array  # height for a metre of level range
    ranges: Array  # level, in m; 0 in a hole, or right beside one


@array_kernel
def fill_from_ground(view: View, cells: Array, reach: float) -> None:
    level = length(view.forward.x, view.forward.y)
    # A camera that reports the sky as far away does not mean "far away" by a hole.
    sky_is_a_hole = bool(np.count_nonzero(cells >= SKY) < 0.01 * cells.size)
    if level < 0.5:
        return
    ahead = Point(view.forward.x / level, view.forward.y / level, 0.0)
    left, right, low, high = _extent(view, ahead)
    step = _STEP / max(view.fx, view.fy)
    size = int((high - low) / step) + 1
    plane = Plane(np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size), np.empty(size), np.empty(size))
    free, solid = np.full(cells.shape, _UNSET), np.zeros(cells.shape, np.bool_)
    for aside in np.arange(left, right, step):
        way = Point(ahead.x + aside * ahead.y, ahead.y - aside * ahead.x, low)
        count = _sample(view, cells, way, step, plane)
        _judge(view, plane, count, reach, sky_is_a_hole, free, solid)
    for row in range(view.height):
        for column in range(view.width):
            if cells[row, column] == 0 and 0 < free[row, column] < _UNSET:
                cells[row, column] = free[row, column] if solid[row, column] else -free[row, column]


@kernel
def _extent(view: View, ahead: Point) -> tuple[float, float, float, float]:
    """The least and most of the image's tangents, to the right of `ahead` and then upwards."""
    left = right = low = high = 0.0
    for column in (0, view.width - 1):
        for row in (0, view.height - 1):
            ray = pixel_ray(view, column, row)
            along = max(dot(ray, ahead), 1e-3)
            aside, up = clip((ray.x * ahead.y - ray.y * ahead.x) / along, -2.5, 2.5), clip(ray.z / along, -2.5, 2.5)
            left, right, low, high = min(left, aside), max(right, aside), min(low, up), max(high, up)
    return left, right, low, high


@kernel
def _sample(view: View, cells: Array, way: Point, step: float, plane: Plane) -> int:
    """Fill `plane` with the cells that the rays from `way` upwards pass through, and return how many."""
    depth, right, down = dot(way, view.forward), dot(way, view.right), dot(way, view.down)
    per_level, count = 1 / length(way.x, way.y), 0
    du, dv = (1, 0) if abs(view.down.z) > abs(view.right.z) else (0, 1)
    for index in range(len(plane.rows)):
        up = index * step
        along = depth + up * view.forward.z
        if along < 0.1:
            continue
        u = view.cx + view.fx * (right + up * view.right.z) / along
        v = view.cy + view.fy * (down + up * view.down.z) / along
        if 0 <= u < view.width and 0 <= v < view.height:
            row, column = int(v), int(u)
            counts = cells[row, column] > 0 and _has_sides(cells, row, column, du, dv)
            scale = along * per_level
            plane.rows[count], plane.columns[count], plane.scales[count] = row, column, scale
            plane.rises[count] = (way.z + up) * per_level
            plane.ranges[count] = cells[row, column] / scale if counts else 0.0
            count += 1
    return count


@kernel
def _has_sides(cells: Array, row: int, column: int, du: int, dv: int) -> bool:
    """Whether there are returns to both sides. In a rolled image a thin post is a staircase, which planes cross."""
    for side in (-1, 1):
        found = False
        for along in (0, -1, 1):
            v, u = row + side * dv + along * du, column + side * du + along * dv
            found = found or cells[min(max(v, 0), cells.shape[0] - 1), min(max(u, 0), cells.shape[1] - 1)] > 0
        if not found:
            return False
    return True


@kernel
def _judge(view: View, plane: Plane, count: int, reach: float, sky_is_a_hole: bool, free: Array, solid: Array) -> None:
    """Lower `free` to the depth that this plane allows each of its holes, and mark those that are an obstacle."""
    ranges, first, lowest = plane.ranges, 0, -1
    while first < count:
        if ranges[first] > 0:
            first, lowest = first + 1, first if lowest < 0 else lowest
            continue
        end = first
        while end < count and ranges[end] == 0:
            end += 1
        beneath, obstacle, last = 0.0, False, first - 1
        if lowest >= 0:
            beneath, base = ranges[last], ranges[max(last - _BASE, lowest)]
            for other in range(max(last - 2, lowest), last):  # one false return must not open the way
                beneath = min(beneath, ranges[other]) if ranges[other] > 0 else beneath
            receding, faded = 0 < base < beneath / 1.03, beneath * plane.scales[last] > _FADING * reach
            floor, height = ranges[lowest] * plane.rises[lowest], ranges[last] * plane.rises[last]
            on_ground = ranges[lowest] < ranges[last] and abs(height - floor) < -0.15 * floor
            central = abs(plane.columns[last] / view.width - 0.5) < 0.5 - _RIM
            obstacle = on_ground and receding and central and not faded and beneath < SKY and plane.rises[end - 1] > 0
            if not obstacle and not (sky_is_a_hole and (end == count or (faded and (receding or on_ground)))):
                beneath = 0.0
        for index in range(first, end):
            row, column = plane.rows[index], plane.columns[index]
            depth = _TRUSTED * beneath * plane.scales[index]
            if depth < free[row, column]:
                free[row, column], solid[row, column] = depth, obstacle
        first = end
