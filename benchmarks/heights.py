"""The shipped pilot in three dimensions, through the command."""

import argparse
from pathlib import Path

from graph import evaluate
from outside import world_files
from table import head, row

FAMILIES = ("hills", "woods", "overhangs", "tunnels", "rooms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", help="a folder of further world files")
    evaluate("woods", 1)  # compile
    head("World", "Success", "Collisions", "Mean time (s)", "Time ratio", "Wall time (s)")
    for world in (*FAMILIES, *world_files(parser.parse_args().worlds, heights=True)):
        result, seconds = evaluate(world, 100)
        rates = (f"{result[key]:.2f}" for key in ("success_rate", "collision_rate"))
        ratio = f"{result['time_ratio']:.2f}" if result["time_ratio"] else ""
        row(Path(world).name, *rates, f"{result['mean_time']:.1f}", ratio, f"{seconds:.0f}")


if __name__ == "__main__":
    main()
