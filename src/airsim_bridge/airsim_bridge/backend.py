"""AirSim as a back end of the vehicle layer."""

from __future__ import annotations

import contextlib
import math

from airsim_bridge.client import Client
from airsim_bridge.levelling import levelled
from airsim_bridge.rpc import RemoteError
from uav_control.backend import Backend, Reading
from uav_core.config import CONTROL_PERIOD
from uav_core.motion import Point
from uav_core.settings.autopilots import AIRSIM
from uav_core.state import NANOSECONDS, State

MOVE_DURATION = 0.24  # s: if the bridge dies, AirSim's own position hold takes over 60 ms after this
_TAKEOFF_CALL = 4.0  # s allowed to AirSim's own take-off; the climb does the rest
_TAKEOFF_REACH = 2.5  # m: that call makes for 2 m, so a lower flight calls it only if a plain climb does not lift it
_LIFT_PATIENCE = 2.0  # s


class AirsimBackend(Backend):
    def __init__(self, client: Client) -> None:
        self.connect(client)

    def connect(self, client: Client) -> None:
        self.client, self._armed = client, False
        self._takeoff: int | None = None  # the call that is running
        self._takeoff_due = math.inf  # s
        self._stamp = self._last_collision = 0
        self._sent: tuple[object, ...] = ()

    def read(self) -> Reading:
        state, landed, geo = self.client.read()
        self._stamp = state.stamp
        return Reading(state, landed, geo=geo)

    def send(self, velocity: Point, yaw_rate: float, state: State | None) -> None:
        config, sent = self.client.config, (self._stamp, velocity, yaw_rate)
        # Each move would hold one of a paused simulator's few workers. In lockstep, only a move makes time pass.
        if not config.airsim.lockstep and (sent == self._sent or not self._armed):
            return
        self._sent = sent
        if state and config.vehicle.model == AIRSIM:
            velocity = levelled(velocity, state.motion(), Point(*state.rotation[:, 2].tolist()))
        self.client.move(velocity, yaw_rate, CONTROL_PERIOD if config.airsim.lockstep else MOVE_DURATION)

    def begin_takeoff(self, height: float) -> None:
        self.client.set_fields_of_view()  # here, since a restarted server has forgotten them
        self.client.arm()
        self._armed, self._takeoff = True, None
        self._takeoff_due = self._stamp / NANOSECONDS + _LIFT_PATIENCE * (height < _TAKEOFF_REACH)

    def lift(self, reading: Reading) -> bool:
        rpc = self.client.rpc
        if reading.landed and self._stamp / NANOSECONDS >= self._takeoff_due:
            self._takeoff, self._takeoff_due = rpc.begin("takeoff", _TAKEOFF_CALL, self.client.vehicle), math.inf
        if self._takeoff is None:
            return True
        if rpc.finished(self._takeoff):
            # It answers false after flying well, and raises if the vehicle was still settling. Height is the test.
            with contextlib.suppress(RemoteError):
                rpc.result(self._takeoff)
            self._takeoff = None
        return False  # even if it has just ended, since the reading is from before that

    def disarm(self, reading: Reading) -> bool:
        self.client.rpc.call("armDisarm", False, self.client.vehicle)
        self._armed = False
        return True

    def last_hit(self, state: State) -> str:
        stamp, name = self.client.last_collision()
        # A reset since the last step clears the stamp, or puts the vehicle on the ground. Neither is a crash.
        if stamp in (self._last_collision, 0) or self.client.read().state.jumped_from(state):
            return ""
        self._last_collision = stamp
        return name or "something"
