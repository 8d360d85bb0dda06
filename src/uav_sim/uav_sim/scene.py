"""Worlds packed into arrays, with a grid that lists the obstacles near each place."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from uav_core.geometry import length
from uav_core.jit import compiled
from uav_core.kernel import Array, Record, kernel
from uav_sim.shapes import centre, grazes, nearest_point, swept_distance
from uav_sim.world import World

_CELL = 4.0  # m, unless the world is so large or so crowded that the grid would pass these limits
_MAX_CELLS, _MAX_ENTRIES = 1_000_000, 20_000_000

GRID = np.dtype(
    [("bounds", "f8", 4), ("time_limit", "f8"), ("cell", "f8"), ("columns", "i8"), ("rows", "i8"), ("first", "i8")]
)
# `gap` is no more than the distance from any point of the cell to the obstacle, at any time.
ENTRY = np.dtype([("obstacle", "i4"), ("gap", "f4")])


class Scene(NamedTuple):
    grids: Array  # of GRID, one for each world
    starts: Array  # where each cell's entries start
    entries: Array  # of ENTRY, nearest first in each cell
    obstacles: Array  # of OBSTACLE


def build_scene(worlds: Sequence[World], reach: float) -> Scene:
    """Index the worlds for queries that look up to `reach` metres from a point inside the bounds."""
    grids = np.zeros(len(worlds), GRID)
    counts, entries = [np.zeros(1, np.int64)], []
    cells = obstacles = 0
    for index, world in enumerate(worlds):
        width, depth = world.bounds[2] - world.bounds[0], world.bounds[3] - world.bounds[1]
        cell = _cell_size(world, width, depth, reach)
        grids[index] = (world.bounds, world.time_limit, cell, math.ceil(width / cell), math.ceil(depth / cell), cells)
        count, found = _index(grids[index : index + 1], world.obstacles, reach)
        found = found[np.lexsort((found["gap"], np.repeat(np.arange(len(count)), count)))]
        found["obstacle"] += obstacles
        counts.append(count)
        entries.append(found)
        cells, obstacles = cells + len(count), obstacles + len(world.obstacles)
    everything = np.concatenate([world.obstacles for world in worlds])
    return Scene(grids, np.cumsum(np.concatenate(counts)), np.concatenate(entries), everything)


def _cell_size(world: World, width: float, depth: float, reach: float) -> float:
    span = 2 * (world.obstacles["radius"] + reach)
    span_x = np.minimum(span + np.abs(world.obstacles["patrol_x"]), width)
    span_y = np.minimum(span + np.abs(world.obstacles["patrol_y"]), depth)
    cell = max(_CELL, math.sqrt(width * depth / _MAX_CELLS))
    while ((span_x / cell + 2) * (span_y / cell + 2)).sum() > _MAX_ENTRIES:
        cell *= 1.5
    return cell


@kernel
def _column_and_row(grid: Record, x: float, y: float) -> tuple[int, int]:
    column = min(max(int((x - grid["bounds"][0]) / grid["cell"]), 0), grid["columns"] - 1)
    return column, min(max(int((y - grid["bounds"][1]) / grid["cell"]), 0), grid["rows"] - 1)


@kernel
def cell_of(grid: Record, x: float, y: float) -> int:
    """The cell whose entries, from `starts[cell]` to `starts[cell + 1]`, list what is near (x, y)."""
    column, row = _column_and_row(grid, x, y)
    return grid["first"] + row * grid["columns"] + column


@compiled
def _index(grids: Array, obstacles: Array, reach: float) -> tuple[Array, Array]:
    grid = grids[0]
    counts = np.zeros(grid["columns"] * grid["rows"], np.int64)
    ends = counts
    entries = np.empty(0, ENTRY)
    for filling in (False, True):
        if filling:
            entries, ends = np.empty(counts.sum(), ENTRY), np.cumsum(counts) - counts
        for index in range(len(obstacles)):
            item = obstacles[index]
            leg_x, leg_y, span = item["patrol_x"], item["patrol_y"], item["radius"] + reach
            left, low = _column_and_row(grid, item["x"] + min(leg_x, 0) - span, item["y"] + min(leg_y, 0) - span)
            right, high = _column_and_row(grid, item["x"] + max(leg_x, 0) + span, item["y"] + max(leg_y, 0) + span)
            for row in range(low, high + 1):
                for column in range(left, right + 1):
                    x = grid["bounds"][0] + (column + 0.5) * grid["cell"] - item["x"]
                    y = grid["bounds"][1] + (row + 0.5) * grid["cell"] - item["y"]
                    gap = swept_distance(item, x, y, -leg_x, -leg_y) - grid["cell"] * 0.71
                    if gap < reach:
                        cell = row * grid["columns"] + column
                        if filling:
                            entries[ends[cell]]["obstacle"], entries[ends[cell]]["gap"] = index, gap
                        ends[cell] += 1
    return counts, entries


@kernel
def touches(
    scene: Scene,
    world: int,
    start: tuple[float, float, float],
    end: tuple[float, float, float],
    z: float,
    radius: float,
) -> bool:
    """Whether a path `grazes` any obstacle."""
    cell = cell_of(scene.grids[world], start[1], start[2])
    reach = radius + length(end[1] - start[1], end[2] - start[2])
    for entry in range(scene.starts[cell], scene.starts[cell + 1]):
        if scene.entries[entry]["gap"] > reach:
            break
        index = scene.entries[entry]["obstacle"]
        if grazes(scene.obstacles[index], start, end, z, radius):
            return True
    return False


@kernel
def clearance(scene: Scene, world: int, t: float, x: float, y: float, z: float, reach: float, patrols: bool) -> float:
    """The distance, up to `reach`, to the obstacles above `z`: those that patrol, or else those that do not."""
    cell = cell_of(scene.grids[world], x, y)
    for entry in range(scene.starts[cell], scene.starts[cell + 1]):
        if scene.entries[entry]["gap"] > reach:
            break
        obstacle = scene.obstacles[scene.entries[entry]["obstacle"]]
        if obstacle["height"] > z and patrols == (obstacle["patrol_rate"] > 0):
            at = centre(obstacle, t)
            dx, dy = nearest_point(obstacle, x - at[0], y - at[1])
            reach = min(reach, length(dx, dy))
    return reach


@compiled
def clearances(scene: Scene, points: Array, z: float, reach: float, patrols: bool) -> Array:
    """`clearance` of each point, in the first world at t = 0."""
    result = np.empty(len(points))
    for index in range(len(points)):
        result[index] = clearance(scene, 0, 0.0, points[index, 0], points[index, 1], z, reach, patrols)
    return result
