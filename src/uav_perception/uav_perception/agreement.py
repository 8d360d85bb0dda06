"""Whether two images of one camera show the same scene, given where each was taken."""

from __future__ import annotations

import math
from typing import NamedTuple

from uav_core.jit import compiled
from uav_core.kernel import Array
from uav_core.motion import moved
from uav_perception.depth import Shot
from uav_perception.views import SKY, View, pixel_ray, project

_SAMPLES = 24  # across the earlier image
_CLIPPED = 15.0  # m: a greatest depth beyond this may be where a camera clips, and not a surface
_POSE_ERROR = 0.1  # m


class Picture(NamedTuple):
    cells: Array
    view: View
    shot: Shot


class Agreement(NamedTuple):
    expected: int  # samples of the earlier image's returns whose places the later one has in view
    compared: int  # those of them where it has returns too
    wrong: int  # and all at other depths


def compare(before: Picture, after: Picture, furthest: float = SKY, noise: float = 1.0) -> Agreement:
    """For the returns within `furthest` m. `noise` is 1 for a real camera, and 0 for one that has none."""
    return Agreement(*_compare(before.cells, before.view, after.cells, after.view, furthest, noise))


@compiled
def _compare(before: Array, then: View, after: Array, now: View, furthest: float, noise: float) -> tuple[int, int, int]:
    greatest = before[::2, ::2].max()
    if greatest > _CLIPPED and before[::2, ::2].min() < greatest:
        furthest = min(furthest, greatest)
    stride, expected, compared, wrong = max(then.width // _SAMPLES, 1), 0, 0, 0
    for row in range(stride // 2, then.height, stride):
        # Rows start at different columns, so that some sample meets each trunk.
        for column in range(row // stride * 2 % stride, then.width, stride):
            if not 0 < before[row, column] < furthest:
                continue
            u, v, depth = project(now, moved(then.position, pixel_ray(then, column, row), before[row, column]))
            if not (0 < depth < furthest and 1 <= u < now.width - 1 and 1 <= v < now.height - 1):
                continue
            least, most = math.inf, 0.0
            for line in range(int(v) - 1, int(v) + 2):
                for place in range(int(u) - 1, int(u) + 2):
                    if after[line, place] > 0:
                        least, most = min(least, after[line, place]), max(most, after[line, place])
            tolerance = _POSE_ERROR + depth * (
                0.005 + noise * (0.015 + (min(0.004 * depth, 0.2) if now.has_holes else 0.03))
            )
            expected, compared = expected + 1, compared + (most > 0)
            wrong += most > 0 and not least - tolerance < depth < most + tolerance
    return expected, compared, wrong
