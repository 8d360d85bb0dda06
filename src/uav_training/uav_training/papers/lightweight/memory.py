"""What an agent can add to the paper's inputs by remembering the last ones: how the obstacles move."""

from __future__ import annotations

import math

import numpy as np

from uav_core.geometry import clip, length
from uav_core.jit import compiled
from uav_core.kernel import Array, kernel
from uav_training.papers.lightweight.arena import DIRECTIONS, KICK, NEAREST, RADIUS, SIGHT, TOP_SPEED

_LOOKS = (2, 7)  # steps for which each action is imagined to be repeated
EXTRA_INPUTS = 2 * NEAREST + len(_LOOKS) * len(DIRECTIONS)
_TYPICAL_RADIUS, _FASTEST = 1.5, 0.9  # m, and m a step beyond which two sightings are not one obstacle
_ROOM = 2.0  # m of clearance that is plenty


@kernel
def _centre(observation: Array, rank: int) -> tuple[float, float]:
    distance = observation[2 * NEAREST + rank] * SIGHT + _TYPICAL_RADIUS
    return observation[2 * rank] * distance, observation[2 * rank + 1] * distance


@kernel
def _velocity(centre: tuple[float, float], own: tuple[float, float], before: Array) -> tuple[float, float]:
    """Of an obstacle, from the nearest of the last step's; 0 for one just seen."""
    best, least = (0.0, 0.0), _FASTEST
    for rank in range(NEAREST):
        x, y = _centre(before, rank)
        move = (centre[0] - x + own[0], centre[1] - y + own[1])
        if length(move[0], move[1]) < least:
            best, least = move, length(move[0], move[1])
    return best


@kernel
def _clearance(
    centre: tuple[float, float], other: tuple[float, float], own: tuple[float, float], action: int, steps: int
) -> float:
    (x, y), (vx, vy), least = centre, own, math.inf
    for _ in range(steps):
        vx = clip(vx + KICK * DIRECTIONS[action, 0], -TOP_SPEED, TOP_SPEED)
        vy = clip(vy + KICK * DIRECTIONS[action, 1], -TOP_SPEED, TOP_SPEED)
        x, y = x + other[0] - vx, y + other[1] - vy
        least = min(least, length(x, y))
    return least - _TYPICAL_RADIUS - RADIUS


@compiled
def with_motion(now: Array, before: Array) -> Array:
    """The velocity task's 15 inputs, each obstacle's velocity, and how near to one each action would lead."""
    width = now.shape[1]
    inputs = np.zeros((len(now), width + EXTRA_INPUTS), np.float32)
    inputs[:, :width] = now
    for agent in range(len(now)):
        seen, dangers = now[agent], inputs[agent, width + 2 * NEAREST :]
        own = (float(seen[12] * seen[14]), float(seen[13] * seen[14]))
        for rank in range(np.count_nonzero(seen[2 * NEAREST : 3 * NEAREST] < 1)):
            centre = _centre(seen, rank)
            other = _velocity(centre, own, before[agent])
            inputs[agent, width + 2 * rank], inputs[agent, width + 2 * rank + 1] = 2 * other[0], 2 * other[1]
            for index in range(len(dangers)):
                action, steps = index % len(DIRECTIONS), _LOOKS[index // len(DIRECTIONS)]
                dangers[index] = max(dangers[index], 1 - _clearance(centre, other, own, action, steps) / _ROOM)
    return inputs
