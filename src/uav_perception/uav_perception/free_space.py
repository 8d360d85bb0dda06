"""Free space: the views of the last stretch of flight. A place is free only if one of them saw through it.

Views have no cell size and cost nothing to keep up, and a query touches only the pixels that it needs.
"""

from __future__ import annotations

import math
from typing import Annotated, NamedTuple

import numpy as np

from uav_core.config import Config
from uav_core.geometry import length
from uav_core.kernel import Array, direction, kernel, store
from uav_core.motion import Motion, Point, distance, level_distance, point_of
from uav_core.struct import Struct
from uav_perception.views import FREE, NO_RETURN, OUT_OF_VIEW, Views, look_at, project

# A frame is kept for each vehicle.radius of travel, and at the last few such places one for each heading. So turning on
# the spot does not push out the frames of the approach, which alone saw the space just above, below and beside it.
# Places of rest are kept apart, since the frames of setting off are tilted, and must not push out the level ones.
_TRAVEL, _PLACES, _RESTS, _HEADINGS = 28, 2, 3, 16
SLOTS = _TRAVEL + (_PLACES + _RESTS) * _HEADINGS
_RESTING = 0.1  # m/s
_START_HEIGHT = 1.3  # vehicle radii above and below the start in which anything is assumed
_LOOKS = 48  # sectors round the start
_BLIND_RADII = 6.0  # how many vehicle radii ahead of the cameras the vehicle's top and bottom come into view, at most
_LIFTED = 0.25  # m of climb that nobody here asked for, at which it counts as a take-off
_SETTLING = 1.5  # s after a climb that was asked for, in which the height may go on changing


class History(Struct):
    kept: int  # frames
    travelled: int  # frames kept for travel
    order: Annotated[Array, "i8", SLOTS]  # the slots, newest first
    last_kept: Point  # where the last frame was kept for travel
    rests: int  # places of rest
    last_rest: Point
    start: Point  # where the flight began
    looked: int  # a bit for each sector round the start that a camera has faced
    settled_z: float  # the height at which the vehicle was last left
    climbed_at: float  # s


class FreeSpace(NamedTuple):
    history: History
    poses: Array  # [slot, view] of View
    depths: Array  # [slot, view, pixel]


@kernel
def keep_frame(config: Config, free: FreeSpace, views: Views, motion: Motion) -> None:
    history, here = free.history, point_of(motion)
    if history.kept == 0:
        store(history.start, here)
        history.travelled, history.settled_z, history.climbed_at = 0, motion.z, -math.inf
        history.looked = 0
    if config.cameras.narrow and level_distance(here, history.start) < config.clear_radius:
        _note_looks(config, history, views)
    place = history.travelled % _PLACES
    if length(motion.vx, motion.vy) < _RESTING:
        if history.kept == 0 or distance(here, history.last_rest) >= config.vehicle.radius / 2:
            history.rests = history.rests + 1 if history.kept else 0
            store(history.last_rest, here)
        place = _PLACES + history.rests % _RESTS
    slot = _TRAVEL + place * _HEADINGS + math.floor(motion.yaw / (2 * math.pi) * _HEADINGS) % _HEADINGS
    if history.kept == 0 or distance(here, history.last_kept) >= config.vehicle.radius:
        slot, history.travelled = history.travelled % _TRAVEL, history.travelled + 1
        store(history.last_kept, here)
    _move_to_front(history, slot)
    for index in range(free.poses.shape[1]):
        free.poses[slot, index].width = 0
    for index in range(len(views.poses)):
        view, source, target = views.poses[index], views.depths[index], free.depths[slot, index]
        free.poses[slot, index] = view
        for pixel in range(view.width * view.height):
            target[pixel] = source[pixel]


@kernel
def _note_looks(config: Config, history: History, views: Views) -> None:
    """What stands right beside the vehicle is in view too briefly to be seen free, but long enough to be seen."""
    out = config.clear_radius - config.safety.margin / 3
    for sector in range(_LOOKS):
        cos, sin = direction((sector + 0.5) * 2 * math.pi / _LOOKS)
        for view in views.poses:
            level = Point(history.start.x + out * cos, history.start.y + out * sin, view.position.z)
            history.looked |= int(project(view, level)[2] > 0) << sector


