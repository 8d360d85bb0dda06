"""uav_perception: depth images and odometry in; `views`, `scan` and `sectors` out."""

from __future__ import annotations

import math
import sys
from functools import partial

import cv2
import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo, Image, LaserScan, PointCloud2

from uav_core import scan, topics
from uav_core.errors import UavnavError
from uav_core.motion import Point
from uav_core.next_frame import NextFrame
from uav_core.ros.matching import MatchedSubscription
from uav_core.ros.messages import scan_message
from uav_core.ros.node import BEST_EFFORT, NEWEST, OK, RELIABLE, WARN, StackNode, run_node
from uav_core.ros.readers import depth_of, stamp_of, state_of, waypoint_of
from uav_core.state import NANOSECONDS, History, State
from uav_core.statuses import PerceptionStatus
from uav_core.timeouts import StreamTimeout
from uav_core.warm_up import warm_up
from uav_perception.depth import Lens, Shot, fill_views
from uav_perception.slicing import slice_one
from uav_perception.space_copy import SpaceCopy
from uav_perception.views_message import views_message

_AFTER_STAMP = 12  # bytes into a serialised message that starts with a header
_PATIENCE = 1.5  # of a camera's periods: how long a scan waits for its image before going without


class PerceptionNode(StackNode):
    """Publishes once every working camera has a new image, so cameras need not be synchronised."""

    def __init__(self) -> None:
        super().__init__(topics.PERCEPTION, ("cameras", "perception", "vehicle", "safety", "limits"))
        cv2.setNumThreads(1)
        self._cameras = self.config.cameras.fitted()
        self._history = History()
        self._lenses: dict[str, Lens] = {}
        self._infos: dict[str, bytes] = {}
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
        lens = Lens.of(self.config.cameras.front)
        state = State(0, np.zeros(3), np.eye(3), np.zeros(3), np.zeros(3))
        self._slice([Shot(lens, np.zeros(lens.shape, kind), state) for kind in (np.float32, np.uint16)], state)

    def _forget(self) -> None:
        self._space.forget()
        self._unmapped: State | None = None
        self._epoch, self._published = self._history.epoch, -1
        self._images: dict[str, Image] = {}
        self._rates = {name: StreamTimeout(0.0) for name in self._cameras}

    def _take_waypoint(self, message: PoseStamped) -> None:
        self._waypoints.add(stamp_of(message), waypoint_of(message, self._history.newest))
        self._catch_up()

    def _take_odometry(self, message: Odometry) -> None:
        if self._history.add(state_of(message)):
            if self._epoch != self._history.epoch:
                self._forget()
            self._publish_if_ready()

    def _take_info(self, name: str, data: bytes) -> None:
        """It comes with every image and hardly ever changes, so it is not even parsed unless it has."""
        if self._infos.get(name) == data[_AFTER_STAMP:]:
            return
        self._infos[name], info = data[_AFTER_STAMP:], deserialize_message(data, CameraInfo)
        shape, (fx, _, cx, _, fy, cy, *_) = (info.height, info.width), info.k.tolist()
        intrinsics = (fx, fy, cx, cy)
        self._lenses.pop(name, None)
        if 0 < min(shape) <= max(shape) <= 8192 and math.isfinite(sum(intrinsics)) and 2 < min(intrinsics[:2]) < 1e5:
            self._lenses[name] = Lens(self._cameras[name], info.width, info.height, intrinsics)
            self._publish_if_ready()

    def _take_image(self, name: str, image: Image) -> None:
        stamp = stamp_of(image)
        for other, rate in self._rates.items():
            if other == name or rate.last is None:  # one that has yet to speak gets its patience from now
                rate.heard(stamp / NANOSECONDS)
        if stamp > self._published:
            self._images[name] = image
            self._publish_if_ready()

    def _publish_if_ready(self) -> None:
        if not self._images.keys() & self._lenses.keys():
            return
        stamp = max(map(stamp_of, self._images.values()))
        recent = {n for n, r in self._rates.items() if stamp / NANOSECONDS - (r.last or 0) < _PATIENCE * r.period}
        now = self._history.at(stamp)
        if now is None or not recent <= self._images.keys():
            return
        shots = [shot for name in self._cameras if (shot := self._shot(name, name in recent))]
        self._images, self._published, reach = {}, stamp, self.config.perception.max_range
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

    def _slice(self, shots: list[Shot], state: State) -> None:
        space, waypoint = self._space, self._waypoints.for_frame(state.stamp) or Point(0.0, 0.0, math.nan)
        fill_views(self.config, shots, space.views)
        slice_one(space.record, space.spaces, 0, space.views, state.motion(), waypoint, self._scan)

    def _shot(self, name: str, recent: bool) -> Shot | None:
        image, lens = self._images.get(name), self._lenses.get(name)
        try:
            if image is None or not recent:
                raise UavnavError("no image")
            depth, state = depth_of(image), self._history.at(stamp_of(image))
            if lens is None:
                raise UavnavError("no valid camera_info")
            if depth.shape != lens.shape:
                raise UavnavError(f"its image is {image.width}x{image.height}, unlike its camera_info")
            if state is None:
                raise UavnavError("no odometry for the time of its image")
        except UavnavError as error:
            self._problems[name] = str(error)
            return None
        self._problems.pop(name, None)
        return Shot(lens, depth, state)

    def _report(self) -> None:
        for name, image in self._images.items():
            if name not in self._lenses:
                self._problems[name] = "no valid camera_info"
            elif name in self._problems and self._history.at(stamp_of(image)) is None:
                self._problems[name] = "no odometry for the time of its image"
        problems = "; ".join(f"camera {name}: {problem}" for name, problem in self._problems.items())
        self.report(WARN if problems else OK, problems or "all cameras are working", PerceptionStatus(problems))


def main() -> int:
    return run_node(PerceptionNode)


if __name__ == "__main__":
    sys.exit(main())
