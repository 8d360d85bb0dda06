"""Worlds packed into arrays, and the two questions that are asked of them: a ray's first hit and a point's distance."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from uav_core.jit import compiled
from uav_core.kernel import Array, kernel
from uav_core.motion import Bounds, Point, between, distance, minus
from uav_core.struct import Struct
from uav_sim.shapes import centre, distance_to, grazes, ray_hit, swept_distance
from uav_sim.surfaces import surface_distance, surface_hit
from uav_sim.world import World

_CELL = 4.0  # m, unless the world is so large or so crowded that the grid would pass these limits
_MAX_CELLS, _MAX_ENTRIES = 1_000_000, 20_000_000
NOTHING, FLOOR, SURFACE = -1, -2, -3  # what a path touches, if not the box or cylinder with that index


class Grid(Struct):
    """One world's part of a scene, with the grid that lists the boxes and cylinders near each place."""

    bounds: Bounds
    ground: bool
    cell: float  # m
    columns: int
    rows: int
    first: int  # cell
    first_obstacle: int
    obstacle_count: int
    origin: Point  # of its surfaces
    first_node: int
    node_count: int
    first_solid: int


# `gap` is no more than the distance from any point of the cell to the obstacle, at any time.
ENTRY = np.dtype([("obstacle", "i4"), ("gap", "f4")])


class Scene(NamedTuple):
    grids: Array  # of Grid, one for each world
    starts: Array  # where each cell's entries start
    entries: Array  # of ENTRY, nearest first in each cell
    obstacles: Array  # of Obstacle
    nodes: Array  # as in Surfaces
    solids: Array


def build_scene(worlds: Sequence[World], reach: float = math.inf) -> Scene:
    """Index the worlds for queries that look up to `reach` metres from a point inside the bounds.

    With no `reach` there is no grid: that is quick to make and answers anywhere, but asks every box and cylinder.
    """
    grids = Grid.zeros(len(worlds))
    counts, entries = [np.zeros(1, np.int64)], []
    cells = obstacles = nodes = solids = 0
    for index, world in enumerate(worlds):
        width, depth = world.bounds.x_max - world.bounds.x_min, world.bounds.y_max - world.bounds.y_min
        cell = _cell_size(world, width, depth, reach) if reach < math.inf else max(width, depth)
        layout = (cell, math.ceil(width / cell), math.ceil(depth / cell), cells, obstacles, len(world.obstacles))
        surfaces = world.surfaces
        grids[index] = (world.bounds, world.ground, *layout, surfaces.origin, nodes, len(surfaces.nodes), solids)
        if reach < math.inf:
            count, found = _index(grids[index : index + 1], world.obstacles, reach)
            found = found[np.lexsort((found["gap"], np.repeat(np.arange(len(count)), count)))]
        else:
            count, found = np.array([len(world.obstacles)]), np.zeros(len(world.obstacles), ENTRY)
            found["obstacle"] = np.arange(len(found))
        found["obstacle"] += obstacles
        counts.append(count)
        entries.append(found)
        cells, obstacles = cells + len(count), obstacles + len(world.obstacles)
        nodes, solids = nodes + len(surfaces.nodes), solids + len(surfaces.solids)
    parts = zip(*((world.obstacles, world.surfaces.nodes, world.surfaces.solids) for world in worlds))
    joined = (np.concatenate(part) if len(part) > 1 else part[0] for part in parts)  # a scan is too large to copy
    return Scene(grids, np.cumsum(np.concatenate(counts)), np.concatenate(entries), *joined)


def _cell_size(world: World, width: float, depth: float, reach: float) -> float:
    span = 2 * (world.obstacles["radius"] + reach)
    span_x = np.minimum(span + np.abs(world.obstacles["patrol_x"]), width)
    span_y = np.minimum(span + np.abs(world.obstacles["patrol_y"]), depth)
    cell = max(_CELL, math.sqrt(width * depth / _MAX_CELLS))
    while ((span_x / cell + 2) * (span_y / cell + 2)).sum() > _MAX_ENTRIES:
        cell *= 1.5
    return cell


@kernel
def _column_and_row(grid: Grid, x: float, y: float) -> tuple[int, int]:
    column = min(max(int((x - grid.bounds.x_min) / grid.cell), 0), grid.columns - 1)
    return column, min(max(int((y - grid.bounds.y_min) / grid.cell), 0), grid.rows - 1)


@kernel
def cell_of(grid: Grid, x: float, y: float) -> int:
    """The cell whose entries, from `starts[cell]` to `starts[cell + 1]`, list what is near (x, y)."""
    column, row = _column_and_row(grid, x, y)
    return grid.first + row * grid.columns + column


