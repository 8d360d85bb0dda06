"""Fly PX4 or ArduPilot. `ros2 launch uav_bringup hardware.launch.py -s` lists the arguments."""

from launch import LaunchDescription

from uav_bringup.launch_description import describe


def generate_launch_description() -> LaunchDescription:
    return describe("hardware")
