"""Working out a flight's configuration, and refusing a bad one before anything starts."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from uav_core.brake_check import check_brake
from uav_core.config import Config
from uav_core.documents import located
from uav_core.errors import UavnavError
from uav_core.motion import Point, inside, minus, shift_bounds
from uav_mission.plan import configured_plan
from uav_mission.search.coverage import corners_of, extent_of, lay_out, side_for
from uav_rl_policy.policy import load_policy
from uav_sim.site import Site

if TYPE_CHECKING:
    from uav_sim.world import World


class Flight(NamedTuple):
    config: Config
    world: World | None = None
    site: Site = Site("", 0, Point(0.0, 0.0, 0.0), 0.0)


def plan_flight(
    config: Config,
    source: str | None,
    mission: int,
    seed: int,
    own_policy: bool,
    own_altitude: bool,
    on_hardware: bool = False,
) -> Flight:
    """A world, if there is one, gives the goal, bounds, time limit and altitude that the user has left open."""
    plan = _from_world(config, source, mission, seed, own_altitude) if source else Flight(config)
    config, fence = plan.config, plan.config.mission.fence()
    check_brake(config)
    # On hardware, odom may be the autopilot's own frame, in which the vehicle starts anywhere.
    if not (on_hardware and config.hardware.origin == "autopilot") and not inside(fence, Point(0.0, 0.0, math.nan)):
        raise UavnavError("the bounds leave out the start; they are measured from it, so they must hold (0, 0)")
    if not fence.z_min <= config.vehicle.altitude <= fence.z_max:
        heights = f"{fence.z_min:g} to {fence.z_max:g} m"
        raise UavnavError(f"the take-off ends at {config.vehicle.altitude:g} m, outside the bounds' {heights}")
    if config.search.enabled:
        corners = corners_of(config)
        cells = np.zeros((2, *[side_for(extent_of(corners, (0.0, 0.0)))] * 2), np.uint8)
        lay_out(cells[0], cells[1], corners, (0.0, 0.0), fence)
    elif (own := configured_plan(config)) and not any(goal.gps for goal in own.goals):
        own.check(config)
    if not own_policy:
        load_policy(config)
    return plan


def _from_world(config: Config, source: str, index: int, seed: int, own_altitude: bool) -> Flight:
    from uav_sim.catalogue import load_world
    from uav_sim.missions import mission_of, take_off_point

    world = load_world(source, seed)
    mission = mission_of(world, config, index, seed)
    origin = take_off_point(world, config, mission)
    values: dict[str, object] = {
        "mission.bounds": config.mission.bounds or shift_bounds(world.bounds, origin).as_written(),
        "vehicle.altitude": config.vehicle.altitude if own_altitude else round(mission.start.z - origin.z, 6),
    }
    if not config.search.enabled:
        goal = [value for value in minus(mission.goal, origin) if not math.isnan(value)]
        values["mission.goal"] = config.mission.goal or (() if config.mission.plan else goal)
        values["mission.time_limit"] = config.mission.time_limit or world.time_limit
    with located(f"mission {index} of world {world.name}"):
        return Flight(config.changed(values), world, Site(source, seed, origin, float(mission.yaw)))
