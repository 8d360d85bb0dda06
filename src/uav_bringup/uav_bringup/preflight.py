"""Working out a flight's configuration, and refusing a bad one before anything starts."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_core.geometry import inside, shift_bounds
from uav_mission.goals import check_goal
from uav_mission.search.coverage import corners_of, extent_of, lay_out, side_for
from uav_rl_policy.policy import load_policy

if TYPE_CHECKING:
    from uav_sim.world import World


class Plan(NamedTuple):
    config: Config
    world: World | None = None
    start: tuple[float, float] = (0.0, 0.0)  # the origin of odom, in the world file's frame


def plan_flight(config: Config, source: str | None, mission: int, seed: int, own_policy: bool) -> Plan:
    """A world, if there is one, gives the goal, bounds and time limit that the configuration leaves open."""
    plan = _from_world(config, source, mission, seed) if source else Plan(config)
    config = plan.config
    if not inside(config.mission.fence(), 0.0, 0.0):
        raise UavnavError("the bounds leave out the start; they are measured from it, so they must hold (0, 0)")
    if config.search.enabled:
        corners = corners_of(config)
        cells = np.zeros((2, *[side_for(extent_of(corners, (0.0, 0.0)))] * 2), np.uint8)
        lay_out(cells[0], cells[1], corners, (0.0, 0.0), np.array(config.mission.fence()))
    elif config.mission.goal:
        check_goal(config, *config.mission.goal)
    if not own_policy:
        load_policy(config)
    return plan


def _from_world(config: Config, source: str, index: int, seed: int) -> Plan:
    from uav_sim.catalogue import load_world
    from uav_sim.missions import mission_of

    world = load_world(source, seed)
    x, y, _, goal_x, goal_y, _ = mission_of(world, config, index, seed).item()
    values: dict[str, object] = {"mission.bounds": config.mission.bounds or shift_bounds(world.bounds, x, y)}
    if not config.search.enabled:
        values["mission.goal"] = config.mission.goal or (goal_x - x, goal_y - y)
        values["mission.time_limit"] = config.mission.time_limit or world.time_limit
    return Plan(config.changed(values), world, (x, y))
