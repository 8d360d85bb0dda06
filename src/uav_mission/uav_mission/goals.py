"""Which goals are accepted."""

from __future__ import annotations

from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_core.geometry import inside


def check_goal(config: Config, x: float, y: float) -> None:
    if not inside(config.mission.fence(), x, y):
        bounds = ", ".join(f"{value:g}" for value in config.mission.bounds)
        raise UavnavError(f"the goal ({x:g}, {y:g}) is outside the bounds [{bounds}]")
