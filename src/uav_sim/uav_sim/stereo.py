"""What a real depth camera makes of the true depth. The figures are those of RealSense frames: see docs/cameras.md."""

from __future__ import annotations

import math

import numpy as np

from uav_core.jit import compiled
from uav_core.kernel import Array, array_kernel, kernel
from uav_core.settings.cameras import Camera
from uav_core.settings.simulation import Sim

_BASELINE = 0.05  # m between the two lenses
_NOISE, _BLANK_NOISE = 0.003, 0.01  # 1/m: the standard deviation of inverse depth, on textured and on blank surfaces
_PATCH = math.radians(0.6)  # errors and holes come in patches of this size, since matching compares windows
_PANEL = 4.0  # m: the world is cut into cubes of this side, and in half of them whatever is upright is blank
_GRAZING = math.tan(math.radians(70))
_RIM, _RIM_HOLES = 0.094, 0.69  # the share of the width at each side that loses returns, and the share that it loses
_BLOBS, _BLOB_AREA, _LARGEST_BLOB = 26, 6.5e-5, 1.9e-3  # in a frame; their median and greatest share of the image
_FAR_BACKGROUND = 8.0  # m


def spoil(sim: Sim, camera: Camera, depth: Array, position: Array, rotation: Array, rng: np.random.Generator) -> None:
    """Give an image the faults that the settings ask for. `position` and `rotation` are the body's, in the world."""
    if sim.stereo:
        pose, focal = rotation @ camera.mount, camera.intrinsics()[0]
        pose[:, 0] += position
        side = max(round(_PATCH * focal), 1)
        shape = (camera.height // side + 1, camera.width // side + 1)
        draws = rng.random(shape, np.float32), rng.standard_normal(shape, np.float32)
        _stereo(
            depth, pose, focal, sim.stereo_range, side, *draws, rng.random((_BLOBS, 4)), rng.standard_normal(_BLOBS)
        )
    if sim.depth_noise:
        depth *= 1 + sim.depth_noise * rng.standard_normal(depth.shape, np.float32)


@kernel
def _is_blank(truth: Array, pose: Array, focal: float, row: int, column: int) -> bool:
    (height, width), depth = truth.shape, truth[row, column]
    if abs(truth[row - 1 if row else 1, column] - depth) * focal > 0.7 * depth:  # it recedes, as the ground does
        return False
    right, down, panel = (column - (width - 1) / 2) / focal, (row - (height - 1) / 2) / focal, 0
    for axis in range(3):
        place = pose[axis, 0] + depth * (right * pose[axis, 1] + down * pose[axis, 2] + pose[axis, 3])
        panel += math.floor(place / _PANEL + 0.37)  # off the whole metres on which walls often lie
    return panel % 2 == 0


@kernel
def _blank_holes(truth: Array, focal: float, row: int, column: int) -> float:
    """The share of a blank surface that gives no return: 2% at 2 m, 33% at 8 m, and half at a grazing angle."""
    depth = truth[row, column]
    left, right = truth[row, max(column - 1, 0)], truth[row, min(column + 1, truth.shape[1] - 1)]
    grazing = min(abs(left - depth), abs(right - depth)) * focal > _GRAZING * depth
    return max(min(0.33 * (depth / 8) ** 2, 0.62), 0.5 * grazing)


@array_kernel
def _add_blobs(depth: Array, truth: Array, blobs: Array, sizes: Array) -> None:
    """False near returns before a far background, from 0.68 to 3 m; 88% lie in the outer 15% at each side."""
    height, width = depth.shape
    for index in range(len(blobs)):
        where, across, down, near = blobs[index]
        across = 0.15 + 0.7 * across if where > 0.88 else 0.15 * across if where < 0.44 else 1 - 0.15 * across
        side = max(round(math.sqrt(min(_BLOB_AREA * math.exp(1.5 * sizes[index]), _LARGEST_BLOB) * depth.size)), 1)
        row, column = int(down * height), min(int(across * width), width - 1)
        if truth[row, column] > _FAR_BACKGROUND:
            depth[row : row + side, column : column + side] = 0.68 * (3 / 0.68) ** near


@compiled
def _stereo(
    depth: Array,
    pose: Array,
    focal: float,
    reach: float,
    side: int,
    chances: Array,
    errors: Array,
    blobs: Array,
    sizes: Array,
) -> None:
    (height, width), truth = depth.shape, depth.copy()
    for row in range(height):
        leftmost = math.inf  # where the second lens, which is on the right, sees the pixels so far
        for column in range(width - 1, -1, -1):
            true = max(truth[row, column], 1e-3)
            seen_at = column - focal * _BASELINE / true
            shadowed, leftmost = seen_at > leftmost - 0.5 or seen_at < -0.5, min(leftmost, seen_at)
            if shadowed or true > reach:
                depth[row, column] = 0
                continue
            blank = _is_blank(truth, pose, focal, row, column)
            holes = _blank_holes(truth, focal, row, column) if blank else 0.02
            if abs((column + 0.5) / width - 0.5) > 0.5 - _RIM:
                holes = _RIM_HOLES
            inverse = 1 / true + (_BLANK_NOISE if blank else _NOISE) * errors[row // side, column // side]
            lost = chances[row // side, column // side] < holes or inverse < 0.5 / reach
            depth[row, column] = 0 if lost else 1 / inverse
    _add_blobs(depth, truth, blobs, sizes)
