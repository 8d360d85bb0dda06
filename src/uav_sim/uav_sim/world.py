"""A world: its bounds, what stands in it, and its missions."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from uav_core.kernel import Array
from uav_core.motion import Bounds, Point, has_heights
from uav_core.struct import Struct
from uav_sim.shapes import Obstacle, Row
from uav_sim.surfaces import NO_SURFACES, Surfaces

DEFAULT_TIME_LIMIT = 60.0  # s


class MissionSpec(Struct):
    """In the world's frame: m and rad."""

    start: Point  # with no height, it is `vehicle.altitude` above the ground
    yaw: float
    goal: Point
    shortest: float  # NaN where it is not known


def mission_row(
    start: Sequence[float], yaw: float, goal: Sequence[float], shortest: float = math.nan
) -> tuple[Any, ...]:
    """The fields of a MissionSpec, from points of two numbers or three."""
    return ((*start, math.nan)[:3], yaw, (*goal, math.nan)[:3], shortest)


@dataclass(frozen=True, eq=False)
class World:
    name: str
    bounds: Bounds
    time_limit: float  # s
    obstacles: Array  # of Obstacle
    missions: Array  # of MissionSpec; empty where missions are drawn at random
    roaming: bool = False  # whether random missions start anywhere, and not at the centre
    surfaces: Surfaces = NO_SURFACES
    ground: bool = True  # whether there is a flat floor at z = 0

    @property
    def spatial(self) -> bool:
        """Whether its random missions have heights."""
        return has_heights(self.bounds) or len(self.surfaces.solids) > 0


def make_world(
    name: str,
    bounds: Sequence[float],
    obstacles: Iterable[Row],
    time_limit: float = DEFAULT_TIME_LIMIT,
    missions: Iterable[tuple[Any, ...]] = (),
    **options: Any,
) -> World:
    shapes, listed = np.array(list(obstacles), Obstacle.DTYPE), np.array(list(missions), MissionSpec.DTYPE)
    return World(name, Bounds(*map(float, bounds)), time_limit, shapes, listed, **options)