@compiled
def _index(grids: Array, obstacles: Array, reach: float) -> tuple[Array, Array]:
    grid = grids[0]
    counts = np.zeros(grid.columns * grid.rows, np.int64)
    ends = counts
    entries = np.empty(0, ENTRY)
    for filling in (False, True):
        if filling:
            entries, ends = np.empty(counts.sum(), ENTRY), np.cumsum(counts) - counts
        for index in range(len(obstacles)):
            item = obstacles[index]
            leg_x, leg_y, span = item.patrol_x, item.patrol_y, item.radius + reach
            left, low = _column_and_row(grid, item.x + min(leg_x, 0) - span, item.y + min(leg_y, 0) - span)
            right, high = _column_and_row(grid, item.x + max(leg_x, 0) + span, item.y + max(leg_y, 0) + span)
            for row in range(low, high + 1):
                for column in range(left, right + 1):
                    x = grid.bounds.x_min + (column + 0.5) * grid.cell - item.x
                    y = grid.bounds.y_min + (row + 0.5) * grid.cell - item.y
                    gap = swept_distance(item, x, y, -leg_x, -leg_y) - grid.cell * 0.71
                    if gap < reach:
                        cell = row * grid.columns + column
                        if filling:
                            entries[ends[cell]]["obstacle"], entries[ends[cell]]["gap"] = index, gap
                        ends[cell] += 1
    return counts, entries


@kernel
def _to_surfaces(scene: Scene, grid: Grid, point: Point, most: float) -> float:
    nodes = scene.nodes[grid.first_node : grid.first_node + grid.node_count]
    return surface_distance(nodes, scene.solids[grid.first_solid :], minus(point, grid.origin), most)


@kernel
def touched(scene: Scene, world: int, start: Point, end: Point, times: tuple[float, float], radius: float) -> int:
    """What a sphere touches on a straight path that is flown between two times."""
    grid, whole = scene.grids[world], distance(start, end)
    cell = cell_of(grid, start.x, start.y)
    for entry in range(scene.starts[cell], scene.starts[cell + 1]):
        if scene.entries[entry]["gap"] > radius + whole:
            break
        if grazes(scene.obstacles[scene.entries[entry]["obstacle"]], start, end, times, radius):
            return scene.entries[entry]["obstacle"]
    done = 0.0
    while grid.node_count > 0:
        gap = _to_surfaces(scene, grid, between(start, end, done / max(whole, 1e-9)), radius + whole + 1e-6) - radius
        if gap < 0:
            return SURFACE
        if done + gap >= whole:
            break
        done = min(done + max(gap, 0.005), whole)  # a step of 5 mm can miss a graze of only some micrometres
    return FLOOR if grid.ground and min(start.z, end.z) < radius else NOTHING


@kernel
def clearance(scene: Scene, world: int, t: float, point: Point, most: float, patrols: bool) -> float:
    """The distance, up to `most`, to the obstacles that patrol, or else to all that stand still and the ground."""
    grid = scene.grids[world]
    cell = cell_of(grid, point.x, point.y)
    for entry in range(scene.starts[cell], scene.starts[cell + 1]):
        if scene.entries[entry]["gap"] > most:
            break
        obstacle = scene.obstacles[scene.entries[entry]["obstacle"]]
        if patrols == (obstacle.patrol_rate > 0):
            x, y = centre(obstacle, t)
            most = min(most, distance_to(obstacle, Point(point.x - x, point.y - y, point.z)))
    if patrols:
        return most
    return _to_surfaces(scene, grid, point, min(most, max(point.z, 0.0)) if grid.ground else most)


@kernel
def first_hit(scene: Scene, world: int, t: float, start: Point, way: Point, most: float) -> float:
    """How many lengths of `way` a ray runs before it hits; `most` if it hits nothing sooner."""
    grid = scene.grids[world]
    if grid.ground and way.z < 0:
        most = min(most, max(start.z, 0.0) / -way.z)
    for obstacle in scene.obstacles[grid.first_obstacle : grid.first_obstacle + grid.obstacle_count]:
        x, y = centre(obstacle, t)
        most = min(most, ray_hit(obstacle, Point(start.x - x, start.y - y, start.z), way))
    nodes = scene.nodes[grid.first_node : grid.first_node + grid.node_count]
    return surface_hit(nodes, scene.solids[grid.first_solid :], minus(start, grid.origin), way, most)


@compiled
def clearances(scene: Scene, points: Array, most: float, patrols: bool) -> Array:
    """`clearance` of each row of x, y and z, in the first world at t = 0."""
    result = np.empty(len(points))
    for index in range(len(points)):
        result[index] = clearance(
            scene, 0, 0.0, Point(points[index, 0], points[index, 1], points[index, 2]), most, patrols
        )
    return result


@compiled
def drops(scene: Scene, points: Array, way: float) -> Array:
    """From each row of x, y and z to what is beneath it (`way` -1) or above it (1) in the first world; or infinity."""
    result = np.empty(len(points))
    for index in range(len(points)):
        start = Point(points[index, 0], points[index, 1], points[index, 2])
        result[index] = first_hit(scene, 0, 0.0, start, Point(0.0, 0.0, way), math.inf)
    return result


@compiled
def clearance_now(scene: Scene, t: float, point: Point, most: float) -> float:
    """The distance, up to `most`, to anything in the first world."""
    return clearance(scene, 0, t, point, clearance(scene, 0, t, point, most, False), True)
