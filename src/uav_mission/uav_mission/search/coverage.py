"""The ground that the detector has really seen: a square grid [row, column] over the area."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_core.geometry import rotate
from uav_core.kernel import Array, array_kernel, bearing_of, kernel
from uav_core.motion import Bounds, Motion
from uav_core.scan import bin_of, sees_free, shadowed, shadows

SEEN = 3  # a cell counts the frames that showed it, up to this; one glance could miss a target
OUTSIDE, CLOSED = 4, 5  # not in the area; inside an obstacle, or with no way to it
MAX_SIDE = 1024  # cells
MAX_EXTENT = 4000.0  # m: beyond this, cells are too coarse for the detector's range
_SURROUND = 12.0  # m of grid round the area, for ways round obstacles on its edge


class Coverage(NamedTuple):
    cells: Array
    hidden: Array  # for each cell, the frames in which it was in range but behind something
    x: float  # of the grid's corner, in odom (m)
    y: float
    size: float  # of a cell (m)


def corners_of(config: Config) -> Array:
    """The area to search, in odom: the polygon, or else the bounds."""
    if config.search.polygon:
        corners = np.reshape(config.search.polygon, (-1, 2))
        if area_of(corners) < 1:
            raise UavnavError("search.polygon encloses no area; list its corners in order round its edge")
        return corners
    if not config.mission.bounds:
        raise UavnavError("a search needs an area: give bounds or a polygon")
    return rectangle(config.mission.bounds)


def rectangle(bounds: tuple[float, ...]) -> Array:
    return np.array(bounds, float)[[[0, 1], [2, 1], [2, 3], [0, 3]]]


def area_of(corners: Array) -> float:
    x, y = corners.T
    return float(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2)


def extent_of(corners: Array, start: tuple[float, float]) -> float:
    return float(np.ptp(np.vstack((corners, start)), axis=0).max())


def side_for(extent: float) -> int:
    """Cells across the grid for an area that, with the start, spans `extent` metres."""
    if extent > MAX_EXTENT:
        raise UavnavError(f"the search area and the start span {extent:.0f} m, more than the limit of {MAX_EXTENT:.0f}")
    return min(math.ceil(extent + 2 * _SURROUND), MAX_SIDE)


def lay_out(cells: Array, hidden: Array, corners: Array, start: tuple[float, float], fence: Bounds) -> Coverage:
    """Fill `cells` for a search that has seen nothing."""
    points = np.vstack((corners, start))
    low = points.min(axis=0) - _SURROUND
    size = max(float((points.max(axis=0) + _SURROUND - low).max()) / len(cells), 1.0)
    cells[:], hidden[:] = OUTSIDE, 0
    import cv2  # here, since it would add 25 MB to a mission node that does not search

    cv2.fillPoly(cells, [np.round(((corners - low) / size - 0.5) * 16).astype(np.int32)], (0,), shift=4)
    x, y = low[:, None] + (np.arange(len(cells)) + 0.5) * size
    cells[(y < fence.y_min) | (y > fence.y_max)] = OUTSIDE
    cells[:, (x < fence.x_min) | (x > fence.x_max)] = OUTSIDE
    if (cells == OUTSIDE).all():
        raise UavnavError("the search area is empty, or lies outside the bounds")
    return Coverage(cells, hidden, float(low[0]), float(low[1]), size)


@kernel
def centre_of(coverage: Coverage, row: int, column: int) -> tuple[float, float]:
    return coverage.x + (column + 0.5) * coverage.size, coverage.y + (row + 0.5) * coverage.size


@kernel
def cell_at(coverage: Coverage, x: float, y: float) -> tuple[int, int]:
    last = len(coverage.cells) - 1
    return min(max(int((y - coverage.y) / coverage.size), 0), last), min(
        max(int((x - coverage.x) / coverage.size), 0), last
    )


@kernel
def sure_range(config: Config, coverage: Coverage, detector_range: float) -> float:
    """The range within which all of a cell is in the detector's."""
    return max(min(detector_range, config.perception.max_range) - 0.6 * coverage.size, coverage.size)


@array_kernel
def mark_seen(config: Config, coverage: Coverage, scan: Array, motion: Motion, reach: float) -> None:
    cells, hidden, cos, sin = coverage.cells, coverage.hidden, math.cos(motion.yaw), math.sin(motion.yaw)
    far, apex = config.perception.max_range, config.cameras.apex
    shade = shadows(scan, apex)
    low, high = cell_at(coverage, motion.x - far, motion.y - far), cell_at(coverage, motion.x + far, motion.y + far)
    for row in range(low[0], high[0] + 1):
        for column in range(low[1], high[1] + 1):
            if cells[row, column] >= SEEN:
                continue
            x, y = centre_of(coverage, row, column)
            forward, left = rotate(x - motion.x, y - motion.y, cos, -sin)
            square = forward * forward + left * left
            if scan[bin_of(bearing_of(forward, left))] ** 2 < square or shadowed(shade, apex, forward, left):
                hidden[row, column] = min(hidden[row, column] + 1, 255)
            elif square < reach * reach and sees_free(scan, apex, forward, left):
                cells[row, column] += 1
            elif square < far * far and sees_free(scan, apex, forward, left):
                hidden[row, column] = 0  # open ground, though beyond the detector


def share_seen(cells: Array) -> float:
    """Of the area's ground, leaving out what is known to be inside obstacles or cut off."""
    return float((cells == SEEN).sum() / max((cells <= SEEN).sum(), 1))


def as_occupancy(cells: Array) -> Array:
    """For an OccupancyGrid: 0 seen, 100 not seen, 50 closed, -1 outside the area."""
    return np.array([100] * SEEN + [0, -1, 50], np.int8)[cells]
