"""uav_perception: depth images and odometry in; `views`, `scan` and `sectors` out."""

from __future__ import annotations

import math
import sys
from functools import partial

import cv2
import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import CameraInfo, Image, LaserScan, PointCloud2

from uav_core import scan, topics
from uav_core.errors import UavnavError
from uav_core.motion import Point
from uav_core.next_frame import NextFrame
from uav_core.ros.matching import MatchedSubscription
from uav_core.ros.messages import scan_message
from uav_core.ros.mountings import Mountings
from uav_core.ros.node import BEST_EFFORT, NEWEST, OK, RELIABLE, WARN, StackNode, run_node
from uav_core.ros.readers import stamp_of, state_of, waypoint_of
from uav_core.state import NANOSECONDS, History, State
from uav_core.statuses import PerceptionStatus
from uav_core.warm_up import warm_up
from uav_perception.camera_inputs import CameraInput
from uav_perception.depth import Shot
from uav_perception.lens import Lens
from uav_perception.slicing import slice_one
from uav_perception.space_copy import SpaceCopy
from uav_perception.synchronizer import Synchronizer
from uav_perception.views_message import views_message
from uav_perception.vision import Vision


class PerceptionNode(StackNode):
    """Publishes once every working camera has a new image, so cameras need not be synchronised."""

    def __init__(self) -> None:
        super().__init__(topics.PERCEPTION, ("cameras", "perception", "vehicle", "safety", "limits"))
        cv2.setNumThreads(1)
        self._history, mountings = History(), Mountings.following(self)
        self._cameras = {
            name: CameraInput(camera, mountings, "rect" in self.resolve_topic_name(topics.image(name)))
            for name, camera in self.config.cameras.fitted().items()
        }
        self._early: dict[str, Image] = {}  # those that have come before any camera_info
        self._problems = dict.fromkeys(self._cameras, "no image yet")
        self._space, self._waypoints = SpaceCopy(self.config), NextFrame[Point | None]()
        self._scan = np.zeros(scan.BINS, np.float32)
        warm_up(self._slice_nothing)
        self._forget()
        # Before `scan`: a node that finds a scan with no views takes it for another scanner's.
        self._views = self.publisher(PointCloud2, topics.VIEWS, NEWEST)
        self._scans = self.publisher(LaserScan, topics.SCAN)
        self._sectors = self.publisher(LaserScan, topics.SECTORS)
        self.stream(PoseStamped, topics.WAYPOINT, self._take_waypoint, RELIABLE)
        self.stream(Odometry, topics.ODOM, self._take_odometry)
        for name in self._cameras:
            self.create_subscription(
                CameraInfo, topics.camera_info(name), partial(self._take_info, name), BEST_EFFORT, raw=True
            )
            MatchedSubscription(self, Image, topics.image(name), partial(self._take_image, name))
        self.every(0.25, self._report)

    def _slice_nothing(self) -> None:
        name, camera = next(iter(self.config.cameras.fitted().items()))
        lens, self._vision = Lens.of(camera), Vision(self.config)
        for second, kind in enumerate((np.float32, np.uint16)):
            state = State(second * NANOSECONDS, np.zeros(3), np.eye(3), np.zeros(3), np.zeros(3))
            self._slice({name: Shot(lens, np.full(lens.shape, 10 + 9000 * second, kind), state)}, state)

    def _forget(self) -> None:
        self._space.forget()
        self._unmapped: State | None = None
        self._epoch, self._vision = self._history.epoch, Vision(self.config)
        self._synchronizer = Synchronizer(self._cameras, self._history)

    def _take_waypoint(self, message: PoseStamped) -> None:
        self._waypoints.add(stamp_of(message), waypoint_of(message, self._history.newest))
        self._catch_up()

    def _take_odometry(self, message: Odometry) -> None:
        if self._history.add(state_of(message)):
            if self._epoch != self._history.epoch:
                self._forget()
            self._publish_if_ready()

    def _take_info(self, name: str, data: bytes) -> None:
        self._cameras[name].info = data
        if image := self._early.pop(name, None):
            self._take_image(name, image)

    def _take_image(self, name: str, image: Image) -> None:
        if not self._cameras[name].info:
            self._early[name] = image
            return
        self._synchronizer.add(name, image)
        self._publish_if_ready()

    def _publish_if_ready(self) -> None:
        if (frame := self._synchronizer.take()) is None:
            return
        now, stamp, reach = frame.state, frame.state.stamp, self.config.perception.max_range
        shots, self._problems = {}, {name: "no image" for name in self._cameras if name not in frame.images}
        for name, (image, state) in frame.images.items():
            try:
                shots[name] = self._cameras[name].shot(image, state)
            except UavnavError as error:
                self._problems[name] = str(error)
        self._catch_up()
        self._slice(shots, now)
        self._scans.publish(scan_message(stamp, self._scan, scan.BEARINGS[0], scan.BIN_WIDTH, reach))
        self._views.publish(views_message(stamp, self._space.views))
        if self._sectors.get_subscription_count():
            first, nearest = scan.SECTOR_EDGES[0] + scan.SECTOR_WIDTH / 2, scan.sectors_of(self._scan)[:, 0]
            self._sectors.publish(scan_message(stamp, nearest, first, scan.SECTOR_WIDTH, reach))
        self._unmapped = now
        if self._waypoints.entry_for(stamp) is None:
            self._catch_up()

    def _catch_up(self) -> None:
        """Take in the last frame. Only the next scan needs that, so it waits until the other nodes have had theirs."""
        state, self._unmapped = self._unmapped, None
        if state:
            self._space.update(self._scan, state.motion())

    def _slice(self, shots: dict[str, Shot], state: State) -> None:
        space, waypoint = self._space, self._waypoints.for_frame(state.stamp) or Point(0.0, 0.0, math.nan)
        self._problems |= self._vision.fill(shots, self._history, space.views)
        slice_one(space.record, space.spaces, 0, space.views, state.motion(), waypoint, self._scan)

    def _report(self) -> None:
        causes = self._problems | self._synchronizer.problems()
        causes |= dict.fromkeys(self._early, "no camera_info")
        problems = "; ".join(f"camera {name}: {cause}" for name, cause in causes.items())
        self.report(WARN if problems else OK, problems or "all cameras are working", PerceptionStatus(problems))


def main() -> int:
    return run_node(PerceptionNode)


if __name__ == "__main__":
    sys.exit(main())
