"""Upright boxes and cylinders, and their geometry."""

from __future__ import annotations

import math

from uav_core.geometry import clip, length, rotate
from uav_core.kernel import kernel
from uav_core.motion import Point, between
from uav_core.struct import Struct

DEFAULT_HEIGHT = 10.0  # m


class Obstacle(Struct):
    """In the world's frame (m)."""

    x: float
    y: float
    radius: float  # a box's is that of the circle round it
    half_x: float  # 0 for a cylinder
    half_y: float
    cos: float  # of a box's yaw
    sin: float
    bottom: float
    top: float
    patrol_x: float  # the leg that it goes to and fro on
    patrol_y: float
    patrol_rate: float  # legs a second


Row = tuple[float, ...]  # the fields of an Obstacle


def cylinder(x: float, y: float, radius: float, height: float = DEFAULT_HEIGHT, base: float = 0.0) -> Row:
    return (x, y, radius, 0.0, 0.0, 1.0, 0.0, base, base + height, 0.0, 0.0, 0.0)


def box(
    x: float,
    y: float,
    size_x: float,
    size_y: float,
    yaw: float = 0.0,
    height: float = DEFAULT_HEIGHT,
    base: float = 0.0,
) -> Row:
    """`yaw` is in radians."""
    half_x, half_y = size_x / 2, size_y / 2
    outline = (math.hypot(half_x, half_y), half_x, half_y, math.cos(yaw), math.sin(yaw))
    return (x, y, *outline, base, base + height, 0.0, 0.0, 0.0)


def patrolling(row: Row, to_x: float, to_y: float, speed: float) -> Row:
    """The same obstacle, going to and fro between its place and (to_x, to_y)."""
    leg_x, leg_y = to_x - row[0], to_y - row[1]
    leg = math.hypot(leg_x, leg_y)
    return (*row[:-3], leg_x, leg_y, speed / leg) if leg > 1e-6 and speed > 0 else row


@kernel
def centre(obstacle: Obstacle, t: float) -> tuple[float, float]:
    if obstacle.patrol_rate == 0:
        return obstacle.x, obstacle.y
    legs = t * obstacle.patrol_rate
    share = 1 - abs(legs - 2 * math.floor(legs / 2) - 1)
    return obstacle.x + share * obstacle.patrol_x, obstacle.y + share * obstacle.patrol_y


@kernel
def nearest_point(obstacle: Obstacle, x: float, y: float) -> tuple[float, float]:
    """From a point at (x, y) relative to the obstacle's centre, the vector to the obstacle; zero inside."""
    if obstacle.half_x == 0:
        share = max(1 - obstacle.radius / max(length(x, y), 1e-9), 0.0)
        return -x * share, -y * share
    u, v = rotate(x, y, obstacle.cos, -obstacle.sin)
    u = clip(u, -obstacle.half_x, obstacle.half_x) - u
    v = clip(v, -obstacle.half_y, obstacle.half_y) - v
    return rotate(u, v, obstacle.cos, obstacle.sin)


@kernel
def ray_span(obstacle: Obstacle, x: float, y: float, dx: float, dy: float) -> tuple[float, float]:
    """Where the line (x, y) + s (dx, dy), relative to the centre, enters and leaves; (inf, -inf) for a miss."""
    if obstacle.half_x == 0:
        square, along = dx * dx + dy * dy, -(x * dx + y * dy)
        depth = along * along - square * (x * x + y * y - obstacle.radius**2)
        if depth <= 0:
            return math.inf, -math.inf
        return (along - math.sqrt(depth)) / square, (along + math.sqrt(depth)) / square
    u, v = rotate(x, y, obstacle.cos, -obstacle.sin)
    du, dv = rotate(dx, dy, obstacle.cos, -obstacle.sin)
    per_u, per_v = 1 / (du if du != 0 else 1e-12), 1 / (dv if dv != 0 else 1e-12)
    spread_u, spread_v = obstacle.half_x * abs(per_u), obstacle.half_y * abs(per_v)
    enter = max(-u * per_u - spread_u, -v * per_v - spread_v)
    leave = min(-u * per_u + spread_u, -v * per_v + spread_v)
    return (enter, leave) if enter <= leave else (math.inf, -math.inf)


