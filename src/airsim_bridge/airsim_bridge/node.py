"""airsim_bridge: `cmd_vel` in; depth images, `odom` and the clock out."""

from __future__ import annotations

import contextlib
import math
import sys
import threading
import time
from collections.abc import Callable
from functools import partial

from geometry_msgs.msg import PoseStamped, TwistStamped

from airsim_bridge.autopilot import Autopilot
from airsim_bridge.client import Client, connect
from airsim_bridge.rpc import LinkError, RemoteError
from airsim_bridge.sensors import Sensors
from airsim_bridge.wire import ProtocolError
from uav_control.gate import CommandGate
from uav_core import topics
from uav_core.config import CONTROL_PERIOD, FRAME_PERIOD
from uav_core.errors import UavnavError
from uav_core.motion import STOP, Command
from uav_core.processes import START_PATIENCE
from uav_core.ros.node import ERROR, OK, RELIABLE, WARN, StackNode, run_node
from uav_core.ros.readers import command_of, stamp_of
from uav_core.state import NANOSECONDS
from uav_core.statuses import DISCONNECTED, FLYING, VehicleStatus
from uav_core.timeouts import LOCKSTEP_PATIENCE

_LINK_ERRORS = (LinkError, ProtocolError, RemoteError)
_UNANSWERED = 0.15  # s that lockstep waits for a frame's answer, if the last frame had none
_STOPPING_TIME = 4.0  # s: the longest that shutting down waits for the vehicle to come to rest


