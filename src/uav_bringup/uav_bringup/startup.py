"""Starting the whole graph on a vehicle, as `uavnav fly`'s options say."""

from __future__ import annotations

import contextlib
import os
import re
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from airsim_bridge.client import at_address
from uav_bringup import graph, vehicles
from uav_bringup.commands.options import config_of
from uav_bringup.monitor import Monitor, monitoring
from uav_bringup.preflight import Flight, plan_flight
from uav_bringup.stack import Stack
from uav_bringup.vehicles import say
from uav_core import topics
from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_core.files import new_file
from uav_core.settings.cameras import CAMERA_NAMES


class Running(NamedTuple):
    flight: Flight
    config: Config  # with the vehicle's own cameras and autopilot
    stack: Stack
    monitor: Monitor
    recording: str


@contextlib.contextmanager
def running(args: Namespace, flags: dict[str, object], with_mission: Callable[[Config], Config]) -> Iterator[Running]:
    """`flags` are settings. `with_mission` has the last word on them, once the world has given its goal."""
    vehicle = topics.HARDWARE if args.mavlink else topics.GAZEBO if args.gazebo else topics.BRIDGE
    _check_options(args)
    flags = flags | {
        "vehicle.altitude": flags.get("vehicle.altitude") if args.altitude is None else args.altitude,
        "mission.bounds": args.bounds,
        "airsim.lockstep": args.lockstep or None,
        "hardware.mavlink": args.mavlink,
        "hardware.takeoff": args.takeoff or None,
        "gazebo.window": args.window or None,
    }
    config = config_of(args, flags, vehicles.DEFAULTS[vehicle] | ({"hardware.origin": "start"} if args.mavlink else {}))
    namespace = graph.checked_namespace(args.namespace)
    source = args.world or (None if args.airsim or args.mavlink else "paper")
    config = at_address(config, args.airsim) if args.airsim else config
    own = bool(args.policy_node), flags["vehicle.altitude"] is not None
    flight, simulated = plan_flight(config, source, args.mission, args.seed, *own, bool(args.mavlink)), config
    flight = flight._replace(config=with_mission(flight.config))
    record = str(new_file(args.record, (".mcap",))) if args.record else ""
    nodes = graph.programs(vehicles.vehicle_programs(vehicle, flight), args.policy_node or "", args.viz, record)
    config = vehicles.fitted_to_airsim(flight.config) if args.airsim else vehicles.fitted_to(vehicle, flight)
    config = vehicles.with_goals_placed(vehicle, config, bool(args.airsim))
    grids = (topics.MAP, topics.COVERAGE) if args.picture is not None or config.search.enabled else ()
    if args.mavlink and not source:
        os.environ.setdefault("ROS_DOMAIN_ID", "0")  # where the cameras' drivers are
    with Stack(config, namespace, _images(args)) as stack:
        say(f"starting the nodes in ROS domain {stack.domain}")
        stack.start_nodes([node for node in nodes if node.name != vehicle], config)
        if vehicle == topics.BRIDGE and not args.airsim:
            simulator = graph.simulator(str(source), args.mission, args.seed, stack.parameter_file(simulated), 0)
            config = at_address(config, f"127.0.0.1:{stack.start_simulator(simulator)}")
        while record and not Path(record).exists() and not stack.failure():  # or it could miss the first frames
            time.sleep(0.02)
        stack.start_nodes([node for node in nodes if node.name == vehicle], config)
        with monitoring(namespace, grids) as monitor:
            yield Running(flight, config, stack, monitor, record)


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
