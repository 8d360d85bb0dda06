"""Judging a flight by the truth."""

from __future__ import annotations

import math

from uav_core.config import FRAME_PERIOD, Config
from uav_core.jit import compiled
from uav_core.kernel import Array, kernel
from uav_core.motion import Point, goal_distance, inside, minus
from uav_core.outcome import COLLISION, FLYING, OUT_OF_BOUNDS, REACHED, TIMEOUT
from uav_sim.batch.flight import Task
from uav_sim.scene import NOTHING, Scene, first_hit, touched


@kernel
def judge(config: Config, scene: Scene, task: Task, before: Point, here: Point, t: float, goal_counts: bool) -> int:
    """The outcome after the step that ended at time `t`. A search's goal counts only once it has been detected."""
    goal = task.mission.goal
    if touched(scene, task.world, before, here, (t - FRAME_PERIOD, t), config.vehicle.radius) != NOTHING:
        return COLLISION
    if not inside(scene.grids[task.world].bounds, here):
        return OUT_OF_BOUNDS
    if goal_counts and goal_distance(here, goal) <= config.mission.goal_radius:
        way = minus(Point(goal.x, goal.y, here.z if math.isnan(goal.z) else goal.z), here)
        if first_hit(scene, task.world, t, here, way, 1.0) > 1 - 1e-6:
            return REACHED
    return TIMEOUT if t >= task.time_limit - 1e-6 else FLYING


@compiled
def judge_one(configs: Array, scene: Scene, task: Task, before: Point, here: Point, t: float) -> int:
    return judge(configs[0], scene, task, before, here, t, True)
