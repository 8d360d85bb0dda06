"""What differs between Humble and the later ROS 2 distributions."""

from __future__ import annotations

from rclpy.subscription import Subscription

try:
    from rclpy.event_handler import SubscriptionEventCallbacks
except ImportError:
    from rclpy.qos_event import SubscriptionEventCallbacks

try:  # the usual executor spends more on each message than our own work does
    from rclpy.experimental import EventsExecutor as QuickExecutor
except ImportError:
    from rclpy.executors import SingleThreadedExecutor as QuickExecutor

GIVES_MESSAGE_INFO = hasattr(Subscription, "CallbackType")  # to a callback that takes a second argument

__all__ = ["GIVES_MESSAGE_INFO", "QuickExecutor", "SubscriptionEventCallbacks"]
