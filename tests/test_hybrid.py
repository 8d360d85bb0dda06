"""The paper's equations."""

import math

import numpy as np
import pytest

from support import config_with, world_with
from uav_apf.field import apf_command, repulsion
from uav_core.config import Config
from uav_core.motion import Command, Motion, Point
from uav_core.scan import SECTORS
from uav_fusion.blend import blend, limit
from uav_rl_policy.observation import INPUTS, observe_paper
from uav_sim.shapes import cylinder
from uav_training.env import TargetSearchEnv

PAPER = config_with(profile="paper")


def sectors_with(*points):
    sectors = np.full((SECTORS, 3), np.inf)
    for distance, degrees in points:
        sectors[round(degrees / 30) + 3] = (distance, math.cos(math.radians(degrees)), math.sin(math.radians(degrees)))
    return sectors


def test_the_force_is_k_over_d_away_from_each_sector_within_d0():
    force = repulsion(config_with(apf__gain=2, apf__range=5), sectors_with((2, 0), (4, 90), (6, -60)), False)
    assert force == pytest.approx((-1, -0.5))


@pytest.mark.parametrize("side", [-1, 1])
def test_the_apf_turns_away_slows_and_fades_to_nothing_at_d0(side):
    policy = Command(3.0, 0.1, 0.4)
    speed, yaw_rate, climb = apf_command(Config(), sectors_with((1.5, 20 * side)), policy)
    assert speed < 3 and (yaw_rate - 0.1) * side < 0 and climb == 0.4
    assert apf_command(Config(), sectors_with((2.999, 20 * side)), policy) == pytest.approx(policy, abs=1e-3)
    assert apf_command(Config(), sectors_with(), policy) == policy
    assert apf_command(Config(), sectors_with((1.5, 20 * side)), Command(0.0, 0.0)) == (0, 0, 0)


def test_fusion_weighs_and_then_limits():
    assert blend(PAPER, Command(3, 0.2), Command(1, -0.2)) == pytest.approx((2.4, -0.08, 0))
    assert limit(PAPER, Command(9, 9, 9), 0.5, 1.0, 0.1) == pytest.approx((1.2, math.radians(30), 2))
    assert limit(PAPER, Command(9, -9), 0.5, 3.5, 0.1) == pytest.approx((3.5, -math.radians(30), 0))
    assert limit(PAPER, Command(0, 0), 0.5, 0.6, 0.1).speed == 0.5
    assert limit(Config(), Command(0, 9), 0.0, 0.0, 0.1) == pytest.approx((0, math.radians(60), 0))


def test_the_papers_observation_is_equation_3():
    out = np.zeros(len(INPUTS["paper"]))
    observe_paper(PAPER, Motion(x=30, vx=3.5), Point(30, 25, math.nan), sectors_with((5, 0)), out)
    expected = {"x": 0.5, "z": 0.5, "goal_distance": 0.5, "goal_bearing": 0.5, "vx": 1, "sector_3": 0.75}
    assert {name: value for name, value in zip(INPUTS["paper"], out) if value} == pytest.approx(expected)


def test_the_papers_reward_is_equation_9():
    settings = {"sim.dynamics": "unicycle", "apf.enabled": False}
    env = TargetSearchEnv(world=world_with([cylinder(30, 5, 1)], goal=(50, 0)), profile="paper", settings=settings)
    env.reset(seed=0)
    steps = [env.step(np.float32([1, 0])) for _ in range(146)]
    assert steps[30][1] == pytest.approx(50 * 0.35 / 50)
    assert min(step[1] for step in steps[20:]) == pytest.approx(0.35 - 0.2 * (1 - 4 / 7), abs=0.002)
    assert steps[-1][1:4] == (pytest.approx(10.35), True, False)
    env.reset(seed=0)
    assert env.step(np.float32([-1, 1]))[1] == pytest.approx(0.02 - 0.1, abs=0.001)
