"""The six kinds of map, and the rule that promotes an agent through them."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from uav_core.kernel import Array
from uav_sim.shapes import Obstacle, cylinder, patrolling

MOST_OBSTACLES = 30
_CLEAR = 2.0  # m between an obstacle and the next, the start or the target
_LEG = 6.0  # m that a mover patrols


class Kind(NamedTuple):
    obstacles: int
    target_x: tuple[float, float]  # m
    target_y: float  # m, either way
    penalty: float  # for a collision
    opens: float  # the step of the paper's run from which it may be reached


# The paper gives the target ranges of maps 1, 2 and 6, and when 2, 3 and 6 open. The rest is interpolated.
KINDS = (
    Kind(0, (18, 22), 10, 0, 0),
    Kind(4, (18, 22), 10, 10, 70e3),
    Kind(7, (29.75, 35.25), 15, 10, 700e3),
    Kind(10, (41.5, 48.5), 20, 20, 2.13e6),
    Kind(15, (53.25, 61.75), 25, 100, 3.57e6),
    Kind(MOST_OBSTACLES, (65, 75), 30, 100, 5e6),
)


def promoted(level: int, succeeded: bool, steps: float) -> int:
    """The next kind of map opens at its step, and is entered only after a success on the present one."""
    return level + (succeeded and level + 1 < len(KINDS) and steps >= KINDS[level + 1].opens)


def make_map(level: int, rng: Generator, moving: bool) -> tuple[Array, Array]:
    """A target, and cylinders in a band between it and the start at the origin.

    The band is half as wide as it is long, plus 2 m. If `moving`, every second cylinder patrols.
    """
    kind = KINDS[level]
    target = np.array([rng.uniform(*kind.target_x), rng.uniform(-kind.target_y, kind.target_y)])
    distance = math.hypot(*target)
    across = np.array([-target[1], target[0]]) / distance * (distance / 4 + 1)
    placed = [(0.0, 0.0, 0.0), (*target, 0.0)]
    while len(placed) < kind.obstacles + 2:
        (x, y), radius = target * rng.random() + across * rng.uniform(-1, 1), rng.uniform(1, 2)
        if all(math.hypot(x - other[0], y - other[1]) > radius + other[2] + _CLEAR for other in placed):
            placed.append((x, y, radius))
    rows = [cylinder(*circle) for circle in placed[2:]]
    for index in range(0, len(rows) * moving, 2):
        heading, (x, y) = rng.uniform(0, 2 * math.pi), rows[index][:2]
        rows[index] = patrolling(
            rows[index], x + _LEG * math.cos(heading), y + _LEG * math.sin(heading), rng.uniform(0.2, 0.5)
        )
    return target, np.array(rows, Obstacle.DTYPE)
