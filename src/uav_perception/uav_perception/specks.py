"""Removing the near returns that stereo cameras invent, and some of their noise."""

from __future__ import annotations

import cv2
import numpy as np

from uav_core.kernel import FAR, Array, array_kernel, kernel
from uav_core.motion import moved
from uav_perception.views import SKY, SPECK, View, pixel_ray, project

_LARGEST_BLOB = 0.15  # m across; the largest in real frames is 2 degrees wide, at up to 3 m
_FURTHEST_BLOB, _DOUBTFUL = 4.0, 14  # m; cells
_SAME_SURFACE = 0.15  # share of the depth by which its cells may differ
_NOISY, _SAME_DISPARITY = 3.0, 0.025  # m beyond which cells are averaged; 1/m by which those may differ
_LINK = 2  # cells between two of one surface, so that a hole does not cut a thin trunk into blobs


def despeckled(depth: Array, too_near: float) -> Array:
    """An image without its specks. They must go before pooling, which gives each a whole cell."""
    # With no return made the furthest of all, a minimum passes over holes. For integers, 0 - 1 wraps round.
    whole = depth.dtype == np.uint16
    if whole:
        keys: Array = depth - np.uint16(1)
    else:
        keys = np.where(depth > 0, np.minimum(depth, np.float32(FAR / 2)), np.float32(FAR))
        keys[depth == -np.inf] = too_near
    keys = cv2.min(_lines(keys, (SPECK, 1), (1, 3)), _lines(keys, (1, SPECK), (3, 1)))
    return keys + np.uint16(1) if whole else keys * (keys < FAR)


def _lines(keys: Array, along: tuple[int, int], across: tuple[int, int]) -> Array:
    """What is near for a whole run of pixels. Widening first keeps a thin trunk that leans or has holes."""
    widened = cv2.erode(keys, np.ones(across, np.uint8))
    return cv2.dilate(widened, np.ones(along, np.uint8), borderType=cv2.BORDER_CONSTANT, borderValue=FAR)


@kernel
def _joined(depth: float, other: float) -> bool:
    return abs(depth - other) < _SAME_SURFACE * depth


@array_kernel
def drop_blobs(view: View, cells: Array, earlier: View, before: Array) -> None:
    """Make holes of the small patches that touch no surface. Anything long stays, however thin.

    A near patch that is somewhat larger may be two such blobs together, and stays only if the last image had it too.
    """
    labels, patch = np.zeros(cells.shape, np.int32), np.empty(((_DOUBTFUL + 1) ** 2, 2), np.int64)
    for row in range(view.height):
        for column in range(view.width):
            depth = cells[row, column]
            if depth == 0 or labels[row, column]:
                continue
            labels[row, column], left, above = 1 + row * view.width + column, max(column - 1, 0), max(row - 1, 0)
            if (column and _joined(depth, cells[row, left])) or (row and _joined(depth, cells[above, column])):
                continue
            patch[0, 0], patch[0, 1] = row, column
            tiny = min(SPECK - 1, int(_LARGEST_BLOB * view.fx / depth))
            count, extent = _flood(cells, labels, patch, _DOUBTFUL if depth < _FURTHEST_BLOB else tiny)
            if count and (extent <= tiny or not _seen_before(view, cells, patch[:count], earlier, before)):
                for index in range(count):
                    cells[patch[index, 0], patch[index, 1]] = 0


@kernel
def _flood(cells: Array, labels: Array, patch: Array, longest: int) -> tuple[int, int]:
    """Gather the surface of the first cell of `patch`: its size and length, or zeros if it is more than `longest`."""
    top, left = bottom, right = patch[0, 0], patch[0, 1]
    count, done, label = 1, 0, labels[top, left]
    while done < count:
        row, column = patch[done, 0], patch[done, 1]
        done += 1
        for v in range(max(row - _LINK, 0), min(row + _LINK + 1, cells.shape[0])):
            for u in range(max(column - _LINK, 0), min(column + _LINK + 1, cells.shape[1])):
                if _joined(cells[row, column], cells[v, u]) and labels[v, u] != label:
                    top, bottom, left, right = min(top, v), max(bottom, v), min(left, u), max(right, u)
                    if labels[v, u] or max(bottom - top, right - left) >= longest:  # part of a surface that stays
                        return 0, 0
                    patch[count, 0], patch[count, 1], labels[v, u], count = v, u, label, count + 1
    return count if longest else 0, max(bottom - top, right - left) + 1


@kernel
def _seen_before(view: View, cells: Array, patch: Array, earlier: View, before: Array) -> bool:
    """Whether an earlier image has returns at the places of most of a patch's cells, or beside them."""
    matched = 0
    for index in range(len(patch)):
        row, column = patch[index, 0], patch[index, 1]
        u, v, depth = project(earlier, moved(view.position, pixel_ray(view, column, row), cells[row, column]))
        found = False
        for line in range(max(int(v) - _LINK, 0), min(int(v) + _LINK + 1, earlier.height)):
            for place in range(max(int(u) - _LINK, 0), min(int(u) + _LINK + 1, earlier.width)):
                found |= _joined(depth, before[line, place])
        matched += found
    return 2 * matched > len(patch)


@array_kernel
def smooth(cells: Array) -> None:
    """Give each far return the mean inverse depth of itself and its neighbours on the same surface."""
    height, width = cells.shape
    inverse = np.full((height + 2, width + 2), np.float32(-1))
    inverse[1:-1, 1:-1] = np.float32(1) / np.maximum(cells, np.float32(1e-3))
    for row in range(height):
        for column in range(width):
            if _NOISY < cells[row, column] < SKY:
                own, total, count = inverse[row + 1, column + 1], np.float32(0), np.float32(0)
                for v in range(3):
                    for u in range(3):
                        other = inverse[np.uintp(row + v), np.uintp(column + u)]
                        alike = np.float32(abs(other - own) < _SAME_DISPARITY)
                        total, count = total + alike * other, count + alike
                cells[row, column] = count / total
