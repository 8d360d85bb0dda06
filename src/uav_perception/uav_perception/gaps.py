"""Small holes in a depth image, in which no obstacle that matters could hide."""

from __future__ import annotations

import math

import numpy as np

from uav_core.kernel import FAR, Array, array_kernel, kernel
from uav_perception.views import SPECK, View

_SCATTERED = 16  # cells: the longest gap that chance makes among scattered holes; a post makes a longer one
_FITS = 0.88  # of the depth at which the thinnest obstacle would just fill a gap


@array_kernel
def fill_gaps(view: View, cells: Array, thinnest: float) -> None:
    """A narrow hole is free as far as the thinnest obstacle would not fit in it, and a scattered one for good.

    Neither is free beyond the returns that end it.
    """
    across, down = np.empty((2, *cells.shape), np.float32), np.empty((2, *cells.shape), np.float32)
    for row in range(view.height):
        _measure_gaps(cells[row], across[0, row], across[1, row])
    for column in range(view.width):
        _measure_gaps(cells[:, column], down[0, :, column], down[1, :, column])
    known = cells != 0
    for row in range(view.height):
        for column in range(view.width):
            if cells[row, column] == 0:
                wide, tall = across[0, row, column], down[0, row, column]
                depth = min(across[1, row, column], down[1, row, column])
                if max(wide, tall) >= SPECK and not (max(wide, tall) < _SCATTERED and _surrounded(known, row, column)):
                    depth = min(depth, _FITS * thinnest * min(view.fx, view.fy) / (min(wide, tall) + 1))
                cells[row, column] = -depth


@kernel
def _surrounded(known: Array, row: int, column: int) -> bool:
    """Whether something is known close by in each of the four quarters round a cell."""
    for dv, du in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
        found = False
        for step in range(1, 16):
            v, u = row + dv * (step >> 2), column + du * (step & 3)
            if known[min(max(v, 0), known.shape[0] - 1), min(max(u, 0), known.shape[1] - 1)]:
                found = True
                break
        if not found:
            return False
    return True


@kernel
def _measure_gaps(line: Array, lengths: Array, ends: Array) -> None:
    """For each hole of a row or column: its gap's length, and the nearer of the depths that end that."""
    first = 0
    while first < len(line):
        end = first
        while end < len(line) and line[end] == 0:
            end += 1
        if end > first:
            before, after = abs(line[first - 1]) if first else FAR, abs(line[end]) if end < len(line) else FAR
            endless = end - first >= SPECK and (first == 0 or end == len(line))  # it may go on beyond the image
            for index in range(first, end):
                lengths[index], ends[index] = math.inf if endless else end - first, min(before, after)
        first = end + 1
