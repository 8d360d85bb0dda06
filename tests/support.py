import json
import math
import subprocess
import sys
from pathlib import Path

import numpy as np

from uav_core.config import make_config
from uav_core.geometry import matrix_from_euler
from uav_core.motion import Point
from uav_core.scan import BINS
from uav_core.state import History, State
from uav_perception.depth import Shot
from uav_perception.lens import Lens
from uav_perception.slicing import slice_one
from uav_perception.space import make_spaces, update_one
from uav_perception.views import make_views
from uav_perception.vision import Vision
from uav_rl_policy.action import action_scale
from uav_rl_policy.policy import Policy, load_policy
from uav_sim.batch.tasks import evaluation_tasks
from uav_sim.render import render_depth
from uav_sim.scene import build_scene
from uav_sim.world import make_world, mission_row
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


def world_with(obstacles, start=(0, 0), yaw=0.0, goal=(40, 0), half=60, time_limit=60, heights=(), **options):
    missions = [mission_row(start, math.radians(yaw), goal)]
    return make_world("test", (-half, -half, half, half, *heights), obstacles, time_limit, missions, **options)


def fly(world, config, act=None, episodes=None, **options):
    """Evaluate the configured policy, or else a function of the `sectors` observation."""
    policy = Policy("sectors", action_scale(config), act) if act else load_policy(config)
    return evaluate(config, evaluation_tasks(config, world, episodes, 0), policy, trace=True, threads=1, **options)


def state_at(x=0.0, y=0.0, z=5.0, roll=0.0, pitch=0.0, yaw=0.0, stamp=0, velocity=(0, 0, 0), yaw_rate=0.0):
    """Angles in degrees."""
    rotation = matrix_from_euler(*np.radians([roll, pitch, yaw]))
    return State(stamp, np.array([x, y, z], float), rotation, np.array(velocity, float), np.radians([0, 0, yaw_rate]))


def shots_of(config, world, state):
    """What each camera shows of a world, or of a list of shapes."""
    scene = build_scene([world_with(world) if isinstance(world, list) else world])
    return {
        name: Shot(Lens.of(camera), render_depth(scene, 0, camera, state.position, state.rotation), state)
        for name, camera in config.cameras.fitted().items()
    }


class Perceiver:
    """Perception's step, with the model of space that it keeps."""

    def __init__(self, config, mapping=False):
        self.config, self.record = config, config.record()
        self.spaces, self.views = make_spaces(config, 1, mapping), make_views()
        self.vision, self.history = Vision(config), History()

    def take(self, shots, state):
        scan = np.zeros(BINS, np.float32)
        self.history.add(state)
        self.problems = self.vision.fill(shots, self.history, self.views)
        slice_one(self.record, self.spaces, 0, self.views, state.motion(), Point(0.0, 0.0, math.nan), scan)
        update_one(self.record, self.spaces, 0, self.views, scan, state.motion())
        return scan

    def look(self, world, state):
        return self.take(shots_of(self.config, world, state), state)


def scan_from(config, shots, state):
    return Perceiver(config).take(shots, state)


def rendered_scan(config, world, state):
    return Perceiver(config).look(world, state)
