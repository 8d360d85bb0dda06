"""What stays the same from image to image: of one camera, and of several side by side."""

from __future__ import annotations

import math
from functools import lru_cache
from itertools import accumulate

import numpy as np

from uav_core.scan import BIN_WIDTH
from uav_core.settings.cameras import Camera

_CELL_ANGLE = 0.6 * BIN_WIDTH  # pixels are pooled to cells of about this size, each keeping its nearest
_ROW_STRIDE = 6  # down a column of one depth, every sixth cell will do
_HORIZON_ROWS = 7


class Lens:
    def __init__(self, camera: Camera, width: int, height: int, intrinsics: tuple[float, float, float, float]) -> None:
        self.shape, self.intrinsics = (height, width), intrinsics
        self.position, self.rotation = camera.position(), camera.rotation()
        fx, fy, cx, cy = intrinsics
        self.pool = max(round(_CELL_ANGLE * min(fx, fy)), 1)
        self.spread = math.ceil(1 / (fx * BIN_WIDTH))  # a pixel wider than a bin is repeated to fill them
        columns = np.arange(0, width, self.pool / self.spread)[: -(-width // self.pool) * self.spread]
        rows = np.arange(0, height, self.pool) + (self.pool - 1) / 2
        # Tangents right and down, of each cell.
        self.right = (columns + (self.pool / self.spread - 1) / 2 - cx) / fx
        self.down = (rows - cy) / fy


class Panorama:
    """The cells of several cameras in one array, so that each step is one NumPy call for them all."""

    def __init__(self, lenses: tuple[Lens, ...]) -> None:
        edges = list(accumulate((len(lens.right) for lens in lenses), initial=0))
        shape = (max(len(lens.down) for lens in lenses), edges[-1])
        self.places = [np.s_[: len(lens.down), first:end] for lens, first, end in zip(lenses, edges, edges[1:])]
        self.columns = np.indices(shape)[1]
        self.down = np.zeros(shape, np.float32)
        self.always = np.indices(shape)[0] % _ROW_STRIDE == 0  # the cells that thinning keeps
        # A camera's pose [right, down, forward, position] times this gives three vectors for each of its columns:
        # the ray through its middle, the change for a unit of `down`, and where the rays start.
        basis = np.zeros((len(lenses), 4, 3, shape[1]), np.float32)
        for own, lens, place in zip(basis, lenses, self.places):
            self.down[place] = lens.down[:, None]
            self.always[place] |= abs(lens.rotation[2, 1]) < 0.8  # its columns are not upright
            own[0, 0, place[1]] = lens.right
            own[2, 0, place[1]] = own[1, 1, place[1]] = own[3, 2, place[1]] = 1
        self.basis = basis.reshape(4 * len(lenses), -1)
        self.mounts = np.array([np.column_stack((lens.rotation, lens.position)) for lens in lenses])
        # From the optical frame to pixels from the image's corner, times the depth.
        self.projections = np.array(
            [[[fx, 0, cx + 0.5], [0, fy, cy + 0.5], [0, 0, 1]] for fx, fy, cx, cy in (s.intrinsics for s in lenses)]
        )
        self.sizes = np.array([lens.shape[::-1] for lens in lenses], np.float32)[..., None]
        self.strips = [(np.arange(_HORIZON_ROWS) - _HORIZON_ROWS // 2)[:, None] * lens.pool for lens in lenses]


panorama_of = lru_cache(8)(Panorama)
