"""Missions through the ROS nodes with rendered depth, beside the same missions in the fast simulator."""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path

from outside import world_files
from table import head, row


def evaluate(world, episodes, *where):
    began = time.perf_counter()
    command = [
        sys.executable,
        "-m",
        "uav_bringup",
        "eval",
        f"--world={world}",
        f"--episodes={episodes}",
        "--json",
        *where,
    ]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout), time.perf_counter() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", help="a folder of further world files")
    parser.add_argument("--episodes", type=int, default=25)
    args = parser.parse_args()
    head(
        "World",
        "Missions",
        "Success, fast",
        "Success, graph",
        "Collisions, graph",
        "Mean time, fast (s)",
        "Mean time, graph (s)",
    )
    for world in ("forest", *(list(world_files(args.worlds, heights=True)) or ["woods", "rooms"]), "movers"):
        (fast, _), (real, _) = evaluate(world, args.episodes), evaluate(world, args.episodes, "--ros")
        figures = [f"{run[key]:.2f}" for key in ("success_rate", "mean_time") for run in (fast, real)]
        figures.insert(2, f"{real['collision_rate']:.2f}")
        row(Path(world).name, args.episodes, *figures)


if __name__ == "__main__":
    main()
