"""`uavnav fly` and `uavnav search`."""

from __future__ import annotations

import math
import sys
import time
from argparse import Namespace
from itertools import count
from pathlib import Path
from typing import Any

from airsim_bridge.autopilot import LANDED, TAKING_OFF
from airsim_bridge.client import at_address, connect
from uav_bringup import graph
from uav_bringup.commands.options import config_of
from uav_bringup.monitor import Monitor, monitoring
from uav_bringup.plan import Plan, plan_flight
from uav_bringup.stack import Stack
from uav_core import topics
from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_core.files import new_file
from uav_core.ros.readers import cells_of

_START_PATIENCE = 120.0  # s for the nodes to speak; the first flight on a machine compiles
_SETTLING = 4.0  # s: the longest wait for the vehicle to come to rest after the outcome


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
    plan = plan_flight(
        at_address(config, args.airsim) if args.airsim else config,
        source,
        args.mission,
        args.seed,
        bool(args.policy_node),
    )
    config = plan.config
    record = new_file(args.record, (".mcap",)) if args.record else ""
    picture = new_file(args.picture, (".png", ".svg", ".pdf", ".jpg")) if args.picture else None
    nodes = graph.programs(topics.BRIDGE, args.policy_node or "", args.viz, record)
    if args.airsim:
        client = connect(config)
        client.check_cameras()
        client.close()
    grids = (topics.COVERAGE,) * config.search.enabled + (topics.MAP,) * (
        args.picture is not None or config.search.enabled
    )
    with Stack(config, namespace) as stack:
        _say(f"starting the nodes in ROS domain {stack.domain}")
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
            result = _watch(config, stack, monitor)
    if args.picture is not None or result["outcome"] == "not_found":
        result["picture"] = str(_save_picture(plan, monitor, result, picture))
    return result | {"recording": str(record) or None}


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _watch(config: Config, stack: Stack, monitor: Monitor) -> dict[str, Any]:
    """Follow the flight to its end."""
    began = sound = time.monotonic()
    said: dict[str, str] = {}
    while monitor.values(topics.MISSION).get("outcome", "flying") == "flying":
        monitor.spin()
        _narrate(monitor, said)
        now, failure = time.monotonic(), stack.failure()
        if failure and monitor.state is None:
            raise UavnavError(failure)
        if failure:
            return _result(monitor, "aborted", failure)
        if monitor.values(topics.BRIDGE).get("phase") == LANDED:
            return _result(monitor, "aborted", "landed before reaching the target")
        trouble = _trouble(monitor, now)
        if not trouble or (len(monitor.statuses) < len(graph.FLIGHT_PATH) + 1 and now - began < _START_PATIENCE):
            sound = now
        elif now - sound > config.safety.give_up:
            return _result(monitor, "aborted", f"gave up after {config.safety.give_up:g} s: {trouble}")
    deadline = time.monotonic() + _SETTLING
    while monitor.state and math.hypot(*monitor.state.velocity[:2]) > 0.1 and time.monotonic() < deadline:
        monitor.spin()
    collided = monitor.values(topics.BRIDGE).get("collision")
    if collided:
        return _result(monitor, "collision", monitor.message(topics.BRIDGE))
    return _result(monitor, monitor.values(topics.MISSION)["outcome"], monitor.message(topics.MISSION))


def _trouble(monitor: Monitor, now: float) -> str:
    """Why the vehicle is standing still for want of data, as far upstream as is known; empty if it is not."""
    phase = monitor.values(topics.BRIDGE).get("phase")
    if phase == "disconnected":
        return monitor.message(topics.BRIDGE)
    if now - monitor.state_heard > 1:
        return "odometry is stale: the simulator is paused, or has stopped answering"
    if phase == TAKING_OFF:
        return ""
    if monitor.values(topics.FUSION).get("stale") == "True":
        cause, cameras = monitor.message(topics.FUSION).removeprefix("stopped: "), monitor.message(topics.PERCEPTION)
        return f"{cause} ({cameras})" if cameras.startswith("camera") else cause
    return monitor.message(topics.BRIDGE).partition("stopped: ")[2]


def _narrate(monitor: Monitor, said: dict[str, str]) -> None:
    under_way = float(monitor.values(topics.MISSION).get("time", 0)) > 0  # until then, everything is stale
    stop = monitor.message(topics.FUSION)
    news = {
        topics.BRIDGE: monitor.values(topics.BRIDGE).get("phase", ""),
        topics.MISSION: monitor.message(topics.MISSION),
        topics.FUSION: stop if under_way and stop.startswith("stopped") else "",
    }
    for node, text in news.items():
        if text and text != said.get(node):
            _say(f"{node}: {text}")
        said[node] = text


def _result(monitor: Monitor, outcome: str, message: str) -> dict[str, Any]:
    figures = {key: float(value) for key, value in monitor.values(topics.MISSION).items() if key != "outcome"}
    result: dict[str, Any] = {
        "success": outcome == "reached",
        "outcome": outcome,
        "message": message,
        "time": figures.get("time"),
    }
    if monitor.state:
        result["position"] = monitor.state.position.round(2).tolist()
    if "goal_x" in figures and (outcome == "reached" or "covered" not in figures):
        result["goal"] = [figures["goal_x"], figures["goal_y"]]
    return result | {"covered": figures.get("covered")}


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
