"""Taking off, tracking a command at the flight altitude, and landing."""

from __future__ import annotations

import contextlib
import math

from airsim_bridge.client import Client, Reading
from airsim_bridge.rpc import RemoteError
from uav_control.tracking import climb_rate, velocity_setpoint
from uav_core.config import CONTROL_PERIOD
from uav_core.errors import UavnavError
from uav_core.state import NANOSECONDS, State

LANDED, TAKING_OFF, FLYING, LANDING = "landed", "taking off", "flying", "landing"
MOVE_DURATION = 0.24  # s: if the bridge dies, AirSim's own position hold takes over 60 ms after this
_TAKEOFF_CALL = 4.0  # s allowed to AirSim's own take-off; the climb does the rest
_AT_ALTITUDE = 0.3  # m
_DESCENT, _TOUCHDOWN = 1.0, 1.5  # m/s, and s of not sinking that mean the ground


class Autopilot:
    """Call `step` every `CONTROL_PERIOD` of simulated time, and on each new command."""

    def __init__(self, client: Client, airborne: bool = True) -> None:
        self.client, self.config = client, client.config
        self.airborne = airborne  # what is wanted
        self.phase = LANDED
        self.state: State | None = None
        self.collision = ""  # what has been hit since take-off
        self._since = 0.0
        self._takeoff: int | None = None
        self._last_collision = 0
        self._sent: tuple[int, tuple[float, float]] | None = None

    def step(self, reading: Reading, command: tuple[float, float]) -> None:
        state, last = reading.state, self.state
        if not state.finite():
            return  # the last move expires, and AirSim holds the position
        self.state, now = state, state.stamp / NANOSECONDS
        if last and state.jumped_from(last):  # a reset, which also drops API control
            self.phase, self._takeoff = LANDED, None
        if self.airborne and self.phase in (LANDED, LANDING):
            self._begin_takeoff(reading, now)
        elif not self.airborne and self.phase in (TAKING_OFF, FLYING):
            self.phase, self._since, self._takeoff = LANDING, now, None
        if self.phase == TAKING_OFF and not self._take_off(state, now):
            return
        if self.phase == LANDING:
            self._land(reading, now)
        if self.phase != LANDED:
            self._track(state, command if self.phase == FLYING else (0.0, 0.0))

    def check_collision(self) -> None:
        if self.phase != FLYING or self.state is None:
            return
        stamp, name = self.client.last_collision()
        # A reset since the last step clears the stamp, or puts the vehicle on the ground. Neither is a crash.
        if stamp not in (self._last_collision, 0) and not self.client.read().state.jumped_from(self.state):
            self._last_collision, self.collision = stamp, name or "something"

    def _begin_takeoff(self, reading: Reading, now: float) -> None:
        self.client.arm()
        self.phase, self._since, self.collision = TAKING_OFF, now, ""
        if reading.landed:
            self._takeoff = self.client.rpc.begin("takeoff", _TAKEOFF_CALL, self.client.vehicle)

    def _take_off(self, state: State, now: float) -> bool:
        """Whether the vehicle is ours to move yet."""
        altitude, rpc = self.config.vehicle.altitude, self.client.rpc
        if now - self._since > 20 + 2 * altitude / self.config.control.max_climb_rate:
            raise UavnavError(
                f"the vehicle did not reach {altitude:g} m after take-off; it is at {state.position[2]:.1f} m"
            )
        if self._takeoff is not None:
            if not rpc.finished(self._takeoff):
                return False
            # It answers false after flying well, and raises if the vehicle was still settling. Height is the test.
            with contextlib.suppress(RemoteError):
                rpc.result(self._takeoff)
            self._takeoff = None
            return False  # the state is from before the call ended
        if abs(state.position[2] - altitude) < _AT_ALTITUDE:
            self._last_collision = self.client.last_collision()[0]  # resting on the ground was one
            self.phase = FLYING
        return True

    def _land(self, reading: Reading, now: float) -> None:
        if reading.state.velocity[2] < -0.2 * _DESCENT or math.hypot(*reading.state.velocity[:2]) > 0.3:
            self._since = now
        if reading.landed or now - self._since > _TOUCHDOWN:
            self.client.rpc.call("armDisarm", False, self.client.vehicle)
            self.phase = LANDED

    def _track(self, state: State, command: tuple[float, float]) -> None:
        if self._sent == (state.stamp, command):
            return  # the simulator is paused, and each move would hold one of its few workers
        self._sent = (state.stamp, command)
        config = self.config
        climb = -_DESCENT if self.phase == LANDING else climb_rate(config, state.position[2], config.vehicle.altitude)
        setpoint = velocity_setpoint(config, state.motion(), *command)
        self.client.move((*setpoint, climb), command[1], CONTROL_PERIOD if config.airsim.lockstep else MOVE_DURATION)
