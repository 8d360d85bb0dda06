"""uav_perception: depth images and odometry in; `scan` and `sectors` out."""

from __future__ import annotations

import math
import sys
from functools import partial

import cv2
from nav_msgs.msg import Odometry
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo, Image, LaserScan

from uav_core import scan, topics
from uav_core.errors import UavnavError
from uav_core.ros.matching import MatchedSubscription
from uav_core.ros.messages import scan_message
from uav_core.ros.node import BEST_EFFORT, OK, WARN, StackNode, run_node
from uav_core.ros.readers import depth_of, stamp_of, state_of
from uav_core.state import NANOSECONDS, History
from uav_core.timeouts import StreamTimeout
from uav_perception.depth import View, level_scan
from uav_perception.lens import Lens

_AFTER_STAMP = 12  # bytes into a serialised message that starts with a header
_PATIENCE = 1.5  # of a camera's periods: how long a scan waits for its image before going without


class PerceptionNode(StackNode):
    """Publishes once every working camera has a new image, so cameras need not be synchronised."""

    def __init__(self) -> None:
        super().__init__(topics.PERCEPTION, ("cameras", "perception"))
        cv2.setNumThreads(1)
        self._cameras = self.config.cameras.fitted()
        self._history = History()
        self._lenses: dict[str, Lens] = {}
        self._infos: dict[str, bytes] = {}
        self._problems = dict.fromkeys(self._cameras, "no image yet")
        self._forget()
        self._scans = self.publisher(LaserScan, topics.SCAN)
        self._sectors = self.publisher(LaserScan, topics.SECTORS)
        self.stream(Odometry, topics.ODOM, self._take_odometry)
        for name in self._cameras:
            self.create_subscription(
                CameraInfo, topics.camera_info(name), partial(self._take_info, name), BEST_EFFORT, raw=True
            )
            MatchedSubscription(self, Image, topics.image(name), partial(self._take_image, name))
        self.every(0.25, self._report)

    def _forget(self) -> None:
        self._epoch, self._published = self._history.epoch, -1
        self._images: dict[str, Image] = {}
        self._rates = {name: StreamTimeout(0.0) for name in self._cameras}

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
        views = [view for name in self._cameras if (view := self._view(name, name in recent))]
        self._images, self._published = {}, stamp
        ranges, reach = level_scan(self.config, views, now), self.config.perception.max_range
        self._scans.publish(scan_message(stamp, ranges, scan.BEARINGS[0], scan.BIN_WIDTH, reach))
        if self._sectors.get_subscription_count():
            first = scan.SECTOR_EDGES[0] + scan.SECTOR_WIDTH / 2
            self._sectors.publish(scan_message(stamp, scan.sectors_of(ranges)[:, 0], first, scan.SECTOR_WIDTH, reach))

    def _view(self, name: str, recent: bool) -> View | None:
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
        return View(lens, depth, state)

    def _report(self) -> None:
        for name, image in self._images.items():
            if name not in self._lenses:
                self._problems[name] = "no valid camera_info"
            elif name in self._problems and self._history.at(stamp_of(image)) is None:
                self._problems[name] = "no odometry for the time of its image"
        problems = "; ".join(f"camera {name}: {problem}" for name, problem in self._problems.items())
        self.report(WARN if problems else OK, problems or "all cameras are working")


def main() -> int:
    return run_node(PerceptionNode)


if __name__ == "__main__":
    sys.exit(main())
