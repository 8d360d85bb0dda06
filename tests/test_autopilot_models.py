"""The simulated autopilots against recorded flights, and the brake's figures against those."""

import math

import numpy as np
import pytest

from support import DATA, config_with, fly, world_with
from uav_core.brake_check import check_brake
from uav_core.config import make_config
from uav_core.motion import Point
from uav_core.outcome import COLLISION, REACHED
from uav_core.settings.autopilots import RESPONSES
from uav_sim.autopilots import advance_as
from uav_sim.dynamics import Body
from uav_sim.shapes import box, cylinder


def errors_of(config, name):
    """The rms error of the velocity, and of the yaw rate."""
    log, body, rows = np.genfromtxt(DATA / "autopilots" / f"{name}.csv.gz", delimiter=",", names=True), Body.new(), []
    for row, dt in zip(log, np.diff(log["t"], append=log["t"][-1])):
        rows.append((body.vx - row["vx"], body.vy - row["vy"], body.yaw_rate - row["yaw_rate"]))
        advance_as(config, body, Point(row["cmd_vx"], row["cmd_vy"], 0.0), row["cmd_yaw_rate"], dt, 1.0, math.nan)
    squares = np.mean(np.square(rows), axis=0)
    return math.sqrt(squares[0] + squares[1]), math.sqrt(squares[2])


@pytest.mark.parametrize("autopilot", ["px4", "ardupilot"])
def test_a_model_follows_its_own_autopilot_far_better_than_airsims_does(autopilot):
    velocity, yaw_rate = errors_of(config_with(vehicle__autopilot=autopilot), f"{autopilot}_random")
    assert velocity < 0.25 and yaw_rate < 0.16
    assert errors_of(config_with(), f"{autopilot}_random")[0] > 2 * velocity


def test_an_autopilot_that_flies_hardware_gets_cautious_defaults_unless_they_are_given():
    real, given = config_with(vehicle__autopilot="PX4"), config_with(vehicle__autopilot="px4", limits__max_speed=3.5)
    assert (real.limits.max_speed, real.safety.margin, real.perception.despeckle) == (2, 0.45, True)
    assert make_config(given.overrides()) == given and given.limits.max_speed == 3.5
    assert real.changed({"vehicle.autopilot": "ardupilot"}) == config_with(vehicle__autopilot="ardupilot")


@pytest.mark.parametrize("autopilot", RESPONSES)
def test_each_autopilot_reaches_a_goal_and_stops_short_of_a_wall_under_a_reckless_policy(autopilot):
    config = config_with(vehicle__autopilot=autopilot, limits__max_speed=3.5, sim__render=True)
    check_brake(config)
    assert fly(world_with([cylinder(12, 0.3, 1)], goal=(25, 0)), config).episodes["outcome"][0] == REACHED
    reckless = config.changed({"apf.enabled": False, "mission.use_map": False})
    result = fly(
        world_with([box(20, 0, 1, 100)], time_limit=20), reckless, lambda seen: np.tile([1.0, 0.0], (len(seen), 1))
    )
    assert result.episodes["outcome"][0] != COLLISION and 17.5 < result.trace["x"].max() < 18.85
