"""The shipped pilot in every world: as it is, when things are worse, and with each part taken away."""

import argparse
from pathlib import Path

import numpy as np

from table import head, row
from uav_core.config import make_config
from uav_core.jit import compiled
from uav_core.kernel import NO_BOUNDS
from uav_core.outcome import COLLISION, REACHED
from uav_mission.grid import LETHAL
from uav_mission.planner import explore, make_workspace, taut_route
from uav_rl_policy.policy import load_policy
from uav_sim.batch.tasks import evaluation_tasks, make_task_set, repeatable
from uav_sim.catalogue import load_world
from uav_sim.missions import missions_for
from uav_sim.scene import build_scene, clearances
from uav_sim.shapes import grazes
from uav_training.evaluation import evaluate

WORSE = {"sim.depth_noise": 0.02, "sim.frame_loss": 0.05, "sim.latency": 0.15, "sim.odometry_drift": 0.005}
ABLATIONS = {
    "The whole pilot": {},
    "Without the policy (`classical`)": {"policy.name": "classical"},
    "Without the APF": {"apf.enabled": False},
    "Without the brake": {"sim.brake": False},
    "Without the map": {"mission.use_map": False},
}


def with_shortest(world, missions):
    """Fill in `shortest`: the pulled-taut route on a 0.5 m grid with 1.5 m of room, moving obstacles ignored."""
    low, side = np.array(world.bounds[:2]), round(2 * (world.bounds[2] - world.bounds[0]))
    points = low + (np.indices((side, side))[::-1].reshape(2, -1).T + 0.5) / 2
    blocked = clearances(build_scene([world], 1.5), np.ascontiguousarray(points), 5.0, 1.5, False) < 1.5
    penalty, work = (blocked.reshape(side, side) * LETHAL).astype(np.uint8), make_workspace(side)
    for mission in missions:
        start, goal = (
            tuple(2 * (np.array(mission[[x, y]].item()) - low)) for x, y in (("x", "y"), ("goal_x", "goal_y"))
        )
        mission["shortest"] = route_length(work, penalty, start, goal) / 2
    return missions


@compiled
def route_length(work, penalty, start, goal):
    corners = np.zeros((500, 2))
    last = explore(work, penalty, NO_BOUNDS, start, (0.0, 0.0), 2.0, goal, 1.5)
    count = taut_route(work, penalty, last, start, 2.0, corners)
    corners[count] = goal
    return np.sqrt(((corners[1 : count + 1] - corners[:count]) ** 2).sum(axis=1)).sum()


def courses(folder):
    """Name, worlds and missions. A family gives four worlds, from seeds that evaluation alone uses."""
    config = make_config()
    for name, count in (("paper", 400), ("forest", 100), ("city", 100), ("traps", 50), ("movers", 750)):
        worlds = [load_world(name, seed) for seed in range(1 if name == "paper" else 4)]
        yield (f"`{name}`", worlds, [with_shortest(world, missions_for(world, config, count, 0)) for world in worlds])
    for path in sorted(Path(folder).glob("*.yaml")) if folder else ():
        yield path.name, [world := load_world(path)], [world.missions]


def fly(worlds, missions, settings):
    config = make_config(settings)
    return evaluate(config, repeatable(make_task_set(config, worlds, missions), 0), load_policy(config), trace=True)


def static_hits(flown):
    """Collisions with something that does not move."""
    count = 0
    for episode in np.flatnonzero(flown.episodes["outcome"] == COLLISION):
        before, last = flown.trace[flown.trace["episode"] == episode][["t", "x", "y"]][-2:].tolist()
        obstacles = flown.task_set.worlds[flown.task_set.tasks["world"][episode]].obstacles
        count += any(grazes(item, before, last, 5.0, 0.5) for item in obstacles[obstacles["patrol_rate"] == 0])
    return count


def interval(count, total):
    """A share with its 95% Wilson interval."""
    share, z2 = count / total, 1.96**2 / total
    middle, half = (share + z2 / 2) / (1 + z2), (z2 * (share * (1 - share) + z2 / 4)) ** 0.5 / (1 + z2)
    return f"{share:.4f} ({max(middle - half, 0):.4f} to {min(middle + half, 1):.4f})"


def worlds_table(suite):
    head(
        "World",
        "Missions",
        "Success",
        "Collisions",
        "Time",
        "Worse, slower",
        "Worse, quicker",
        "Static hits when worse",
    )
    for name, worlds, missions in suite:
        summary = fly(worlds, missions, {}).summary()
        worse = [fly(worlds, missions, WORSE | {"sim.response": response}) for response in (0.7, 1.3)]
        figures = [f"{summary[key]:.3f}" for key in ("success_rate", "collision_rate", "time_ratio")]
        successes = [f"{flown.summary()['success_rate']:.3f}" for flown in worse]
        row(name, summary["episodes"], *figures, *successes, sum(map(static_hits, worse)))
    for radius in (0.5, 2.0):
        config, world = make_config({"vehicle.radius": radius}), load_world("paper")
        summary = evaluate(config, evaluation_tasks(config, world, 10_000, 0), load_policy(config)).summary()
        figures = [f"{summary[key]:.4f}" for key in ("success_rate", "collision_rate")]
        row(f"`paper`, radius {radius} m", 10_000, *figures, *[""] * 4)


def ablation_table(suite):
    head("Pilot", "Failures", "Success", "Collisions", "Time")
    for name, settings in ABLATIONS.items():
        flights = [fly(worlds, missions, settings) for _, worlds, missions in suite]
        episodes = np.concatenate([flown.episodes for flown in flights])
        shortest = np.concatenate([flown.task_set.tasks["mission"]["shortest"] for flown in flights])
        reached, total = episodes["outcome"] == REACHED, len(episodes)
        ratios = (episodes["steps"] * 0.35 / shortest)[reached]
        shares = [interval(np.sum(episodes["outcome"] == outcome), total) for outcome in (REACHED, COLLISION)]
        spread = 1.96 * ratios.std() / len(ratios) ** 0.5
        row(name, f"{total - reached.sum()} of {total}", *shares, f"{ratios.mean():.3f} ± {spread:.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", help="a folder of further world files that list their missions")
    suite = list(courses(parser.parse_args().worlds))
    worlds_table(suite)
    print()
    ablation_table(suite)


if __name__ == "__main__":
    main()
