"""A mission as users give it, and its file format."""

from __future__ import annotations

import json
import math
import uuid
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from uav_core import documents
from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_core.geo import Geo
from uav_core.motion import Point
from uav_core.settings.flight import FASTEST, MAX_COORDINATE
from uav_core.statuses import CONFIGURED
from uav_mission.goals import check_goal
from uav_mission.qgc import from_qgc

MAX_GOALS = 10_000
SLOWEST = 0.1  # m/s
_OPTIONS = {"speed": (SLOWEST, FASTEST), "heading": (-360.0, 360.0), "wait": (0.0, 86_400.0)}


class Goal(NamedTuple):
    """In odom: metres east, north and up. With `gps`, x and y are the latitude and the longitude."""

    x: float
    y: float
    z: float | None = None  # None keeps the height
    speed: float | None = None  # m/s at most, on the way to it
    heading: float | None = None  # degrees counter-clockwise from east, to face there
    wait: float = 0.0  # s
    gps: bool = False
    above_sea: bool = False  # z is from sea level

    @property
    def point(self) -> Point:
        return Point(self.x, self.y, math.nan if self.z is None else self.z)

    @property
    def stops(self) -> bool:
        return self.wait > 0 or self.heading is not None


@dataclass(frozen=True)
class Plan:
    goals: tuple[Goal, ...] = ()
    search: dict[str, Any] | None = None  # in place of goals: `polygon` and `last_known`, as in the settings
    return_home: bool = False
    land: bool = False
    skip_unreachable: bool = False
    altitude: float | None = None  # where the take-off ends, if the stack is started with this mission
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:8])

    def text(self) -> str:
        """What `parse_plan` reads."""
        goals = [
            {"gps" if goal.gps else "at": goal[: 2 if goal.z is None else 3], "above_sea": goal.above_sea}
            | {key: getattr(goal, key) for key in _OPTIONS}
            for goal in self.goals
        ]
        ending = {"return": self.return_home, "land": self.land, "unreachable": ("hold", "skip")[self.skip_unreachable]}
        document = {"id": self.id, "goals": goals, "search": self.search, "altitude": self.altitude, **ending}
        return json.dumps(document, default=float, ensure_ascii=False)

    def placed(self, origin: Geo | None) -> Plan:
        """With every goal in odom, whose `origin` is needed for those that are given by GPS."""
        return replace(self, goals=tuple(_placed(goal, origin) if goal.gps else goal for goal in self.goals))

    def check(self, config: Config) -> None:
        for number, goal in enumerate(self.goals, 1):
            try:
                check_goal(config, goal.point)
            except UavnavError as error:
                raise UavnavError(f"goal {number}: {error}" if len(self.goals) > 1 else str(error)) from None


def _placed(goal: Goal, origin: Geo | None) -> Goal:
    if origin is None:
        raise UavnavError("it has goals by GPS, and the vehicle has no fix")
    if goal.above_sea and math.isnan(origin.altitude):
        raise UavnavError("it has heights above the sea, and the vehicle's own is not known; make them relative")
    x, y, z = origin.offset_to(Geo(goal.x, goal.y, goal.z or 0.0))
    if math.hypot(x, y) > MAX_COORDINATE:
        here = f"{origin.latitude:.5f}, {origin.longitude:.5f}"
        raise UavnavError(f"a goal is {math.hypot(x, y) / 1000:.0f} km from the vehicle, which is at {here}")
    height = z if goal.above_sea and goal.z is not None else goal.z
    return goal._replace(x=x, y=y, z=height, gps=False, above_sea=False)


def read_plan(path: str | Path) -> Plan:
    """From a mission file of ours, or a QGroundControl .plan."""
    with documents.located(f"mission {path}"):
        return plan_from(documents.read_yaml(path))


def parse_plan(text: str) -> Plan:
    return plan_from(documents.parse_yaml(text.encode()))


def plan_from(document: object) -> Plan:
    given = documents.mapping(document)
    given = from_qgc(given) if "filetype" in given else given
    documents.mapping(given, ("id", "goals", "search", "return", "land", "unreachable", "altitude"))
    values = {key: value for key, value in given.items() if value is not None}
    readers: dict[str, tuple[str, Any]] = {
        "id": ("id", documents.text),
        "search": ("search", lambda value: documents.mapping(value, ("polygon", "last_known"))),
        "return": ("return_home", documents.flag),
        "land": ("land", documents.flag),
        "unreachable": ("skip_unreachable", lambda value: documents.choice(value, ("hold", "skip")) == "skip"),
        "altitude": ("altitude", documents.number),
        "goals": ("goals", _goals),
    }
    fields = {}
    for key, value in values.items():
        with documents.located(key):
            fields[readers[key][0]] = readers[key][1](value)
    plan = Plan(**fields)
    if plan.search is not None and plan.goals:
        raise UavnavError("it has both goals and a search; give one of the two")
    if not (plan.goals or plan.search is not None or plan.return_home or plan.land):
        raise UavnavError("it has no goals, and nothing else to do")
    return plan


def _goals(value: object) -> tuple[Goal, ...]:
    if len(items := documents.sequence(value)) > MAX_GOALS:
        raise UavnavError(f"more than the limit of {MAX_GOALS:,}")
    goals = []
    for number, item in enumerate(items, 1):
        with documents.located(f"number {number}"):
            goals.append(goal_from(item))
    return tuple(goals)


def goal_from(item: object) -> Goal:
    """From [x, y], [x, y, z] or a mapping."""
    given = documents.mapping(
        {"at": item} if isinstance(item, (list, tuple)) else item, ("at", "gps", "above_sea", *_OPTIONS)
    )
    if ("at" in given) == (gps := "gps" in given):
        raise UavnavError("give either 'at' or 'gps'")
    if len(place := documents.sequence(given["gps" if gps else "at"])) not in (2, 3):
        raise UavnavError("a goal must be two or three numbers: x, y and perhaps z")
    limits = (90.0, 180.0, MAX_COORDINATE) if gps else (MAX_COORDINATE,) * 3
    x, y, *z = (documents.number(value, -limit, limit) for value, limit in zip(place, limits))
    options: dict[str, Any] = {"gps": gps, "above_sea": documents.flag(given.get("above_sea", False))}
    if options["above_sea"] and not gps:
        raise UavnavError("'above_sea' needs 'gps'")
    for key, (low, high) in _OPTIONS.items():
        with documents.located(key):
            options |= {} if given.get(key) is None else {key: documents.number(given[key], low, high)}
    return Goal(x, y, z[0] if z else None, **options)


def configured_plan(config: Config) -> Plan | None:
    if config.mission.plan:
        with documents.located("mission.plan"):
            return replace(parse_plan(config.mission.plan), id=CONFIGURED)
    if config.search.enabled:
        return Plan(search={}, id=CONFIGURED)
    x, y, z = (*config.mission.goal, None, None, None)[:3]
    return Plan((Goal(x, y, z),), id=CONFIGURED) if x is not None and y is not None else None


def settings_of(plan: Plan) -> dict[str, Any]:
    """Those that start a stack with this mission."""
    settings: dict[str, Any] = {"mission.plan": plan.text()}
    if plan.search is not None:
        settings |= {"search.enabled": True, **{f"search.{key}": value for key, value in plan.search.items()}}
    return settings | ({} if plan.altitude is None else {"vehicle.altitude": plan.altitude})
