"""Flying missions from Python."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from std_msgs.msg import Float64, String
from std_srvs.srv import Trigger

from uav_bringup.arguments import make_parser
from uav_bringup.cli import ONE_THREAD
from uav_bringup.flight_result import Watch
from uav_bringup.graph import checked_namespace
from uav_bringup.monitor import Monitor, monitoring
from uav_bringup.startup import running
from uav_core import documents, topics
from uav_core.errors import UavnavError
from uav_core.motion import Point
from uav_core.network import dds_environment
from uav_core.processes import START_PATIENCE
from uav_core.ros.node import RELIABLE
from uav_core.settings.flight import FASTEST, Safety
from uav_core.statuses import FLYING, MissionStatus, VehicleStatus
from uav_mission.plan import SLOWEST, Goal, Plan, parse_plan, read_plan

__all__ = ["Commander", "Goal", "Result"]
_ANSWER = 60.0  # s: a first search compiles


@dataclass(frozen=True)
class Result:
    id: str
    outcome: str  # of `uav_core.outcome.OUTCOMES`
    message: str
    time: float  # s
    position: Point  # in odom
    skipped: tuple[int, ...]  # the indices of the goals that could not be reached
    targets: tuple[dict[str, Any], ...]  # of a search: each one's position, gps, time and sightings

    @property
    def success(self) -> bool:
        return self.outcome == "reached"


class Commander:
    """Make one with `start` or `join`. A mission's methods return its id once it is accepted, and replace the last.

    What is refused raises `UavnavError`.
    """

    def __init__(self, monitor: Monitor, failure: Callable[[], str], give_up: float) -> None:
        self._monitor, self._failure, self._give_up = monitor, failure, give_up
        self._plans = monitor.node.create_publisher(String, topics.PLAN, RELIABLE)
        self._speeds = monitor.node.create_publisher(Float64, topics.SPEED, RELIABLE)
        self._clients: dict[str, Any] = {}
        self._id, self._watch = "", Watch(monitor, failure, give_up)
        self._result: Result | None = None

    @classmethod
    @contextlib.contextmanager
    def start(cls, settings: Mapping[str, object] | None = None, **options: Any) -> Iterator[Commander]:
        """Start a stack, with `uavnav fly`'s options: `world="forest"`, `airsim="127.0.0.1:41451"`, `gazebo=True`..."""
        args = make_parser().parse_args(["fly"])
        for name, value in options.items():
            if name not in vars(args) or name in ("goal", "plan", "return_home", "land", "picture", "json", "handler"):
                raise UavnavError(f"`start` has no option '{name}'")
            setattr(args, name, os.fspath(value) if isinstance(value, Path) else value)
        os.environ.update(ONE_THREAD | dict(os.environ))
        with running(args, dict(settings or {}), lambda config: config.changed({"mission.goal": ()})) as stack:
            yield cls(stack.monitor, stack.stack.failure, stack.config.safety.give_up)._connected(START_PATIENCE)

    @classmethod
    @contextlib.contextmanager
    def join(cls, namespace: str = "", network: bool = False, patience: float = 30.0) -> Iterator[Commander]:
        """Join a stack that is running in ROS_DOMAIN_ID. `network` lets DDS reach other machines."""
        os.environ.update(dds_environment(os.environ, network))
        with monitoring(checked_namespace(namespace)) as monitor:
            yield cls(monitor, str, Safety.give_up)._connected(patience)

    def _connected(self, patience: float) -> Commander:
        monitor = self._monitor
        heard = lambda: monitor.state and topics.MISSION in monitor.statuses and self._plans.get_subscription_count()  # noqa: E731
        self._until(heard, patience, "no stack answers")
        return self

    def take_off(self) -> None:
        """Returns once the vehicle is flying. A simulated one takes off unasked."""
        if self._vehicle().phase != FLYING or not self._vehicle().guided:
            interruptions = self._vehicle().interruptions
            self._call(topics.TAKEOFF)
            over = lambda: self._vehicle().steerable or self._vehicle().interruptions > interruptions  # noqa: E731
            self._until(over, START_PATIENCE, "the take-off does not end")
            if self._vehicle().interruptions > interruptions:
                raise UavnavError(self._vehicle().interruption)

    def go(self, x: float, y: float, z: float | None = None, **options: Any) -> str:
        """`options` are a `Goal`'s."""
        return self.follow([Goal(x, y, z, **options)])

    def follow(
        self,
        goals: Iterable[Goal | Sequence[float]],
        return_home: bool = False,
        land: bool = False,
        skip_unreachable: bool = False,
    ) -> str:
        own = tuple(goal if isinstance(goal, Goal) else Goal(*goal) for goal in goals)
        return self._send(Plan(own, None, return_home, land, skip_unreachable))

    def run(self, path: str | Path) -> str:
        """A mission file, or a QGroundControl .plan."""
        return self._send(read_plan(path))

    def search(self, polygon: Iterable[Sequence[float]] = (), last_known: Sequence[float] = ()) -> str:
        """Of the polygon's corners, or else of the bounds. `last_known` is x, y and a radius."""
        return self._send(
            Plan(search={"polygon": [value for corner in polygon for value in corner], "last_known": list(last_known)})
        )

    def land(self, return_home: bool = False) -> str:
        """Where it took off, or on ground that it has seen to be clear and level."""
        return self.follow((), return_home, land=True)

    def cancel(self) -> None:
        self._call(topics.CANCEL)

    def pause(self) -> None:
        self._call(topics.PAUSE)

    def resume(self) -> None:
        self._call(topics.RESUME)

    def set_speed(self, speed: float | None) -> None:
        """The most (m/s) for the rest of this mission; None gives the goals their own again."""
        self._speeds.publish(Float64(data=0.0 if speed is None else documents.number(speed, SLOWEST, FASTEST)))

    @property
    def position(self) -> Point:
        self._monitor.catch_up()
        assert self._monitor.state  # since it connected
        return Point(*self._monitor.state.position.tolist())

    def progress(self) -> MissionStatus:
        self._monitor.catch_up()
        return self._monitor.status(MissionStatus)

    def wait(self, timeout: float | None = None) -> Result | None:
        """The last mission's result; None if it is still under way after `timeout` seconds."""
        began = time.monotonic()
        self._monitor.catch_up()
        if not self._monitor.status(MissionStatus).id:
            raise UavnavError("no mission has been given")
        while self._result is None:
            if found := self._watch.poll():
                name, skipped = self._id or self._monitor.status(MissionStatus).id, tuple(found.get("skipped", ()))
                self._result = Result(
                    name,
                    found["outcome"],
                    found["message"],
                    found["time"],
                    self.position,
                    skipped,
                    tuple(found.get("targets", ())),
                )
            elif timeout is not None and time.monotonic() - began >= timeout:
                break
        return self._result

    def _vehicle(self) -> VehicleStatus:
        return self._monitor.status(VehicleStatus)

    def _send(self, plan: Plan) -> str:
        parse_plan(text := plan.text())
        self._plans.publish(String(data=text))
        self._until(
            lambda: plan.id in ((status := self.progress()).id, status.refused), _ANSWER, "the mission node is silent"
        )
        if self.progress().id != plan.id:
            raise UavnavError(self.progress().refusal)
        self._id, self._watch, self._result = plan.id, Watch(self._monitor, self._failure, self._give_up, plan.id), None
        return plan.id

    def _call(self, service: str) -> None:
        if service not in self._clients:
            self._clients[service] = self._monitor.node.create_client(Trigger, service)
        self._until(self._clients[service].service_is_ready, 10.0, f"nothing offers {service}")
        future = self._clients[service].call_async(Trigger.Request())
        self._until(future.done, _ANSWER, f"{service} does not answer")
        if not future.result().success:
            raise UavnavError(future.result().message)

    def _until(self, condition: Callable[[], object], patience: float, complaint: str) -> None:
        deadline = time.monotonic() + patience
        while not condition():
            if (failure := self._failure()) or time.monotonic() > deadline:
                raise UavnavError(failure or complaint)
            self._monitor.spin()
