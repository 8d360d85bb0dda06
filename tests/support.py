import json
import math
import subprocess
import sys
from pathlib import Path

import numpy as np

from uav_core.config import make_config
from uav_core.geometry import matrix_from_euler
from uav_core.state import State
from uav_perception.depth import View, level_scan
from uav_perception.lens import Lens
from uav_rl_policy.action import action_scale
from uav_rl_policy.policy import Policy, load_policy
from uav_sim.batch.tasks import evaluation_tasks
from uav_sim.render import render_depth
from uav_sim.world import make_world
from uav_training.evaluation import evaluate

ROOT = Path(__file__).parent.parent
DATA, SHARED = ROOT / "tests" / "data", ROOT.parent / "shared"
UAVNAV = [sys.executable, "-m", "uav_bringup"]


def config_with(**settings):
    """`config_with(vehicle__radius=2)` sets vehicle.radius."""
    return make_config({key.replace("__", "."): value for key, value in settings.items()})


def uavnav(*arguments, timeout=240):
    return subprocess.run([*UAVNAV, *map(str, arguments)], capture_output=True, text=True, timeout=timeout)


def uavnav_json(*arguments, status=0):
    done = uavnav(*arguments, "--json")
    assert done.returncode == status, done.stdout + done.stderr
    return json.loads(done.stdout)


def world_with(obstacles, start=(0, 0), yaw=0.0, goal=(40, 0), half=60, time_limit=60):
    mission = (*start, math.radians(yaw), *goal, math.nan)
    return make_world("test", (-half, -half, half, half), obstacles, time_limit, [mission])


def fly(world, config, act=None, episodes=None, **options):
    """Evaluate the configured policy, or else a function of the `sectors` observation."""
    policy = Policy("sectors", action_scale(config), act) if act else load_policy(config)
    return evaluate(config, evaluation_tasks(config, world, episodes, 0), policy, trace=True, threads=1, **options)


def state_at(x=0.0, y=0.0, z=5.0, roll=0.0, pitch=0.0, yaw=0.0, stamp=0):
    """Angles in degrees."""
    return State(
        stamp, np.array([x, y, z], float), matrix_from_euler(*np.radians([roll, pitch, yaw])), np.zeros(3), np.zeros(3)
    )


def views_of(config, obstacles, state):
    return [
        View(
            Lens(c, c.width, c.height, c.intrinsics()),
            render_depth(obstacles, 0, c, state.position, state.rotation),
            state,
        )
        for c in config.cameras.fitted().values()
    ]


def rendered_scan(config, obstacles, state):
    return level_scan(config, views_of(config, obstacles, state), state)
