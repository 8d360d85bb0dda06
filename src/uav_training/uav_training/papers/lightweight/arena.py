"""Both tasks, for a batch of agents. A step takes one second, and the agent jumps along a straight line."""

from __future__ import annotations

import math

import numpy as np
from numpy.random import Generator

from uav_core.geometry import length
from uav_core.jit import compiled
from uav_core.kernel import Array, array_kernel, kernel
from uav_core.motion import Point
from uav_core.outcome import COLLISION, FLYING, REACHED, TIMEOUT
from uav_core.struct import Struct
from uav_sim.shapes import Obstacle, centre, grazes, segment_distance
from uav_training.papers.lightweight.maps import KINDS, MOST_OBSTACLES, make_map

TASKS = {"displacement": (12, 4), "velocity": (15, 5)}  # inputs, actions
RADIUS, ARRIVAL, MAX_STEPS = 0.5, 1.0, 400  # m, m
NOISE = 0.05  # m on each axis
DIRECTIONS = np.array([(1.0, 0), (-1, 0), (0, 1), (0, -1), (0, 0)])
_JUMP, KICK, TOP_SPEED = 0.5, 0.1, 1.0  # m, m/s, m/s on each axis
SIGHT, NEAREST, _FAR = 10.0, 3, 30.0  # m, obstacles, m at which the target's distance saturates
# The reward, in the units of the paper's collision penalties, and then scaled to suit DQN's Huber loss.
_PROGRESS, _STEP_COST, _SUCCESS, _CLOSE_COST, _CLOSE, _SCALE = 4.0, 1.0, 30.0, 4.0, 0.8, 0.1


class Agent(Struct):
    x: float
    y: float
    vx: float
    vy: float
    target_x: float
    target_y: float
    penalty: float
    steps: int
    count: int
    outcome: int


@array_kernel
def _observe(agent: Agent, obstacles: Array, out: Array) -> float:
    """Fill in the observation, and return the distance to the nearest obstacle's surface."""
    gaps = np.empty(len(obstacles) + 1)
    gaps[-1] = SIGHT
    for index in range(len(obstacles)):
        x, y = centre(obstacles[index], float(agent.steps))
        gaps[index] = length(x - agent.x, y - agent.y) - obstacles[index].radius
    nearest = gaps.min()
    for rank in range(NEAREST):
        index = int(gaps.argmin())
        out[2 * rank], out[2 * rank + 1], out[2 * NEAREST + rank] = 0.0, 0.0, gaps[index] / SIGHT
        if index < len(obstacles):
            x, y = centre(obstacles[index], float(agent.steps))
            out[2 * rank], out[2 * rank + 1], _ = _polar(x - agent.x, y - agent.y)
            gaps[index] = math.inf
    out[9], out[10], distance = _polar(agent.target_x - agent.x, agent.target_y - agent.y)
    out[11] = min(distance / _FAR, 1.0)
    if len(out) > 12:
        out[12], out[13], out[14] = _polar(agent.vx, agent.vy)
    return nearest


@kernel
def _polar(x: float, y: float) -> tuple[float, float, float]:
    size = length(x, y)
    return (x / size, y / size, size) if size > 1e-6 else (0.0, 0.0, 0.0)


@compiled
def _observe_one(agents: Array, obstacles: Array, observations: Array, index: int) -> None:
    _observe(agents[index], obstacles[index, : agents[index].count], observations[index])


@compiled
def _jump(agents: Array, obstacles: Array, jumps: Array, observations: Array, rewards: Array) -> None:
    for index in range(len(agents)):
        agent, own = agents[index], obstacles[index, : agents[index].count]
        t, x, y, dx, dy = float(agent.steps), agent.x, agent.y, jumps[index, 0], jumps[index, 1]
        away_x, away_y = x - agent.target_x, y - agent.target_y
        agent.x, agent.y, agent.steps = x + dx, y + dy, agent.steps + 1
        closeness = max(1 - (_observe(agent, own, observations[index]) - RADIUS) / _CLOSE, 0.0)
        reward = (
            _PROGRESS * (length(away_x, away_y) - length(away_x + dx, away_y + dy))
            - _STEP_COST
            - _CLOSE_COST * closeness**2
        )
        hit = False
        for obstacle in own:
            hit |= grazes(obstacle, Point(x, y, 0.0), Point(x + dx, y + dy, 0.0), (t, t + 1), RADIUS)
        if hit:
            agent.outcome, reward = COLLISION, reward - agent.penalty
        elif segment_distance(away_x, away_y, dx, dy) <= ARRIVAL:
            agent.outcome, reward = REACHED, reward + _SUCCESS
        elif agent.steps >= MAX_STEPS:
            agent.outcome = TIMEOUT
        rewards[index] = _SCALE * reward


class Arena:
    def __init__(self, task: str, count: int) -> None:
        self.task = task
        self.agents = Agent.zeros(count)
        self.obstacles = np.zeros((count, MOST_OBSTACLES), Obstacle.DTYPE)
        self.observations = np.zeros((count, TASKS[task][0]), np.float32)
        self.before = self.observations.copy()  # the observations of the step before
        self.rewards = np.zeros(count)

    def reset(self, index: int, level: int, rng: Generator, moving: bool) -> None:
        target, obstacles = make_map(level, rng, moving)
        self.agents[index] = (0, 0, 0, 0, *target, KINDS[level].penalty, 0, len(obstacles), FLYING)
        self.obstacles[index, : len(obstacles)] = obstacles
        _observe_one(self.agents, self.obstacles, self.observations, index)
        self.before[index] = self.observations[index]

    def intend(self, actions: Array) -> Array:
        """Take the actions, and return the jumps (m) that they ask for."""
        if self.task == "displacement":
            return _JUMP * DIRECTIONS[actions]
        velocity = np.column_stack((self.agents["vx"], self.agents["vy"])) + KICK * DIRECTIONS[actions]
        self.agents["vx"], self.agents["vy"] = np.clip(velocity, -TOP_SPEED, TOP_SPEED, out=velocity).T
        return velocity

    def jump(self, jumps: Array) -> None:
        self.before[:] = self.observations
        _jump(self.agents, self.obstacles, jumps, self.observations, self.rewards)

    def step(self, actions: Array, rng: Generator) -> None:
        self.jump(self.intend(actions) + rng.uniform(-NOISE, NOISE, (len(self.agents), 2)))
