"""Evaluating through the real nodes: one graph in lockstep, with the vehicle put at each mission's start."""

from __future__ import annotations

import asyncio
import math
import time

import numpy as np
from geometry_msgs.msg import PoseStamped

from airsim_bridge.client import at_address
from uav_bringup import graph
from uav_bringup.monitor import Monitor, monitoring
from uav_bringup.stack import Stack
from uav_core import outcome, topics
from uav_core.config import FRAME_PERIOD, Config
from uav_core.errors import UavnavError
from uav_core.motion import Point, minus, point_of, shift_bounds
from uav_core.processes import START_PATIENCE
from uav_core.ros.messages import waypoint_message
from uav_core.ros.node import RELIABLE
from uav_core.state import NANOSECONDS
from uav_core.statuses import FusionStatus, MissionStatus
from uav_sim.airsim.server import Server
from uav_sim.airsim.simulation import Quirks, Simulation
from uav_sim.batch.referee import judge_one
from uav_sim.batch.tasks import TaskSet
from uav_sim.world import MissionSpec
from uav_training.evaluation import EPISODE, TRACE, Evaluation

_REHEARSAL = 10.0  # s: the longest wait for the vehicle to move before the first flight, since a pilot may never move


class _Examiner(Simulation):
    """Judges each flight by the truth, and starts the next. All share one odom, whose origin is `origin`."""

    def __init__(self, config: Config, task_set: TaskSet, origin: Point, seed: int, monitor: Monitor) -> None:
        super().__init__(config, task_set.worlds[0], task_set.tasks[0].mission, Quirks(seed=seed))
        self.origin, self.task_set, self.monitor = np.array(origin), task_set, monitor
        self.episodes = np.array([(outcome.FLYING, 0, math.nan)] * len(task_set.tasks), EPISODE)
        self.rows: list[tuple[float, ...]] = []
        self.index, self.stepped_at = -1, time.monotonic()
        self._rehearsal_ends, self._before, self._goal = 0.0, origin, origin
        self._goals = monitor.node.create_publisher(PoseStamped, topics.GOAL, RELIABLE)
        self._start(task_set.tasks[0].mission)
        judge_one(self._records[0], task_set.scene, task_set.tasks[0], self._before, self._before, 0.0)  # to compile

    def finish_move(self) -> None:
        super().finish_move()
        self.stepped_at = time.monotonic()
        if self.index < 0:
            if self._rehearsed():
                self._next()
        elif self.index < len(self.episodes) and self.t > (self.episodes["steps"][self.index] + 0.99) * FRAME_PERIOD:
            self.episodes["steps"][self.index] += 1
            self._trace()
            self.episodes["outcome"][self.index] = self._judge()
            if self.episodes["outcome"][self.index] != outcome.FLYING:
                self._next()

    def _rehearsed(self) -> bool:
        """Send the first goal until the vehicle moves: DDS can take seconds to link the last pair of nodes."""
        if math.isnan(self.monitor.status(FusionStatus).speed):
            return False
        self._rehearsal_ends = self._rehearsal_ends or time.monotonic() + _REHEARSAL
        self._goals.publish(waypoint_message(0, self._goal))
        return math.hypot(*self.vehicle.velocity[:2]) > 0.1 or time.monotonic() > self._rehearsal_ends

    def _trace(self) -> None:
        body = self.vehicle.body
        speed = math.hypot(body.vx, body.vy)
        self.rows.append((self.index, self.t, body.x, body.y, body.yaw, speed, body.yaw_rate, body.z))

    def _judge(self) -> int:
        if self.vehicle.hit.t > 0:
            return outcome.COLLISION
        before, self._before = self._before, Point(*self.vehicle.position.tolist())
        task, status = self.task_set.tasks[self.index], self.monitor.status(MissionStatus)
        verdict = judge_one(self._records[0], self.task_set.scene, task, before, self._before, self.t)
        current = self.t > 5 and math.dist((status.goal_x, status.goal_y), self._goal[:2]) < 0.1
        if verdict == outcome.FLYING and current and status.outcome in outcome.OUTCOMES[outcome.TIMEOUT + 1 :]:
            return outcome.OUTCOMES.index(status.outcome)
        return verdict

    def _next(self) -> None:
        self.index += 1
        if self.index < len(self.episodes):
            self._start(self.task_set.tasks[self.index].mission)
            self._goals.publish(waypoint_message(0, self._goal))
            self._trace()

    def _start(self, mission: MissionSpec) -> None:
        # The clock goes back, which starts the patrols afresh and makes every node forget what it knew.
        self.t, self.epoch = 0.0, self.epoch - 10 * NANOSECONDS
        self._before, self._goal = point_of(mission.start), minus(mission.goal, Point(*self.origin))
        self.vehicle.reset(0.0)
        self.vehicle.place(self._before, float(mission.yaw))
        self.vehicle.armed = self.vehicle.controlled = True


def evaluate_in_graph(config: Config, task_set: TaskSet, seed: int) -> Evaluation:
    x, y, z = task_set.tasks[0].mission.start.item()
    origin = Point(x, y, z - config.vehicle.altitude)
    values = {
        "airsim.lockstep": True,
        "mission.bounds": shift_bounds(task_set.worlds[0].bounds, origin).as_written(),
        "mission.goal": (),
        "mission.time_limit": 0,
    }
    config = config.changed(values)
    with Stack(config) as stack, monitoring() as monitor:
        examiner = _Examiner(config, task_set, origin, seed, monitor)
        asyncio.run(_examine(stack, examiner))
    return Evaluation(task_set, examiner.episodes, np.array(examiner.rows, TRACE))


async def _examine(stack: Stack, examiner: _Examiner) -> None:
    def start_nodes(port: int) -> None:
        stack.start_nodes(graph.programs(topics.BRIDGE), at_address(examiner.config, f"127.0.0.1:{port}"))

    serving = asyncio.ensure_future(Server(examiner).serve("127.0.0.1", 0, start_nodes))
    while examiner.index < len(examiner.episodes):
        if serving.done():
            serving.result()
        if failure := stack.failure():
            raise UavnavError(failure)
        if time.monotonic() - examiner.stepped_at > START_PATIENCE:
            raise UavnavError("the graph has stopped answering")
        for _ in range(4):
            examiner.monitor.spin(0.0)
        await asyncio.sleep(0.02)
    serving.cancel()
