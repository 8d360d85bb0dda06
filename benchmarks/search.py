"""The search beside a lawn-mower pattern that has the same pilot and detector."""

import argparse
from functools import partial

import numpy as np

from outside import world_files
from table import head, row
from uav_core.config import make_config
from uav_rl_policy.policy import load_policy
from uav_sim.batch.search import SearchSim, allow_search_time
from uav_sim.batch.tasks import evaluation_tasks
from uav_sim.catalogue import load_world
from uav_training.evaluation import evaluate


def searched(world, pattern, hint_radius=0, shuffled=False):
    config = make_config({"search.pattern": pattern})
    task_set = allow_search_time(config, evaluation_tasks(config, world, 200, 0))
    if shuffled:  # so that where a target is has nothing to do with where its search starts
        missions = task_set.tasks["mission"]
        missions["goal"] = np.roll(missions["goal"], 1)
    batch = partial(SearchSim, hint_radius=hint_radius)
    summary = evaluate(config, task_set, load_policy(config), make_batch=batch).summary()
    return f"{summary['success_rate']:.3f}", f"{summary['collision_rate']:.3f}", f"{summary['mean_time']:.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", help="a folder of further world files; those with movers are left out")
    folder = parser.parse_args().worlds
    head("World", "Search", "Found", "Collisions", "Mean time (s)")
    for world in map(load_world, ["paper", *world_files(folder, heights=False)]):
        if world.obstacles["patrol_rate"].any():
            continue
        row(world.name, "Adaptive", *searched(world, "adaptive"))
        row(world.name, "Lawn-mower", *searched(world, "lawnmower"))
        row(world.name, "Adaptive, last known within 20 m", *searched(world, "adaptive", hint_radius=20))
        if world.roaming:
            row(world.name, "Adaptive, targets shuffled", *searched(world, "adaptive", shuffled=True))
            row(world.name, "Lawn-mower, targets shuffled", *searched(world, "lawnmower", shuffled=True))


if __name__ == "__main__":
    main()
