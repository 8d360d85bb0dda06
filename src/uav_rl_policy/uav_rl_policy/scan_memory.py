"""The `pilot` observation's memory of its scans. It is part of what stored policies were trained on."""

from __future__ import annotations

import math
from typing import Annotated

import numpy as np

from uav_core.config import Config
from uav_core.geometry import Coordinate, rotate_points
from uav_core.kernel import FAR, Array, array_kernel, bearing_of, kernel, smallest
from uav_core.motion import Motion
from uav_core.scan import BINS, COS, SIN, bins_of
from uav_core.struct import Struct

_CAPACITY = BINS + 240
_NEARBY = 1.0  # m beyond the vehicle's radius: what is known in there is kept for as long as it stays there
Column = Annotated[Array, "f8", _CAPACITY]


class ScanPoints(Struct):
    count: int
    x: Column  # in odom (m)
    y: Column
    t: Column  # when each was seen (s)


@array_kernel
def remember_points(
    config: Config, points: ScanPoints, scan: Array, motion: Motion, reach: float
) -> tuple[Array, Array]:
    """Take in a scan, and return the body-frame x and y of every known obstacle point within `reach`.

    Where the cameras see, the scan replaces the memory, so a moving obstacle leaves no trace.
    """
    cos, sin = math.cos(motion.yaw), math.sin(motion.yaw)
    count = points.count
    old_x, old_y = rotate_points(points.x[:count] - motion.x, points.y[:count] - motion.y, cos, -sin)
    kept = _still_needed(config, scan, old_x, old_y, motion.t - points.t[:count])
    hits = np.flatnonzero(scan < reach)
    x = np.concatenate((old_x[kept], scan[hits] * COS[hits]))
    y = np.concatenate((old_y[kept], scan[hits] * SIN[hits]))
    east, north = rotate_points(x, y, cos, sin)
    points.t[: len(kept)] = points.t[kept]
    points.t[len(kept) : len(x)] = motion.t
    points.x[: len(x)] = east + motion.x
    points.y[: len(x)] = north + motion.y
    points.count = len(x)
    return x, y


@array_kernel
def _still_needed(config: Config, scan: Array, x: Array, y: Array, age: Array) -> Array:
    """The indices of the remembered points that are out of view and not yet too old."""
    hidden = np.isnan(scan[bins_of(bearing_of(x, y))] + scan[bins_of(bearing_of(x - config.cameras.apex, y))])
    squares = x * x + y * y
    kept = np.flatnonzero(hidden & ((age < config.safety.memory) | (squares < (config.vehicle.radius + _NEARBY) ** 2)))
    if len(kept) > _CAPACITY - BINS:
        kept = kept[np.argsort(squares[kept])[: _CAPACITY - BINS]]
    return kept


@kernel
def _run_to(x: Coordinate, y: Coordinate, cos: Coordinate, sin: Coordinate, radius: float) -> Coordinate:
    along = x * cos + y * sin
    depth = radius * radius - (y * cos - x * sin) ** 2
    return along - np.sqrt(np.abs(depth)) + FAR * ((depth <= 0) | (along <= 0))


@array_kernel
def free_runs(x: Array, y: Array, cos: Array, sin: Array, radius: float) -> Array:
    """How far a disc can move along each direction (cos, sin) before it touches one of the points.

    A point already inside the disc blocks only the directions that lead nearer to it.
    """
    return np.maximum(smallest(_run_to, x, y, cos, sin, radius), 0.0)
