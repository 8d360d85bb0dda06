"""A policy node of your own, in plain rclpy. Fusion's limits and brake stay in force behind it.

uavnav fly --world empty --policy-node examples/own_policy_node.py
"""

import contextlib
import math

import rclpy
from geometry_msgs.msg import PoseStamped, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.executors import ExternalShutdownException

rclpy.init()
node = rclpy.create_node("own_policy")
commands = node.create_publisher(TwistStamped, "cmd_vel_rl", 10)
waypoint = None


def take_waypoint(message):
    global waypoint
    waypoint = message.pose.position if message.header.frame_id == "odom" else None  # base_link says to stay


def steer(odometry):
    command = TwistStamped()  # left unstamped, so fusion pairs it with the newest scan
    if waypoint:
        here, turn = odometry.pose.pose.position, odometry.pose.pose.orientation
        error = math.atan2(waypoint.y - here.y, waypoint.x - here.x) - 2 * math.atan2(turn.z, turn.w)
        command.twist.linear.x = 2.5 * max(math.cos(error), 0.0)
        command.twist.angular.z = 1.5 * math.remainder(error, math.tau)
    commands.publish(command)


node.create_subscription(PoseStamped, "waypoint", take_waypoint, 10)
node.create_subscription(Odometry, "odom", steer, 10)
with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
    rclpy.spin(node)
