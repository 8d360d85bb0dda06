"""The built-in families that are flown in three dimensions."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from uav_core.kernel import Array
from uav_sim.shapes import Row, box, cylinder
from uav_sim.surfaces import build_surfaces
from uav_sim.world import World, make_world

Mesh = tuple[Array, Array]  # vertices and faces
_HALF, _TIME_LIMIT = 60.0, 240.0  # m, s
_PRISM = np.array([(0, 1, 3), (1, 4, 3), (1, 2, 4), (2, 5, 4), (2, 0, 5), (0, 3, 5), (0, 2, 1), (3, 4, 5)])


def _relief(rng: Generator, steepness: float) -> Callable[[Array, Array], Array]:
    """Rolling ground as a function of x and y: a sum of waves, each with about this gradient."""
    lengths = np.array([150.0, 90, 55, 34, 21])
    bearings, phases = rng.uniform(0, 2 * math.pi, (2, len(lengths)))
    heights = steepness * lengths / (2 * math.pi) * (1, 0.9, 0.7, 0.45, 0.3)

    def height(x: Array, y: Array) -> Array:
        along = np.multiply.outer(x, np.cos(bearings)) + np.multiply.outer(y, np.sin(bearings))
        return (heights * (1 + np.sin(2 * math.pi * along / lengths + phases))).sum(axis=-1)

    return height


def _terrain(height: Callable[[Array, Array], Array]) -> Mesh:
    side = 61
    x, y = np.meshgrid(*[np.linspace(-_HALF, _HALF, side)] * 2)
    corners = (np.arange(side - 1) + side * np.arange(side - 1)[:, None]).reshape(-1, 1)
    faces = np.vstack((corners + np.array([0, 1, side]), corners + np.array([1, side + 1, side])))
    return np.stack((x, y, height(x, y)), axis=-1).reshape(-1, 3), faces


def _bar(start: Array, end: Array, radius: float) -> Mesh:
    """A straight branch, which is not upright, with three sides."""
    across = np.cross(end - start, (0, 0, 1))
    up = np.cross(across, end - start)
    angles = np.array([[0.0], [1], [2]]) * 2 * math.pi / 3
    ring = radius * (np.cos(angles) * up / np.linalg.norm(up) + np.sin(angles) * across / np.linalg.norm(across))
    return np.vstack((start + ring, end + ring)), _PRISM


def _crown(rng: Generator, middle: Array, radius: float) -> Array:
    """Clumps of leaves, as blocks."""
    centres = middle + rng.normal(0, 1, (40, 3)).clip(-1.8, 1.8) * radius * (0.5, 0.5, 0.25)
    half = rng.uniform(0.2, 0.55, (len(centres), 3))
    return np.hstack((centres - half, centres + half))


def _outdoors(name: str, ground: Mesh, shapes: list[Row], meshes: list[Mesh], blocks: list[Array], sky: float) -> World:
    bounds = (-_HALF, -_HALF, _HALF, _HALF, ground[0][:, 2].min(), ground[0][:, 2].max() + sky)
    return make_world(
        name, bounds, shapes, _TIME_LIMIT, surfaces=build_surfaces([ground, *meshes], blocks), ground=False
    )


def hills(rng: Generator, difficulty: float) -> World:
    """Slopes of up to about 40°, with rock pillars on them."""
    height, places = _relief(rng, 0.4 * difficulty), rng.uniform(-_HALF, _HALF, (round(40 * difficulty), 2))
    rocks = [
        box(x, y, rng.uniform(1, 5), rng.uniform(1, 5), rng.uniform(0, math.pi), rng.uniform(4, 12), z - 3)
        for (x, y), z in zip(places, height(*places.T))
    ]
    return _outdoors("hills", _terrain(height), rocks, [], [], 15.0)


def woods(rng: Generator, difficulty: float) -> World:
    """Up to 180 trees a hectare on rolling ground, with low branches and a broken canopy."""
    height, places = _relief(rng, 0.17), rng.uniform(-_HALF, _HALF, (round(260 * difficulty), 2))
    trunks, branches, crowns = [], [], []
    for foot in np.column_stack((places, height(*places.T))):
        tall = rng.uniform(8, 14)
        trunks.append(cylinder(foot[0], foot[1], rng.uniform(0.12, 0.4), tall + 1, foot[2] - 1))
        crowns.append(_crown(rng, foot + np.array([0, 0, tall]), rng.uniform(2, 3.5)))
        for _ in range(rng.integers(3, 8)):
            root, bearing = foot + np.array([0, 0, rng.uniform(2.5, tall - 1)]), rng.uniform(0, 2 * math.pi)
            way = np.array([math.cos(bearing), math.sin(bearing), rng.uniform(-0.2, 0.5)])
            branches.append(_bar(root, root + rng.uniform(1.5, 4.5) * way, rng.uniform(0.08, 0.16)))
    return _outdoors("woods", _terrain(height), trunks, branches, crowns, 10.0)


def overhangs(rng: Generator, difficulty: float) -> World:
    """Beams, low walls, roofs on posts and ramps, on flat ground."""
    rows: list[Row] = []
    ramps: list[Mesh] = []
    for _ in range(round(25 * difficulty)):
        (beam, wall, roof, ramp), yaws = rng.uniform(-_HALF, _HALF, (4, 2)), rng.uniform(0, 2 * math.pi, 3)
        rows.append(
            box(beam[0], beam[1], rng.uniform(8, 30), 0.3, yaws[0], rng.uniform(0.15, 1.0), rng.uniform(1.5, 6))
        )
        rows.append(box(wall[0], wall[1], rng.uniform(8, 30), 0.4, yaws[1], rng.uniform(1, 5.5)))
        size, base = rng.uniform(4, 14, 2), rng.uniform(2.5, 6)
        rows.append(box(roof[0], roof[1], size[0], size[1], 0.0, 0.3, base))
        posts = roof + (size / 2 - 0.3) * np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])
        rows += [cylinder(x, y, 0.15, base) for x, y in posts]
        run, across = np.array([(np.cos(yaws[2]), np.sin(yaws[2]), 0), (np.sin(yaws[2]), -np.cos(yaws[2]), 0)])
        foot, far = np.append(ramp, 0), rng.uniform(6, 20) * run
        wedge = np.array([foot, foot + far, foot + far + (0, 0, rng.uniform(2, 6))])
        ramps.append((np.vstack((wedge, wedge + rng.uniform(3, 10) * across)), _PRISM))
    return make_world(
        "overhangs", (-_HALF, -_HALF, _HALF, _HALF, 0, 9), rows, _TIME_LIMIT, surfaces=build_surfaces(ramps)
    )


def _openings(rng: Generator, side: int, loops: float) -> set[tuple[int, int]]:
    """The joins of a maze of side x side cells, each as the sum of its two cells' coordinates."""
    path, seen, joins = [(0, 0)], {(0, 0)}, set()
    while path:
        x, y = path[-1]
        near = [
            (x + a, y + b) for a, b in ((1, 0), (-1, 0), (0, 1), (0, -1)) if 0 <= x + a < side and 0 <= y + b < side
        ]
        new = [cell for cell in near if cell not in seen]
        options = new or near * bool(rng.random() < loops)
        if options:
            cell = options[rng.integers(len(options))]
            joins.add((x + cell[0], y + cell[1]))
        if new:
            seen.add(cell)
            path.append(cell)
        else:
            path.pop()
    return joins


