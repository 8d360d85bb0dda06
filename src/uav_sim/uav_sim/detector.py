"""A stand-in for a target detector: it needs line of sight, within its range and the cameras' view."""

from __future__ import annotations

import math

from uav_core.config import Config
from uav_core.geometry import length, rotate
from uav_core.jit import compiled
from uav_core.kernel import Array, kernel, store
from uav_core.motion import Point, minus
from uav_core.settings.search import Search
from uav_core.struct import Struct
from uav_sim.dynamics import Body
from uav_sim.noise import Stream, uniform
from uav_sim.scene import Scene, first_hit


class Detector(Struct):
    """In the world's frame."""

    noise: Stream  # its own, so that a flight does not depend on where the target is until it is seen
    target: Point  # with no height, it is as high as the vehicle
    sees: bool  # out: the target
    alarm: bool  # out: something false, at `phantom`
    phantom: Point


@kernel
def detect(config: Config, search: Search, detector: Detector, scene: Scene, world: int, t: float, body: Body) -> None:
    half_view = min(config.cameras.half_view, math.radians(search.fov / 2))
    missed = uniform(detector.noise) < search.miss_rate
    detector.alarm = uniform(detector.noise) < search.false_alarm_rate
    bearing = body.yaw + (2 * uniform(detector.noise) - 1) * half_view
    distance = search.range * math.sqrt(uniform(detector.noise))
    store(detector.phantom, Point(body.x + distance * math.cos(bearing), body.y + distance * math.sin(bearing), body.z))
    target = Point(detector.target.x, detector.target.y, body.z if math.isnan(detector.target.z) else detector.target.z)
    near = length(length(target.x - body.x, target.y - body.y), target.z - body.z) <= search.range
    detector.sees = near and not missed and _in_sight(config, scene, world, t, body, target, half_view)


@kernel
def _in_sight(config: Config, scene: Scene, world: int, t: float, body: Body, target: Point, half_view: float) -> bool:
    cos, sin = math.cos(body.yaw), math.sin(body.yaw)
    eye = Point(body.x + config.cameras.apex * cos, body.y + config.cameras.apex * sin, body.z)
    ahead, aside = rotate(target.x - eye.x, target.y - eye.y, cos, -sin)
    in_view = abs(math.atan2(aside, ahead)) <= half_view
    return in_view and first_hit(scene, world, t, eye, minus(target, eye), 1.0) >= 1


@compiled
def detect_one(configs: Array, searches: Array, detector: Detector, scene: Scene, t: float, body: Body) -> None:
    detect(configs[0], searches[0], detector, scene, 0, t, body)
