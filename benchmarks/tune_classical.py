"""Tune the classical pilot's weights by a cross-entropy search, on the learned pilot's validation worlds."""

from functools import partial

import numpy as np

from uav_core.config import Config
from uav_core.outcome import REACHED
from uav_rl_policy import classical
from uav_rl_policy.policy import Policy
from uav_sim.batch.tasks import repeatable, training_tasks
from uav_sim.catalogue import VALIDATION
from uav_training.evaluation import evaluate

CONFIG = Config().changed({"train.worlds": 4, "mission.time_limit": 70})
GENERATIONS, POPULATION, ELITE, MISSIONS = 5, 12, 3, 240
FAILURE = 150.0  # s that a failed flight counts as


def cost(task_set, logarithms):
    policy = Policy("pilot", classical.SCALE, partial(classical.act, weights=classical.Weights(*np.exp(logarithms))))
    episodes = evaluate(CONFIG, task_set, policy).episodes
    return np.where(episodes["outcome"] == REACHED, episodes["steps"] / 10, FAILURE).mean()


def main():
    rng, mean, spread = np.random.default_rng(0), np.log(classical.WEIGHTS), 0.5
    for generation in range(GENERATIONS):
        task_set = repeatable(
            training_tasks(CONFIG, "crowd,crowd,crowd,movers,forest,city", generation, VALIDATION, MISSIONS), 0
        )
        candidates = np.vstack((mean, rng.normal(mean, spread, (POPULATION - 1, len(mean)))))
        costs = np.array([cost(task_set, candidate) for candidate in candidates])
        mean, spread = candidates[costs.argsort()[:ELITE]].mean(axis=0), 0.8 * spread
        print(
            f"{costs[0]:.1f} s before, best {costs.min():.1f} s:",
            classical.Weights(*np.exp(mean).round(2).tolist()),
            flush=True,
        )


if __name__ == "__main__":
    main()
