"""What the launch files start. Nothing here imports `launch`, which only a ROS install has."""

from __future__ import annotations

import atexit
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from uav_bringup import graph, vehicles
from uav_bringup.cli import ONE_THREAD
from uav_bringup.preflight import plan_flight
from uav_core import documents, topics
from uav_core.config import Config, load_config
from uav_core.files import new_file
from uav_core.network import dds_environment
from uav_core.processes import START_PATIENCE
from uav_core.settings.cameras import CAMERA_NAMES
from uav_mission.plan import read_plan, settings_of


class Argument(NamedTuple):
    description: str
    setting: str = ""  # the one that it sets, if it is not left empty
    default: str = ""


_SHARED = {
    "goal": Argument(
        "A first goal as x,y[,z] in metres east, north and up; later ones come on goal_pose",
        "mission.goal",
    ),
    "plan": Argument("A mission file, or a QGroundControl .plan, in place of the goal"),
    "bounds": Argument("Geofence as x_min,y_min,x_max,y_max[,z_min,z_max] in metres", "mission.bounds"),
    "altitude": Argument("Where the take-off ends, in metres", "vehicle.altitude"),
    "policy": Argument("A shipped policy's name, or an ONNX file", "policy.name"),
    "policy_node": Argument("A command to run in place of the policy node, such as 'ros2 run my_package my_policy'"),
    "profile": Argument("default or paper", "profile"),
    "params_file": Argument("A ROS 2 parameter file"),
    "search": Argument("true to search the polygon, or else the bounds, for a target", "search.enabled"),
    "polygon": Argument("The area to search as x1,y1,x2,y2,...", "search.polygon"),
    "last_known": Argument("Where to search first as x,y,radius", "search.last_known"),
    "namespace": Argument("The namespace of this vehicle's nodes and topics"),
    "rviz": Argument("true to start rviz2", default="false"),
    "record": Argument("An MCAP file to record every topic to"),
    "network": Argument("true to let DDS reach other machines", "ros.network"),
}
_AIRSIM = {
    "host": Argument("The address of the AirSim server", "airsim.host"),
    "port": Argument("The port of the AirSim server", "airsim.port"),
    "vehicle": Argument("The vehicle's name in AirSim's settings.json", "airsim.vehicle"),
}
_WORLD = {
    "world": Argument("A built-in world or a world file; against AirSim it gives only the bounds and goal"),
    "mission": Argument("Which of the world's missions", default="0"),
    "seed": Argument("The seed of random worlds and missions", default="0"),
}
_HARDWARE = {
    "mavlink": Argument(
        "udp:HOST:PORT, udpout:HOST:PORT, tcp:HOST:PORT or /dev/NAME[:BAUD]; empty for MAVROS", "hardware.mavlink"
    ),
    "takeoff": Argument("true to change mode, arm and take off, over MAVLink", "hardware.takeoff"),
    "mavros": Argument("The namespace of MAVROS's topics", "hardware.mavros"),
    "autopilot": Argument("px4 or ardupilot, behind MAVROS; over MAVLink it is found out", "vehicle.autopilot"),
    "cameras": Argument("The cameras that are fitted, of left,front,right", "cameras.active"),
    "world": Argument("To rehearse with a simulated autopilot: the world whose depth is rendered"),
    **{
        f"{name}_image": Argument(f"The {name} camera's depth topic, with camera_info beside it")
        for name in CAMERA_NAMES
    },
}
_OWN_WORLD = _WORLD | {"world": Argument("A built-in world or a world file", default="paper")}
ARGUMENTS: dict[str, dict[str, Argument]] = {
    "airsim": _SHARED | _AIRSIM | _WORLD,
    "sim": _SHARED | _AIRSIM | _OWN_WORLD,
    "hardware": _SHARED | _WORLD | _HARDWARE,
    "gazebo": _SHARED | _OWN_WORLD | {"window": Argument("true to open Gazebo's window", "gazebo.window")},
}
_VEHICLES = {"airsim": topics.BRIDGE, "sim": topics.BRIDGE, "hardware": topics.HARDWARE, "gazebo": topics.GAZEBO}


class Launch(NamedTuple):
    nodes: list[graph.Program]
    others: list[graph.Program]  # not ROS nodes
    namespace: str
    parameters: Path
    remappings: list[tuple[str, str]]
    environment: dict[str, str]


def plan_launch(kind: str, given: Mapping[str, str]) -> Launch:
    """`kind` is a key of ARGUMENTS, and `given` holds those arguments that are not left at their defaults."""
    values = {name: given.get(name, argument.default) for name, argument in ARGUMENTS[kind].items()}
    vehicle, namespace = _VEHICLES[kind], graph.checked_namespace(values["namespace"])
    base = vehicles.DEFAULTS[vehicle] | ({"airsim.connect_timeout": START_PATIENCE} if kind == "sim" else {})
    flags = {a.setting: values[name] for name, a in ARGUMENTS[kind].items() if a.setting and values[name]}
    if values["plan"]:
        flags = settings_of(read_plan(values["plan"])) | flags
    mission, seed = (_whole(values, name) for name in ("mission", "seed"))
    config = load_config(values["params_file"], values=flags, base=base, namespace=namespace)
    simulated = _keep(config)  # as the world's missions were drawn with
    own = bool(values["policy_node"]), "vehicle.altitude" in flags
    plan = plan_flight(config, values["world"], mission, seed, *own, kind == "hardware" and not values["world"])
    record = new_file(values["record"], (".mcap",)) if values["record"] else ""
    nodes = graph.programs(vehicles.vehicle_programs(vehicle, plan), values["policy_node"], True, record)
    config = vehicles.fitted_to_airsim(plan.config) if kind == "airsim" else vehicles.fitted_to(vehicle, plan)
    config = vehicles.with_goals_placed(vehicle, config, kind == "airsim")
    with documents.located("rviz"):
        if documents.flag(values["rviz"]):
            nodes.append(graph.Program("rviz2", ["rviz2", "-d", str(graph.CONFIG_FOLDER / "uavnav.rviz")]))
    others = [graph.simulator(values["world"], mission, seed, simulated, config.airsim.port)] if kind == "sim" else []
    environment = dds_environment(os.environ, config.ros.network) | ONE_THREAD
    images = {name: values[f"{name}_image"] for name in CAMERA_NAMES if values.get(f"{name}_image")}
    remappings = [(f"/{topic}", topic) for topic in (topics.TF, topics.TF_STATIC)]  # for rviz2, in a namespace
    return Launch(nodes, others, namespace, _keep(config), remappings + graph.image_remappings(images), environment)


def _whole(values: Mapping[str, str], name: str) -> int:
    with documents.located(name):
        return documents.integer(values.get(name, 0), 0, 2**31 - 1)


def _keep(config: Config) -> Path:
    """A parameter file that lasts as long as the launch."""
    handle, name = tempfile.mkstemp(".yaml", "uavnav-")
    with os.fdopen(handle, "w") as file:
        file.write(config.parameter_file())
    atexit.register(os.unlink, name)
    return Path(name)
