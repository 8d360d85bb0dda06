"""The reward (Eq. 5-9). The paper flies level, so it has no terms in height or climb rate."""

from __future__ import annotations

import math

import numpy as np

from uav_core.config import Config
from uav_core.geometry import length
from uav_core.jit import compiled
from uav_core.kernel import Array, kernel
from uav_core.outcome import COLLISION, OUT_OF_BOUNDS, REACHED
from uav_core.scan import SECTORS
from uav_sim.batch.flight import Flight
from uav_sim.batch.simulator import BatchSim

TERMS = ("progress", "position", "obstacle", "mover", "action", "time", "jerk", "terminal")


@kernel
def reward_terms(config: Config, flight: Flight) -> tuple[float, ...]:
    """The last step's reward, weighted and signed, in the order of `TERMS`."""
    weights, body, mission = config.reward, flight.body, flight.task.mission
    east, north = mission.goal.x - mission.start.x, mission.goal.y - mission.start.y
    distance = max(length(east, north), 1.0)
    progress = flight.gained / (distance if weights.relative_progress else 1.0)  # Eq. 5
    off_line = abs((body.x - mission.start.x) * north - (body.y - mission.start.y) * east) / distance
    position = min(off_line / weights.position_scale, 1.0)  # Eq. 6
    action = abs(flight.fusion.sent.yaw_rate) / math.radians(config.limits.max_yaw_rate)  # Eq. 7
    nearest = weights.safe_distance
    for sector in range(SECTORS):
        if flight.sectors[sector, 0] < nearest:
            nearest = flight.sectors[sector, 0]
    obstacle = 1 - nearest / weights.safe_distance  # Eq. 8
    outcome = flight.outcome
    terminal = weights.success * (outcome == REACHED) - weights.collision * (outcome == COLLISION)
    return (  # Eq. 9
        weights.progress * progress,
        -weights.position * position,
        -weights.obstacle * obstacle,
        -weights.mover * (1 - flight.mover_distance / weights.safe_distance) ** 2,
        -weights.action * action,
        -weights.time,
        -weights.jerk * flight.jerk,
        terminal - weights.out_of_bounds * (outcome == OUT_OF_BOUNDS),
    )


@compiled
def _add_up(configs: Array, flights: Array, stepped: Array, last: Array, returns: Array) -> None:
    for index in range(len(flights)):
        last[index] = 0.0
        if stepped[index] and flights[index].steps == 0:
            returns[index] = 0.0
        elif stepped[index]:
            for term, value in enumerate(reward_terms(configs[0], flights[index])):
                last[index] += value
                returns[index, term] += value


class Rewards:
    """The rewards of a batch's flights. Call `update` after each step or restart of the batch."""

    def __init__(self, batch: BatchSim) -> None:
        self.batch = batch
        self.last = np.zeros(len(batch.flights))
        self.returns = np.zeros((len(batch.flights), len(TERMS)))  # each term's sum over the flight so far

    def update(self) -> None:
        _add_up(self.batch.record, self.batch.flights, self.batch.stepped, self.last, self.returns)
