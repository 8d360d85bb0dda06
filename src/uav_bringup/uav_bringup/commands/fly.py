"""`uavnav fly` and `uavnav search`."""

from __future__ import annotations

import time
from argparse import Namespace
from itertools import count
from pathlib import Path
from typing import Any

from airsim_bridge.client import at_address, connect
from uav_bringup import graph
from uav_bringup.commands.options import config_of
from uav_bringup.flight_result import say, watch
from uav_bringup.monitor import Monitor, monitoring
from uav_bringup.preflight import Plan, plan_flight
from uav_bringup.stack import Stack
from uav_core import topics
from uav_core.files import new_file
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
    plan = plan_flight(config, source, args.mission, args.seed, bool(args.policy_node))
    config = plan.config
    record = new_file(args.record, (".mcap",)) if args.record else ""
    picture = new_file(args.picture, (".png", ".svg", ".pdf", ".jpg")) if args.picture else None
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
                graph.simulator(str(source), args.mission, args.seed, stack.parameter_file(config), 0)
            )
            config = at_address(config, f"127.0.0.1:{port}")
        while record and not Path(record).exists() and not stack.failure():  # or it could miss the first frames
            time.sleep(0.02)
        stack.start_nodes([node for node in nodes if node.name == topics.BRIDGE], config)
        with monitoring(namespace, grids) as monitor:
            result = watch(config, stack, monitor)
    if args.picture is not None or result["outcome"] == "not_found":
        result["picture"] = str(_save_picture(plan, monitor, result, picture))
    return result | {"recording": str(record) or None}


def _save_picture(plan: Plan, monitor: Monitor, result: dict[str, Any], path: Path | None) -> Path:
    from uav_sim.outlines import outlines
    from uav_viz.picture import save_picture

    names = (Path(f"flight-{number}.png" if number > 1 else "flight.png") for number in count(1))
    path = path or next(name for name in names if not name.exists())
    save_picture(
        path,
        f"{result['message']}, after {result['time'] or 0:g} s",
        monitor.track,
        result.get("goal"),
        plan.config.mission.bounds,
        [outline - plan.start for outline in outlines(plan.world.obstacles, 0.0)] if plan.world else [],
        {topic: cells_of(grid) for topic, grid in monitor.grids.items()},
    )
    return path
