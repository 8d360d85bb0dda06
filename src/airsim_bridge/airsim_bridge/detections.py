"""Publishing what AirSim's own detector sees."""

from __future__ import annotations

import math

from geometry_msgs.msg import PointStamped

from airsim_bridge.client import Client
from airsim_bridge.rpc import RemoteError
from uav_core import topics
from uav_core.ros import messages
from uav_core.ros.node import StackNode
from uav_core.statuses import MissionStatus


class Detections:
    def __init__(self, node: StackNode) -> None:
        self._node, self._points = node, node.publisher(PointStamped, topics.DETECTION)
        self._detecting, self._searching = bool(node.config.search.object), node.config.search.enabled
        node.follow(MissionStatus, self._take_mission_status)
        self._watching: Client | None = None

    def _take_mission_status(self, status: MissionStatus) -> None:
        self._searching |= not math.isnan(status.covered)

    def publish(self, client: Client, stamp: int) -> None:
        search = self._node.config.search
        if not (self._detecting and self._searching):
            return
        try:
            if self._watching is not client:
                client.watch_for(search.object, search.range)
                self._watching = client
            positions = client.detections()
        except RemoteError as error:
            self._detecting = False
            self._node.get_logger().warning(f"only other nodes can publish {topics.DETECTION}: {error}")
            return
        for position in positions:
            message = messages.stamped(PointStamped, stamp, topics.ODOM_FRAME)
            messages.set_vector(message.point, position)
            self._points.publish(message)
