"""Which goals are accepted."""

from __future__ import annotations

import math
from collections.abc import Iterable

from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_core.motion import Point, inside


def written(numbers: Iterable[float]) -> str:
    """Leaving out a height that is not given."""
    return ", ".join(f"{value:.10g}" for value in numbers if not math.isnan(value))


def check_goal(config: Config, goal: Point) -> None:
    if not inside(config.mission.fence(), goal):
        bounds = written(round(value, 3) for value in config.mission.bounds)
        raise UavnavError(f"the goal ({written(goal)}) is outside the bounds [{bounds}]")
