"""The brake against pilots that try to crash: full speed ahead, and commands at random."""

import argparse
import contextlib
import threading
from functools import partial

import numpy as np

from table import head, row
from uav_core.brake_check import check_brake
from uav_core.config import SETTINGS, Config, load_config
from uav_core.errors import UavnavError
from uav_core.outcome import COLLISION, OUT_OF_BOUNDS
from uav_rl_policy.action import action_scale
from uav_rl_policy.policy import Policy
from uav_sim.batch.tasks import repeatable, training_tasks
from uav_sim.catalogue import EVALUATION
from uav_training.evaluation import evaluate

LEVEL_WORLDS, SPATIAL_WORLDS = "paper,random,forest,city,traps", "overhangs,hills,woods,rooms"


def full_speed(observations, climbs=False):
    """With `climbs`, it also dives as hard as it can."""
    return np.tile(np.float32([1, 0, -climbs]), (len(observations), 1))


class AtRandom:
    """Each vehicle keeps a random command, mostly a fast one, for `steps` steps on average."""

    def __init__(self, steps, climbs=False):
        self.steps, self.climbs, self.threads = steps, climbs, threading.local()

    def __call__(self, observations):
        own = vars(self.threads)
        rng = own.setdefault("rng", np.random.default_rng(0))
        fresh = rng.uniform([-1, -1.2, -1.2], [3, 1.2, 1.2], (len(observations), 3)) * (1, 1, self.climbs)
        keep = rng.random((len(observations), 1)) > 1 / self.steps
        own["actions"] = np.where(keep, own.get("actions", fresh), fresh)
        return own["actions"]


def crashes(config: Config, act, flights: int, worlds: str = LEVEL_WORLDS, seconds: float = 30, threads=1):
    """Collisions, exits from the bounds, and flights flown."""
    config = config.changed({"mission.use_map": False, "mission.time_limit": seconds, "policy.approach_speed": 10})
    task_set = repeatable(training_tasks(config, worlds, 0, EVALUATION, flights), 0)
    policy = Policy("sectors", action_scale(config), act)
    outcomes = evaluate(config, task_set, policy, threads=threads).episodes["outcome"]
    return int((outcomes == COLLISION).sum()), int((outcomes == OUT_OF_BOUNDS).sum()), len(outcomes)


def random_config(rng, base: Config) -> Config:
    """An accepted configuration, with a few settings drawn from all over their ranges."""
    sections = ("vehicle.radius", "limits.", "safety.", "control.", "perception.", "sim.latency", "sim.response")
    names = [name for name in SETTINGS if name.startswith(sections) and SETTINGS[name].kind is float]
    names += [f"cameras.front.{key}" for key in ("x", "y", "yaw", "fov")]
    while True:
        values = {"cameras.active": "front"} if rng.random() < 0.3 else {}
        for name in rng.choice(names, 5, replace=False).tolist():
            low, high = SETTINGS[name].low, min(SETTINGS[name].high, 2 if name == "vehicle.radius" else 200)
            values[name] = low + (high - low) * rng.random() ** (2 if low >= 0 else 1)
        with contextlib.suppress(UavnavError):
            check_brake(config := base.changed(values))
            return config


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flights", type=int, default=2000, help="for each pilot in level worlds")
    parser.add_argument("--rendered", type=int, default=512, help="for each pilot in three dimensions")
    parser.add_argument("--settings", type=int, default=150, help="random configurations")
    parser.add_argument("--set", action="append", default=[])
    args = parser.parse_args()
    config = load_config(None, args.set)
    head("Worlds", "Pilot", "Flights", "Collisions", "Out of bounds")
    level = {"Full speed": full_speed, "Random, every step": AtRandom(1), "Random, held 1.5 s": AtRandom(15)}
    spatial = {
        "Full speed": full_speed,
        "Full speed, diving": partial(full_speed, climbs=True),
        "Random, held 1.5 s": AtRandom(15),
        "Random with climbs, held 1.5 s": AtRandom(15, True),
    }
    for kind, worlds, pilots, count, seconds in (
        ("Level", LEVEL_WORLDS, level, args.flights, 30),
        ("3-D, rendered", SPATIAL_WORLDS, spatial, args.rendered, 20),
    ):
        for name, act in pilots.items():
            hits, exits, flights = crashes(config, act, count, worlds, seconds, threads=None)
            row(kind, name, flights, hits, exits)
    totals = np.zeros(3, int)
    for seed in range(1000, 1000 + args.settings):
        drawn = random_config(np.random.default_rng(seed), config.changed({"train.worlds": 1}))
        for act in (full_speed, AtRandom(15)):
            totals += crashes(drawn, act, 8, "forest,city", 20, threads=None)
    row(f"Level, {args.settings} random settings", "Full speed, and random", *totals[[2, 0, 1]])


if __name__ == "__main__":
    main()
