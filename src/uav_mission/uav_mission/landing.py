"""Where the vehicle may land, and how it gets exactly over that. No camera looks down, so the map must know."""

from __future__ import annotations

import math

import numpy as np

from uav_core.config import Config
from uav_core.geometry import wrap
from uav_core.kernel import Array
from uav_core.motion import Bounds, Command, Motion, Point, inside
from uav_perception.space import Spaces, occupied_points

_STEP = 0.5  # m between the places that are tried, and the side of a patch of ground
_SEEN = 0.8  # the share of a site's patches that must have been seen
_ROUGHEST, _STEEPEST = 0.12, math.tan(math.radians(7))  # m off a plane, and that plane's slope
_DEEPEST = 50.0  # m below the vehicle
_OVER, _CREEP = 0.2, 0.8  # m from the site at which it is over it, and m/s towards that


def _points_below(spaces: Spaces, here: Point, reach: float) -> Array:
    box = Bounds(here.x - reach, here.y - reach, here.x + reach, here.y + reach, here.z - _DEEPEST, here.z)
    points = occupied_points(spaces, 0, box)
    return points[points[:, 2] < here.z]


def landing_site(config: Config, spaces: Spaces, here: Point) -> Point | None:
    """The nearest ground that has been seen to be level, with nothing on it or above it."""
    radius, reach = config.clear_radius + _OVER, config.mission.goal_radius + 1
    points, steps = (
        _points_below(spaces, here, reach + radius),
        np.arange(-(reach // _STEP), reach // _STEP + 1) * _STEP,
    )
    fence, margin = config.mission.fence(), 2 * config.safety.margin
    fence = Bounds(fence.x_min + margin, fence.y_min + margin, fence.x_max - margin, fence.y_max - margin)
    for _, east, north in sorted((math.hypot(x, y), x, y) for x in steps for y in steps if math.hypot(x, y) <= reach):
        offsets = points - (here.x + east, here.y + north, 0)
        disc = offsets[np.hypot(offsets[:, 0], offsets[:, 1]) <= radius]
        if inside(fence, site := Point(here.x + east, here.y + north, here.z)) and _is_level(disc, radius):
            return site
    return None


def _is_level(disc: Array, radius: float) -> bool:
    side = min(_STEP, radius / 2)
    offsets = np.arange(-radius + side / 2, radius, side)
    patches = np.array([(x, y) for x in offsets for y in offsets if math.hypot(x, y) <= radius])
    if len(disc) < 4 or (np.abs(disc[:, None, :2] - patches).max(axis=2).min(axis=0) <= _STEP / 2).mean() < _SEEN:
        return False
    design = np.column_stack((disc[:, :2], np.ones(len(disc))))
    plane = np.linalg.lstsq(design, disc[:, 2], rcond=None)[0]
    return bool(math.hypot(*plane[:2]) <= _STEEPEST and np.abs(design @ plane - disc[:, 2]).max() <= _ROUGHEST)


def clear_above(config: Config, spaces: Spaces, ground: Point, height: float) -> bool:
    """Whether the map has nothing in the way of a descent from `height` to where the vehicle took off."""
    radius = config.vehicle.radius
    points = _points_below(spaces, ground._replace(z=height), radius) - ground
    return not ((np.hypot(points[:, 0], points[:, 1]) < radius) & (points[:, 2] > radius)).any()


def turn_to(heading: float, motion: Motion) -> Command:
    return Command(0.0, 2.0 * wrap(heading - motion.yaw) - 0.3 * motion.yaw_rate)


def line_up(site: Point, motion: Motion) -> Command | None:
    """The command that creeps over a site; None once the vehicle is there."""
    east, north = site.x - motion.x, site.y - motion.y
    if math.hypot(east, north) < _OVER:
        return None
    bearing = math.atan2(north, east)
    facing = max(1 - (wrap(bearing - motion.yaw) / 0.45) ** 2, 0.0)
    return turn_to(bearing, motion)._replace(speed=facing * min(_CREEP, 0.7 * math.hypot(east, north)))
