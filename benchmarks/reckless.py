"""The brake against pilots that try to crash: full speed ahead, and commands at random."""

import argparse

import numpy as np

from table import head, row
from uav_core.config import Config, load_config
from uav_core.outcome import COLLISION, OUT_OF_BOUNDS
from uav_rl_policy.action import action_scale
from uav_rl_policy.policy import Policy
from uav_sim.batch.tasks import repeatable, training_tasks
from uav_sim.catalogue import EVALUATION
from uav_training.evaluation import evaluate

STATIC_WORLDS = "paper,random,forest,city,traps"


def full_speed(observations):
    return np.tile(np.float32([1, 0]), (len(observations), 1))


class AtRandom:
    """Each vehicle keeps a random command, mostly a fast one, for `steps` steps on average."""

    def __init__(self, steps):
        self.rng, self.steps, self.actions = np.random.default_rng(0), steps, None

    def __call__(self, observations):
        fresh = self.rng.uniform([-1, -1.2], [3, 1.2], (len(observations), 2))
        keep = self.rng.random((len(observations), 1)) > 1 / self.steps
        self.actions = fresh if self.actions is None else np.where(keep, self.actions, fresh)
        return self.actions


def crashes(config: Config, act, flights: int, worlds: str = STATIC_WORLDS):
    """Collisions, exits from the bounds, and flights flown."""
    config = config.changed({"mission.use_map": False, "mission.time_limit": 30, "policy.approach_speed": 10})
    task_set = repeatable(training_tasks(config, worlds, 0, EVALUATION, flights), 0)
    outcomes = evaluate(config, task_set, Policy("sectors", action_scale(config), act), threads=1).episodes["outcome"]
    return int((outcomes == COLLISION).sum()), int((outcomes == OUT_OF_BOUNDS).sum()), len(outcomes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flights", type=int, default=10_000)
    parser.add_argument("--set", action="append", default=[])
    args = parser.parse_args()
    config = load_config(None, args.set)
    head("Pilot", "Flights", "Collisions", "Out of bounds")
    pilots = {"Full speed": full_speed, "Random, every step": AtRandom(1), "Random, held 1.5 s": AtRandom(15)}
    for name, act in pilots.items():
        hits, exits, flights = crashes(config, act, args.flights)
        row(name, flights, hits, exits)


if __name__ == "__main__":
    main()
