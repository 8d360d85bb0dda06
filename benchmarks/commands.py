"""Wall time of the commands, warm, at the usual size and at ten times it."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from outside import world_files
from table import head, row

UAVNAV = [sys.executable, "-m", "uav_bringup"]


def seconds(*arguments, until=""):
    began = time.perf_counter()
    with subprocess.Popen(
        [*UAVNAV, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        for line in process.stderr:
            if until and until in line:
                break
        spent = time.perf_counter() - began
        process.terminate()
    return spent


def forest_file(folder, trees):
    """200 trunks a hectare."""
    half, path = (trees * 50) ** 0.5 / 2, Path(folder, f"{trees}.yaml")
    places = [(x, y) for x, y in np.random.default_rng(0).uniform(-half, half, (trees, 2)) if x * x + y * y > 9]
    rows = "".join(f"  - {{shape: cylinder, at: [{x:.2f}, {y:.2f}], radius: 0.2}}\n" for x, y in places)
    path.write_text(f"bounds: {[-half, -half, half, half]}\nobstacles:\n{rows}")
    return path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", help="a folder of further world files")
    others = parser.parse_args().worlds
    with tempfile.TemporaryDirectory() as folder:
        small, large = (forest_file(folder, trees) for trees in (1000, 10_000))
        seconds("eval", "--task", "search", "--episodes", 1), seconds("fly", until="taking off")  # compile
        rows = {
            "`--help`": lambda: seconds("--help"),
            "`fly`, until take-off begins": lambda: seconds("fly", until="taking off"),
            "the same among 10,000 trees": lambda: seconds("fly", "--world", large, until="taking off"),
            "`eval --episodes 1000`": lambda: seconds("eval", "--episodes", 1000),
            "`eval --episodes 10000`": lambda: seconds("eval", "--episodes", 10_000),
            "`eval`, 100 episodes among 1,000 trees": lambda: seconds("eval", "--world", small),
            "the same among 10,000, on ten times the area": lambda: seconds("eval", "--world", large),
            "`eval --task search --episodes 4`, 5 ha": lambda: seconds(
                "eval", "--task", "search", "--episodes", 4, "--world", small
            ),
            "the same on 50 ha": lambda: seconds("eval", "--task", "search", "--episodes", 4, "--world", large),
            "`animate`": lambda: seconds("animate", "--out", Path(folder, "a.gif")),
        }
        for path in world_files(others, heights=False):
            rows[f"`eval --world {path.name}`"] = lambda path=path: seconds("eval", "--world", path)
        head("Command", "Seconds")
        for name, measure in rows.items():
            row(name, f"{measure():.2f}")


if __name__ == "__main__":
    main()
