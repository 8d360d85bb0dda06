"""Telling a thin thing, such as a cable, which later pixels may miss although it is still there."""

from __future__ import annotations

import numpy as np

from uav_core.config import Config
from uav_core.kernel import Array, kernel
from uav_perception.views import SPECK, View


@kernel
def is_thin(config: Config, view: View, depths: Array, column: int, row: int) -> bool:
    """Whether a hit has the background close by on both sides of it, or above and below."""
    depth = _code_at(view, depths, column, row) * view.unit
    cells = config.safety.thinnest * view.fx / depth
    if view.has_holes and cells < 1:  # stereo misplaces what is far, and its errors must not be kept
        return False
    apart, behind = 1 if cells < 6 else 2, (1.15 * depth + 0.3) / view.unit
    for du, dv in ((1, 0), (0, 1)):
        before = _code_at(view, depths, column - apart * du, row - apart * dv)
        if min(before, _code_at(view, depths, column + apart * du, row + apart * dv)) > behind:
            # Stereo also invents small things, but none that runs on both ways.
            return not view.has_holes or (
                _runs_on(view, depths, column, row, dv, du) and _runs_on(view, depths, column, row, -dv, -du)
            )
    return False


@kernel
def _code_at(view: View, depths: Array, column: int, row: int) -> int:
    """0 outside the image."""
    return depths[np.uintp(row * view.width + column)] if 0 <= column < view.width and 0 <= row < view.height else 0


@kernel
def _runs_on(view: View, depths: Array, column: int, row: int, du: int, dv: int) -> bool:
    """Whether there is a hit at the same depth SPECK cells further on, within 45 degrees of a direction."""
    own, found = _code_at(view, depths, column, row), False
    for aside in range(-SPECK, SPECK + 1):
        code = _code_at(view, depths, column + SPECK * du + aside * dv, row + SPECK * dv + aside * du)
        found |= code & 1 == 1 and 0.85 * own < code < 1.15 * own
    return found
