"""Catching a camera that lies. A still or blank image may be honest, so it must also contradict the motion."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from uav_core.config import Config
from uav_core.jit import compiled
from uav_core.kernel import Array
from uav_core.state import NANOSECONDS, History
from uav_perception.agreement import Picture, compare
from uav_perception.motion_check import ENOUGH, FROZEN, TOO_FAR, MotionCheck
from uav_perception.views import SKY, View, pixel_ray

SATURATED = "it is saturated: every pixel is the same, where there is something to see"
EMPTY = "it sees nothing: no pixel has a return"
TOO_NEAR = "its depths are far too small: 16UC1 must be in millimetres, and 32FC1 in metres"

_BASELINE, _BLANK_BASELINE = 0.25, 3.0  # s between images that are compared; and until a blank one is the reference
_TRIAL_RUN = 0.08  # m flown on a camera that has yet to show anything; by then the tilt has lowered its view


class Others(NamedTuple):
    """What the vehicle's other cameras say of one that has yet to show anything."""

    level_ground: bool  # none of them denies that the ground lies at z = 0
    holes: bool  # one of them works, and gives no return for much of its view


class CameraHealth:
    """One camera's record. `check` must see each of its images."""

    def __init__(self, config: Config) -> None:
        self.reach = 0.0  # m: how far it gives returns; 0 until it has shown something
        self.reference: Picture | None = None  # a recent image that was believed
        self.unchanged_since: Picture | None = None  # the first of a run of identical images, if this is a later one
        self._config, self._motion, self._fault = config, MotionCheck(config), ""
        self._first_of_run: Picture | None = None
        self._start: Array | None = None

    def check(self, picture: Picture, history: History, others: Others) -> str:
        """Why the image must not be used; empty if it may be."""
        t, first = picture.shot.state.stamp / NANOSECONDS, self._first_of_run or picture
        self._start = picture.shot.state.position if self._start is None else self._start
        same, touching, reach = _survey(picture.cells, first.cells)
        same &= first is not picture
        self._first_of_run, self.unchanged_since = first if same else picture, first if same and reach else None
        if not reach:
            self._fault = self._blank(picture, others, self._start)
        elif not (self._fault and (same or self._still_too_far(picture))):
            self._fault = TOO_NEAR if touching and picture.view.position.z > 0.5 else ""
        if same and not self._fault and compare(first, picture, 1000.0, 0.0).wrong >= 3:
            self._fault = SATURATED if np.ptp(picture.cells) == 0 else FROZEN
        if self._fault:
            return self._fault
        self.reach = max(reach, 0.995 * self.reach) if reach else self.reach
        age = t - self.reference.shot.state.stamp / NANOSECONDS if self.reference else math.inf
        if not same and age >= (_BASELINE if reach or not self.reach else _BLANK_BASELINE):
            if self.reference:
                self._motion.weigh(self.reference, picture, history)
            self.reference = self.reference if self._motion.suspicion else picture
        return self._motion.theory.cause

    def sees_level_ground(self) -> bool:
        """Whether the bottom of its last image lies at z = 0."""
        assert self.reference
        cells, view, _ = self.reference
        ends = [pixel_ray(view, column, view.height - 1).z for column in (0, view.width - 1)]
        heights = view.position.z + np.linspace(ends[0], ends[1], view.width) * cells[-1]
        return bool(np.mean(np.abs(heights) < 0.5) > 0.4)

    def _still_too_far(self, picture: Picture) -> bool:
        """Depths that are ten times too large look ordinary again once something is near."""
        if self._fault != TOO_FAR or self.reference is None:
            return False
        found = compare(self.reference, picture)
        return found.wrong >= max(found.compared / 2, ENOUGH)

    def _blank(self, picture: Picture, others: Others, start: Array) -> str:
        """An image with nothing near in it is a lie if something should be there."""
        cells, view, shot = picture
        returns, reference = cells[cells > 0], self.reference
        if returns.size and _is_sky_dome(cells, view):
            return ""
        returns = returns[returns >= SKY]
        fault = EMPTY if not returns.size else SATURATED if returns.min() == returns.max() else TOO_FAR
        if reference and fault == EMPTY and not reference.view.has_holes:
            return fault
        if reference and self.reach:
            if fault == self._fault or (reference.view.has_holes and not view.has_holes):
                return fault
            # What lay at the end of its reach may merely have left that.
            furthest = SKY if returns.size and 10 * self.reach < returns.min() < returns.max() else 0.8 * self.reach
            return fault if compare(reference, picture, furthest).expected >= ENOUGH else ""
        if fault == EMPTY:
            return "" if others.holes and not others.level_ground else fault
        lowest = min(pixel_ray(view, u, v).z for u in (0, view.width - 1) for v in (0, view.height - 1))
        ground = max(view.position.z, 0.0) / max(-lowest, 1e-6)  # the depth at which it should be seen
        if fault == TOO_FAR:
            return fault if 0 < ground < returns.min() / (8 if view.has_holes else 30) else ""
        overdue = math.dist(shot.state.position, start) > _TRIAL_RUN
        return fault if overdue and others.level_ground and ground < self._config.perception.max_range else ""


def _is_sky_dome(cells: Array, view: View) -> bool:
    """AirSim's sky is a sphere round the camera."""
    places = [(u, v) for u in (0, view.width // 2, view.width - 1) for v in (0, view.height // 2, view.height - 1)]
    radii = [cells[v, u] * math.hypot(*pixel_ray(view, u, v)) for u, v in places]
    return bool(min(radii) > 0.97 * max(radii))


@compiled
def _survey(cells: Array, earlier: Array) -> tuple[bool, bool, float]:
    """Whether two images are the same; whether returns crowd within 5 cm, with few just beyond; and how far most reach.

    That is 0 if nothing is nearer than the sky, but for the few false returns that come with many holes.
    """
    counts, returns, touching = np.zeros(int(4 * SKY) + 1, np.int64), 0, 0  # by quarters of a metre
    for depth in cells.flat:
        returns, touching = returns + (depth > 0), touching + (0 < depth < 0.05) - 2 * (0.05 <= depth < 0.15)
        counts[int(4 * depth) + 1 if 0 < depth < SKY else 0] += 1
    nearer = np.cumsum(counts[1:])
    blank = nearer[-1] <= (max(0.1 * returns, 0.008 * cells.size) if returns < 0.8 * counts.sum() else 0)
    reach = 0.0 if blank else (np.searchsorted(nearer, 0.98 * nearer[-1]) + 1) / 4
    return np.array_equal(cells, earlier), 5 * touching > returns, float(reach)
