"""Following a flight to its end: telling the user how it goes, and deciding how it ended."""

from __future__ import annotations

import math
import time
from typing import Any

from uav_bringup.monitor import Monitor
from uav_bringup.stack import Stack
from uav_bringup.vehicles import say
from uav_core import topics
from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_core.processes import START_PATIENCE
from uav_core.statuses import (
    DISCONNECTED,
    FLYING,
    LANDED,
    LANDING,
    FusionStatus,
    MissionStatus,
    PerceptionStatus,
    RehearsalStatus,
    VehicleStatus,
)

# Until these have all spoken, the graph is still starting. A user's own policy node may never speak.
_SPEAKERS = {topics.PERCEPTION, topics.MISSION, topics.APF, topics.FUSION}
_SETTLING = 4.0  # s: the longest wait for the vehicle to come to rest after the outcome


def watch(config: Config, stack: Stack, monitor: Monitor, vehicle: str) -> dict[str, Any]:
    """`vehicle` is the name of the node that talks to it."""
    began = sound = time.monotonic()
    said: dict[str, str] = {}
    flown = False
    while monitor.status(MissionStatus).outcome in ("", "flying") and not _collision(monitor, vehicle):
        monitor.spin()
        _narrate(monitor, vehicle, said)
        now, failure, phase = time.monotonic(), stack.failure(), monitor.status(VehicleStatus).phase
        if failure and monitor.state is None:
            raise UavnavError(failure)
        if failure:
            return _result(monitor, "aborted", failure)
        flown |= phase in (FLYING, LANDING)
        if flown and phase == LANDED:
            return _result(monitor, "aborted", "landed before reaching the target")
        trouble = _trouble(monitor, vehicle, now)
        starting = not monitor.statuses.keys() >= {*_SPEAKERS, vehicle} or (
            monitor.state is None and phase != DISCONNECTED
        )
        if not trouble or (starting and now - began < START_PATIENCE):
            sound = now
        elif now - sound > config.safety.give_up:
            return _result(monitor, "aborted", f"gave up after {config.safety.give_up:g} s: {trouble}")
    deadline = time.monotonic() + _SETTLING
    while monitor.state and math.hypot(*monitor.state.velocity[:2]) > 0.1 and time.monotonic() < deadline:
        monitor.spin()
    if collision := _collision(monitor, vehicle):
        return _result(monitor, "collision", collision)
    return _result(monitor, monitor.status(MissionStatus).outcome, monitor.message(topics.MISSION))


def _collision(monitor: Monitor, vehicle: str) -> str:
    if monitor.status(RehearsalStatus).collision:
        return monitor.message(topics.REHEARSAL)
    return monitor.message(vehicle) if monitor.status(VehicleStatus).collision else ""


def _trouble(monitor: Monitor, node: str, now: float) -> str:
    """Why the vehicle is standing still for want of data, as far upstream as is known; empty if it is not."""
    vehicle, fusion = monitor.status(VehicleStatus), monitor.status(FusionStatus)
    if vehicle.phase == DISCONNECTED:
        return monitor.message(node)
    if now - monitor.state_heard > 1:
        return vehicle.fault or "odometry is stale: the simulator is paused, or has stopped answering"
    if vehicle.phase != FLYING or not vehicle.obeying:
        return ""
    if fusion.stale:
        cameras = monitor.status(PerceptionStatus).problems
        return f"{fusion.fault} ({cameras})" if cameras else fusion.fault
    return f"{topics.COMMAND} is stale" if vehicle.stale else ""


def _narrate(monitor: Monitor, vehicle: str, said: dict[str, str]) -> None:
    under_way = monitor.status(MissionStatus).time > 0  # until then, everything is stale
    status = monitor.status(VehicleStatus)
    grounded = vehicle == topics.HARDWARE and status.phase == LANDED and not status.fault
    news = {
        vehicle: status.phase if status.stale else monitor.message(vehicle),
        topics.PERCEPTION: monitor.message(topics.PERCEPTION) if grounded else "",
        topics.POLICY: monitor.message(topics.POLICY) if monitor.warns(topics.POLICY) else "",
        topics.MISSION: monitor.message(topics.MISSION),
        topics.FUSION: monitor.message(topics.FUSION) if under_way and monitor.status(FusionStatus).stopped else "",
    }
    for node, text in news.items():
        if text and text != said.get(node):
            say(f"{node}: {text}")
        said[node] = text


def _result(monitor: Monitor, outcome: str, message: str) -> dict[str, Any]:
    mission = monitor.status(MissionStatus)
    seconds, covered = (None if math.isnan(value) else value for value in (mission.time, mission.covered))
    result: dict[str, Any] = {"success": outcome == "reached", "outcome": outcome, "message": message, "time": seconds}
    if monitor.state:
        result["position"] = monitor.state.position.round(2).tolist()
    if mission.goal and (outcome == "reached" or covered is None):
        result["goal"] = list(mission.goal)
    clearance = monitor.status(RehearsalStatus).clearance
    return result | {"covered": covered} | ({} if math.isnan(clearance) else {"least_clearance": clearance})
