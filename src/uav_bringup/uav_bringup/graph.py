"""The node graph, described once for `ros2 launch` and for `uavnav fly`."""

from __future__ import annotations

import re
import shlex
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from uav_core import topics
from uav_core.errors import UavnavError
from uav_core.processes import PYTHON_MODULE

CONFIG_FOLDER = Path(__file__).parent / "config"
_MODULES = {
    topics.BRIDGE: "airsim_bridge.node",
    topics.HARDWARE: "uav_hardware.node",
    topics.GAZEBO: "gazebo_bridge.node",
    topics.REHEARSAL: "uav_sim.rehearsal",
    topics.MISSION: "uav_mission.node",
    topics.PERCEPTION: "uav_perception.node",
    topics.POLICY: "uav_rl_policy.node",
    topics.APF: "uav_apf.node",
    topics.FUSION: "uav_fusion.node",
    topics.VISUALIZER: "uav_viz.node",
    topics.RECORDER: "uav_viz.recorder",
}
FLIGHT_PATH = (topics.PERCEPTION, topics.POLICY, topics.APF, topics.FUSION)


class Program(NamedTuple):
    name: str
    command: list[str]  # ROS's own arguments go after it


def program(name: str, *arguments: str) -> Program:
    """By module and with this interpreter, which works the same from a colcon workspace and from pip."""
    return Program(name, [*PYTHON_MODULE, _MODULES[name], *arguments])


def programs(
    vehicle: str | list[Program], policy_node: str = "", viz: bool = False, record: str | Path = ""
) -> list[Program]:
    """The nodes of a flight. `vehicle` is the name of the node that talks to it, or the programs for that."""
    back_end = [program(vehicle)] if isinstance(vehicle, str) else vehicle
    nodes = [program(topics.MISSION), *back_end, *map(program, FLIGHT_PATH)]
    if policy_node:
        nodes = [
            Program(node.name, _own_command(policy_node)) if node.name == topics.POLICY else node for node in nodes
        ]
    return (
        nodes
        + [program(topics.VISUALIZER)] * bool(viz or record)
        + [program(topics.RECORDER, str(record))] * bool(record)
    )


def simulator(world: str, mission: int, seed: int, parameters: Path, port: int) -> Program:
    options = [f"--world={world}", f"--mission={mission}", f"--seed={seed}", f"--config={parameters}", f"--port={port}"]
    return Program("simulator", [*PYTHON_MODULE, "uav_bringup", "sim", *options])


def _own_command(text: str) -> list[str]:
    """Split as a shell would, though no shell runs it. A Python file runs with this interpreter."""
    try:
        words = [text] if Path(text).is_file() else shlex.split(text)
    except (ValueError, OSError) as error:
        raise UavnavError(f"policy node {text!r}: {error}") from None
    if words and words[0].endswith(".py") and Path(words[0]).is_file():
        return [sys.executable, *words]
    if not words or not shutil.which(words[0]):
        raise UavnavError(f"policy node {text!r}: no such program")
    return words


def image_remappings(images: Mapping[str, str]) -> list[tuple[str, str]]:
    """`images` holds a driver's depth topic by camera. Its camera_info lies beside it."""
    pairs = []
    for name, image in images.items():
        folder, slash, _ = image.rpartition("/")
        pairs += [(topics.image(name), image), (topics.camera_info(name), f"{folder}{slash}camera_info")]
    return pairs


def checked_namespace(text: str) -> str:
    name = text.strip("/")
    if name and not re.fullmatch(r"[A-Za-z_]\w*(/[A-Za-z_]\w*)*", name, re.ASCII):
        raise UavnavError(f"namespace {text!r}: use letters, digits and underscores, starting with a letter")
    return "/" + name
