"""Reading a world file, or a geometry file that stands for one."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from uav_core import documents
from uav_core.errors import UavnavError
from uav_core.motion import Bounds, Point, inside
from uav_core.settings.flight import BOUNDS_FORMAT, MAX_COORDINATE, are_bounds
from uav_mission.goals import written
from uav_sim.geometry_files import FILE_SHAPES, Geometry, obstacle_for_file, read_geometry
from uav_sim.shapes import DEFAULT_HEIGHT, Row, box, cylinder, patrolling
from uav_sim.surfaces import Surfaces, build_surfaces
from uav_sim.world import DEFAULT_TIME_LIMIT, World, make_world, mission_row

VERSIONS = (1, 2)
MAX_OBSTACLES = 100_000
MAX_MISSIONS = 100_000
MAX_SOLIDS = 20_000_000  # triangles and cells, of all the files together
MAX_SURVEY = 2e7  # m from the origin, which holds any national grid
_FILE_TIME_LIMIT, _HEADROOM = 240.0, 10.0  # s and m, for a geometry file that is given by itself
_KEYS = ("version", "bounds", "time_limit", "ground", "obstacles", "missions")


def read_world(path: str | Path) -> World:
    path = Path(path).expanduser()
    with documents.located(f"world {path}"):
        if obstacle := obstacle_for_file(path):
            return _world_round(read_geometry(obstacle, path.parent), path.stem)
        return parse_world(documents.read_yaml(path), path.stem, path.parent)


def parse_world(document: object, name: str, folder: Path) -> World:
    fields = documents.mapping(document, _KEYS, ("bounds",))
    version = _field(fields, "version", documents.number, VERSIONS[-1])
    if version not in VERSIONS:
        raise UavnavError(f"version {version:g} is not supported; this release reads versions 1 and 2")
    bounds, ground = _field(fields, "bounds", _bounds), _field(fields, "ground", documents.flag, True)
    time_limit = _field(fields, "time_limit", lambda value: documents.number(value, 0.1, 1e6), DEFAULT_TIME_LIMIT)
    missions = _rows(fields, "missions", MAX_MISSIONS, lambda value: _mission(value, bounds))
    files: list[Geometry] = []
    shapes = [row for row in _rows(fields, "obstacles", MAX_OBSTACLES, lambda v: _obstacle(v, folder, files)) if row]
    options = {"roaming": bool(missions), "surfaces": _surfaces(files), "ground": ground}
    return make_world(name, bounds, shapes + _walls(files), time_limit, missions, **options)


def _walls(files: Sequence[Geometry]) -> list[Row]:
    return [box(*wall) for file in files for wall in file.walls[:, [0, 1, 2, 3, 4, 6, 5]].tolist()]


def _surfaces(files: Sequence[Geometry]) -> Surfaces:
    return build_surfaces([(file.vertices, file.faces) for file in files], [file.blocks for file in files])


def _world_round(file: Geometry, name: str) -> World:
    """The bounds are the geometry's own. A map has a floor and is flown below its walls' tops; a scan has neither."""
    surfaces, walls = _surfaces([file]), file.walls
    if len(walls):
        turned = np.abs([np.cos(walls[:, 4]), np.sin(walls[:, 4])]).T
        half = (turned * walls[:, 2:3] + turned[:, ::-1] * walls[:, 3:4]) / 2
        low = (*(walls[:, :2] - half).min(axis=0), 0.0)
        high = (*(walls[:, :2] + half).max(axis=0), walls[:, 6].min())
    elif len(surfaces.solids):
        low, high = surfaces.extent() + np.array([(0, 0, 0), (0, 0, _HEADROOM)])
    else:
        raise UavnavError("it has no obstacle in it, and so no extent; give its bounds in a world file")
    with documents.located("its extent"):
        bounds = _bounds([*low[:2], *high[:2], low[2], high[2]])
    return make_world(
        name, bounds, _walls([file]), _FILE_TIME_LIMIT, roaming=True, surfaces=surfaces, ground=bool(len(walls))
    )


def _field(fields: dict[str, Any], key: str, read: Callable[[Any], Any], default: object = None) -> Any:
    try:  # not `located`, which would triple the time that a large world takes
        return read(fields.get(key, default))
    except UavnavError as error:
        raise UavnavError(f"{key}: {error}") from None


def _rows(fields: dict[str, Any], key: str, most: int, read: Callable[[Any], Any]) -> list[Any]:
    items = _field(fields, key, documents.sequence)
    if len(items) > most:
        raise UavnavError(f"{len(items):,} {key} are more than the limit of {most:,}")
    rows = []
    for index, item in enumerate(items):
        with documents.located(f"{key}[{index}]"):
            rows.append(read(item))
    return rows


def _point(value: object, counts: tuple[int, ...] = (2,)) -> tuple[float, ...]:
    count = len(value) if isinstance(value, list) and len(value) in counts else counts[-1]
    return documents.numbers(value, count, -MAX_SURVEY, MAX_SURVEY)


def _extent(value: object) -> float:
    return documents.number(value, 0.001, MAX_COORDINATE)


def _angle(value: object) -> float:
    return math.radians(documents.number(value, -3600, 3600))


def _bounds(value: object) -> Bounds:
    numbers = tuple(documents.number(item, -MAX_SURVEY, MAX_SURVEY) for item in documents.sequence(value))
    if not are_bounds(numbers):
        raise UavnavError(f"expected {BOUNDS_FORMAT}")
    bounds = Bounds(*numbers)
    if max(bounds.x_max - bounds.x_min, bounds.y_max - bounds.y_min) > 2 * MAX_COORDINATE:
        raise UavnavError(f"wider than the limit of {2 * MAX_COORDINATE / 1000:g} km")
    return bounds


def _obstacle(value: object, folder: Path, files: list[Geometry]) -> Row | None:
    """A box or a cylinder; or else None, and its geometry is added to `files`."""
    fields = documents.mapping(value, required=("shape",))
    shape = _field(fields, "shape", lambda shape: documents.choice(shape, ("cylinder", "box", *FILE_SHAPES)))
    if shape in FILE_SHAPES:
        files.append(read_geometry(fields, folder))
        if sum(len(file.faces) + len(file.blocks) + len(file.walls) for file in files) > MAX_SOLIDS:
            raise UavnavError(f"the files hold more than the limit of {MAX_SOLIDS:,} triangles and cells together")
        return None
    own = ("size", "yaw") if shape == "box" else ("radius",)
    documents.mapping(fields, ("shape", "at", *own, "base", "height", "patrol"), ("at", own[0]))
    x, y = _field(fields, "at", _point)
    height = _field(fields, "height", _extent, DEFAULT_HEIGHT)
    base = _field(fields, "base", lambda base: documents.number(base, -MAX_COORDINATE, MAX_COORDINATE), 0)
    if shape == "box":
        size_x, size_y = _field(fields, "size", lambda size: documents.numbers(size, 2, 0.001, 2 * MAX_COORDINATE))
        row = box(x, y, size_x, size_y, _field(fields, "yaw", _angle, 0), height, base)
    else:
        row = cylinder(x, y, _field(fields, "radius", _extent), height, base)
    return patrolling(row, *_field(fields, "patrol", _patrol)) if "patrol" in fields else row


def _patrol(value: object) -> Row:
    fields = documents.mapping(value, ("to", "speed"), ("to", "speed"))
    return (*_field(fields, "to", _point), _field(fields, "speed", lambda speed: documents.number(speed, 0, 50)))


def _mission(value: object, bounds: Bounds) -> tuple[Any, ...]:
    fields = documents.mapping(value, ("start", "yaw", "goal", "shortest"), ("start", "goal"))
    points = {key: _field(fields, key, lambda point: _point(point, (2, 3))) for key in ("start", "goal")}
    for key, point in points.items():
        if not inside(bounds, Point(*(*point, math.nan)[:3])):
            raise UavnavError(f"the {key} ({written(point)}) is outside the bounds")
    shortest = _field(fields, "shortest", lambda v: documents.number(v, 0)) if "shortest" in fields else math.nan
    return mission_row(points["start"], _field(fields, "yaw", _angle, 0), points["goal"], shortest)