class BridgeNode(StackNode):
    """Control and cameras each have a thread and a connection, so that a slow render delays no move."""

    def __init__(self) -> None:
        super().__init__(topics.BRIDGE, ("airsim", "vehicle", "cameras", "control", "safety", "search"))
        self._sensors, self._command = Sensors(self), CommandGate(self.config)
        self._pilot = Autopilot(connect(self.config))
        self._clock_speed = self._pilot.client.check_cameras()
        self._linked, self._closing = True, False
        self._failure: Exception | None = None
        self._commanded = threading.Event()
        self._answered = {topics.COMMAND: 0, topics.WAYPOINT: 0}  # the newest stamps, for lockstep
        self.subscribe(TwistStamped, topics.COMMAND, self._take_command)
        self.offer(topics.TAKEOFF, lambda: self._want(True))
        self.offer(topics.LAND, lambda: self._want(False))
        self.every(0.1, self._raise_failure)
        if self.config.airsim.lockstep:
            self.subscribe(PoseStamped, topics.WAYPOINT, lambda message: self._note(topics.WAYPOINT, message), RELIABLE)
        jobs = [self._control] if self.config.airsim.lockstep else [self._control, self._film]
        self._threads = [threading.Thread(target=self._guarded, args=(job,), daemon=True) for job in jobs]
        for thread in self._threads:
            thread.start()

    def _guarded(self, job: Callable[[], None]) -> None:
        try:
            job()
        except Exception as error:
            self._failure = error

    def _raise_failure(self) -> None:
        if self._failure:
            raise self._failure

    def _now(self) -> float:
        return self._pilot.state.stamp / NANOSECONDS if self._pilot.state else 0.0

    def _take_command(self, message: TwistStamped) -> None:
        self._command.take(command_of(message), stamp_of(message) / NANOSECONDS, self._now())
        self._note(topics.COMMAND, message)

    def _note(self, topic: str, message: object) -> None:
        self._answered[topic] = stamp_of(message) or self._answered[topic]
        self._commanded.set()

    def _want(self, airborne: bool) -> str:
        if not self._linked:
            raise UavnavError("AirSim is not connected")
        self._pilot.airborne = airborne
        return "taking off" if airborne else "landing"

    def _control(self) -> None:
        while not self._closing:
            try:
                if not self._linked:
                    self._reconnect()
                (self._fly_in_lockstep if self.config.airsim.lockstep else self._fly)()
            except _LINK_ERRORS as error:
                self._linked = False
                self._pilot.client.close()
                self.report(ERROR, f"lost AirSim: {error}", VehicleStatus(DISCONNECTED))
                time.sleep(0.1)
        with contextlib.suppress(*_LINK_ERRORS):
            self._come_to_rest()

    def _reconnect(self) -> None:
        self._pilot = Autopilot(Client(self.config), self._pilot.airborne, self._pilot.phase == FLYING)
        self._clock_speed = self._pilot.client.check_cameras()
        self._linked = True

    def _step(self, command: Command | None = None) -> None:
        pilot = self._pilot
        reading = pilot.client.read()
        now = reading.state.stamp / NANOSECONDS
        pilot.step(reading, command or self._command.current(now))
        pilot.check_collision()
        stale = pilot.phase == FLYING and self._command.stale(now)
        status = VehicleStatus(pilot.phase, pilot.client.dialect.name, pilot.collision, stale)
        if pilot.collision:
            self.report(ERROR, f"collided with {pilot.collision}", status)
        elif stale:
            self.report(WARN, f"stopped: {topics.COMMAND} is stale", status)
        else:
            self.report(OK, pilot.phase, status)

    def _fly(self) -> None:
        while not self._closing:
            due = time.monotonic() + CONTROL_PERIOD / max(self._clock_speed, 1)
            self._commanded.clear()
            self._step()
            self._commanded.wait(max(due - time.monotonic(), 0))

    def _film(self) -> None:
        while not self._closing:
            with contextlib.suppress(*_LINK_ERRORS), contextlib.closing(Client(self.config)) as client:
                due = -math.inf
                while not self._closing:
                    due = self._film_if_due(client, due)
            time.sleep(0.1)

    def _film_if_due(self, client: Client, due: float) -> float:
        """Frames follow the simulated clock, however fast it runs. Returns when the next is due."""
        state = client.read().state
        now = state.stamp / NANOSECONDS
        if 0.003 < due - now < 2 * FRAME_PERIOD:
            time.sleep((due - now) / self._clock_speed)
            return due
        self._sensors.publish(client, state, self._linked and self._pilot.phase == FLYING)
        return due + FRAME_PERIOD if abs(now - due) < FRAME_PERIOD / 2 else now + FRAME_PERIOD

    def _fly_in_lockstep(self) -> None:
        """As in the fast simulator, a frame's command acts from the second control period after it."""
        self._wait(
            lambda: all(
                map(self.count_publishers, (topics.SCAN, topics.POLICY_COMMAND, topics.APF_COMMAND, topics.COMMAND))
            ),
            START_PATIENCE,
        )
        self._wait(lambda: self.count_subscribers(topics.GOAL) > 0, START_PATIENCE)
        time.sleep(0.3)  # for the other nodes to find one another too
        client, patience = self._pilot.client, _UNANSWERED
        while not self._closing:
            earlier, flying = self._command.current(self._now()), self._pilot.phase == FLYING
            stamp = self._sensors.publish(client, client.read().state, flying)
            if flying:
                answered = self._wait(partial(self._has_answered, stamp), patience)
                patience = LOCKSTEP_PATIENCE / 2 if answered else _UNANSWERED
            else:
                time.sleep(0.002)
            self._step(earlier)
            self._step()

    def _has_answered(self, stamp: int) -> bool:
        return set(self._answered.values()) == {stamp}

    def _wait(self, done: Callable[[], bool], patience: float) -> bool:
        deadline = time.monotonic() + patience
        while not done() and not self._closing and time.monotonic() < deadline:
            self._commanded.wait(0.02)
            self._commanded.clear()
        return done()

    def _come_to_rest(self) -> None:
        """Left to itself at speed, AirSim overshoots and then flies backwards into space that no camera sees."""
        pilot, deadline = self._pilot, time.monotonic() + _STOPPING_TIME
        while self._linked and pilot.state and math.hypot(*pilot.state.velocity) > 0.1 and time.monotonic() < deadline:
            self._step(STOP)
            time.sleep(CONTROL_PERIOD / 5)

    def close(self) -> None:
        self._closing = True
        self._commanded.set()
        self._threads[0].join(_STOPPING_TIME + 0.5)
        self._threads[-1].join(0.5)


def main() -> int:
    return run_node(BridgeNode)


if __name__ == "__main__":
    sys.exit(main())
