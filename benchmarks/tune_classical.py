"""Tune the classical pilot's weights by a cross-entropy search, on the learned pilot's validation worlds."""

import argparse
from functools import partial

import numpy as np

from uav_core.config import Config
from uav_core.outcome import REACHED
from uav_rl_policy import classical
from uav_rl_policy.policy import Policy
from uav_sim.batch.tasks import repeatable, training_tasks
from uav_sim.catalogue import VALIDATION
from uav_training.evaluation import evaluate

POPULATION, ELITE, MISSIONS = 12, 3, 240
FAILURE = 525.0  # m at top speed that a failed flight counts as


def cost(config, task_set, logarithms):
    weights = classical.Weights(*np.exp(logarithms))
    policy = Policy("runs", classical.scale_of(config), partial(classical.act, config, slow=weights, fast=weights))
    episodes = evaluate(config, task_set, policy).episodes
    return np.where(episodes["outcome"] == REACHED, episodes["steps"] / 10, FAILURE / config.limits.max_speed).mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--fast", action="store_true", help="FAST_WEIGHTS, at 10 m/s and in the learned pilot's mix of worlds"
    )
    parser.add_argument("--generations", type=int, default=5)
    args = parser.parse_args()
    config = Config().changed(
        {"train.worlds": 4, "mission.time_limit": 70, "limits.max_speed": 10 if args.fast else 3.5}
    )
    worlds = "crowd,crowd,runners,forest,forest,city" if args.fast else "crowd,crowd,crowd,movers,forest,city"
    rng, mean, spread = (
        np.random.default_rng(0),
        np.log(classical.FAST_WEIGHTS if args.fast else classical.WEIGHTS),
        0.5,
    )
    for generation in range(args.generations):
        task_set = repeatable(training_tasks(config, worlds, generation, VALIDATION, MISSIONS), 0)
        candidates = np.vstack((mean, rng.normal(mean, spread, (POPULATION - 1, len(mean)))))
        costs = np.array([cost(config, task_set, candidate) for candidate in candidates])
        mean, spread = candidates[costs.argsort()[:ELITE]].mean(axis=0), 0.8 * spread
        weights = classical.Weights(*np.exp(mean).round(2).tolist())
        print(f"{costs[0]:.1f} s before, best {costs.min():.1f} s: {weights}", flush=True)


if __name__ == "__main__":
    main()
