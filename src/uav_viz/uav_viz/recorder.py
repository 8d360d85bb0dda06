"""uav_recorder: the stack's topics and transforms, to an MCAP file. It leaves out `views`, a copy of the images."""

from __future__ import annotations

import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PointStamped, PoseStamped, TwistStamped, WrenchStamped
from nav_msgs import msg as nav
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message, serialize_message
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, LaserScan, PointCloud2
from visualization_msgs.msg import MarkerArray

from uav_core import topics
from uav_core.config import Config
from uav_core.ros.cdr import type_name, type_store
from uav_core.ros.distributions import GIVES_MESSAGE_INFO
from uav_core.ros.node import OK, StackNode, run_node
from uav_core.ros.readers import state_of
from uav_viz.recording import Recording
from uav_viz.transforms import body_transform, camera_transforms

_SEAL_PERIOD = 0.5  # s
_DEEP = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)  # it must never hold a publisher up
_LATCHED = (topics.MAP, topics.MAP_CLOUD, topics.COVERAGE, topics.STATUS)
_TRANSFORM, _TF = "geometry_msgs/msg/TransformStamped", "tf2_msgs/msg/TFMessage"


def recorded_topics(config: Config) -> dict[str, Any]:
    kinds = {topics.ODOM: nav.Odometry, topics.TRUTH: nav.Odometry, topics.CLOCK: Clock}
    for name in config.cameras.active:
        kinds |= {topics.camera_info(name): CameraInfo, topics.image(name): Image, topics.preview(name): Image}
    kinds |= dict.fromkeys((topics.SCAN, topics.SECTORS), LaserScan)
    kinds |= dict.fromkeys(
        (topics.POLICY_COMMAND, topics.APF_COMMAND, topics.RECOVERY_COMMAND, topics.SPEED_LIMIT, topics.COMMAND),
        TwistStamped,
    )
    kinds |= dict.fromkeys((topics.GOAL, topics.WAYPOINT), PoseStamped)
    kinds |= dict.fromkeys((topics.MAP, topics.COVERAGE), nav.OccupancyGrid)
    kinds |= {
        topics.MAP_CLOUD: PointCloud2,
        topics.CLOUD: PointCloud2,
        topics.MARKERS: MarkerArray,
        topics.TRAIL: nav.Path,
    }
    kinds |= {topics.FORCE: WrenchStamped, topics.DETECTION: PointStamped, topics.ROUTE: nav.Path}
    return kinds | {topics.STATUS: DiagnosticStatus, topics.DIAGNOSTICS: DiagnosticArray}


class RecorderNode(StackNode):
    def __init__(self, path: Path) -> None:
        super().__init__(topics.RECORDER, ("cameras",))
        type_store()  # it is slow to load, so not on the first message
        self._recording = Recording(path, self.config)
        for topic, kind in recorded_topics(self.config).items():
            take = partial(self._take if GIVES_MESSAGE_INFO else self._take_now, topic, type_name(kind))
            self.create_subscription(kind, topic, take, _DEEP, raw=True)
        self.every(_SEAL_PERIOD, self._recording.seal)
        self.report(OK, "recording")

    def _take_now(self, topic: str, kind: str, data: bytes) -> None:
        self._take(topic, kind, data, {"source_timestamp": time.time_ns()})

    def _take(self, topic: str, kind: str, data: bytes, info: dict[str, Any]) -> None:
        sent = info["source_timestamp"]  # so that playing it back keeps the order across topics
        self._recording.write("/" + topic.lstrip("/"), kind, data, sent, topic in _LATCHED)
        if topic == topics.ODOM:
            self._write_transforms(data, sent)

    def _write_transforms(self, odometry: bytes, sent: int) -> None:
        """The whole tree each time, so that any stretch of the file plays by itself, with no latched topic."""
        state, store = state_of(deserialize_message(odometry, nav.Odometry)), type_store()
        if state.finite():
            tree = [body_transform(state), *camera_transforms(self.config, state.stamp)]
            message = store.types[_TF]([store.deserialize_cdr(serialize_message(item), _TRANSFORM) for item in tree])
            self._recording.write("/" + topics.TF, _TF, bytes(store.serialize_cdr(message, _TF)), sent)

    def close(self) -> None:
        self._recording.close()


def main() -> int:
    if len(sys.argv) < 2 or sys.argv[1].startswith("--"):
        print("error: give the MCAP file to record to as the first argument", file=sys.stderr)
        return 2
    # The events executor cannot give a callback its message's send time.
    return run_node(partial(RecorderNode, Path(sys.argv[1])), SingleThreadedExecutor)


if __name__ == "__main__":
    sys.exit(main())
