"""A vehicle that publishes as MAVROS and the RealSense driver do."""

import array
import time
from functools import partial

import numpy as np
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import CameraInfo, Image

from uav_core import topics
from uav_core.kernel import new_state
from uav_core.ros import messages
from uav_core.ros.node import BEST_EFFORT
from uav_core.state import State
from uav_sim.dynamics import BODY, advance, attitude
from uav_sim.render import render_depth
from uav_sim.shapes import grazes


def realsense_image(stamp, name, depth, rng):
    """Millimetres, with 1% noise, holes, speckle and padded rows. A far wall stands in for the sky."""
    millimetres = np.minimum(depth, 40) * 1000 * (1 + 0.01 * rng.standard_normal(depth.shape, np.float32))
    draw = rng.random(depth.shape, np.float32)
    millimetres[draw < 0.1], millimetres[draw > 0.997] = 0, rng.uniform(300, 3000)
    padded = np.pad(millimetres.astype(np.uint16), ((0, 0), (0, 6)), constant_values=400)
    image = messages.stamped(Image, stamp, topics.optical_frame(name))
    (image.height, image.width), image.encoding, image.step = depth.shape, "16UC1", padded.strides[0]
    image.data = array.array("B", padded.tobytes())
    return image


class StandIn:
    """It obeys setpoints only in `offboard`, takes them as world ENU, and runs each camera on its own timer."""

    def __init__(self, node, config, obstacles):
        self.config, self.obstacles, self.rng = config, obstacles, np.random.default_rng(0)
        self.body, self.z, self.t = new_state(BODY), 3.0, time.monotonic()
        self.body["yaw"] = 2.0
        self.offboard = self.crashed = False
        self.setpoints = []
        self.odometry = node.create_publisher(Odometry, "mavros/local_position/odom", BEST_EFFORT)
        node.create_subscription(
            TwistStamped, "mavros/setpoint_velocity/cmd_vel", lambda m: self.setpoints.append(m.twist), BEST_EFFORT
        )
        self.odometry_timer = node.create_timer(1 / 30, self.publish_odometry)
        for index, name in enumerate(config.cameras.active):
            publishers = [
                node.create_publisher(kind, topic(name), BEST_EFFORT)
                for kind, topic in ((CameraInfo, topics.camera_info), (Image, topics.image))
            ]
            node.create_timer(1 / (13 + index), partial(self.publish_image, name, *publishers))

    def state(self):
        body, before, dt = self.body, (0, self.body["x"], self.body["y"]), time.monotonic() - self.t
        self.t += dt
        if self.offboard:
            wanted = self.setpoints[-1]
            advance(body, (wanted.linear.x, wanted.linear.y), wanted.angular.z, dt, 1.3, 0.0)
            self.z += wanted.linear.z * dt
            self.crashed |= any(grazes(o, before, (0, body["x"], body["y"]), self.z, 0.5) for o in self.obstacles)
        position, velocity = np.array([body["x"], body["y"], self.z]), np.array([body["vx"], body["vy"], 0])
        return State(time.time_ns(), position, attitude(body), velocity, np.array([0, 0, body["yaw_rate"]]))

    def publish_odometry(self):
        message = messages.odometry_message(self.state())
        message.header.frame_id = "map"
        self.odometry.publish(message)

    def publish_image(self, name, infos, images):
        state, camera = self.state(), self.config.cameras.fitted()[name]
        infos.publish(messages.camera_info_message(state.stamp, name, camera))
        images.publish(
            realsense_image(
                state.stamp, name, render_depth(self.obstacles, 0, camera, state.position, state.rotation), self.rng
            )
        )
