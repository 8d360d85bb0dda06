"""From a depth image to a grid of cells, and from cells to a view's codes.

A cell is a float32: the depth (m) of its nearest return, up to FAR, or 0 for a hole, which has no return. A negative
cell had no return either, but is taken to be free that far.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from uav_core.config import Config
from uav_core.jit import compiled
from uav_core.kernel import FAR, Array, kernel
from uav_core.motion import Point, distance, dot, minus, moved, point_of
from uav_core.state import NANOSECONDS, State
from uav_perception.gaps import fill_gaps
from uav_perception.holes import fill_from_ground
from uav_perception.lens import Lens
from uav_perception.specks import despeckled, drop_blobs, smooth
from uav_perception.views import BEYOND, View, depth_code, depth_unit, pixel_ray

_TOO_NEAR = 0.1  # m: where an obstacle is put that is too near to measure, unless the airframe reaches further


class Shot(NamedTuple):
    lens: Lens
    depth: Array  # along the optical axis: float32 metres or uint16 millimetres; 0 and NaN are no return
    state: State  # the vehicle's when the image was taken


def view_of(config: Config, lens: Lens, state: State, camera: int) -> View:
    pose, view = state.rotation @ lens.mount, View.zeros(1)
    pose[:, 0] += state.position
    vectors, size = map(tuple, pose.T.tolist()), lens.pooled_shape[::-1]
    view[0] = (state.stamp / NANOSECONDS, *vectors, *lens.pooled, lens.focal, depth_unit(config), *size, camera, 0)
    return view[0]


def cells_of(config: Config, shot: Shot, view: View) -> Array:
    """It also sets `view.has_holes`. By REP 117, -inf is an obstacle too near to measure."""
    ahead = dot(minus(point_of(view.position), Point(*shot.state.position)), point_of(view.forward))
    too_near = max(config.perception.self_radius - ahead + _TOO_NEAR / 2, _TOO_NEAR)
    depth = shot.lens.undistorted(shot.depth)
    depth = np.ascontiguousarray(despeckled(depth, too_near) if config.perception.despeckle else depth.view())
    depth.flags.writeable = False  # as a message's pixels are, so that one compiled version serves
    cells = np.empty(shot.lens.pooled_shape, np.float32)
    view.has_holes = _pool(depth, 0.001 if depth.dtype == np.uint16 else 1.0, too_near, shot.lens.pool, cells)
    return cells


@kernel
def _keep_slits(row: Array, empty: Array, pool: int) -> None:
    """A post that returns nothing must not vanish in the pooling, so a cell that it half covers becomes a hole.

    That is done only where a whole cell beside it holds the same surface, so that no obstacle is lost.
    """
    for column in range(1, len(row) - 1):
        if 2 * empty[column] >= pool:
            for other in (column - 1, column + 1):
                if 2 * empty[other] < pool and 0 < row[other] < 1.1 * row[column]:
                    row[column] = 0


@kernel
def _drop_airframe(view: View, cells: Array, centre: Point, airframe: float) -> bool:
    """Make holes of the returns from the vehicle itself, and say whether there were any."""
    furthest, dropped = airframe + distance(view.position, centre), False
    for row in range(view.height):
        for column in range(view.width):
            depth = cells[np.uintp(row), np.uintp(column)]
            if 0 < depth < furthest:
                point = moved(view.position, pixel_ray(view, column, row), depth)
                if distance(point, centre) < airframe:
                    cells[row, column], dropped = 0, True
    return dropped


@compiled
def _pool(depth: Array, metres: float, too_near: float, pool: int, cells: Array) -> bool:
    """Fill `cells`, and return whether any is a hole."""
    (height, width), nothing, near = cells.shape, np.float32(2 * FAR), np.float32(too_near)
    nearest, empty = np.empty(width * pool, np.float32), np.zeros(width + 2, np.int64)
    for row in range(height):
        nearest[:] = nothing
        for line in range(row * pool, min((row + 1) * pool, len(depth))):
            for column in range(depth.shape[1]):
                value = np.float32(depth[line, column])
                value = min(value, np.float32(FAR)) if value > 0 else near if value == -np.inf else nothing
                nearest[column] = value if value < nearest[column] else nearest[column]
        for column in range(width):
            least, empty[column] = nothing, 0
            for part in range(pool):
                least = min(least, nearest[np.uintp(column * pool + part)])
                empty[column] += nearest[np.uintp(column * pool + part)] == nothing
            cells[row, column] = least * np.float32(metres) if least < nothing else 0
        if pool > 1:
            _keep_slits(cells[row], empty, pool)
    return bool(np.count_nonzero(cells) < cells.size)


@compiled
def encode(
    configs: Array, raw: Array, view: View, before: Array, earlier: View, centre: Point, reach: float, codes: Array
) -> None:
    """Clean a copy of the cells, and write their codes.

    `before` and `earlier` are the camera's last cells and view, and `reach` is how far it gives returns (m).
    """
    config, cells = configs[0], raw.copy()
    dropped = _drop_airframe(view, cells, centre, config.perception.self_radius)
    if view.has_holes:  # a camera with none is not a stereo one, and every return of its is real
        drop_blobs(view, cells, earlier, before)
        smooth(cells)
        fill_from_ground(view, cells, reach)
    if view.has_holes or dropped:
        fill_gaps(view, cells, config.safety.thinnest)
    for pixel, cell in enumerate(cells.ravel()):
        code = depth_code(view, float(abs(cell)))
        codes[np.uintp(pixel)] = code if cell > 0 else code & BEYOND
