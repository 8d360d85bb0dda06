"""The occupancy map: a square window of cells, indexed [row, column], that follows the vehicle.

Positions here are in cells from the window's corner, so cell [r, c] covers x in [c, c + 1), y in [r, r + 1).
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from uav_core.config import Config
from uav_core.geometry import length, rotate
from uav_core.kernel import Array, bearing_of, kernel
from uav_core.scan import BIN_WIDTH, BINS, COS, SIN, bin_of, shadowed, shadows

LETHAL = 255  # the penalty of a cell in which the brake would not let the vehicle's centre be
_SOFT_ZONE, _SOFT_PENALTY = 1.5, 100  # m beyond the lethal zone, and the penalty at its inner edge
_HIT, _SURE = 2, 12  # evidence for a hit, and the most that a cell holds
_SHARP_RANGE = 9.0  # m: further off, a thin trunk can slip between pixels, so a miss counts for less


class Grid(NamedTuple):
    evidence: Array  # uint8; a cell with any is occupied
    penalty: Array  # uint8, for being near occupied cells
    stamp: Array  # the penalties round one occupied cell


def make_stamp(config: Config) -> Array:
    resolution, lethal = config.mission.map_resolution, config.clear_radius
    half = math.ceil((lethal + _SOFT_ZONE) / resolution) - 1
    distance = np.hypot(*np.mgrid[-half : half + 1, -half : half + 1]) * resolution
    soft = _SOFT_PENALTY * np.clip(1 - (distance - lethal) / _SOFT_ZONE, 0, 1) ** 2
    # At least the eight neighbours, so that no route slips diagonally through a wall.
    return np.where(distance <= max(lethal, 1.42 * resolution), LETHAL, soft).astype(np.uint8)


@kernel
def add_scan(config: Config, grid: Grid, scan: Array, movers: Array, x: float, y: float, yaw: float) -> None:
    """Mark what a scan hits, and wear away what it sees through.

    The bins in `movers` are not marked: a route round where a mover is leads to where it will be.
    """
    resolution, side = config.mission.map_resolution, len(grid.evidence)
    cos, sin = math.cos(yaw), math.sin(yaw)
    reach = 0.9 * config.perception.max_range
    _wear(config, grid, scan, x, y, yaw, reach)
    last = (-1, -1)
    for index in range(BINS):
        if scan[index] < reach and not movers[index]:
            east, north = rotate(COS[index], SIN[index], cos, sin)
            row = math.floor(y + north * scan[index] / resolution)
            column = math.floor(x + east * scan[index] / resolution)
            if 0 <= row < side and 0 <= column < side and (row, column) != last:
                last = (row, column)
                if grid.evidence[row, column] == 0:
                    press(grid, row, column, LETHAL)
                grid.evidence[row, column] = min(grid.evidence[row, column] + _HIT, _SURE)


@kernel
def _wear(config: Config, grid: Grid, scan: Array, x: float, y: float, yaw: float, reach: float) -> None:
    resolution, apex, cos, sin = config.mission.map_resolution, config.cameras.apex, math.cos(yaw), math.sin(yaw)
    shade = shadows(scan, apex)
    side, cells = len(grid.evidence), int(reach / resolution)
    first, end = max(int(x) - cells, 0), min(int(x) + cells + 1, side)
    for row in range(max(int(y) - cells, 0), min(int(y) + cells + 1, side)):
        line = grid.evidence[row, first:end]
        occupied = np.uint8(0)
        for value in line:  # most rows are empty, and this finds that out many cells at a time
            occupied = max(occupied, value)
        for offset in range(len(line) if occupied else 0):
            if line[offset] == 0:
                continue
            ahead, aside = rotate((first + offset + 0.5 - x) * resolution, (row + 0.5 - y) * resolution, cos, -sin)
            distance = length(ahead, aside) / resolution
            through = distance >= 1 and _seen_through(scan, bearing_of(ahead, aside), distance, resolution)
            if distance < 1 or (through and not shadowed(shade, apex, ahead, aside)):
                line[offset] -= min(line[offset], 4 if distance * resolution < _SHARP_RANGE else 1)
                if line[offset] == 0:
                    _lift(grid, row, first + offset)


@kernel
def _seen_through(scan: Array, bearing: float, distance: float, resolution: float) -> bool:
    """Whether every beam that crosses the cell `distance` cells away ends beyond it."""
    middle, half = bin_of(bearing), int(0.71 / distance / BIN_WIDTH) + 1
    beyond = (distance + 0.75) * resolution
    for index in range(middle - half, middle + half + 1):  # noqa: SIM110 (Numba compiles no generator here)
        if not scan[index % BINS] > beyond:
            return False
    return True


@kernel
def press(grid: Grid, row: int, column: int, most: int) -> None:
    """Raise the penalties round a cell to the stamp's, but not above `most`."""
    penalty, stamp = grid.penalty, grid.stamp
    side, half = len(penalty), len(stamp) // 2
    for r in range(max(row - half, 0), min(row + half + 1, side)):
        for c in range(max(column - half, 0), min(column + half + 1, side)):
            penalty[r, c] = max(penalty[r, c], min(stamp[r - row + half, c - column + half], most))


@kernel
def _lift(grid: Grid, row: int, column: int) -> None:
    """Take away the penalties of a cell that is no longer occupied."""
    side, half = len(grid.penalty), len(grid.stamp) // 2
    grid.penalty[max(row - half, 0) : row + half + 1, max(column - half, 0) : column + half + 1] = 0
    for r in range(max(row - 2 * half, 0), min(row + 2 * half + 1, side)):
        for c in range(max(column - 2 * half, 0), min(column + 2 * half + 1, side)):
            if grid.evidence[r, c]:
                press(grid, r, c, LETHAL)


@kernel
def forget_doubtful(grid: Grid) -> None:
    """Clear the cells that were hit only briefly, as by a mover that has since passed out of view."""
    for row in range(len(grid.evidence)):
        for column in range(len(grid.evidence)):
            if 0 < grid.evidence[row, column] < _SURE - _HIT:
                grid.evidence[row, column] = 0
                _lift(grid, row, column)


@kernel
def shift(cells: Array, rows: int, columns: int) -> None:
    """Move the window by whole cells. What leaves it is forgotten, and what enters is empty."""
    side = len(cells)
    for step in range(side):
        row = step if rows >= 0 else side - 1 - step
        for across in range(side):
            column = across if columns >= 0 else side - 1 - across
            kept = 0 <= row + rows < side and 0 <= column + columns < side
            cells[row, column] = cells[row + rows, column + columns] if kept else 0
