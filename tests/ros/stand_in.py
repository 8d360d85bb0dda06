"""A vehicle that publishes as MAVROS and the RealSense driver do."""

import array
import math
import time
from functools import partial

import numpy as np
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import CameraInfo, Image

from uav_core import topics
from uav_core.motion import Point, point_of
from uav_core.ros import messages
from uav_core.ros.node import BEST_EFFORT
from uav_core.settings.simulation import Sim
from uav_core.state import State
from uav_sim.autopilots import advance_as
from uav_sim.dynamics import Body, attitude
from uav_sim.render import render_depth
from uav_sim.scene import build_scene
from uav_sim.shapes import grazes
from uav_sim.stereo import spoil


def realsense_image(stamp, name, camera, state, depth, rng):
    """Millimetres, with a stereo camera's faults, speckle and padded rows. Nothing beyond 12 m gives a return."""
    spoil(Sim(camera="stereo", stereo_range=12), camera, depth, state.position, state.rotation, rng)
    millimetres = depth * 1000
    millimetres[rng.random(depth.shape, np.float32) > 0.997] = rng.uniform(300, 3000)
    padded = np.pad(millimetres.astype(np.uint16), ((0, 0), (0, 6)), constant_values=400)
    image = messages.stamped(Image, stamp, topics.optical_frame(name))
    (image.height, image.width), image.encoding, image.step = depth.shape, "16UC1", padded.strides[0]
    image.data = array.array("B", padded.tobytes())
    return image


class StandIn:
    """It obeys setpoints only in `offboard`, takes them as world ENU, and runs each camera on its own timer."""

    def __init__(self, node, config, world):
        self.config, self.scene, self.rng = config, build_scene([world]), np.random.default_rng(0)
        self.body, self.t = Body.new(), time.monotonic()
        self.body.z, self.body.yaw = 3.0, 2.0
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
        body, before, dt = self.body, point_of(self.body), time.monotonic() - self.t
        self.t += dt
        if self.offboard:
            wanted = self.setpoints[-1]
            setpoint = Point(wanted.linear.x, wanted.linear.y, wanted.linear.z)
            advance_as(self.config, body, setpoint, wanted.angular.z, min(dt, 0.2), 1.0, math.nan)
            self.crashed |= any(grazes(shape, before, point_of(body), (0, 0), 0.5) for shape in self.scene.obstacles)
        velocity, spin = (
            np.array([body.vx, body.vy, body.vz]),
            np.array([body.roll_rate, body.pitch_rate, body.yaw_rate]),
        )
        return State(time.time_ns(), np.array(point_of(body)), attitude(body), velocity, spin)

    def publish_odometry(self):
        message = messages.odometry_message(self.state())
        message.header.frame_id = "map"
        self.odometry.publish(message)

    def publish_image(self, name, infos, images):
        state, camera = self.state(), self.config.cameras.fitted()[name]
        infos.publish(messages.camera_info_message(state.stamp, name, camera))
        images.publish(
            realsense_image(
                state.stamp,
                name,
                camera,
                state,
                render_depth(self.scene, 0, camera, state.position, state.rotation),
                self.rng,
            )
        )
