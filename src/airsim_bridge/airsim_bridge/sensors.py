"""Publishing what AirSim senses."""

from __future__ import annotations

from geometry_msgs.msg import PointStamped
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image

from airsim_bridge.client import Client
from airsim_bridge.rpc import RemoteError
from uav_core import topics
from uav_core.kernel import Array
from uav_core.ros import messages
from uav_core.ros.node import StackNode
from uav_core.state import State


class Sensors:
    def __init__(self, node: StackNode) -> None:
        self._node, self._cameras = node, node.config.cameras.fitted()
        self._clock = node.publisher(Clock, topics.CLOCK)
        self._odometry = node.publisher(Odometry, topics.ODOM)
        self._infos = {name: node.publisher(CameraInfo, topics.camera_info(name)) for name in self._cameras}
        self._images = {name: node.publisher(Image, topics.image(name)) for name in self._cameras}
        self._detections = node.publisher(PointStamped, topics.DETECTION)
        self._detecting = node.config.search.enabled and bool(node.config.search.object)
        self._watching: Client | None = None
        self._stamp = 0

    def publish(self, client: Client, state: State, at_altitude: bool) -> int:
        """One frame, all with one stamp, which is returned. Below flight height the ground would be a wall."""
        images: dict[str, Array] = {}
        if at_altitude:
            state, images = client.capture()
        if state.stamp == self._stamp:  # paused, or the same render again: not news
            return state.stamp
        self._stamp = stamp = state.stamp
        self._odometry.publish(messages.odometry_message(state))
        self._clock.publish(Clock(clock=messages.time_message(stamp)))
        for name, camera in self._cameras.items():
            self._infos[name].publish(messages.camera_info_message(stamp, name, camera))
        for name, depth in images.items():
            self._images[name].publish(messages.image_message(stamp, name, depth))
        if images and self._detecting:
            self._detect(client)
        return stamp

    def _detect(self, client: Client) -> None:
        search = self._node.config.search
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
            message = messages.stamped(PointStamped, self._stamp, topics.ODOM_FRAME)
            messages.set_vector(message.point, position)
            self._detections.publish(message)