@kernel
def _move_to_front(history: History, slot: int) -> None:
    order, at = history.order, 0
    while at < history.kept and order[at] != slot:
        at += 1
    history.kept = max(history.kept, at + 1)
    for index in range(at, 0, -1):
        order[index] = order[index - 1]
    order[0] = slot


@kernel
def follow_take_off(config: Config, history: History, motion: Motion, climb: float) -> None:
    """Move the start to where an autopilot or a person has lifted the vehicle. `climb` is the last one commanded."""
    if abs(climb) > 0.5 * abs(motion.vz):
        history.climbed_at = motion.t
    if motion.t - history.climbed_at < _SETTLING:
        history.settled_z = motion.z
    elif abs(motion.z - history.settled_z) > _LIFTED:
        store(history.start, point_of(motion))
        history.settled_z = motion.z
    elif level_distance(point_of(motion), history.start) < config.vehicle.radius:
        height = min(max(motion.z, history.settled_z - _LIFTED), history.settled_z + _LIFTED)
        store(history.start, Point(history.start.x, history.start.y, height))


@kernel
def known_free(config: Config, free: FreeSpace, motion: Motion, point: Point, half: float) -> bool:
    """Whether a square of side 2 `half` round `point` was seen to be free, or must be taken to be at the start."""
    blind = max(config.cameras.apex, 0.0) + _BLIND_RADII * config.vehicle.radius
    # What is near stays known however long the vehicle waits, since no turn brings all of it into view again.
    oldest = -math.inf if distance(point, point_of(motion)) < blind else motion.t - config.safety.memory
    verdict = seen_as(config, free, point, half, oldest)
    if verdict == FREE:
        return True
    start = free.history.start
    if level_distance(point, start) <= max(config.safety.start_radius, config.clear_radius):
        return assumed_free(config, free.history, point)
    # No camera has had the space just above and below the first metres in view. There, obstacles are taken as upright.
    return (
        abs(point.z - start.z) <= _START_HEIGHT * config.vehicle.radius
        and level_distance(point, start) < blind
        and verdict == OUT_OF_VIEW
        and seen_as(config, free, Point(point.x, point.y, start.z), half, oldest) == FREE
    )


@kernel
def assumed_free(config: Config, history: History, point: Point) -> bool:
    """Whether a point lies in the disc round the start. With a narrow view, only the sectors looked at count."""
    start, away = history.start, level_distance(point, history.start)
    if abs(point.z - start.z) > _START_HEIGHT * config.vehicle.radius:
        return False
    if away > max(config.safety.start_radius, config.clear_radius):
        return False
    sector = math.floor(math.atan2(point.y - start.y, point.x - start.x) / (2 * math.pi) * _LOOKS) % _LOOKS
    return not config.cameras.narrow or away <= config.vehicle.radius or history.looked >> sector & 1 == 1


@kernel
def seen_as(config: Config, free: FreeSpace, point: Point, half: float, oldest: float, behind: float = 0.0) -> int:
    """The best that any view says, in the order FREE, NO_RETURN, HIDDEN and OUT_OF_VIEW. See `look_at`."""
    result = OUT_OF_VIEW
    for slot in free.history.order[: free.history.kept]:
        for index in range(free.poses.shape[1]):
            view = free.poses[np.uintp(slot), index]
            if view.width == 0:
                continue
            if view.t < oldest and slot != free.history.order[0]:
                return result
            verdict, depth = look_at(view, free.depths[np.uintp(slot), index], point, half, behind)
            # Something thin that returns nothing slips between pixels from afar, so a newer hole outranks a far view.
            if verdict == FREE and not (result == NO_RETURN and depth > config.safety.thinnest * view.fx):
                return FREE
            if verdict != FREE:
                result = max(result, verdict)
    return result
