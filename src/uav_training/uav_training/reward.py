"""The reward (Eq. 5-9). The flight is level, so the terms in height and climb rate are zero."""

from __future__ import annotations

import math

from uav_core.config import Config
from uav_core.geometry import length
from uav_core.kernel import Record, kernel
from uav_core.outcome import COLLISION, OUT_OF_BOUNDS, REACHED
from uav_core.scan import SECTORS


@kernel
def reward_terms(config: Config, flight: Record) -> tuple[float, ...]:
    """The last step's reward, weighted and signed, in the order of `TERMS`."""
    weights, body, mission = config.reward, flight["body"], flight["task"]["mission"]
    east, north = mission["goal_x"] - mission["x"], mission["goal_y"] - mission["y"]
    distance = max(length(east, north), 1.0)
    progress = flight["gained"] / (distance if weights.relative_progress else 1.0)  # Eq. 5
    off_line = abs((body["x"] - mission["x"]) * north - (body["y"] - mission["y"]) * east) / distance
    position = min(off_line / weights.position_scale, 1.0)  # Eq. 6
    action = abs(flight["commands"][2, 1]) / math.radians(config.limits.max_yaw_rate)  # Eq. 7
    nearest = weights.safe_distance
    for sector in range(SECTORS):
        if flight["sectors"][sector, 0] < nearest:
            nearest = flight["sectors"][sector, 0]
    obstacle = 1 - nearest / weights.safe_distance  # Eq. 8
    outcome = flight["outcome"]
    terminal = weights.success * (outcome == REACHED) - weights.collision * (outcome == COLLISION)
    return (  # Eq. 9
        weights.progress * progress,
        -weights.position * position,
        -weights.obstacle * obstacle,
        -weights.mover * (1 - flight["mover_distance"] / weights.safe_distance) ** 2,
        -weights.action * action,
        -weights.time,
        -weights.jerk * flight["jerk"],
        terminal - weights.out_of_bounds * (outcome == OUT_OF_BOUNDS),
    )
