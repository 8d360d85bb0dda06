"""The `cloud` shape: each point fills its cell."""

from __future__ import annotations

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from uav_core.errors import UavnavError
from uav_core.kernel import Array
from uav_sim.geometry_files import kept
from uav_sim.geometry_files.checks import check_reach, field, length, suffix
from uav_sim.geometry_files.las import read_las
from uav_sim.geometry_files.pcd import read_pcd
from uav_sim.geometry_files.placement import Placement
from uav_sim.geometry_files.ply import read_ply_points

READERS: dict[str, Callable[[Path], Array]] = {
    ".las": read_las,
    ".laz": read_las,
    ".ply": read_ply_points,
    ".pcd": read_pcd,
}
DEFAULT_CELL = 0.2  # m
_CELLS = (DEFAULT_CELL, 0.3, 0.5, 1.0, 2.0)  # m: the choices for a cloud that came with no world file
_POINTS_PER_CELL = 4  # scattered at random, so many leave 2% of a surface's cells empty


def read_blocks(path: Path, fields: dict[str, Any], placement: Placement) -> Array:
    """The filled cells as boxes, one for each unbroken vertical run."""
    cell = field(fields, "cell", length, DEFAULT_CELL)
    points = kept.take(_read, path)
    placement.apply(points)
    numbers, corner, shape = _numbered(points, cell)
    del points  # the largest array, and the blocks may need its room
    breaks = np.flatnonzero(np.diff(numbers) > 1)
    bottoms, tops = numbers[np.r_[0, breaks + 1]], numbers[np.r_[breaks, -1]]
    blocks = np.empty((len(bottoms), 6))
    for axis, index in enumerate(np.unravel_index(bottoms, shape)):
        blocks[:, axis] = index + corner[axis]
    blocks[:, 3:] = blocks[:, :3] + 1
    blocks[:, 5] += tops - bottoms
    blocks *= cell
    return blocks


def likely_cell(path: Path) -> float:
    """The smallest cell at which the cloud's surfaces close up, from its points per square metre of ground."""
    points = kept.peek(_read, path)
    check_reach(points)
    coarsest = _CELLS[-1]
    squares = 1 + np.count_nonzero(np.diff(_numbered(points[:, :2], coarsest)[0]))
    density = len(points) / (squares * coarsest**2)
    return next((cell for cell in _CELLS if density * cell**2 >= _POINTS_PER_CELL), coarsest)


def _read(path: Path) -> Array:
    points = READERS[suffix(path, READERS, "a cloud")](path)
    finite = np.isfinite(points).all(axis=1)  # an organised cloud has NaN for each ray with no return
    if not finite.any():
        raise UavnavError("none of its points is a finite number" if len(points) else "it holds no points")
    return np.require(points if finite.all() else points[finite], float, ["C", "W"])


def _numbered(points: Array, cell: float) -> tuple[Array, list[int], list[int]]:
    """The sorted numbers of the points' cells, and the first cell and the shape of the grid that numbers them."""
    corner = [math.floor(axis.min() / cell) for axis in points.T]
    # A spare cell on each axis keeps the top of one column from running on into the bottom of the next.
    shape = [math.floor(axis.max() / cell) - first + 2 for axis, first in zip(points.T, corner)]
    if math.prod(shape) >= 2**63:
        raise UavnavError(f"its points are too far apart for cells of {cell:g} m; remove the stray ones")
    numbers = np.zeros(len(points), np.int64)
    for axis, first, size in zip(points.T, corner, shape):
        numbers *= size
        numbers += np.floor(axis / cell).astype(np.int64) - first
    numbers.sort()
    return numbers, corner, shape
