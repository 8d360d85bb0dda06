"""Depth images in to `cmd_vel` out, through the real nodes over DDS, and the nodes' memory.

The frames are those of a real flight among obstacles, with the mission node mapping and planning beside.
"""

import argparse
import array
import time

import numpy as np
import psutil
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import CameraInfo, Image

from perception import sized
from table import head, row
from uav_bringup import graph
from uav_bringup.monitor import monitoring
from uav_bringup.stack import Stack
from uav_core import topics
from uav_core.config import FRAME_PERIOD
from uav_core.geometry import matrix_from_euler
from uav_core.ros import messages, readers
from uav_core.ros.node import RELIABLE
from uav_core.state import State
from uav_rl_policy.policy import load_policy
from uav_sim.batch.tasks import evaluation_tasks
from uav_sim.catalogue import load_world
from uav_sim.render import render_depth
from uav_training.evaluation import evaluate

CASES = (
    ("movers", 128, 72, False),
    ("forest", 128, 72, False),
    ("woods", 128, 72, False),
    ("woods", 640, 480, False),
    ("city", 640, 480, False),
    ("city", 640, 480, True),
)


def frames_of(config, world, stereo):
    """One flight there and back again, for ever, as states and their image messages."""
    task_set, frames = evaluation_tasks(config, world, 1, 0), []
    trace = evaluate(config, task_set, load_policy(config), trace=True).trace[:120]
    for _, t, x, y, yaw, speed, _, z in trace.tolist():
        state = State(
            0,
            np.array([x, y, z]),
            matrix_from_euler(0.03, 0.05, yaw),
            speed * np.array([np.cos(yaw), np.sin(yaw), 0]),
            np.zeros(3),
        )
        images = []
        for name, camera in config.cameras.fitted().items():
            depth = render_depth(task_set.scene, t, camera, state.position, state.rotation)
            images.append(image := messages.image_message(0, name, depth))
            if stereo:
                image.encoding, image.step = "16UC1", 2 * image.width
                image.data = array.array("B", (np.minimum(depth, 60) * 1000).astype(np.uint16).tobytes())
        frames.append((state, images))
    return frames + frames[::-1]


def measure(name, width, height, stereo, count):
    """Milliseconds for each frame, and each node's MB at the end."""
    config, world = sized(width, height, **{"perception.despeckle": stereo}), load_world(name)
    frames = frames_of(config, world, stereo)
    config = config.changed({"mission.goal": (500, 0, 10)[: 2 + world.spatial]})
    answers = {}
    times = []
    with Stack(config) as stack, monitoring() as monitor:
        stack.start_nodes(map(graph.program, (*graph.FLIGHT_PATH, topics.MISSION)), config)
        node, cameras = monitor.node, config.cameras.fitted()
        odometry = node.create_publisher(Odometry, topics.ODOM, RELIABLE)
        infos, eyes = (
            [node.create_publisher(kind, topic(n), RELIABLE) for n in cameras]
            for kind, topic in ((CameraInfo, topics.camera_info), (Image, topics.image))
        )
        node.create_subscription(
            TwistStamped, topics.COMMAND, lambda m: answers.update({readers.stamp_of(m): time.perf_counter()}), RELIABLE
        )
        while len(monitor.statuses) < 5:
            monitor.spin()
        for index in range(-20, count):
            (state, images), stamp = frames[index % len(frames)], (1000 + index) * 10**8
            odometry.publish(
                messages.odometry_message(State(stamp, state.position, state.rotation, state.velocity, state.spin))
            )
            for publisher, image, camera in zip(infos, images, cameras.items()):
                publisher.publish(messages.camera_info_message(stamp, *camera))
                image.header.stamp = messages.time_message(stamp)
            began = time.perf_counter()
            for publisher, image in zip(eyes, images):
                publisher.publish(image)
            while time.perf_counter() - began < (FRAME_PERIOD if stamp in answers else 0.5):
                monitor.spin(max(FRAME_PERIOD - (time.perf_counter() - began), 0.001))
            if index >= 0:
                times.append(1e3 * (answers.pop(stamp, np.inf) - began))
        memory = {name: psutil.Process(p.pid).memory_info().rss / 1e6 for name, p in stack.processes.items()}
    return np.array(times), memory


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=120)
    args = parser.parse_args()
    head(
        "Three images of",
        "World",
        "Median (ms)",
        "99th percentile (ms)",
        "Largest node on the path (MB)",
        "Mission node (MB)",
    )
    for name, width, height, stereo in CASES:
        times, memory = measure(name, width, height, stereo, args.frames)
        kind, mission = "16UC1, despeckled" if stereo else "32FC1", memory.pop(topics.MISSION)
        row(
            f"{width}x{height} {kind}",
            name,
            f"{np.median(times):.1f}",
            f"{np.quantile(times, 0.99, method='nearest'):.1f}",
            f"{max(memory.values()):.0f}",
            f"{mission:.0f}",
        )


if __name__ == "__main__":
    main()
