"""The paper's equations."""

import math

import numpy as np
import pytest

from support import config_with, world_with
from uav_apf.field import apf_command, repulsion
from uav_core.config import Config
from uav_core.kernel import Motion, new_state
from uav_core.outcome import FLYING
from uav_core.scan import SECTORS
from uav_fusion.blend import blend, limit
from uav_fusion.brake import BRAKE, brake, take_in
from uav_rl_policy.observation import INPUTS, observe_paper
from uav_rl_policy.pilot import Pilot
from uav_rl_policy.policy import load_policy
from uav_sim.batch.flight import fence_of, odometry
from uav_sim.batch.simulator import BatchSim
from uav_sim.batch.tasks import evaluation_tasks
from uav_sim.catalogue import load_world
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
    speed, yaw_rate = apf_command(Config(), sectors_with((1.5, 20 * side)), 3.0, 0.1)
    assert speed < 3 and (yaw_rate - 0.1) * side < 0
    assert apf_command(Config(), sectors_with((2.999, 20 * side)), 3.0, 0.1) == pytest.approx((3, 0.1), abs=1e-3)
    assert apf_command(Config(), sectors_with(), 3.0, 0.1) == (3.0, 0.1)
    assert apf_command(Config(), sectors_with((1.5, 20 * side)), 0.0, 0.0) == (0, 0)


def test_fusion_weighs_and_then_limits():
    assert blend(PAPER, (3, 0.2), (1, -0.2)) == pytest.approx((2.4, -0.08))
    assert limit(PAPER, (9, 9), 1.0, 0.1) == pytest.approx((1.2, math.radians(30)))
    assert limit(PAPER, (9, -9), 3.5, 0.1) == pytest.approx((3.5, -math.radians(30)))
    assert limit(PAPER, (0, 0), 0.6, 0.1)[0] == 0.5
    assert limit(Config(), (0, 9), 0.0, 0.1) == pytest.approx((0, math.radians(60)))


def test_the_papers_observation_is_equation_3():
    out = np.zeros(len(INPUTS["paper"]))
    observe_paper(PAPER, Motion(0, 30, 0, 0, 3.5, 0, 0), (30, 25), sectors_with((5, 0)), out)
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


def test_the_nodes_functions_give_the_commands_that_the_simulator_flies():
    """The simulator runs the kernels compiled, and the nodes run them as they are."""
    config, policy = Config(), load_policy(Config())
    task_set = evaluation_tasks(config, load_world("crowd"), 1, 0)
    batch = BatchSim(config, task_set, 1, policy.observation, policy.scale)
    batch.reset_tasks[0] = 0
    batch.restart()
    flight, state, differences = batch.flights[0], new_state(BRAKE), []
    fence = fence_of(task_set.scene.grids[0], flight)
    pilot = Pilot(config.changed({"mission.bounds": fence}), policy)
    while batch.outcomes[0] == FLYING:
        scan, motion = batch.scans[0].copy(), odometry(flight)
        steered = pilot.command(scan, motion, tuple(flight["waypoint"]))
        wanted = limit(
            config,
            blend(config, steered, apf_command(config, flight["sectors"], *steered)),
            flight["commands"][2, 0],
            0.1,
        )
        expected = brake(
            config, state, take_in(config, state, scan, motion, 0.1), motion, fence, 0.1, wanted, steered[1]
        )[:2]
        batch.step(policy.act(batch.observations))
        differences.append(np.abs(flight["commands"][2] - expected).max())
    # The compiled arctangent can put a point that lies on a bin's edge into the next bin.
    assert len(differences) > 100 and np.quantile(differences, 0.95) < 1e-4
