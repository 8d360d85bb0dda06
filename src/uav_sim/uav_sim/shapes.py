"""Obstacles, and their geometry in the plane."""

from __future__ import annotations

import math

import numpy as np

from uav_core.geometry import clip, length, rotate
from uav_core.kernel import Record, kernel

DEFAULT_HEIGHT = 10.0  # m

# World frame, in metres. A cylinder has half sizes of 0; a box's radius is that of the circle round it.
OBSTACLE = np.dtype(
    [(name, "f8") for name in ("x", "y", "radius", "half_x", "half_y", "cos", "sin", "height")]
    + [("patrol_x", "f8"), ("patrol_y", "f8"), ("patrol_rate", "f8")]  # the leg, and legs flown a second
)
Row = tuple[float, ...]


def cylinder(x: float, y: float, radius: float, height: float = DEFAULT_HEIGHT) -> Row:
    return (x, y, radius, 0.0, 0.0, 1.0, 0.0, height, 0.0, 0.0, 0.0)


def box(x: float, y: float, size_x: float, size_y: float, yaw: float = 0.0, height: float = DEFAULT_HEIGHT) -> Row:
    """`yaw` is in radians."""
    half_x, half_y = size_x / 2, size_y / 2
    return (x, y, math.hypot(half_x, half_y), half_x, half_y, math.cos(yaw), math.sin(yaw), height, 0.0, 0.0, 0.0)


def patrolling(row: Row, to_x: float, to_y: float, speed: float) -> Row:
    """The same obstacle, going to and fro between its place and (to_x, to_y)."""
    leg_x, leg_y = to_x - row[0], to_y - row[1]
    leg = math.hypot(leg_x, leg_y)
    return (*row[:-3], leg_x, leg_y, speed / leg) if leg > 1e-6 and speed > 0 else row


@kernel
def centre(obstacle: Record, t: float) -> tuple[float, float]:
    if obstacle["patrol_rate"] == 0:
        return obstacle["x"], obstacle["y"]
    legs = t * obstacle["patrol_rate"]
    share = 1 - abs(legs - 2 * math.floor(legs / 2) - 1)
    return obstacle["x"] + share * obstacle["patrol_x"], obstacle["y"] + share * obstacle["patrol_y"]


@kernel
def nearest_point(obstacle: Record, x: float, y: float) -> tuple[float, float]:
    """From a point at (x, y) relative to the obstacle's centre, the vector to the obstacle; zero inside."""
    if obstacle["half_x"] == 0:
        share = max(1 - obstacle["radius"] / max(length(x, y), 1e-9), 0.0)
        return -x * share, -y * share
    u, v = rotate(x, y, obstacle["cos"], -obstacle["sin"])
    u = clip(u, -obstacle["half_x"], obstacle["half_x"]) - u
    v = clip(v, -obstacle["half_y"], obstacle["half_y"]) - v
    return rotate(u, v, obstacle["cos"], obstacle["sin"])


@kernel
def ray_span(obstacle: Record, x: float, y: float, dx: float, dy: float) -> tuple[float, float]:
    """Where the line (x, y) + s (dx, dy), relative to the centre, enters and leaves; (inf, -inf) for a miss."""
    if obstacle["half_x"] == 0:
        square, along = dx * dx + dy * dy, -(x * dx + y * dy)
        depth = along * along - square * (x * x + y * y - obstacle["radius"] ** 2)
        if depth <= 0:
            return math.inf, -math.inf
        return (along - math.sqrt(depth)) / square, (along + math.sqrt(depth)) / square
    u, v = rotate(x, y, obstacle["cos"], -obstacle["sin"])
    du, dv = rotate(dx, dy, obstacle["cos"], -obstacle["sin"])
    per_u, per_v = 1 / (du if du != 0 else 1e-12), 1 / (dv if dv != 0 else 1e-12)
    spread_u, spread_v = obstacle["half_x"] * abs(per_u), obstacle["half_y"] * abs(per_v)
    enter = max(-u * per_u - spread_u, -v * per_v - spread_v)
    leave = min(-u * per_u + spread_u, -v * per_v + spread_v)
    return (enter, leave) if enter <= leave else (math.inf, -math.inf)


@kernel
def ray_distance(obstacle: Record, x: float, y: float, dx: float, dy: float) -> float:
    """How many lengths of (dx, dy) a ray runs before it hits: 0 from inside, and inf for a miss."""
    enter, leave = ray_span(obstacle, x, y, dx, dy)
    return max(enter, 0.0) if leave > 0 else math.inf


@kernel
def segment_distance(x: float, y: float, dx: float, dy: float) -> float:
    """From the origin to the segment that runs from (x, y) by (dx, dy)."""
    share = clip(-(x * dx + y * dy) / max(dx * dx + dy * dy, 1e-18), 0.0, 1.0)
    return length(x + share * dx, y + share * dy)


@kernel
def swept_distance(obstacle: Record, x: float, y: float, dx: float, dy: float) -> float:
    """The least distance to the obstacle along the segment from (x, y), relative to its centre, by (dx, dy)."""
    if obstacle["half_x"] == 0:
        return max(segment_distance(x, y, dx, dy) - obstacle["radius"], 0.0)
    if ray_distance(obstacle, x, y, dx, dy) <= 1:
        return 0.0
    first, last = nearest_point(obstacle, x, y), nearest_point(obstacle, x + dx, y + dy)
    least = min(length(first[0], first[1]), length(last[0], last[1]))
    for side_x in (-obstacle["half_x"], obstacle["half_x"]):
        for side_y in (-obstacle["half_y"], obstacle["half_y"]):
            corner_x, corner_y = rotate(side_x, side_y, obstacle["cos"], obstacle["sin"])
            least = min(least, segment_distance(x - corner_x, y - corner_y, dx, dy))
    return least


@kernel
def grazes(
    obstacle: Record, start: tuple[float, float, float], end: tuple[float, float, float], z: float, radius: float
) -> bool:
    """Whether a path at height `z` from `start` to `end`, each (t, x, y), passes within `radius` of the obstacle."""
    # Relative to the obstacle, so that its own motion is swept too.
    before, after = centre(obstacle, start[0]), centre(obstacle, end[0])
    x, y = start[1] - before[0], start[2] - before[1]
    dx, dy = end[1] - after[0] - x, end[2] - after[1] - y
    near = x * x + y * y < (obstacle["radius"] + radius + abs(dx) + abs(dy)) ** 2
    return near and obstacle["height"] > z and swept_distance(obstacle, x, y, dx, dy) < radius
