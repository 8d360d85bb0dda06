"""A world, and its file."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from uav_core import documents
from uav_core.errors import UavnavError
from uav_core.geometry import inside
from uav_core.kernel import Array, Bounds
from uav_core.settings.flight import MAX_COORDINATE
from uav_sim.shapes import DEFAULT_HEIGHT, OBSTACLE, Row, box, cylinder, patrolling

VERSION = 1
MAX_OBSTACLES = 100_000
MAX_MISSIONS = 100_000
DEFAULT_TIME_LIMIT = 60.0  # s

# World frame: m and rad. `shortest` is NaN where it is not known.
MISSION = np.dtype([(name, "f8") for name in ("x", "y", "yaw", "goal_x", "goal_y", "shortest")])


@dataclass(frozen=True, eq=False)
class World:
    name: str
    bounds: Bounds
    time_limit: float  # s
    obstacles: Array  # of OBSTACLE
    missions: Array  # of MISSION; empty where missions are drawn at random
    roaming: bool = False  # whether random missions start anywhere, and not at the centre


def make_world(
    name: str,
    bounds: Bounds,
    obstacles: Iterable[Row],
    time_limit: float = DEFAULT_TIME_LIMIT,
    missions: Iterable[Row] = (),
    roaming: bool = False,
) -> World:
    box_ = (float(bounds[0]), float(bounds[1]), float(bounds[2]), float(bounds[3]))
    return World(
        name, box_, time_limit, np.array(list(obstacles), OBSTACLE), np.array(list(missions), MISSION), roaming
    )


def read_world(path: str | Path) -> World:
    with documents.located(f"world {path}"):
        return parse_world(documents.read_yaml(path), Path(path).stem)


def parse_world(document: object, name: str) -> World:
    fields = documents.mapping(document, ("version", "bounds", "time_limit", "obstacles", "missions"), ("bounds",))
    version = _field(fields, "version", documents.number, VERSION)
    if version != VERSION:
        raise UavnavError(f"version {version:g} is not supported; this release reads version {VERSION}")
    bounds = _field(fields, "bounds", _bounds)
    time_limit = _field(fields, "time_limit", lambda value: documents.number(value, 0.1, 1e6), DEFAULT_TIME_LIMIT)
    obstacles = _rows(fields, "obstacles", MAX_OBSTACLES, _obstacle)
    missions = _rows(fields, "missions", MAX_MISSIONS, lambda value: _mission(value, bounds))
    return make_world(name, bounds, obstacles, time_limit, missions, roaming=bool(missions))


def _field(fields: dict[str, Any], key: str, read: Callable[[Any], Any], default: object = None) -> Any:
    try:  # not `located`, which would triple the time that a large world takes
        return read(fields.get(key, default))
    except UavnavError as error:
        raise UavnavError(f"{key}: {error}") from None


def _rows(fields: dict[str, Any], key: str, most: int, read: Callable[[Any], Row]) -> list[Row]:
    items = _field(fields, key, documents.sequence)
    if len(items) > most:
        raise UavnavError(f"{len(items):,} {key} are more than the limit of {most:,}")
    rows = []
    for index, item in enumerate(items):
        with documents.located(f"{key}[{index}]"):
            rows.append(read(item))
    return rows


def _point(value: object) -> tuple[float, ...]:
    return documents.numbers(value, 2, -MAX_COORDINATE, MAX_COORDINATE)


def _extent(value: object) -> float:
    return documents.number(value, 0.001, MAX_COORDINATE)


def _angle(value: object) -> float:
    return math.radians(documents.number(value, -3600, 3600))


def _bounds(value: object) -> tuple[float, ...]:
    bounds = documents.numbers(value, 4, -MAX_COORDINATE, MAX_COORDINATE)
    if bounds[0] >= bounds[2] or bounds[1] >= bounds[3]:
        raise UavnavError("expected x_min, y_min, x_max, y_max, each minimum below its maximum")
    return bounds


def _obstacle(value: object) -> Row:
    fields = documents.mapping(value, required=("shape",))
    is_box = _field(fields, "shape", lambda shape: documents.choice(shape, ("cylinder", "box"))) == "box"
    own = ("size", "yaw") if is_box else ("radius",)
    documents.mapping(fields, ("shape", "at", *own, "height", "patrol"), ("at", own[0]))
    x, y = _field(fields, "at", _point)
    height = _field(fields, "height", _extent, DEFAULT_HEIGHT)
    if is_box:
        size_x, size_y = _field(fields, "size", lambda size: documents.numbers(size, 2, 0.001, 2 * MAX_COORDINATE))
        row = box(x, y, size_x, size_y, _field(fields, "yaw", _angle, 0), height)
    else:
        row = cylinder(x, y, _field(fields, "radius", _extent), height)
    return patrolling(row, *_field(fields, "patrol", _patrol)) if "patrol" in fields else row


def _patrol(value: object) -> Row:
    fields = documents.mapping(value, ("to", "speed"), ("to", "speed"))
    return (*_field(fields, "to", _point), _field(fields, "speed", lambda speed: documents.number(speed, 0, 50)))


def _mission(value: object, bounds: Bounds) -> Row:
    fields = documents.mapping(value, ("start", "yaw", "goal", "shortest"), ("start", "goal"))
    points = {key: _field(fields, key, _point) for key in ("start", "goal")}
    for key, (x, y) in points.items():
        if not inside(bounds, x, y):
            raise UavnavError(f"the {key} ({x:g}, {y:g}) is outside the bounds")
    shortest = _field(fields, "shortest", lambda v: documents.number(v, 0)) if "shortest" in fields else math.nan
    return (*points["start"], _field(fields, "yaw", _angle, 0), *points["goal"], shortest)
