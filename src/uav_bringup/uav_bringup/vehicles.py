"""What each back end needs before the nodes start, for `uavnav fly` and `ros2 launch` alike."""

from __future__ import annotations

import contextlib
import sys

from airsim_bridge.cameras import choose_vehicle, find_cameras
from airsim_bridge.client import connect
from uav_bringup import graph
from uav_bringup.preflight import Plan
from uav_core import topics
from uav_core.brake_check import check_brake
from uav_core.config import Config
from uav_core.documents import located
from uav_core.errors import UavnavError

# A user's own settings go on top. Through MAVROS the autopilot is not known, and PX4's stop is the longer.
DEFAULTS: dict[str, dict[str, object]] = {
    topics.BRIDGE: {},
    topics.HARDWARE: {"vehicle.autopilot": "px4"},
    topics.GAZEBO: {"vehicle.autopilot": "gazebo"},
}


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def fitted_to_airsim(config: Config) -> Config:
    """With the depth cameras that the server has."""
    with contextlib.closing(connect(config)) as client:
        if (name := choose_vehicle(client)) != client.vehicle:
            say(f"flying '{name}', since AirSim's default vehicle has no depth camera")
            client.vehicle, config = name, config.changed({"airsim.vehicle": name})
        values = find_cameras(client)
    if not values:
        return config
    config = config.changed(values)
    cameras = ", ".join(f"'{camera.airsim_name}' as {name}" for name, camera in config.cameras.fitted().items())
    say(f"flying with AirSim's own cameras: {cameras}")
    with located("with AirSim's cameras"):
        check_brake(config)
    return config


def fitted_to(vehicle: str, plan: Plan) -> Config:
    """The plan's configuration, with the autopilot that will really be flown. `vehicle` is its node's name."""
    config, kind = plan.config, plan.config.vehicle.autopilot
    if vehicle == topics.GAZEBO:
        from gazebo_bridge.install import find_gazebo

        find_gazebo(config)
        kind = "gazebo"
    elif vehicle == topics.HARDWARE and config.airsim.lockstep:
        raise UavnavError("an autopilot cannot wait for the nodes, so there is no lockstep with one")
    elif vehicle == topics.HARDWARE and config.hardware.mavlink:
        from uav_hardware.autopilot import NAMES, Autopilot

        autopilot = Autopilot(config)
        autopilot.link.close()
        kind = autopilot.telemetry.kind
        say(f"found {NAMES[kind]} at {config.hardware.mavlink}")
    elif vehicle == topics.HARDWARE:
        if config.hardware.takeoff:
            raise UavnavError("hardware.takeoff needs MAVLink: through MAVROS, you arm and take off")
        kind = kind if config.vehicle.real else "px4"
    if vehicle == topics.HARDWARE and plan.world:
        config = config.changed({"hardware.origin": "start"})
    if vehicle != topics.BRIDGE:  # an ideal vehicle, left over from training, would hold no position
        config = config.changed({"vehicle.autopilot": kind, "sim.dynamics": "airsim"})
    check_brake(config)
    return config


def vehicle_programs(vehicle: str, plan: Plan) -> list[graph.Program]:
    """Its node; and for an autopilot in a simulated world, the one that renders that."""
    site = plan.site.arguments()
    if vehicle == topics.GAZEBO:
        return [graph.program(vehicle, *site)]
    return [
        graph.program(vehicle),
        *[graph.program(topics.REHEARSAL, *site)] * bool(vehicle == topics.HARDWARE and plan.world),
    ]
