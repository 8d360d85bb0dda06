"""`uavnav animate`, `uavnav replay` and `uavnav explain`."""

from __future__ import annotations

import dataclasses
from argparse import Namespace
from pathlib import Path
from typing import Any

from uav_bringup.commands.options import config_of
from uav_core import topics
from uav_core.files import new_file
from uav_rl_policy.policy import load_policy
from uav_viz.animation import save_animation
from uav_viz.playback import recorded_moments
from uav_viz.recording import recorded_settings
from uav_viz.timeline import read_timeline


def animate(args: Namespace) -> dict[str, Any]:
    path = new_file(args.out, (".gif",))
    if args.recording:
        moments = recorded_moments(Path(args.recording))
    else:
        from uav_bringup.commands.evaluate import batch_for_task
        from uav_sim.batch.tasks import evaluation_tasks
        from uav_sim.catalogue import load_world
        from uav_sim.missions import mission_of
        from uav_training.animation_frames import episode_moments

        config, world = config_of(args), load_world(args.world or "paper", args.seed)
        mission_of(world, config, args.mission, args.seed)
        task_set = evaluation_tasks(config, world, args.mission + 1, args.seed)
        task_set = dataclasses.replace(task_set, tasks=task_set.tasks[-1:])
        moments = episode_moments(config, task_set, load_policy(config), batch_for_task(args, config, task_set))
    return {"animation": str(path), "frames": save_animation(moments, path)}


def replay(args: Namespace) -> dict[str, Any]:
    from uav_bringup.replay import replay_recording

    config = config_of(args, base=recorded_settings(Path(args.recording)))
    load_policy(config)
    return replay_recording(config, Path(args.recording))


def explain(args: Namespace) -> dict[str, Any]:
    events, limits = read_timeline(Path(args.recording))
    ending = next(
        (event.message for event in reversed(events) if event.node == topics.MISSION), "no mission was recorded"
    )
    if args.json:
        return {"events": list(map(dataclasses.asdict, events)), "limits": limits, "ending": ending}
    totals = [f"{seconds:7.1f} s  {limit}" for limit, seconds in sorted(limits.items(), key=lambda item: -item[1])]
    return {
        "text": "\n".join([*map(str, events), *["", "In all:"] * bool(totals), *totals, "", f"At the end: {ending}"])
    }
