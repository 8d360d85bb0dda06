"""A stand-in for a target detector: it needs line of sight, within its range and the cameras' view."""

from __future__ import annotations

import math

import numpy as np

from uav_core.config import Config
from uav_core.geometry import length, rotate
from uav_core.jit import compiled
from uav_core.kernel import Array, Record, kernel
from uav_core.settings.search import Search
from uav_sim.noise import uniform
from uav_sim.sensors import in_band
from uav_sim.shapes import centre, ray_distance

# Its own random numbers, so that a flight does not depend on where the target is until it is seen.
DETECTOR = np.dtype(
    [("rng", "u8"), ("target", "f8", 2), ("sees", "?"), ("alarm", "?"), ("phantom", "f8", 2)], align=True
)


@kernel
def detect(config: Config, search: Search, detector: Record, obstacles: Array, t: float, body: Record) -> None:
    """Set `sees` if the target is detected, and `alarm` if something false is, at `phantom`; world frame."""
    missed = uniform(detector) < search.miss_rate
    detector["alarm"] = uniform(detector) < search.false_alarm_rate
    bearing = body["yaw"] + (2 * uniform(detector) - 1) * config.cameras.half_view
    distance = search.range * math.sqrt(uniform(detector))
    detector["phantom"][0] = body["x"] + distance * math.cos(bearing)
    detector["phantom"][1] = body["y"] + distance * math.sin(bearing)
    target = detector["target"]
    near = length(target[0] - body["x"], target[1] - body["y"]) <= search.range
    detector["sees"] = near and not missed and _in_sight(config, obstacles, t, body, target[0], target[1])


@kernel
def _in_sight(config: Config, obstacles: Array, t: float, body: Record, x: float, y: float) -> bool:
    cos, sin = math.cos(body["yaw"]), math.sin(body["yaw"])
    eye_x, eye_y = body["x"] + config.cameras.apex * cos, body["y"] + config.cameras.apex * sin
    ahead, aside = rotate(x - eye_x, y - eye_y, cos, -sin)
    if abs(math.atan2(aside, ahead)) > config.cameras.half_view:
        return False
    for obstacle in obstacles:
        at = centre(obstacle, t)
        share = ray_distance(obstacle, eye_x - at[0], eye_y - at[1], x - eye_x, y - eye_y)
        if share < 1 and in_band(config, obstacle):
            return False
    return True


@compiled
def detect_one(configs: Array, searches: Array, detectors: Array, obstacles: Array, t: float, bodies: Array) -> None:
    detect(configs[0], searches[0], detectors[0], obstacles, t, bodies[0])
