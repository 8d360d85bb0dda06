"""Following a flight to its end: telling the user how it goes, and deciding how it ended."""

from __future__ import annotations

import math
import sys
import time
from typing import Any

from uav_bringup.monitor import Monitor
from uav_bringup.stack import Stack
from uav_core import topics
from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_core.processes import START_PATIENCE
from uav_core.statuses import (
    DISCONNECTED,
    LANDED,
    TAKING_OFF,
    FusionStatus,
    MissionStatus,
    PerceptionStatus,
    VehicleStatus,
)

# Until these have all spoken, the graph is still starting. A user's own policy node may never speak.
_SPEAKERS = {topics.BRIDGE, topics.PERCEPTION, topics.MISSION, topics.APF, topics.FUSION}
_SETTLING = 4.0  # s: the longest wait for the vehicle to come to rest after the outcome


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def watch(config: Config, stack: Stack, monitor: Monitor) -> dict[str, Any]:
    began = sound = time.monotonic()
    said: dict[str, str] = {}
    while monitor.status(MissionStatus).outcome in ("", "flying"):
        monitor.spin()
        _narrate(monitor, said)
        now, failure = time.monotonic(), stack.failure()
        if failure and monitor.state is None:
            raise UavnavError(failure)
        if failure:
            return _result(monitor, "aborted", failure)
        if monitor.status(VehicleStatus).phase == LANDED:
            return _result(monitor, "aborted", "landed before reaching the target")
        trouble = _trouble(monitor, now)
        if not trouble or (not monitor.statuses.keys() >= _SPEAKERS and now - began < START_PATIENCE):
            sound = now
        elif now - sound > config.safety.give_up:
            return _result(monitor, "aborted", f"gave up after {config.safety.give_up:g} s: {trouble}")
    deadline = time.monotonic() + _SETTLING
    while monitor.state and math.hypot(*monitor.state.velocity[:2]) > 0.1 and time.monotonic() < deadline:
        monitor.spin()
    if monitor.status(VehicleStatus).collision:
        return _result(monitor, "collision", monitor.message(topics.BRIDGE))
    return _result(monitor, monitor.status(MissionStatus).outcome, monitor.message(topics.MISSION))


def _trouble(monitor: Monitor, now: float) -> str:
    """Why the vehicle is standing still for want of data, as far upstream as is known; empty if it is not."""
    vehicle, fusion = monitor.status(VehicleStatus), monitor.status(FusionStatus)
    if vehicle.phase == DISCONNECTED:
        return monitor.message(topics.BRIDGE)
    if now - monitor.state_heard > 1:
        return "odometry is stale: the simulator is paused, or has stopped answering"
    if vehicle.phase == TAKING_OFF:
        return ""
    if fusion.stale:
        cameras = monitor.status(PerceptionStatus).problems
        return f"{fusion.fault} ({cameras})" if cameras else fusion.fault
    return f"{topics.COMMAND} is stale" if vehicle.stale else ""


def _narrate(monitor: Monitor, said: dict[str, str]) -> None:
    under_way = monitor.status(MissionStatus).time > 0  # until then, everything is stale
    news = {
        topics.BRIDGE: monitor.status(VehicleStatus).phase,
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
    return result | {"covered": covered}
