"""Steps a second of the environments, beside ir-sim in the same world."""

import contextlib
import sys
import tempfile
import time

import gymnasium
import numpy as np
import yaml

import uav_training  # noqa: F401
from table import head, row
from uav_sim.catalogue import load_world
from uav_sim.shapes import cylinder
from uav_sim.world import make_world

ENV = "uavnav/TargetSearch-v0"


def rate(step, size=1, seconds=2.0):
    for index in range(20):
        step(index)
    began, count = time.perf_counter(), 0
    while time.perf_counter() - began < seconds:
        step(count)
        count += 1
    return count * size / (time.perf_counter() - began)


def actions(count):
    return np.random.default_rng(0).uniform((0, -1), (1, 1), (64, count, 2)).astype(np.float32)


def vectorised(count, **options):
    envs, moves = gymnasium.make_vec(ENV, count, **options), actions(count)
    envs.reset(seed=0)
    for index in range(150):  # until the vehicles are spread over the world
        envs.step(moves[index % 64])
    return rate(lambda index: envs.step(moves[index % 64]), count)


def single():
    env, moves = gymnasium.make(ENV, world="paper"), actions(1)
    env.reset(seed=0)
    return rate(lambda index: any(env.step(moves[index % 64, 0])[2:4]) and env.reset())


def ir_sim():
    """A differential-drive robot with a 105-beam scanner over our 210° and 20 m, and nothing drawn."""
    import irsim

    shapes = [
        {
            "shape": {"name": "rectangle", "length": 2 * o[3], "width": 2 * o[4]}
            if o[3]
            else {"name": "circle", "radius": o[2]},
            "state": [o[0], o[1], 0],
        }
        for o in load_world("paper").obstacles.tolist()
    ]
    scanner = {"name": "lidar2d", "range_min": 0, "range_max": 20, "angle_range": 3.665, "number": 105}
    robot = {
        "kinematics": {"name": "diff"},
        "shape": {"name": "circle", "radius": 0.5},
        "state": [0, 0, 0],
        "goal": [50, 0, 0],
    }
    robot |= {"vel_max": [3.5, 1], "vel_min": [0, -1], "sensors": [scanner]}
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
        yaml.safe_dump(
            {
                "world": {"height": 120, "width": 120, "offset": [-60, -60], "step_time": 0.1},
                "robot": [robot],
                "obstacle": shapes,
            },
            file,
        )
        file.flush()
        env = irsim.make(file.name, display=False, disable_all_plot=True, log_level="CRITICAL")
    moves = (actions(1)[:, 0] + (1, 0)) * (1.75, 1)

    def step(index):
        env.step(moves[index % 64, :, None])
        env.get_lidar_scan()
        if env.done() or index % 600 == 599:
            env.reset()

    return rate(step)


def forest(trees):
    places = np.random.default_rng(1).uniform(-60, 60, (trees, 2))
    return make_world("forest", (-60, -60, 60, 60), [cylinder(x, y, 0.15) for x, y in places if x * x + y * y > 9])


def main():
    full = {"train.observation": "pilot", "train.brake": True, "train.use_map": True}
    with contextlib.redirect_stdout(sys.stderr):  # it talks about plotting back ends
        peer = ir_sim()
    rows = {
        "ir-sim, `paper`": lambda: peer,
        "Single, `paper`": single,
        "128 vehicles, `paper`": lambda: vectorised(128, world="paper"),
        "1,024 vehicles, `paper`": lambda: vectorised(1024, world="paper"),
        "8,192 vehicles, `paper`": lambda: vectorised(8192, world="paper"),
        "8,192 vehicles, 500 trees": lambda: vectorised(8192, world=forest(500)),
        "1,024 vehicles, `paper`, with the brake": lambda: vectorised(
            1024, world="paper", settings={"train.brake": True}
        ),
        "256 vehicles, `paper`, with brake, map and `pilot`": lambda: vectorised(256, world="paper", settings=full),
    }
    head("Environment", "Steps/s", "Times ir-sim")
    for name, measure in rows.items():
        steps = measure()
        row(name, f"{steps:,.0f}", f"{steps / peer:,.0f}")


if __name__ == "__main__":
    main()