def tunnels(rng: Generator, difficulty: float) -> World:
    """A maze of 4 m passages with dead ends, whose floor and roof rise and fall."""
    side, pitch, top = 7, 4.0, 12.0
    joins, height = _openings(rng, side, 1 - 0.75 * difficulty), _relief(rng, 0.05)
    rows: list[Row] = []
    for u, v in np.ndindex(2 * side + 1, 2 * side + 1):
        x, y = (u - side) * pitch, (v - side) * pitch
        if (u % 2 and v % 2) or (u - 1, v - 1) in joins:
            floor = float(height(np.array(x), np.array(y))) + rng.uniform(0.01, 0.4)
            roof = floor + rng.uniform(3.6, 5)
            rows += [box(x, y, pitch, pitch, 0.0, floor), box(x, y, pitch, pitch, 0.0, top + 1 - roof, roof)]
        else:
            rows.append(box(x, y, pitch, pitch, 0.0, top + 1))
    half = (side + 0.5) * pitch
    return make_world("tunnels", (-half, -half, half, half, 0, top), rows, _TIME_LIMIT)


def rooms(rng: Generator, difficulty: float) -> World:
    """Halls 5 m high, joined by doors and by openings high in the walls, with low and hanging things in them."""
    side, pitch, top = 5, 12.0, 5.0
    joins, half = _openings(rng, side, 1 - 0.4 * difficulty), side * pitch / 2
    rows = [box(0, 0, 2 * half, 2 * half, 0.0, 0.3, top)]
    for u, v in np.ndindex(2 * side + 1, 2 * side + 1):
        x, y = (u - side) * pitch / 2, (v - side) * pitch / 2
        if u % 2 and v % 2:
            for _ in range(round(3 * difficulty)):
                tall, place = rng.uniform(0.5, 2), rng.uniform(-3, 3, 2) + np.array([x, y])
                size = rng.uniform(0.5, 2.5, 2)
                rows.append(box(place[0], place[1], size[0], size[1], 0.0, tall, (top - tall) * (rng.random() < 0.4)))
        elif u % 2 or v % 2:
            wide, at, sill = rng.uniform(2.4, 3.5), rng.uniform(-3, 3), rng.choice((0.0, 0.0, 1.8))
            pieces = [(-pitch / 2, pitch / 2, 0.0, top)]  # from, to, bottom, top
            if (u - 1, v - 1) in joins:
                left, right = at - wide / 2, at + wide / 2
                pieces = [(-pitch / 2, left, 0.0, top), (right, pitch / 2, 0.0, top), (left, right, sill + 2.7, top)]
                pieces += [(left, right, 0.0, sill)] * bool(sill)
            for first, last, low, high in pieces:
                middle, yaw = (first + last) / 2, math.pi / 2 * (v % 2)
                rows.append(box(x + middle * (u % 2), y + middle * (v % 2), last - first, 0.2, yaw, high - low, low))
    return make_world("rooms", (-half, -half, half, half, 0, top), rows, _TIME_LIMIT)
