"""`uavnav fly` and `uavnav search`."""

from __future__ import annotations

import os
import re
import time
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from airsim_bridge.client import at_address
from uav_bringup import graph, vehicles
from uav_bringup.commands.options import config_of
from uav_bringup.flight_result import watch
from uav_bringup.monitor import Monitor, monitoring
from uav_bringup.preflight import Plan, plan_flight
from uav_bringup.stack import Stack
from uav_bringup.vehicles import say
from uav_core import topics
from uav_core.errors import UavnavError
from uav_core.files import new_file, new_picture
from uav_core.motion import shift_bounds
from uav_core.ros.readers import cells_of
from uav_core.settings.cameras import CAMERA_NAMES


def fly(args: Namespace) -> dict[str, Any]:
    return _run(args, {"mission.goal": args.goal})


def search(args: Namespace) -> dict[str, Any]:
    return _run(args, {"search.enabled": True, "search.polygon": args.polygon, "search.last_known": args.last_known})


def _run(args: Namespace, flags: dict[str, object]) -> dict[str, Any]:
    vehicle = topics.HARDWARE if args.mavlink else topics.GAZEBO if args.gazebo else topics.BRIDGE
    _check_options(args)
    flags |= {
        "vehicle.altitude": args.altitude,
        "mission.bounds": args.bounds,
        "airsim.lockstep": args.lockstep or None,
        "hardware.mavlink": args.mavlink,
        "hardware.takeoff": args.takeoff or None,
        "gazebo.window": args.window or None,
    }
    config = config_of(args, flags, vehicles.DEFAULTS[vehicle] | ({"hardware.origin": "start"} if args.mavlink else {}))
    namespace, source = (
        graph.checked_namespace(args.namespace),
        args.world or (None if args.airsim or args.mavlink else "paper"),
    )
    config = at_address(config, args.airsim) if args.airsim else config
    own = bool(args.policy_node), args.altitude is not None
    plan, simulated = plan_flight(config, source, args.mission, args.seed, *own, bool(args.mavlink)), config
    record = new_file(args.record, (".mcap",)) if args.record else ""
    picture = new_picture(args.picture, "flight") if args.picture else None
    nodes = graph.programs(vehicles.vehicle_programs(vehicle, plan), args.policy_node or "", args.viz, record)
    config = vehicles.fitted_to_airsim(plan.config) if args.airsim else vehicles.fitted_to(vehicle, plan)
    grids = (topics.MAP, topics.COVERAGE) if args.picture is not None or config.search.enabled else ()
    if args.mavlink and not source:
        os.environ.setdefault("ROS_DOMAIN_ID", "0")  # where the cameras' drivers are
    with Stack(config, namespace, _images(args)) as stack:
        say(f"starting the nodes in ROS domain {stack.domain}")
        stack.start_nodes([node for node in nodes if node.name != vehicle], config)
        if vehicle == topics.BRIDGE and not args.airsim:
            port = stack.start_simulator(
                graph.simulator(str(source), args.mission, args.seed, stack.parameter_file(simulated), 0)
            )
            config = at_address(config, f"127.0.0.1:{port}")
        while record and not Path(record).exists() and not stack.failure():  # or it could miss the first frames
            time.sleep(0.02)
        stack.start_nodes([node for node in nodes if node.name == vehicle], config)
        if args.mavlink and not config.hardware.takeoff:
            say("it will not arm without --takeoff: take off yourself, and switch to Offboard or Guided")
        with monitoring(namespace, grids) as monitor:
            result = watch(config, stack, monitor, vehicle)
    if args.picture is not None or result["outcome"] == "not_found":
        result["picture"] = str(_save_picture(plan, monitor, result, picture or new_picture(None, "flight")))
    return result | {"recording": str(record) or None}


def _check_options(args: Namespace) -> None:
    for option, needed in (("takeoff", "mavlink"), ("image", "mavlink"), ("window", "gazebo")):
        if getattr(args, option) and not getattr(args, needed):
            raise UavnavError(f"--{option} needs --{needed}")
    if args.image and args.world:
        raise UavnavError("--image names a real camera, and --world renders them all; give one of the two")


def _images(args: Namespace) -> list[tuple[str, str]]:
    images = {}
    for text in args.image:
        name, _, topic = text.partition("=")
        if name.lower() not in CAMERA_NAMES or not re.fullmatch(r"(/?[A-Za-z_]\w*)(/[A-Za-z_]\w*)*", topic, re.ASCII):
            raise UavnavError(f"--image {text}: expected left, front or right, '=' and a topic")
        images[name.lower()] = topic
    return graph.image_remappings(images)


def _save_picture(plan: Plan, monitor: Monitor, result: dict[str, Any], path: Path) -> Path:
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
    save_picture(path, title, track, result.get("goal"), plan.config.mission.bounds, scenery, grids)
    return path
