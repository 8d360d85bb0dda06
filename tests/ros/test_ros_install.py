"""What needs an official ROS 2 install: launch, TF, the point cloud and cv_bridge."""

import os
import shutil
import signal
import socket
import subprocess

import numpy as np
import pytest
from rig import flying, running
from sensor_msgs.msg import PointCloud2

from support import config_with, world_with
from uav_bringup import graph
from uav_core import topics
from uav_core.ros.messages import image_message
from uav_core.ros.node import LATCHED
from uav_sim.shapes import cylinder


def test_the_launch_file_flies_to_the_goal():
    if not shutil.which("ros2"):
        pytest.skip("ros2 launch needs a ROS install")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with running([], config_with(), "/uav2") as rig:
        command = ["ros2", "launch", "uav_bringup", "sim.launch.py", f"port:={port}", "goal:=15,3", "namespace:=uav2"]
        with subprocess.Popen(command, start_new_session=True) as launch:
            try:
                rig.says(topics.MISSION, "reached")
            finally:
                os.killpg(launch.pid, signal.SIGINT)


def test_the_tf_tree_is_complete_and_the_cloud_is_where_the_obstacle_is():
    tf = pytest.importorskip("tf2_msgs.msg").TFMessage
    point_cloud = pytest.importorskip("sensor_msgs_py.point_cloud2")
    with flying(config_with(), world_with([cylinder(6, 3, 1)], yaw=40), graph.programs(topics.BRIDGE, viz=True)) as (
        rig,
        _,
    ):
        moving = rig.listen(tf, topics.TF)
        fixed = rig.listen(tf, topics.TF_STATIC, LATCHED)
        clouds = rig.listen(PointCloud2, topics.CLOUD)
        rig.until(lambda: moving and fixed and clouds)
    parents = {item.child_frame_id: item.header.frame_id for item in (*moving[-1].transforms, *fixed[-1].transforms)}
    assert parents[parents[parents[topics.optical_frame("right")]]] == topics.ODOM_FRAME
    points = point_cloud.read_points_numpy(clouds[-1])
    assert np.hypot(points[:, 0] - 6, points[:, 1] - 3) == pytest.approx(1, abs=0.1)


def test_our_images_open_with_cv_bridge():
    depth = np.float32([[1, 2, np.nan], [4, 5, 16300]])
    opened = pytest.importorskip("cv_bridge").CvBridge().imgmsg_to_cv2(image_message(0, "front", depth))
    assert np.array_equal(opened, depth, equal_nan=True)
