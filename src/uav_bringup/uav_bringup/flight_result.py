"""Following a flight to its end: telling the user how it goes, and deciding how it ended."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Callable
from typing import Any

from uav_bringup.monitor import Monitor
from uav_bringup.vehicles import say
from uav_core import topics
from uav_core.errors import UavnavError
from uav_core.geo import Geo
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
_PROGRESS_PERIOD = 10.0  # s of the mission
_SETTLING = 4.0  # s: the longest wait for the vehicle to come to rest after the outcome


class Watch:
    """It follows one mission, or with no `mission` id whichever comes. `failure` says why a process has ended."""

    def __init__(self, monitor: Monitor, failure: Callable[[], str], give_up: float, mission: str = "") -> None:
        self._monitor, self._failure, self._give_up, self._mission = monitor, failure, give_up, mission
        self._began = self._sound = time.monotonic()
        self._said: dict[str, str] = {}
        self._flown, self._told = False, 0.0

    def result(self) -> dict[str, Any]:
        while not (result := self.poll()):
            pass
        return result

    def poll(self) -> dict[str, Any] | None:
        """Listen for a moment. Returns the result, once there is one and the vehicle has come to rest."""
        monitor = self._monitor
        monitor.spin()
        self._narrate()
        status, vehicle = monitor.status(MissionStatus), monitor.vehicle
        if self._mission and status.id != self._mission:
            return _result(monitor, "cancelled", f"replaced by mission {status.id}")
        if status.outcome in ("", "flying") and not _collision(monitor, vehicle):
            return _result(monitor, "aborted", cause) if (cause := self.breakdown()) else None
        deadline = time.monotonic() + _SETTLING
        while monitor.state and math.hypot(*monitor.state.velocity[:2]) > 0.1 and time.monotonic() < deadline:
            monitor.spin()
        if collision := _collision(monitor, vehicle):
            return _result(monitor, "collision", collision)
        return _result(monitor, monitor.status(MissionStatus).outcome, monitor.message(topics.MISSION))

    def breakdown(self) -> str:
        """Why the flight cannot go on; empty while it can."""
        monitor = self._monitor
        now, failure, phase = time.monotonic(), self._failure(), monitor.status(VehicleStatus).phase
        if failure and monitor.state is None:
            raise UavnavError(failure)
        if failure:
            return failure
        self._flown |= phase in (FLYING, LANDING)
        if self._flown and phase == LANDED and monitor.status(MissionStatus).stage != "landing":
            return "landed before reaching the target"
        trouble = _trouble(monitor, monitor.vehicle, now)
        silent = not (monitor.vehicle and monitor.statuses.keys() >= _SPEAKERS)
        starting = silent or (monitor.state is None and phase != DISCONNECTED)
        if not trouble or (starting and now - self._began < START_PATIENCE):
            self._sound = now
        return f"gave up after {self._give_up:g} s: {trouble}" if now - self._sound > self._give_up else ""

    def _narrate(self) -> None:
        monitor, status = self._monitor, self._monitor.status(MissionStatus)
        _narrate(monitor, monitor.vehicle, self._said)
        if status.outcome == "flying" and status.stage == "going" and status.time >= self._told + _PROGRESS_PERIOD:
            self._told = status.time
            done = f"{status.distance:.0f} m to go" if math.isnan(status.covered) else f"{status.covered:.0%} searched"
            say(f"{topics.MISSION}: {done}, after {status.time:.0f} s")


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
    status = monitor.status(VehicleStatus)
    under_way = monitor.status(MissionStatus).time > 0 and status.phase == FLYING  # or else everything is stale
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
    if mission.targets:
        result["targets"] = [_target(monitor.status(VehicleStatus).origin, *row) for row in json.loads(mission.targets)]
    if mission.count > 1:
        result["skipped"] = [int(index) for index in mission.skipped.split(",") if index]
    if monitor.state:
        result["position"] = monitor.state.position.round(2).tolist()
    if mission.goal and (covered is None or (outcome == "reached" and not mission.targets)):
        result["goal"] = list(mission.goal)
    clearance = monitor.status(RehearsalStatus).clearance
    return result | {"covered": covered} | ({} if math.isnan(clearance) else {"least_clearance": clearance})


def _target(origin: Geo | None, x: float, y: float, z: float, seconds: float, sightings: int) -> dict[str, Any]:
    gps = origin and [round(degrees, 7) for degrees in origin.moved(x, y, z)[:2]]
    return {"position": [x, y, z], "gps": gps, "time": seconds, "sightings": sightings}
