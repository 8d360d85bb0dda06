"""`uavnav animate` and `uavnav replay`."""

from __future__ import annotations

import dataclasses
from argparse import Namespace
from pathlib import Path
from typing import Any

from uav_bringup.commands.options import config_of
from uav_core.files import new_file
from uav_rl_policy.policy import load_policy
from uav_viz.animation import save_animation
from uav_viz.playback import recorded_moments
from uav_viz.recording import recorded_settings


def animate(args: Namespace) -> dict[str, Any]:
    path = new_file(args.out, (".gif",))
    if args.recording:
        moments = recorded_moments(Path(args.recording))
    else:
        from uav_bringup.commands.evaluate import fleet_for_task
        from uav_sim.catalogue import load_world
        from uav_sim.missions import mission_of
        from uav_training.course import evaluation_course
        from uav_training.moments import episode_moments

        config, world = config_of(args), load_world(args.world or "paper", args.seed)
        mission_of(world, config, args.mission, args.seed)
        course = evaluation_course(config, world, args.mission + 1, args.seed)
        course = dataclasses.replace(course, tasks=course.tasks[-1:])
        moments = episode_moments(config, course, load_policy(config), fleet_for_task(args, config, course))
    return {"animation": str(path), "frames": save_animation(moments, path)}


def replay(args: Namespace) -> dict[str, Any]:
    from uav_bringup.replay import replay_recording

    config = config_of(args, base=recorded_settings(Path(args.recording)))
    load_policy(config)
    return replay_recording(config, Path(args.recording))
