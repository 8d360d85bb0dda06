"""Detections, gathered into candidates until one is confirmed or looking there shows nothing."""

from __future__ import annotations

import math

from uav_core.config import Config
from uav_core.geometry import length, rotate
from uav_core.kernel import Array, kernel
from uav_core.scan import sees_free
from uav_core.struct import Struct
from uav_mission.search.state import SearchContext

CANDIDATES = 16
_SAME = 1.5  # m between detections of one thing
_FRUITLESS = 1.5  # s of looking at a candidate, with no new detection, that dismiss it
_WORTH = 30.0  # s after which one that has not been looked at lapses, if the sweep has not come back to it


class Candidate(Struct):
    x: float  # in odom (m)
    y: float
    hits: float  # 0 in a free slot
    quiet: float  # s spent on it since its last detection


@kernel
def add_detection(candidates: Array, x: float, y: float) -> None:
    slot = 0
    for index in range(len(candidates)):
        candidate = candidates[index]
        if candidate.hits > 0 and length(candidate.x - x, candidate.y - y) < _SAME:
            candidate.hits, candidate.quiet = candidate.hits + 1, 0.0
            share = 1 / min(candidate.hits, 10.0)
            candidate.x, candidate.y = (
                candidate.x + share * (x - candidate.x),
                candidate.y + share * (y - candidate.y),
            )
            return
        if candidate.hits < candidates[slot].hits:
            slot = index
    candidates[slot].x, candidates[slot].y, candidates[slot].hits, candidates[slot].quiet = x, y, 1.0, 0.0


@kernel
def best_candidate(config: Config, context: SearchContext, candidates: Array, scan: Array, confirmations: int) -> int:
    """Dismiss the candidates that looking has not borne out, and return the one with most hits; or -1."""
    best, motion = -1, context.motion
    cos, sin = math.cos(motion.yaw), math.sin(motion.yaw)
    for index in range(len(candidates)):
        candidate = candidates[index]
        if 0 < candidate.hits < confirmations:
            forward, left = rotate(candidate.x - motion.x, candidate.y - motion.y, cos, -sin)
            looking = length(forward, left) <= context.reach and sees_free(scan, config.cameras.apex, forward, left)
            candidate.quiet += context.dt * (1.0 if looking else _FRUITLESS / _WORTH)
            candidate.hits *= candidate.quiet < _FRUITLESS
        if candidate.hits > (candidates[best].hits if best >= 0 else 0.0):
            best = index
    return best
