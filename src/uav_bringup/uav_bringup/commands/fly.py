"""`uavnav fly` and `uavnav search`."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from uav_bringup.flight_result import Watch
from uav_bringup.monitor import Monitor
from uav_bringup.preflight import Flight
from uav_bringup.startup import running
from uav_bringup.vehicles import say
from uav_core import documents, topics
from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_core.files import new_picture
from uav_core.motion import shift_bounds
from uav_core.ros.readers import cells_of
from uav_mission.plan import Plan, configured_plan, goal_from, read_plan, settings_of


def fly(args: Namespace) -> dict[str, Any]:
    if args.plan:
        return _run(args, settings_of(read_plan(args.plan)))
    if not args.goal or len(args.goal) == 1:
        return _run(args, {"mission.goal": args.goal and args.goal[0]})
    with documents.located("--goal"):
        plan = Plan(tuple(map(goal_from, args.goal)))
    return _run(args, settings_of(plan))


def search(args: Namespace) -> dict[str, Any]:
    return _run(args, {"search.enabled": True, "search.polygon": args.polygon, "search.last_known": args.last_known})


def _with_ending(args: Namespace, config: Config) -> Config:
    if not (args.return_home or args.land):
        return config
    if (plan := configured_plan(config)) is None:
        raise UavnavError("--return and --land need a goal, a plan or a world")
    plan = replace(plan, return_home=plan.return_home or args.return_home, land=plan.land or args.land)
    return config.changed({"mission.plan": plan.text()})


def _run(args: Namespace, flags: dict[str, object]) -> dict[str, Any]:
    picture = new_picture(args.picture, "flight") if args.picture else None
    with running(args, flags, partial(_with_ending, args)) as (flight, config, stack, monitor, recording):
        if args.mavlink and not config.hardware.takeoff:
            say("it will not arm without --takeoff: take off yourself, and switch to Offboard or Guided")
        result = Watch(monitor, stack.failure, config.safety.give_up).result()
    if args.picture is not None or result["outcome"] == "not_found" or "targets" in result:
        result["picture"] = str(_save_picture(flight, monitor, result, picture or new_picture(None, "flight")))
    return result | {"recording": recording or None}


def _save_picture(plan: Flight, monitor: Monitor, result: dict[str, Any], path: Path) -> Path:
    from uav_sim.drawing import gaps, relief
    from uav_viz.picture import Scenery, save_picture

    track, scenery = np.reshape(monitor.track or [[0.0] * 3], (-1, 3)), None
    if plan.world:
        below, above = gaps(plan.world, track + plan.site.origin)
        bounds = shift_bounds(plan.world.bounds, plan.site.origin)
        scenery = Scenery(relief(plan.world) - plan.site.origin.z, bounds, track[:, 2] - below, track[:, 2] + above)
    title = f"{result['message']}, after {result['time'] or 0:g} s"
    grids = {topic: cells_of(grid) for topic, grid in monitor.grids.items()}
    if scenery and plan.config.mission.with_heights():
        grids.pop(topics.MAP, None)  # a slice at the last height would only hide the world
    targets = [target["position"] for target in result.get("targets", ())]
    save_picture(path, title, track, result.get("goal"), plan.config.mission.bounds, scenery, grids, targets)
    return path
