"""What a simulator's bridge publishes for each frame, and how it waits for the answer in lockstep."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock

from uav_control.node import VehicleNode
from uav_core import topics
from uav_core.kernel import Array
from uav_core.processes import START_PATIENCE
from uav_core.ros import messages
from uav_core.ros.images import ImagePublisher
from uav_core.ros.node import RELIABLE
from uav_core.ros.readers import stamp_of
from uav_core.state import State
from uav_core.statuses import FLYING
from uav_core.timeouts import LOCKSTEP_PATIENCE

_UNANSWERED = 0.15  # s that lockstep waits for a frame's answer, if the last frame had none


class FramePublisher:
    def __init__(self, node: VehicleNode) -> None:
        self._node, self._images = node, ImagePublisher(node)
        self._clock = node.publisher(Clock, topics.CLOCK)
        self._odometry = node.publisher(Odometry, topics.ODOM)
        self._stamp = 0

    def publish(self, state: State, images: Mapping[str, Array]) -> bool:
        """All with one stamp. Returns false if that is no news, as when the simulator is paused."""
        if state.stamp == self._stamp:
            return False
        self._stamp = state.stamp
        self._clock.publish(Clock(clock=messages.time_message(state.stamp)))
        if self._node.layer.state and self._node.layer.odometry.fault:
            return False
        self._odometry.publish(messages.odometry_message(state))
        self._images.publish(state.stamp, images)
        return True


class Lockstep:
    def __init__(self, node: VehicleNode) -> None:
        self._node, self._guided, self._patience = node, 0, _UNANSWERED
        node.stream(PoseStamped, topics.WAYPOINT, self._take_waypoint, RELIABLE)

    def _take_waypoint(self, message: PoseStamped) -> None:
        self._guided = stamp_of(message) or self._guided
        self._node.news.set()

    def wait_for_nodes(self) -> None:
        node, inputs = self._node, (topics.SCAN, topics.POLICY_COMMAND, topics.APF_COMMAND, topics.COMMAND)
        self._wait(
            lambda: all(map(node.count_publishers, inputs)) and node.count_subscribers(topics.GOAL), START_PATIENCE
        )
        time.sleep(0.3)  # for the other nodes to find one another too

    def wait_for_answer(self, stamp: int) -> None:
        layer = self._node.layer
        if layer.phase != FLYING or layer.odometry.fault:  # there were no images
            time.sleep(0.002)
            return
        answered = self._wait(lambda: self._node.answered == self._guided == stamp, self._patience)
        self._patience = LOCKSTEP_PATIENCE / 2 if answered else _UNANSWERED

    def _wait(self, done: Callable[[], object], patience: float) -> bool:
        node, deadline = self._node, time.monotonic() + patience
        while not done() and not node.closing and time.monotonic() < deadline:
            node.news.wait(0.02)
            node.news.clear()
        return bool(done())
