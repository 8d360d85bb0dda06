"""One quadrotor in three dimensions, with the habits of AirSim's SimpleFlight."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from uav_core.config import Config
from uav_core.geometry import clip
from uav_core.jit import compiled
from uav_core.kernel import Array
from uav_sim.dynamics import BODY, advance, advance_ideal, attitude
from uav_sim.shapes import grazes

_SILENCE = 0.06  # s after the last setpoint at which SimpleFlight holds the position that it has then
HOLD_GAIN = 1.4  # 1/s: fitted to a recorded stop, in which the vehicle runs 2 m past and flies back
_CLIMB_LAG, _MAX_CLIMB = 0.25, 4.0  # s, m/s
GROUND = "Ground"


class Setpoint(NamedTuple):
    vx: float = 0.0  # m/s east
    vy: float = 0.0  # m/s north
    vz: float = 0.0  # m/s up
    yaw_rate: float = 0.0  # rad/s
    height: float = 0.0  # m; moveByVelocityZ's, which slows the response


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


@compiled
def _first_grazed(
    obstacles: Array, start: tuple[float, float, float], end: tuple[float, float, float], z: float, radius: float
) -> int:
    for index in range(len(obstacles)):
        if grazes(obstacles[index], start, end, z, radius):
            return index
    return -1


class Vehicle:
    """Positions are in the world file's frame, with z up from the ground."""

    def __init__(self, config: Config, start: tuple[float, float, float]) -> None:
        self.config, self.start = config, start
        self.bodies = np.zeros(1, BODY)
        self.body = self.bodies[0]
        self.move: Move | None = None
        self.reset(0.0)

    def reset(self, t: float) -> None:
        self.cancel()
        self.bodies[:] = 0
        self.body["x"], self.body["y"], self.body["yaw"] = self.start
        self.z = self.vz = 0.0
        self.controlled = self.armed = False
        self.hit = Hit(t, GROUND, self.position)  # resting on the ground counts
        self._setpoint, self._heard = Setpoint(), -math.inf
        self.anchor: Array | None = None

    @property
    def position(self) -> Array:
        return np.array([self.body["x"], self.body["y"], self.z])

    @property
    def velocity(self) -> Array:
        return np.array([self.body["vx"], self.body["vy"], self.vz])

    @property
    def rotation(self) -> Array:
        return attitude(self.body)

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

    def step(self, t: float, dt: float, obstacles: Array, name_of: Callable[[int], str]) -> None:
        """Fly from `t` to `t + dt`."""
        setpoint, body = self._steer(t), self.body
        before = (t, float(body["x"]), float(body["y"]))
        if self.z > 0:
            self._fly_level(setpoint, dt)
        self.vz += (clip(setpoint.vz, -_MAX_CLIMB, _MAX_CLIMB) - self.vz) * min(dt / _CLIMB_LAG, 1.0)
        self.z += self.vz * dt
        index = _first_grazed(
            obstacles, before, (t + dt, float(body["x"]), float(body["y"])), self.z, self.config.vehicle.radius
        )
        if index >= 0:
            body["x"], body["y"] = before[1:]
            self._strike(t + dt, name_of(index))
        if self.z <= 0:
            self.z = self.vz = 0.0
            self._strike(t + dt, GROUND)
        move = self.move
        if move and (t + dt >= move.until - 1e-9 or move.arrived()):
            self.move = None
            move.answer(move.result)

    def _steer(self, t: float) -> Setpoint:
        if not self.armed:
            return Setpoint(vz=-_MAX_CLIMB)
        if self.move and self.controlled:
            self._setpoint, self._heard, self.anchor = self.move.steer(), t, None
        if t - self._heard <= _SILENCE:
            return self._setpoint
        if self.anchor is None:
            self.anchor = self.position
        return self.towards(self.anchor)

    def _fly_level(self, setpoint: Setpoint, dt: float) -> None:
        body, sim = self.body, self.config.sim
        if not sim.ideal:
            advance(body, (setpoint.vx, setpoint.vy), setpoint.yaw_rate, dt, sim.response, setpoint.height)
            return
        # The speed that the bridge's velocity loop is after, had it no limit, is flown at once.
        forward = setpoint.vx * math.cos(body["yaw"]) + setpoint.vy * math.sin(body["yaw"])
        speed, control = math.hypot(body["vx"], body["vy"]), self.config.control
        advance_ideal(
            body, speed + (forward - speed) * control.autopilot_gain / control.velocity_gain, setpoint.yaw_rate, dt
        )

    def _strike(self, t: float, name: str) -> None:
        for key in ("vx", "vy", "ax", "ay", "yaw_rate"):
            self.body[key] = 0.0
        self.hit = Hit(t, name, self.position)
