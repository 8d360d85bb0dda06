"""`uavnav fly` and `uavnav search`."""

from __future__ import annotations

import time
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from airsim_bridge.client import at_address, connect
from uav_bringup import graph
from uav_bringup.commands.options import config_of
from uav_bringup.flight_result import say, watch
from uav_bringup.monitor import Monitor, monitoring
from uav_bringup.preflight import Plan, plan_flight
from uav_bringup.stack import Stack
from uav_core import topics
from uav_core.files import new_file, new_picture
from uav_core.motion import shift_bounds
from uav_core.ros.readers import cells_of


def fly(args: Namespace) -> dict[str, Any]:
    return _run(args, {"mission.goal": args.goal})


def search(args: Namespace) -> dict[str, Any]:
    return _run(args, {"search.enabled": True, "search.polygon": args.polygon, "search.last_known": args.last_known})


def _run(args: Namespace, flags: dict[str, object]) -> dict[str, Any]:
    flags |= {
        "vehicle.altitude": args.altitude,
        "mission.bounds": args.bounds,
        "airsim.lockstep": args.lockstep or None,
    }
    config, namespace = config_of(args, flags), graph.checked_namespace(args.namespace)
    source = args.world or (None if args.airsim else "paper")
    config = at_address(config, args.airsim) if args.airsim else config
    plan = plan_flight(config, source, args.mission, args.seed, bool(args.policy_node), args.altitude is not None)
    simulated, config = config, plan.config
    record = new_file(args.record, (".mcap",)) if args.record else ""
    picture = new_picture(args.picture, "flight") if args.picture else None
    nodes = graph.programs(topics.BRIDGE, args.policy_node or "", args.viz, record)
    if args.airsim:
        client = connect(config)
        client.check_cameras()
        client.close()
    grids = (topics.MAP, topics.COVERAGE) if args.picture is not None or config.search.enabled else ()
    with Stack(config, namespace) as stack:
        say(f"starting the nodes in ROS domain {stack.domain}")
        stack.start_nodes([node for node in nodes if node.name != topics.BRIDGE], config)
        if not args.airsim:
            port = stack.start_simulator(
                graph.simulator(str(source), args.mission, args.seed, stack.parameter_file(simulated), 0)
            )
            config = at_address(config, f"127.0.0.1:{port}")
        while record and not Path(record).exists() and not stack.failure():  # or it could miss the first frames
            time.sleep(0.02)
        stack.start_nodes([node for node in nodes if node.name == topics.BRIDGE], config)
        with monitoring(namespace, grids) as monitor:
            result = watch(config, stack, monitor)
    if args.picture is not None or result["outcome"] == "not_found":
        result["picture"] = str(_save_picture(plan, monitor, result, picture or new_picture(None, "flight")))
    return result | {"recording": str(record) or None}


def _save_picture(plan: Plan, monitor: Monitor, result: dict[str, Any], path: Path) -> Path:
    from uav_sim.drawing import gaps, relief
    from uav_viz.picture import Scenery, save_picture

    track, scenery = np.reshape(monitor.track or [[0.0] * 3], (-1, 3)), None
    if plan.world:
        below, above = gaps(plan.world, track + plan.origin)
        bounds = shift_bounds(plan.world.bounds, plan.origin)
        scenery = Scenery(relief(plan.world) - plan.origin.z, bounds, track[:, 2] - below, track[:, 2] + above)
    title = f"{result['message']}, after {result['time'] or 0:g} s"
    grids = {topic: cells_of(grid) for topic, grid in monitor.grids.items()}
    if scenery and plan.config.mission.with_heights():
        grids.pop(topics.MAP, None)  # a slice at the last height would only hide the world
    save_picture(path, title, track, result.get("goal"), plan.config.mission.bounds, scenery, grids)
    return path
