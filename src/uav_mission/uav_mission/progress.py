"""Telling whether the vehicle is getting anywhere."""

from __future__ import annotations

from uav_core.kernel import kernel, store
from uav_core.motion import Point, distance
from uav_core.struct import Struct


class Progress(Struct):
    anchored: bool
    anchor: Point
    lowest: float  # m: of the heights since then
    highest: float
    stalled: float  # s spent near the anchor


@kernel
def restart_progress(progress: Progress) -> None:
    progress.anchored = False


@kernel
def stalled_for(progress: Progress, here: Point, radius: float, dt: float) -> float:
    """The seconds for which the vehicle has stayed within `radius` of one place.

    Height is won slowly where there is little room, so reaching a new one counts as getting somewhere.
    """
    if not progress.anchored or distance(here, progress.anchor) > radius:
        progress.anchored, progress.stalled = True, 0.0
        progress.lowest = progress.highest = here.z
        store(progress.anchor, here)
    elif max(progress.lowest - here.z, here.z - progress.highest) > radius / 4:
        progress.lowest, progress.highest = min(progress.lowest, here.z), max(progress.highest, here.z)
        progress.stalled = 0.0
    progress.stalled += dt
    return progress.stalled


class Gain(Struct):
    """Progress along the route."""

    left: float  # m of it at the last frame
    least: float  # m: the least so far
    idle: float  # s since that fell


@kernel
def note_gain(gain: Gain, left: float, step: float, dt: float) -> None:
    """A gain is `step` metres. A much longer route is a new one, on which the count goes on."""
    if left > gain.left + 8 * step:
        gain.least = left
    gain.left, gain.idle = left, gain.idle + dt
    if left < gain.least - step:
        gain.least, gain.idle = left, 0.0
