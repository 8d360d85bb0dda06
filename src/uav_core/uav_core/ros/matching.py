"""A subscription that is reliable whenever its publishers are."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy

from uav_core.ros.cdr import parsing
from uav_core.ros.distributions import SubscriptionEventCallbacks
from uav_core.ros.node import StackNode

_CHECK_PERIOD = 0.5  # s


class MatchedSubscription:
    """For large messages. Best effort suits any publisher, but loses a whole image with any one fragment."""

    def __init__(self, node: StackNode, kind: type, topic: str, callback: Callable[[Any], None]) -> None:
        self._node, self._arguments = node, (kind, topic, parsing(kind, callback))
        self._subscription = self._subscribe(ReliabilityPolicy.RELIABLE)
        node.every(_CHECK_PERIOD, self._match)

    def _subscribe(self, reliability: ReliabilityPolicy) -> Any:
        # The check below deals with a publisher that does not match, so rclpy need not warn of it.
        events = SubscriptionEventCallbacks(use_default_callbacks=False)
        return self._node.create_subscription(
            *self._arguments, QoSProfile(depth=2, reliability=reliability), event_callbacks=events, raw=True
        )

    def _match(self) -> None:
        offered = {
            info.qos_profile.reliability
            for info in self._node.get_publishers_info_by_topic(self._subscription.topic_name)
        }
        wanted = (
            ReliabilityPolicy.BEST_EFFORT if ReliabilityPolicy.BEST_EFFORT in offered else ReliabilityPolicy.RELIABLE
        )
        if offered and wanted != self._subscription.qos_profile.reliability:
            self._node.destroy_subscription(self._subscription)
            self._subscription = self._subscribe(wanted)
