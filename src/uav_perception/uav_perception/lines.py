"""Views that are one level line: another scanner's ranges, or the simulator's shortcut."""

from __future__ import annotations

import math

from uav_core.config import Config
from uav_core.jit import compiled
from uav_core.kernel import Array, kernel, store
from uav_core.motion import Motion, Point, point_of
from uav_core.scan import bin_of
from uav_perception.views import BEYOND, View, Views, depth_code, depth_unit

_SCAN_PIXELS = 128  # across each quarter of a scanner's circle


@kernel
def aim_line(config: Config, view: View, t: float, position: Point, yaw: float, focal: float, width: int) -> None:
    """Set up a view that is one level line."""
    cos, sin = math.cos(yaw), math.sin(yaw)
    store(view.position, position)
    store(view.right, Point(sin, -cos, 0.0))
    store(view.down, Point(0.0, 0.0, -1.0))
    store(view.forward, Point(cos, sin, 0.0))
    view.t, view.fx, view.fy, view.cx, view.cy = t, focal, 0.0, width / 2, 0.5
    view.focal, view.unit, view.width, view.height = focal, depth_unit(config), width, 1


@compiled
def views_from_scan(configs: Array, scan: Array, reach: float, beam: float, motion: Motion, views: Views) -> None:
    """For a scanner in place of perception: four lines, in which a clear bearing is free as far as `reach`.

    `beam` is the angle between its rays (rad).
    """
    focal = _SCAN_PIXELS / 2
    for index in range(4):
        view = views.poses[index]
        aim_line(configs[0], view, motion.t, point_of(motion), motion.yaw + index * math.pi / 2, focal, _SCAN_PIXELS)
        view.focal = 1 / beam
        for column in range(_SCAN_PIXELS):
            aside = math.atan2(view.cx - column - 0.5, focal)
            measured = scan[bin_of(index * math.pi / 2 + aside)]
            code = 0 if math.isnan(measured) else depth_code(view, min(measured, reach) * math.cos(aside))
            views.depths[index, column] = code if measured < reach else code & BEYOND
