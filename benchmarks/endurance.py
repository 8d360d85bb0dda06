"""Latency and memory early and late in a 30-minute flight: `uavnav search` of 50 ha with no target, in lockstep."""

import os
import subprocess
import tempfile

import numpy as np
import psutil
import rclpy
from geometry_msgs.msg import TwistStamped
from sensor_msgs.msg import Image

from commands import UAVNAV, forest_file
from table import head, row
from uav_bringup.stack import unused_domains
from uav_core import topics
from uav_core.config import FRAME_PERIOD
from uav_core.ros.node import BEST_EFFORT, start_ros
from uav_core.ros.readers import stamp_of

FRAMES = round(30 * 60 / FRAME_PERIOD)
SPAN = FRAMES // 10


def megabytes(flight):
    """Of each process, by the module that it runs."""
    processes = (flight, *flight.children())
    names = [" ".join(p.cmdline()[p.cmdline().index("-m") + 1 :][:2]).removesuffix(" --ros-args") for p in processes]
    return {name: process.memory_info().rss / 1e6 for name, process in zip(names, processes)}


def main():
    os.environ["ROS_DOMAIN_ID"] = str(next(unused_domains()))
    start_ros(network=False, arguments=[])
    node, sent, latencies, memory = rclpy.create_node("endurance"), {}, [], []

    def take_image(image, info):
        sent[stamp_of(image)] = info["source_timestamp"]

    def take_command(command, info):
        if stamp_of(command) in sent:
            latencies.append((info["source_timestamp"] - sent.pop(stamp_of(command))) / 1e6)

    node.create_subscription(Image, topics.image("left"), take_image, BEST_EFFORT)
    node.create_subscription(TwistStamped, topics.COMMAND, take_command, BEST_EFFORT)
    with tempfile.TemporaryDirectory() as folder:
        options = [f"--world={forest_file(folder, 10_000)}", "--lockstep", "--set=search.object="]
        flight = psutil.Popen([*UAVNAV, "search", *options], stderr=subprocess.DEVNULL)
        for frames in (SPAN, FRAMES):
            while len(latencies) < frames:
                assert flight.poll() is None, "the flight ended early"
                rclpy.spin_once(node, timeout_sec=1)
            memory.append(megabytes(flight))
        flight.terminate()
        flight.wait()
    head("", "First 3 minutes", "Last 3 minutes")
    for name, share in (("Median latency (ms)", 0.5), ("99th percentile (ms)", 0.99)):
        row(name, *(f"{np.quantile(part, share):.1f}" for part in (latencies[:SPAN], latencies[-SPAN:])))
    for name in memory[0]:
        row(f"`{name}` (MB)", *(f"{sizes[name]:.1f}" for sizes in memory))


if __name__ == "__main__":
    main()
