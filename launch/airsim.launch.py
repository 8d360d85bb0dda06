"""Fly against an AirSim server. `ros2 launch uav_bringup airsim.launch.py -s` lists the arguments."""

from launch import LaunchDescription

from uav_bringup.launch_description import describe


def generate_launch_description() -> LaunchDescription:
    return describe("airsim")
