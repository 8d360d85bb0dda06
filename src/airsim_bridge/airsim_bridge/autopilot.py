"""Taking off, tracking a command, and landing."""

from __future__ import annotations

import contextlib
import math

from airsim_bridge.client import Client, Reading
from airsim_bridge.levelling import levelled
from airsim_bridge.rpc import RemoteError
from uav_control.tracking import HeightHold, climb_setpoint, velocity_setpoint
from uav_core.config import CONTROL_PERIOD
from uav_core.errors import UavnavError
from uav_core.motion import STOP, Command, Point
from uav_core.state import NANOSECONDS, State
from uav_core.statuses import FLYING, LANDED, LANDING, TAKING_OFF

MOVE_DURATION = 0.24  # s: if the bridge dies, AirSim's own position hold takes over 60 ms after this
_TAKEOFF_CALL = 4.0  # s allowed to AirSim's own take-off; the climb does the rest
_TAKEOFF_REACH = 2.5  # m: that call makes for 2 m, so a lower flight calls it only if a plain climb does not lift it
_LIFT_PATIENCE = 2.0  # s
_AT_ALTITUDE = 0.2  # m, or a tenth of a lower altitude
_DESCENT, _TOUCHDOWN = 1.0, 1.5  # m/s, and s of not sinking that mean the ground


class Autopilot:
    """Call `step` every `CONTROL_PERIOD` of simulated time, and on each new command.

    When `resuming` a flight, it keeps the height at which it finds the vehicle: any other would be a blind climb.
    """

    def __init__(
        self, client: Client, airborne: bool = True, resuming: bool = False, altitude: float | None = None
    ) -> None:
        self.client, self.config = client, client.config
        self.airborne = airborne  # what is wanted
        self.altitude = self.config.vehicle.altitude if altitude is None else altitude  # m: where a take-off ends
        self.phase = LANDED
        self.state: State | None = None
        self.collision = ""  # what has been hit since take-off
        self._resuming, self._hold, self._since = resuming, HeightHold.new(), 0.0
        self._takeoff: int | None = None
        self._takeoff_due = math.inf  # s
        self._last_collision = 0
        self._sent: tuple[int, Command] | None = None

    def step(self, reading: Reading, command: Command) -> None:
        state, last = reading.state, self.state
        if not state.finite():
            return  # the last move expires, and AirSim holds the position
        self.state, now = state, state.stamp / NANOSECONDS
        if last and state.jumped_from(last):  # a reset, which also drops API control
            self.phase, self._takeoff, self._resuming, command = LANDED, None, self.phase == FLYING, STOP
        if self.airborne and self.phase in (LANDED, LANDING):
            self._begin_takeoff(reading, now)
        elif not self.airborne and self.phase in (TAKING_OFF, FLYING):
            self.phase, self._since, self._takeoff = LANDING, now, None
        if self.phase == TAKING_OFF and not self._take_off(reading, now):
            return
        if self.phase == LANDING:
            self._land(reading, now)
        if self.phase != LANDED:
            self._track(state, {FLYING: command, TAKING_OFF: STOP, LANDING: Command(0.0, 0.0, -_DESCENT)}[self.phase])

    def check_collision(self) -> None:
        if self.phase != FLYING or self.state is None:
            return
        stamp, name = self.client.last_collision()
        # A reset since the last step clears the stamp, or puts the vehicle on the ground. Neither is a crash.
        if stamp not in (self._last_collision, 0) and not self.client.read().state.jumped_from(self.state):
            self._last_collision, self.collision = stamp, name or "something"

    def _begin_takeoff(self, reading: Reading, now: float) -> None:
        self.client.set_fields_of_view()  # here, since a restarted server has forgotten them
        self.client.arm()
        self.phase, self._since, self.collision = TAKING_OFF, now, ""
        position, altitude = reading.state.position, self.altitude
        aloft = self._resuming and not reading.landed and math.hypot(*position) > 0.5  # a reset goes to the origin
        self._hold.height, self._hold.climbing, self._resuming = position[2] if aloft else altitude, False, False
        self._takeoff_due = now + _LIFT_PATIENCE * (altitude < _TAKEOFF_REACH)

    def _take_off(self, reading: Reading, now: float) -> bool:
        """Whether the vehicle is ours to move yet."""
        state, altitude, rpc = reading.state, self.altitude, self.client.rpc
        if now - self._since > 20 + 2 * abs(altitude) / self.config.control.max_climb_rate:
            raise UavnavError(
                f"the vehicle did not reach {altitude:g} m after take-off; it is at {state.position[2]:.1f} m"
            )
        if reading.landed and now >= self._takeoff_due:
            self._takeoff, self._takeoff_due = rpc.begin("takeoff", _TAKEOFF_CALL, self.client.vehicle), math.inf
        if self._takeoff is not None:
            if not rpc.finished(self._takeoff):
                return False
            # It answers false after flying well, and raises if the vehicle was still settling. Height is the test.
            with contextlib.suppress(RemoteError):
                rpc.result(self._takeoff)
            self._takeoff = None
            return False  # the state is from before the call ended
        if abs(state.position[2] - self._hold.height) < min(_AT_ALTITUDE, self.config.vehicle.altitude / 10):
            self._last_collision = self.client.last_collision()[0]  # resting on the ground was one
            self.phase = FLYING
        return True

    def _land(self, reading: Reading, now: float) -> None:
        if reading.state.velocity[2] < -0.2 * _DESCENT or math.hypot(*reading.state.velocity[:2]) > 0.3:
            self._since = now
        if reading.landed or now - self._since > _TOUCHDOWN:
            self.client.rpc.call("armDisarm", False, self.client.vehicle)
            self.phase = LANDED

    def _track(self, state: State, command: Command) -> None:
        if self._sent == (state.stamp, command):
            return  # the simulator is paused, and each move would hold one of its few workers
        self._sent = (state.stamp, command)
        config, motion = self.config, state.motion()
        east, north = velocity_setpoint(config, motion, command.speed, command.yaw_rate)
        setpoint = Point(east, north, float(climb_setpoint(config, self._hold, motion, command.climb)))
        duration = CONTROL_PERIOD if config.airsim.lockstep else MOVE_DURATION
        self.client.move(levelled(setpoint, motion, Point(*state.rotation[:, 2].tolist())), command.yaw_rate, duration)
