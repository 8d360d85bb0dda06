"""The calls that fly the vehicle."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from airsim_bridge import ned
from airsim_bridge.protocol import Struct
from uav_core.geometry import clip, rotate, wrap
from uav_core.kernel import Array
from uav_sim.airsim.calls import VEHICLE, Calls, Thrown, call
from uav_sim.airsim.vehicle import HOLD_GAIN, Move, Setpoint

_TAKEOFF_HEIGHT, _TOLERANCE = 2.0, 0.5  # m: AirSim stops this far short of where it is sent
_YAW_GAIN, _MAX_YAW_RATE, _MAX_SPEED = 1.5, 2.5, 50.0  # 1/s, rad/s, m/s
_LONGEST_LOCKSTEP = 120.0  # s in one move, or one call could keep the server busy for ever
_BY_VELOCITY = (float, float, float, float, int, "YawMode", VEHICLE)


class MoveCalls(Calls):
    def _move(
        self,
        steer: Callable[[], Setpoint],
        duration: float,
        arrived: Callable[[], bool] = lambda: False,
        result: bool = True,
    ) -> asyncio.Future[bool]:
        future = asyncio.get_running_loop().create_future()
        lockstep = self.sim.config.airsim.lockstep
        until = self.sim.t + clip(duration, 0.0, _LONGEST_LOCKSTEP if lockstep else math.inf)
        self.vehicle.begin(Move(steer, until, future.set_result, arrived, result))
        if lockstep:
            self.sim.finish_move()
        return future

    def _height(self) -> float:
        return self.vehicle.body.z - self.sim.origin[2]

    def _yaw_rate(self, mode: Struct) -> float:
        turn = ned.read_yaw_rate(mode["yaw_or_rate"])
        rate = turn if mode["is_rate"] else _YAW_GAIN * wrap(math.pi / 2 + turn - self.vehicle.body.yaw)
        return clip(rate, -_MAX_YAW_RATE, _MAX_YAW_RATE)

    def _by_velocity(
        self, to_z: bool, north: float, east: float, third: float, duration: float, drivetrain: int, mode: Struct
    ) -> Any:
        if drivetrain == 1:  # ForwardOnly
            if mode["is_rate"]:
                raise Thrown("Yaw cannot be specified as rate if drivetrain is ForwardOnly")
            mode = {"is_rate": False, "yaw_or_rate": mode["yaw_or_rate"] + math.degrees(math.atan2(east, north))}
        east, north = clip(east, -_MAX_SPEED, _MAX_SPEED), clip(north, -_MAX_SPEED, _MAX_SPEED)

        def steer() -> Setpoint:
            climb = HOLD_GAIN * (-third - self._height()) if to_z else -third
            return Setpoint(east, north, climb, self._yaw_rate(mode), -third if to_z else math.nan)

        return self._move(steer, duration)

    def _north_east(self, forward: float, right: float) -> tuple[float, float]:
        """By the yaw at the moment of the call, as AirSim does."""
        yaw = float(self.vehicle.body.yaw)
        east, north = rotate(forward, -right, math.cos(yaw), math.sin(yaw))
        return north, east

    def _go_to(self, point: Array, speed: float, timeout: float, mode: Struct | None = None) -> Any:
        """These answer false even when all went well, as AirSim's do."""
        vehicle = self.vehicle

        def steer() -> Setpoint:
            return vehicle.towards(point, clip(speed, 0.0, _MAX_SPEED))._replace(
                yaw_rate=self._yaw_rate(mode) if mode else 0.0
            )

        return self._move(
            steer, timeout, lambda: math.dist(point, vehicle.position) < _TOLERANCE or not vehicle.controlled, False
        )

    @call("moveByVelocity", *_BY_VELOCITY)
    def by_velocity(self, *arguments: Any) -> Any:
        return self._by_velocity(False, *arguments)

    @call("moveByVelocityZ", *_BY_VELOCITY)
    def by_velocity_z(self, *arguments: Any) -> Any:
        return self._by_velocity(True, *arguments)

    @call("moveByVelocityBodyFrame", *_BY_VELOCITY)
    def by_body_velocity(self, forward: float, right: float, *rest: Any) -> Any:
        return self.by_velocity(*self._north_east(forward, right), *rest)

    @call("moveByVelocityZBodyFrame", *_BY_VELOCITY)
    def by_body_velocity_z(self, forward: float, right: float, *rest: Any) -> Any:
        return self.by_velocity_z(*self._north_east(forward, right), *rest)

    @call("rotateByYawRate", float, float, VEHICLE)
    def rotate_by_rate(self, rate: float, duration: float) -> Any:
        return self.by_velocity_z(0.0, 0.0, -self._height(), duration, 0, {"is_rate": True, "yaw_or_rate": rate})

    @call("rotateToYaw", float, float, float, VEHICLE)
    def rotate_to(self, yaw: float, timeout: float, margin: float) -> Any:
        mode = {"is_rate": False, "yaw_or_rate": yaw}
        close = _YAW_GAIN * math.radians(margin)
        return self._move(
            lambda: Setpoint(yaw_rate=self._yaw_rate(mode)), timeout, lambda: abs(self._yaw_rate(mode)) <= close
        )

    @call("takeoff", float, VEHICLE)
    def takeoff(self, timeout: float) -> Any:
        speed = np.linalg.norm(self.vehicle.velocity)
        if speed > 0.05:
            raise Thrown(f"Cannot perform takeoff because vehicle is already moving with velocity {speed:f} m/s")
        return self._go_to(self.vehicle.position + np.array([0, 0, _TAKEOFF_HEIGHT]), 2.0, timeout)

    @call("moveToZ", float, float, float, "YawMode", float, float, VEHICLE)
    def to_z(self, z: float, speed: float, timeout: float, mode: Struct, *_lookahead: float) -> Any:
        return self._go_to(np.append(self.vehicle.position[:2], self.sim.origin[2] - z), speed, timeout, mode)

    @call("moveToPosition", float, float, float, float, float, int, "YawMode", float, float, VEHICLE)
    def to_position(
        self,
        x: float,
        y: float,
        z: float,
        speed: float,
        timeout: float,
        _drivetrain: int,
        mode: Struct,
        *_lookahead: float,
    ) -> Any:
        return self._go_to(self.sim.origin + ned.WORLD @ (x, y, z), speed, timeout, mode)

    @call("land", float, VEHICLE)
    def land(self, timeout: float) -> Any:
        return self._move(lambda: Setpoint(vz=-1.0), timeout, lambda: self.vehicle.landed, False)

    @call("hover", VEHICLE)
    def hover(self) -> bool:
        self.vehicle.cancel()
        return False

    @call("cancelLastTask", VEHICLE)
    def cancel(self) -> None:
        self.vehicle.cancel()

    @call("enableApiControl", bool, VEHICLE)
    def enable_control(self, enabled: bool) -> None:
        self.vehicle.controlled = enabled

    @call("isApiControlEnabled", VEHICLE)
    def is_controlled(self) -> bool:
        return self.vehicle.controlled

    @call("armDisarm", bool, VEHICLE)
    def arm(self, armed: bool) -> bool:
        if self.vehicle.controlled:
            self.vehicle.armed = armed
        return self.vehicle.controlled
