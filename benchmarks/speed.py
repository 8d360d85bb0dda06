"""Fast flight: each pilot at a top speed of 10 m/s, among movers, and against top speed and forest density."""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from table import head, row
from uav_core.config import make_config
from uav_rl_policy.policy import load_policy
from uav_sim.batch.tasks import make_task_set, repeatable
from uav_sim.catalogue import EVALUATION, FAMILIES, load_world
from uav_sim.missions import missions_for
from uav_training.evaluation import evaluate
from uav_training.track_figures import least_clearances, rms_jerks

PILOTS = ("pilot", "classical", "direct")
PLOT = Path(__file__).parent.parent / "docs" / "speed.png"


def fly(worlds, count, speed, pilot):
    """`count` missions in each world."""
    config = make_config({"limits.max_speed": speed, "policy.name": pilot})
    tasks = repeatable(make_task_set(config, worlds, [missions_for(world, config, count, 0) for world in worlds]), 0)
    return evaluate(config, tasks, load_policy(config), trace=True), config


def family(name, difficulty=1.0):
    """The worlds of `uavnav eval` with seeds 0 to 3."""
    return [FAMILIES[name](np.random.default_rng((seed, EVALUATION)), difficulty) for seed in range(4)]


def table(folder, rendered):
    courses = [("forest", family("forest"), 100, 10)]
    for name, count in (("longleaf", 200), ("berlin", 200), ("alps", rendered), ("suburb", rendered)) if folder else ():
        courses.append((name, [load_world(Path(folder, f"{name}.yaml"))], count, 10))
    courses += [(name, family(name), 250, speed) for speed in (10, 3.5) for name in ("crowd", "runners")]
    head(
        "World",
        "Top speed",
        "Pilot",
        "Missions",
        "Success",
        "Collisions",
        "Mean speed (m/s)",
        "Jerk (m/s³)",
        "Least clearance (m)",
    )
    for name, worlds, count, speed in courses:
        for pilot in PILOTS[: 1 if worlds[0].spatial else 3]:
            flown, config = fly(worlds, count, speed, pilot)
            summary, least = flown.summary(), least_clearances(flown, config.vehicle.radius).min()
            rates = (f"{summary[key]:.3f}" for key in ("success_rate", "collision_rate"))
            figures = f"{summary['mean_speed']:.2f}", f"{rms_jerks(flown).mean():.1f}", f"{max(least, 0):.2f}"
            row(f"`{name}`", speed, f"`{pilot}`", summary["episodes"], *rates, *figures)


def plot():
    figure, speeds = Figure((8, 3.2), layout="constrained"), (2, 3.5, 5, 7, 8.5, 10)
    success, pace = figure.subplots(1, 2)
    for difficulty in (0.2, 0.5, 1.0):
        worlds = family("forest", difficulty)
        summaries = [fly(worlds, 25, speed, "pilot")[0].summary() for speed in speeds]
        for axes, key in ((success, "success_rate"), (pace, "mean_speed")):
            axes.plot(speeds, [summary[key] for summary in summaries], "o-", label=f"{500 * difficulty:.0f}")
    success.set(xlabel="Top speed (m/s)", ylabel="Success", ylim=(0.9, 1.005))
    pace.set(xlabel="Top speed (m/s)", ylabel="Mean speed (m/s)", ylim=(0, None))
    success.legend(title="Trunks a hectare")
    figure.savefig(PLOT, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", help="a folder with longleaf.yaml, berlin.yaml, alps.yaml and suburb.yaml")
    parser.add_argument("--rendered", type=int, default=100, help="missions in each 3-D world")
    args = parser.parse_args()
    table(args.worlds, args.rendered)
    plot()


if __name__ == "__main__":
    main()
