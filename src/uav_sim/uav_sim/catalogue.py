"""The built-in worlds: two fixed ones, and families that a seed picks from."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.random import Generator

from uav_core.errors import UavnavError
from uav_sim.shapes import Row, box, cylinder, patrolling
from uav_sim.spatial_families import hills, overhangs, rooms, tunnels, woods
from uav_sim.world import World, make_world
from uav_sim.world_file import read_world

_HALF = 60.0  # m: half the side of the paper's arena
_ARENA = (-_HALF, -_HALF, _HALF, _HALF)
_HECTARES = (2 * _HALF) ** 2 / 1e4


def _paper() -> World:
    squares = [(x, y) for x in (-10, 10) for y in (-10, 10)] + [(30, 0), (-30, 0), (0, 30), (0, -30)]
    cylinders = [cylinder(x, y, 5) for x in (-25, 25) for y in (-25, 25)]
    return make_world("paper", _ARENA, [box(x, y, 10, 10) for x, y in squares] + cylinders)


def _place(rng: Generator) -> tuple[float, float]:
    return rng.uniform(-_HALF, _HALF), rng.uniform(-_HALF, _HALF)


def _random(rng: Generator, difficulty: float) -> World:
    """Like `paper`: large boxes and cylinders round a free centre."""
    rows: list[Row] = []
    while len(rows) < round(24 * difficulty):
        (x, y), size = _place(rng), rng.uniform(3, 10, 2)
        row = (
            box(x, y, size[0], size[1], rng.uniform(0, math.pi)) if rng.random() < 0.5 else cylinder(x, y, size[0] / 2)
        )
        if math.hypot(x, y) > row[2] + 5:
            rows.append(row)
    return make_world("random", _ARENA, rows)


def _forest(rng: Generator, difficulty: float) -> World:
    """Up to 500 trunks a hectare, from 10 cm thick, a third of them in clumps."""
    count = round(500 * _HECTARES * difficulty)
    places = rng.uniform(-_HALF, _HALF, (count, 2))
    clumped = count // 3
    places[:clumped] = places[rng.integers(clumped, clumped + 1 + count // 30, clumped)]
    places[:clumped] += rng.normal(0, 3, (clumped, 2))
    radii = np.clip(rng.lognormal(math.log(0.14), 0.7, count), 0.05, 0.6)
    return make_world("forest", _ARENA, [cylinder(x, y, r) for (x, y), r in zip(places, radii)], 90, roaming=True)


def _walker(rng: Generator, fastest: float) -> Row:
    """A post that patrols at 0.5 m/s or more, without regard to the vehicle."""
    (x, y), heading, leg = _place(rng), rng.uniform(0, 2 * math.pi), rng.uniform(8, 40)
    to_x, to_y = np.clip((x + leg * math.cos(heading), y + leg * math.sin(heading)), 2 - _HALF, _HALF - 2)
    return patrolling(cylinder(x, y, rng.uniform(0.3, 1.0)), to_x, to_y, rng.uniform(0.5, fastest))


def _movers(rng: Generator, difficulty: float, walkers: int = 40, fastest: float = 1.5) -> World:
    """Up to 40 pillars, and as many walkers."""
    pillars = [cylinder(*_place(rng), rng.uniform(0.3, 3.0)) for _ in range(round(40 * difficulty))]
    return make_world(
        "movers",
        _ARENA,
        pillars + [_walker(rng, fastest) for _ in range(round(walkers * difficulty))],
        90,
        roaming=True,
    )


def _crowd(rng: Generator, difficulty: float) -> World:
    """So many walkers that near misses are common enough to learn from."""
    return dataclasses.replace(_movers(rng, difficulty, 200), name="crowd")


def _runners(rng: Generator, difficulty: float) -> World:
    """Movers of up to 4 m/s, which is faster than the default vehicle."""
    return dataclasses.replace(_movers(rng, difficulty, 60, 4.0), name="runners")


def _yard(rng: Generator, x: float, y: float, size: tuple[float, float], yaw: float, wall: float) -> list[Row]:
    """Three walls round a yard: a dead end."""
    cos, sin = math.cos(yaw), math.sin(yaw)
    half_x, half_y = (size[0] - wall) / 2, (size[1] - wall) / 2
    walls = [(half_x, 0.0, wall, size[1]), (-half_x, 0.0, wall, size[1])]
    walls += [(0.0, half_y, size[0], wall), (0.0, -half_y, size[0], wall)]
    del walls[rng.integers(4)]
    return [box(x + u * cos - v * sin, y + u * sin + v * cos, sx, sy, yaw) for u, v, sx, sy in walls]


def _city(rng: Generator, difficulty: float) -> World:
    """Blocks and courtyards on a turned grid of streets, some of them closed."""
    yaw, pitch = rng.uniform(0, math.pi / 2), rng.uniform(22, 34)
    cos, sin = math.cos(yaw), math.sin(yaw)
    rows = []
    for u in np.arange(-4, 5) * pitch:
        for v in np.arange(-4, 5) * pitch:
            x, y = u * cos - v * sin, u * sin + v * cos
            if max(abs(x), abs(y)) > _HALF + pitch / 2 or rng.random() > 0.3 + 0.65 * difficulty:
                continue
            size = (pitch - rng.uniform(3.5, 12), pitch - rng.uniform(3.5, 12))
            rows += _yard(rng, x, y, size, yaw, 3.0) if rng.random() < 0.4 else [box(x, y, *size, yaw)]
            if rng.random() < 0.25 * difficulty:
                rows.append(box(x + cos * pitch / 2, y + sin * pitch / 2, 13, 2, yaw))
    return make_world("city", _ARENA, rows, 180, roaming=True)


def _traps(rng: Generator, difficulty: float) -> World:
    """Thin-walled dead ends and long walls."""
    rows = []
    for _ in range(round(10 * difficulty)):
        size = (rng.uniform(7, 18), rng.uniform(7, 18))
        rows += _yard(rng, *_place(rng), size, rng.uniform(0, math.pi), rng.uniform(0.2, 1.0))
        rows.append(box(*_place(rng), rng.uniform(6, 25), rng.uniform(0.2, 1.0), rng.uniform(0, math.pi)))
    return make_world("traps", _ARENA, rows, 180, roaming=True)


FIXED: dict[str, Callable[[], World]] = {"empty": lambda: make_world("empty", _ARENA, []), "paper": _paper}
FAMILIES: dict[str, Callable[[Generator, float], World]] = {
    "random": _random,
    "forest": _forest,
    "movers": _movers,
    "crowd": _crowd,
    "runners": _runners,
    "city": _city,
    "traps": _traps,
    "hills": hills,
    "woods": woods,
    "overhangs": overhangs,
    "tunnels": tunnels,
    "rooms": rooms,
}

# Random streams of one seed. Nothing that is trained or validated on can turn up in an evaluation.
EVALUATION, TRAINING, VALIDATION = range(3)


def load_world(source: str | Path | World, seed: int = 0) -> World:
    """A built-in world by name, with `seed` picking from a family, or a world file."""
    if isinstance(source, World):
        return source
    name = str(source).lower()
    if name in FIXED:
        return FIXED[name]()
    if name in FAMILIES:
        return FAMILIES[name](np.random.default_rng((seed, EVALUATION)), 1.0)
    if not Path(source).expanduser().exists():
        raise UavnavError(f"world {source}: no such file, nor one of {', '.join([*FIXED, *FAMILIES])}")
    return read_world(source)
