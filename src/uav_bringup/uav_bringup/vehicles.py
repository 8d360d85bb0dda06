"""What each back end needs before the nodes start, for `uavnav fly` and `ros2 launch` alike."""

from __future__ import annotations

import contextlib
import sys

from airsim_bridge.cameras import choose_vehicle, find_cameras
from airsim_bridge.client import connect
from uav_bringup import graph
from uav_bringup.preflight import Flight
from uav_core import topics
from uav_core.brake_check import check_brake
from uav_core.config import Config
from uav_core.documents import located
from uav_core.errors import UavnavError
from uav_core.geo import SIMULATED_ORIGIN, Geo
from uav_mission.plan import configured_plan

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


def fitted_to(vehicle: str, plan: Flight) -> Config:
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


def vehicle_programs(vehicle: str, plan: Flight) -> list[graph.Program]:
    """Its node; and for an autopilot in a simulated world, the one that renders that."""
    site = plan.site.arguments()
    if vehicle == topics.GAZEBO:
        return [graph.program(vehicle, *site)]
    return [
        graph.program(vehicle),
        *[graph.program(topics.REHEARSAL, *site)] * bool(vehicle == topics.HARDWARE and plan.world),
    ]


def with_goals_placed(vehicle: str, config: Config, served: bool) -> Config:
    """Goals by GPS are put into odom, and checked, before anything takes off. `served` says that AirSim is running."""
    plan = configured_plan(config)
    if plan is None or (vehicle == topics.HARDWARE and not config.hardware.mavlink):
        if plan and plan.land:
            raise UavnavError("a landing needs MAVLink: through MAVROS, you land")
        return config
    if not any(goal.gps for goal in plan.goals):
        return config
    with located("the mission"):
        plan = plan.placed(_gps_origin(vehicle, config, served))
        plan.check(config)
    return config.changed({"mission.plan": plan.text()})


def _gps_origin(vehicle: str, config: Config, served: bool) -> Geo | None:
    if vehicle == topics.HARDWARE:
        from uav_hardware.autopilot import Autopilot

        with contextlib.closing((autopilot := Autopilot(config)).link):
            return autopilot.gps_origin(config.hardware.origin == "start")
    if not served:
        return SIMULATED_ORIGIN
    with contextlib.closing(connect(config)) as client:
        state, _, geo = client.read()
    return geo.moved(*-state.position)
