"""The shipped pilot in every level world: as it is, when things are worse, and with each part taken away."""

import argparse

import numpy as np

from outside import world_files
from table import head, row
from uav_core.config import FRAME_PERIOD, make_config
from uav_core.motion import Point
from uav_core.outcome import COLLISION, REACHED
from uav_rl_policy.policy import load_policy
from uav_sim.batch.tasks import evaluation_tasks, make_task_set, repeatable
from uav_sim.catalogue import load_world
from uav_sim.missions import missions_for
from uav_sim.shapes import grazes
from uav_training.evaluation import evaluate, wilson_interval

WORSE = {"sim.depth_noise": 0.02, "sim.frame_loss": 0.05, "sim.latency": 0.15, "sim.odometry_drift": 0.005}
ABLATIONS = {
    "The whole pilot": {},
    "Without the policy (`classical`)": {"policy.name": "classical"},
    "Without the APF": {"apf.enabled": False},
    "Without the brake": {"sim.brake": False},
    "Without the map": {"mission.use_map": False},
}


def courses(folder):
    """Name, worlds and missions. A family gives four worlds, from seeds that evaluation alone uses."""
    config = make_config()
    for name, count in (("paper", 400), ("forest", 100), ("city", 100), ("traps", 50), ("movers", 750)):
        worlds = [load_world(name, seed) for seed in range(1 if name == "paper" else 4)]
        yield (f"`{name}`", worlds, [missions_for(world, config, count, 0) for world in worlds])
    for path in world_files(folder, heights=False):
        yield path.name, [world := load_world(path)], [missions_for(world, config, None, 0)]


def fly(worlds, missions, settings):
    config = make_config(settings)
    return evaluate(config, repeatable(make_task_set(config, worlds, missions), 0), load_policy(config), trace=True)


def static_hits(flown):
    """Collisions with something that does not move."""
    count = 0
    for episode in np.flatnonzero(flown.episodes["outcome"] == COLLISION):
        before, last = flown.trace[flown.trace["episode"] == episode][["x", "y", "z"]][-2:].tolist()
        obstacles = flown.task_set.worlds[flown.task_set.tasks["world"][episode]].obstacles
        count += any(
            grazes(item, Point(*before), Point(*last), (0, 0), 0.5) for item in obstacles[obstacles["patrol_rate"] == 0]
        )
    return count


def interval(count, total):
    return "{:.4f} ({:.4f} to {:.4f})".format(count / total, *wilson_interval(count, total))


def worlds_table(suite):
    head(
        "World",
        "Missions",
        "Success",
        "Collisions",
        "Mean time (s)",
        "Worse, slower",
        "Worse, quicker",
        "Static hits when worse",
    )
    for name, worlds, missions in suite:
        summary = fly(worlds, missions, {}).summary()
        worse = [fly(worlds, missions, WORSE | {"sim.response": response}) for response in (0.7, 1.3)]
        figures = [f"{summary[key]:.3f}" for key in ("success_rate", "collision_rate")]
        figures.append(f"{summary['mean_time']:.1f}" + (f" ({ratio:.2f})" if (ratio := summary["time_ratio"]) else ""))
        successes = [f"{flown.summary()['success_rate']:.3f}" for flown in worse]
        row(name, summary["episodes"], *figures, *successes, sum(map(static_hits, worse)))
    for radius in (0.5, 2.0):
        config, world = make_config({"vehicle.radius": radius}), load_world("paper")
        summary = evaluate(config, evaluation_tasks(config, world, 10_000, 0), load_policy(config)).summary()
        figures = [f"{summary[key]:.4f}" for key in ("success_rate", "collision_rate")]
        row(f"`paper`, radius {radius} m", 10_000, *figures, *[""] * 4)


def ablation_table(suite):
    head("Pilot", "Failures", "Success", "Collisions", "Mean time (s)")
    for name, settings in ABLATIONS.items():
        flights = [fly(worlds, missions, settings) for _, worlds, missions in suite]
        episodes = np.concatenate([flown.episodes for flown in flights])
        reached, total = episodes["outcome"] == REACHED, len(episodes)
        times = episodes["steps"][reached] * FRAME_PERIOD
        shares = [interval(np.sum(episodes["outcome"] == outcome), total) for outcome in (REACHED, COLLISION)]
        spread = 1.96 * times.std() / len(times) ** 0.5
        row(name, f"{total - reached.sum()} of {total}", *shares, f"{times.mean():.1f} ± {spread:.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", help="a folder of further world files that list their missions")
    suite = list(courses(parser.parse_args().worlds))
    worlds_table(suite)
    print()
    ablation_table(suite)


if __name__ == "__main__":
    main()