@kernel
def ray_distance(obstacle: Obstacle, x: float, y: float, dx: float, dy: float) -> float:
    """How many lengths of (dx, dy) a ray runs before it hits: 0 from inside, and inf for a miss."""
    enter, leave = ray_span(obstacle, x, y, dx, dy)
    return max(enter, 0.0) if leave > 0 else math.inf


@kernel
def segment_distance(x: float, y: float, dx: float, dy: float) -> float:
    """From the origin to the segment that runs from (x, y) by (dx, dy)."""
    share = clip(-(x * dx + y * dy) / max(dx * dx + dy * dy, 1e-18), 0.0, 1.0)
    return length(x + share * dx, y + share * dy)


@kernel
def swept_distance(obstacle: Obstacle, x: float, y: float, dx: float, dy: float) -> float:
    """The least distance to the obstacle along the segment from (x, y), relative to its centre, by (dx, dy)."""
    if obstacle.half_x == 0:
        return max(segment_distance(x, y, dx, dy) - obstacle.radius, 0.0)
    if ray_distance(obstacle, x, y, dx, dy) <= 1:
        return 0.0
    first, last = nearest_point(obstacle, x, y), nearest_point(obstacle, x + dx, y + dy)
    least = min(length(first[0], first[1]), length(last[0], last[1]))
    for side_x in (-obstacle.half_x, obstacle.half_x):
        for side_y in (-obstacle.half_y, obstacle.half_y):
            corner_x, corner_y = rotate(side_x, side_y, obstacle.cos, obstacle.sin)
            least = min(least, segment_distance(x - corner_x, y - corner_y, dx, dy))
    return least


@kernel
def distance_to(obstacle: Obstacle, point: Point) -> float:
    """From a point whose x and y are relative to the obstacle's centre; zero inside."""
    dx, dy = nearest_point(obstacle, point.x, point.y)
    return math.sqrt(dx * dx + dy * dy + max(obstacle.bottom - point.z, point.z - obstacle.top, 0.0) ** 2)


@kernel
def ray_hit(obstacle: Obstacle, start: Point, way: Point) -> float:
    """`ray_distance` in three dimensions."""
    enter, leave = ray_span(obstacle, start.x, start.y, way.x if way.x != 0 else 1e-12, way.y)
    per_z = 1 / (way.z if way.z != 0 else 1e-12)
    low, high = (obstacle.bottom - start.z) * per_z, (obstacle.top - start.z) * per_z
    enter, leave = max(enter, min(low, high), 0.0), min(leave, max(low, high))
    return enter if enter <= leave else math.inf


@kernel
def grazes(obstacle: Obstacle, start: Point, end: Point, times: tuple[float, float], radius: float) -> bool:
    """Whether a straight path, flown between two times, passes within `radius` of the obstacle."""
    # Relative to the obstacle, so that its own motion is swept too.
    before, after = centre(obstacle, times[0]), centre(obstacle, times[1])
    start, end = (
        Point(start.x - before[0], start.y - before[1], start.z),
        Point(end.x - after[0], end.y - after[1], end.z),
    )
    dx, dy = end.x - start.x, end.y - start.y
    if start.x**2 + start.y**2 >= (obstacle.radius + radius + abs(dx) + abs(dy)) ** 2:
        return False
    if swept_distance(obstacle, start.x, start.y, dx, dy) >= radius:
        return False
    if obstacle.bottom <= min(start.z, end.z) and max(start.z, end.z) <= obstacle.top:
        return True
    low, high = 0.0, 1.0
    for _ in range(24):  # the distance to a convex shape has one minimum along a line
        first, second = (2 * low + high) / 3, (low + 2 * high) / 3
        if distance_to(obstacle, between(start, end, first)) < distance_to(obstacle, between(start, end, second)):
            high = second
        else:
            low = first
    return min(distance_to(obstacle, between(start, end, low)), distance_to(obstacle, end)) < radius
