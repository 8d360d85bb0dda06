"""Where the vehicle's way crosses that of something which is seen to move."""

from __future__ import annotations

import math

from uav_core.geometry import clip, length
from uav_core.kernel import direction, kernel
from uav_core.motion import Motion
from uav_perception.tracks import Tracks, is_moving

_SHORTEST_STOP = 0.5  # the share of the assumed stop that a real one takes at least


@kernel
def run_to_crossing(tracks: Tracks, motion: Motion, heading: float, speed: float, stop: float, radius: float) -> float:
    """How far it is (m) to the nearest mover's path that the vehicle would meet it on, and can stop short of.

    `stop` is the length of a stop from `speed`. Too near a path, braking would only leave the vehicle standing on it.
    """
    (cos, sin), run = direction(heading), math.inf
    for slot in range(len(tracks.t)):
        vx, vy, age = tracks.vx[slot], tracks.vy[slot], motion.t - tracks.t[slot]
        if not is_moving(tracks, slot):
            continue
        x, y = tracks.x[slot] + vx * age - motion.x, tracks.y[slot] + vy * age - motion.y
        closing_x, closing_y, apart = speed * cos - vx, speed * sin - vy, radius + tracks.radius[slot]
        soonest = (x * closing_x + y * closing_y) / max(closing_x**2 + closing_y**2, 1e-6)
        soonest = clip(soonest, 0.0, 2 * stop / max(speed, 0.1))
        if length(x - closing_x * soonest, y - closing_y * soonest) < apart:
            pace = length(vx, vy)
            off_path, rate = (x * vy - y * vx) / pace, (cos * vy - sin * vx) / pace
            entry = (abs(off_path) - apart) / max(abs(rate), 1e-6)
            if off_path * rate > 0 and entry > _SHORTEST_STOP * length(motion.vx, motion.vy) / max(speed, 0.1) * stop:
                run = min(run, entry)
    return run
