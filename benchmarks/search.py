"""The search beside a lawn-mower pattern that has the same pilot and detector."""

import argparse
from functools import partial
from pathlib import Path

from table import head, row
from uav_core.config import make_config
from uav_rl_policy.policy import load_policy
from uav_sim.catalogue import load_world
from uav_training.course import evaluation_course
from uav_training.evaluation import evaluate
from uav_training.search import SearchFleet, allow_search_time

RUNS = {
    "Adaptive": ("adaptive", 0),
    "Lawn-mower": ("lawnmower", 0),
    "Adaptive, last known within 20 m": ("adaptive", 20),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", help="a folder of further world files")
    folder = parser.parse_args().worlds
    head("World", "Search", "Found", "Collisions", "Mean time (s)")
    for world in map(load_world, ["paper", *(sorted(Path(folder).glob("*.yaml")) if folder else ())]):
        for name, (pattern, radius) in RUNS.items():
            config = make_config({"search.pattern": pattern})
            course = allow_search_time(config, evaluation_course(config, world, 200, 0))
            summary = evaluate(
                config, course, load_policy(config), make_fleet=partial(SearchFleet, hint_radius=radius)
            ).summary()
            row(
                world.name,
                name,
                f"{summary['success_rate']:.3f}",
                f"{summary['collision_rate']:.3f}",
                f"{summary['mean_time']:.0f}",
            )


if __name__ == "__main__":
    main()
