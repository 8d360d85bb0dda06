"""One quadrotor in three dimensions, with the habits of AirSim's SimpleFlight."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from uav_core.config import Config
from uav_core.geometry import clip, length
from uav_core.jit import compiled
from uav_core.kernel import Array, kernel
from uav_core.motion import Command, Point
from uav_sim.autopilots import advance_as
from uav_sim.dynamics import Body, advance_ideal, attitude
from uav_sim.scene import FLOOR, NOTHING, Scene, first_hit, touched

_SILENCE = 0.06  # s after the last setpoint at which SimpleFlight holds the position that it has then
HOLD_GAIN = 1.4  # 1/s: fitted to a recorded stop, in which the vehicle runs 2 m past and flies back
_MAX_CLIMB = 4.0  # m/s
_UPRIGHT = 0.5  # m/s over the ground, below which touching what lies beneath is a take-off or a landing
GROUND = "Ground"


class Setpoint(NamedTuple):
    vx: float = 0.0  # m/s east
    vy: float = 0.0  # m/s north
    vz: float = 0.0  # m/s up
    yaw_rate: float = 0.0  # rad/s
    height: float = math.nan  # m above the spawn point; moveByVelocityZ's, which slows the response


@dataclass
class Move:
    steer: Callable[[], Setpoint]
    until: float  # s of simulated time
    answer: Callable[[bool], None]
    arrived: Callable[[], bool] = lambda: False
    result: bool = True  # the answer when it runs to its end


class Hit(NamedTuple):
    t: float
    name: str
    position: Array


@kernel
def _halt(body: Body, place: Point) -> None:
    body.x, body.y, body.z = place
    body.vx = body.vy = body.vz = body.ax = body.ay = body.thrust = body.integral = 0.0
    body.roll = body.pitch = body.roll_rate = body.pitch_rate = body.yaw_rate = 0.0
    body.loop_x = body.loop_y = body.shaped_x = body.shaped_y = body.shaped_yaw_rate = 0.0


@compiled
def _fly(configs: Array, scene: Scene, body: Body, setpoint: Setpoint, t: float, dt: float) -> tuple[int, bool]:
    """Returns what the vehicle touched, with FLOOR for any ground beneath it, and whether it has come to rest on that.

    AirSim's vehicle stands with its centre on the ground, so the sphere passes into that as it lands.
    """
    config, start = configs[0], Point(body.x, body.y, body.z)
    if config.sim.ideal:  # the speed that the bridge's velocity loop is after, had it no limit, is flown at once
        forward, speed = setpoint.vx * math.cos(body.yaw) + setpoint.vy * math.sin(body.yaw), length(body.vx, body.vy)
        speed += (forward - speed) * config.control.autopilot_gain / config.control.velocity_gain
        advance_ideal(body, Command(speed, setpoint.yaw_rate, setpoint.vz), dt)
    else:
        wanted = Point(setpoint.vx, setpoint.vy, clip(setpoint.vz, -_MAX_CLIMB, _MAX_CLIMB))
        advance_as(config, body, wanted, setpoint.yaw_rate, dt, config.sim.response, setpoint.height)
    radius = config.vehicle.radius
    contact = touched(scene, 0, start, Point(body.x, body.y, body.z), (t, t + dt), radius)
    if contact == NOTHING:
        return contact, False
    drop = first_hit(scene, 0, t, Point(body.x, body.y, start.z + 0.05), Point(0.0, 0.0, -1.0), 3 * radius) - 0.05
    if contact != FLOOR and (drop > 2 * radius or length(body.vx, body.vy) > _UPRIGHT):
        _halt(body, start)
        return contact, False
    if body.vz <= 0 and body.z <= start.z - drop:
        _halt(body, Point(body.x, body.y, start.z - drop))
        return FLOOR, True
    return FLOOR, False


class Vehicle:
    """Positions are in the world file's frame."""

    def __init__(self, config: Config, spawn: Point, yaw: float) -> None:
        self.config, self.spawn, self.spawn_yaw = config, spawn, yaw
        self.move: Move | None = None
        self._record = config.record()
        self.reset(0.0)

    def reset(self, t: float) -> None:
        self.cancel()
        self.body = Body.new()
        self.place(self.spawn, self.spawn_yaw)
        self.landed, self.controlled, self.armed = True, False, False
        self.hit = Hit(t, GROUND, self.position)  # resting on the ground counts
        self._setpoint, self._heard = Setpoint(), -math.inf

    def place(self, point: Point, yaw: float) -> None:
        """The velocity is kept, as in AirSim."""
        self.body.x, self.body.y, self.body.z, self.body.yaw = (*point, yaw)
        self.landed = False
        self._anchor: Array | None = None

    @property
    def position(self) -> Array:
        return np.array([self.body.x, self.body.y, self.body.z])

    @property
    def velocity(self) -> Array:
        return np.array([self.body.vx, self.body.vy, self.body.vz])

    @property
    def rotation(self) -> Array:
        return attitude(self.body)

    def compile(self, scene: Scene) -> None:
        _fly(self._record, scene, Body.new(), Setpoint(), 0.0, 0.01)

    def begin(self, move: Move) -> None:
        self.cancel()
        self.move = move

    def cancel(self) -> None:
        move, self.move = self.move, None
        if move:
            move.answer(False)

    def towards(self, point: Array, top_speed: float = math.inf) -> Setpoint:
        wanted = (point - self.position) * HOLD_GAIN
        return Setpoint(*(wanted * min(top_speed / max(float(np.linalg.norm(wanted)), 1e-9), 1.0)).tolist())

    def step(self, t: float, dt: float, scene: Scene, name_of: Callable[[int], str]) -> None:
        """Fly from `t` to `t + dt`."""
        setpoint, contact = Setpoint(*map(float, self._steer(t))), FLOOR
        if not self.landed or setpoint.vz > 0:
            contact, self.landed = _fly(self._record, scene, self.body, setpoint, t, dt)
        if contact != NOTHING:
            self.hit = Hit(t + dt, GROUND if contact == FLOOR else name_of(contact), self.position)
        move = self.move
        if move and (t + dt >= move.until - 1e-9 or move.arrived()):
            self.move = None
            move.answer(move.result)

    def _steer(self, t: float) -> Setpoint:
        if not self.armed:
            return Setpoint(vz=-_MAX_CLIMB)
        if self.move and self.controlled:
            self._setpoint, self._heard, self._anchor = self.move.steer(), t, None
        if t - self._heard <= _SILENCE:
            return self._setpoint
        if self._anchor is None:
            self._anchor = self.position
        return self.towards(self._anchor)
