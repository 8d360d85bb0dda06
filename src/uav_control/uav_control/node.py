"""The vehicle layer on the ROS graph: `cmd_vel`, the services and the status, for every back end."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Iterable
from functools import partial

from geometry_msgs.msg import TwistStamped

from uav_control.backend import Backend, Reading
from uav_control.gate import CommandGate
from uav_control.layer import VehicleLayer
from uav_control.shutdown import STOPPING_TIME
from uav_core import topics
from uav_core.errors import UavnavError
from uav_core.geo import Geo
from uav_core.motion import Command
from uav_core.ros.node import ERROR, OK, WARN, StackNode
from uav_core.ros.readers import command_of, stamp_of
from uav_core.state import NANOSECONDS
from uav_core.statuses import DISCONNECTED, FLYING, FusionStatus, VehicleStatus

_RESTING = 0.3  # m/s


class VehicleNode(StackNode):
    """A back end's node calls `attach` once, and then `step` with each reading."""

    def __init__(self, name: str, sections: Iterable[str]) -> None:
        super().__init__(name, ("vehicle", "control", "safety", *sections))
        self.gate = CommandGate(self.config)
        self.answered = 0  # the stamp of the last command that had one
        self.news = threading.Event()  # set when a message may be worth a step
        self.closing = False
        self.outage = ""  # why the vehicle cannot be reached
        self.dialect = self.frame = ""  # for the status
        self._released, self._origin = False, Geo(math.nan, math.nan, math.nan)
        self.failure: Exception | None = None
        self._threads: list[threading.Thread] = []

    def attach(self, backend: Backend, flies_itself: bool = True) -> None:
        """`flies_itself` says whether the back end can take off and land."""
        self.layer, self._flies_itself = VehicleLayer(self.config, backend), flies_itself
        self.stream(TwistStamped, topics.COMMAND, self.take_command)
        self.follow(FusionStatus, self._take_fusion_status)
        self.offer(topics.EMERGENCY_STOP, partial(self._latch, True))
        self.offer(topics.RELEASE, partial(self._latch, False))
        if flies_itself:
            self.offer(topics.TAKEOFF, partial(self._ask, self.layer.take_off, "taking off"))
            self.offer(topics.LAND, partial(self._ask, self.layer.land, "landing"))
        self.every(0.1, self._raise_failure)

    def start(self, job: Callable[[], None]) -> None:
        """Run `job` on a thread until `closing`. The first one started must be the one that flies."""

        def guarded() -> None:
            try:
                job()
            except Exception as error:
                self.failure = error

        self._threads.append(threading.Thread(target=guarded, daemon=True))
        self._threads[-1].start()

    def _raise_failure(self) -> None:
        if self.failure:
            raise self.failure

    @property
    def now(self) -> float:
        """On the vehicle's clock (s)."""
        return self.layer.state.stamp / NANOSECONDS if self.layer.state else 0.0

    def take_command(self, message: TwistStamped) -> None:
        self.gate.take(command_of(message), stamp_of(message) / NANOSECONDS, self.now)
        self.answered = stamp_of(message) or self.answered
        self.news.set()

    def _take_fusion_status(self, status: FusionStatus) -> None:
        """Fusion keeps a copy of the latch, so that it outlives a restart of this node too."""
        if status.latched and not self._released and not self.layer.latched:
            self.layer.latch(True)

    def _latch(self, latched: bool) -> str:
        self._released = not latched
        self.layer.latch(latched)
        self.news.set()
        return f"stopped until {topics.RELEASE} is called" if latched else "released"

    def _ask(self, request: Callable[[], None], answer: str) -> str:
        if self.outage:
            raise UavnavError(self.outage)
        request()
        return answer

    def command(self) -> Command | None:
        return None if self.closing else self.gate.current(self.now)

    def step(self, reading: Reading | None, command: Command | None) -> bool:
        """Returns whether the layer's state is new."""
        fresh = self.layer.step(reading, command)
        self.layer.check_collision()
        state = self.layer.state
        # A fix comes less often than the odometry, so the two agree only at rest.
        if fresh and state and reading and reading.geo and math.hypot(*state.velocity) < _RESTING:
            self._origin = reading.geo.moved(*(-state.position).tolist())
        self.report_status()
        return fresh

    def report_status(self) -> None:
        layer, config = self.layer, self.config
        stale = layer.phase == FLYING and self.gate.stale(self.now)
        astray = bool(
            layer.state and abs(layer.state.position[2] - config.vehicle.altitude) > config.hardware.altitude_band
        )
        x, y, z = layer.odometry.shift.round(3).tolist()
        status = VehicleStatus(
            phase=DISCONNECTED if self.outage else layer.phase,
            dialect=self.dialect,
            collision=layer.collision,
            stale=stale,
            fault=layer.odometry.fault,
            obeying=layer.obeying,
            guided=layer.guided,
            latched=layer.latched,
            released=self._released,
            interruptions=layer.interruptions,
            interruption=layer.interruption,
            off_altitude=layer.found_aloft and astray,
            frame=self.frame,
            frame_x=x,
            frame_y=y,
            frame_z=z,
            flies_itself=self._flies_itself,
            takeoff_x=round(layer.ground.x, 2),
            takeoff_y=round(layer.ground.y, 2),
            takeoff_z=round(layer.ground.z, 2),
            latitude=self._origin.latitude,
            longitude=self._origin.longitude,
            altitude=self._origin.altitude,
        )
        self.report(*self._describe(stale), status)

    def _describe(self, stale: bool) -> tuple[bytes, str]:
        layer = self.layer
        causes = (
            (self.outage, ERROR, self.outage),
            (layer.collision, ERROR, f"collided with {layer.collision}"),
            (layer.odometry.fault, ERROR, f"stopped: {layer.odometry.fault}"),
            (layer.latched, ERROR, f"stopped: the emergency stop is latched ({layer.phase})"),
            (layer.paused, WARN, f"stopped: {layer.interruption}"),
            (layer.phase == FLYING and not layer.obeying, WARN, "waiting for Offboard or Guided mode"),
            (layer.runaway, ERROR, "stopped: by its odometry the vehicle will not stop, so it is sent zeros"),
            (stale, WARN, f"stopped: {topics.COMMAND} is stale"),
        )
        return next(((level, text) for holds, level, text in causes if holds), (OK, layer.phase))

    def close(self) -> None:
        self.closing = True
        self.news.set()
        for index, thread in enumerate(self._threads):
            thread.join(0.2 if index else STOPPING_TIME + 0.5)
