"""Points, bounds, odometry and commands, as kernels take them."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from uav_core.kernel import kernel

UNBOUNDED = 1e9  # m


class Point(NamedTuple):
    """A position or a vector (m). The z of a goal or a waypoint is NaN if it has no height."""

    x: float
    y: float
    z: float


class Bounds(NamedTuple):
    """A box (m), in the order in which users write it."""

    x_min: float = -UNBOUNDED
    y_min: float = -UNBOUNDED
    x_max: float = UNBOUNDED
    y_max: float = UNBOUNDED
    z_min: float = -UNBOUNDED
    z_max: float = UNBOUNDED

    def as_written(self) -> tuple[float, ...]:
        """Four numbers, or six if it has heights."""
        return tuple(self[: 6 if has_heights(self) else 4])


class Motion(NamedTuple):
    """The part of a `State` that steering needs, in the `odom` frame."""

    t: float = 0.0  # s
    x: float = 0.0  # m east
    y: float = 0.0  # m north
    z: float = 0.0  # m up
    yaw: float = 0.0  # rad, counter-clockwise from east
    vx: float = 0.0  # m/s east
    vy: float = 0.0  # m/s north
    vz: float = 0.0  # m/s up
    yaw_rate: float = 0.0  # rad/s


class Command(NamedTuple):
    speed: float  # m/s along the heading
    yaw_rate: float  # rad/s
    climb: float = 0.0  # m/s up; at 0 the height is held


STOP = Command(0.0, 0.0, 0.0)


@kernel
def point_of(source: Any) -> Point:
    """A copy of anything that has x, y and z."""
    return Point(source.x, source.y, source.z)


@kernel
def bounds_from(field: Bounds) -> Bounds:
    """A copy of a Struct's field."""
    return Bounds(field.x_min, field.y_min, field.x_max, field.y_max, field.z_min, field.z_max)


@kernel
def motion_from(field: Motion) -> Motion:
    """A copy of a Struct's field."""
    return Motion(field.t, field.x, field.y, field.z, field.yaw, field.vx, field.vy, field.vz, field.yaw_rate)


@kernel
def command_from(field: Command) -> Command:
    """A copy of a Struct's field."""
    return Command(field.speed, field.yaw_rate, field.climb)


@kernel
def distance(a: Point, b: Point) -> float:
    return math.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2 + (a.z - b.z) ** 2)


@kernel
def level_distance(a: Point, b: Point) -> float:
    return math.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2)


@kernel
def goal_distance(here: Point, goal: Point) -> float:
    """A goal with no height is reached at any."""
    return level_distance(here, goal) if math.isnan(goal.z) else distance(here, goal)


@kernel
def between(a: Point, b: Point, share: float) -> Point:
    return Point(a.x + share * (b.x - a.x), a.y + share * (b.y - a.y), a.z + share * (b.z - a.z))


@kernel
def moved(start: Point, way: Point, lengths: float) -> Point:
    return Point(start.x + lengths * way.x, start.y + lengths * way.y, start.z + lengths * way.z)


@kernel
def minus(a: Point, b: Point) -> Point:
    return Point(a.x - b.x, a.y - b.y, a.z - b.z)


@kernel
def dot(a: Point, b: Point) -> float:
    return a.x * b.x + a.y * b.y + a.z * b.z


@kernel
def cross(a: Point, b: Point) -> Point:
    return Point(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@kernel
def nearest_on_segment(start: Point, end: Point, point: Point) -> Point:
    way = minus(end, start)
    return moved(start, way, min(max(dot(minus(point, start), way) / max(dot(way, way), 1e-18), 0.0), 1.0))


@kernel
def has_heights(bounds: Bounds) -> bool:
    return bounds.z_max < UNBOUNDED / 2


@kernel
def inside(bounds: Bounds, point: Point) -> bool:
    """A point with no height is inside at any."""
    level = bounds.x_min <= point.x <= bounds.x_max and bounds.y_min <= point.y <= bounds.y_max
    return level and not (point.z < bounds.z_min or point.z > bounds.z_max)


@kernel
def shift_bounds(bounds: Bounds, origin: Point) -> Bounds:
    """The bounds as seen from `origin`."""
    x, y, z = origin.x, origin.y, origin.z
    return Bounds(
        bounds.x_min - x, bounds.y_min - y, bounds.x_max - x, bounds.y_max - y, bounds.z_min - z, bounds.z_max - z
    )


@kernel
def distance_to_bounds(bounds: Bounds, start: Point, way: Point, margin: float) -> float:
    """How far a ray runs before it comes within `margin` of a side that it is heading for."""
    return min(
        _run_to_side(bounds.x_min + margin, bounds.x_max - margin, start.x, way.x),
        _run_to_side(bounds.y_min + margin, bounds.y_max - margin, start.y, way.y),
        _run_to_side(bounds.z_min + margin, bounds.z_max - margin, start.z, way.z),
    )


@kernel
def _run_to_side(low: float, high: float, at: float, rate: float) -> float:
    return max(high - at if rate > 0 else at - low, 0.0) / abs(rate) if abs(rate) > 1e-9 else math.inf
