"""What every node shares: parameters, quality of service, status, and a clean start and end."""

from __future__ import annotations

import os
import signal
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

from uav_core import topics
from uav_core.config import SETTINGS, Config, make_config, read_parameter_file
from uav_core.errors import UavnavError
from uav_core.network import confine_cyclone, dds_environment
from uav_core.parameter_files import ROS_OWN_PARAMETERS
from uav_core.processes import ignore_interrupts, keep_freed_memory
from uav_core.ros.cdr import parsing
from uav_core.ros.distributions import QuickExecutor
from uav_core.settings.setting import Setting
from uav_core.statuses import Status

# Reliable publishers and best-effort subscribers each match either kind of peer.
RELIABLE = QoSProfile(depth=10)
BEST_EFFORT = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
NEWEST = QoSProfile(depth=2)  # for large messages: best effort would lose one with any of its fragments
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STATUSES = QoSProfile(depth=20, durability=DurabilityPolicy.TRANSIENT_LOCAL)

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
_HEARTBEAT = 0.5  # s
_LEAVING, _LOG_PERIOD = 3, 5.0  # s
Kind = TypeVar("Kind", bound=Status)


class StackNode(Node):
    """A node that declares the settings in `sections` as its parameters, and keeps them in `config`.

    Of the settings that may change in flight, it accepts changes to those in its `own` section.
    """

    def __init__(self, name: str, sections: Iterable[str], own: str = "") -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        confine_cyclone()
        self.role = name  # the name on `status`, whatever the node is renamed to
        given = {
            k: p.value for k, p in self.get_parameters_by_prefix("").items() if not k.startswith(ROS_OWN_PARAMETERS)
        }
        self.config: Config = make_config(given)
        self.record = self.config.record()  # the same, for compiled code
        for key in given:
            self.undeclare_parameter(key)
        for key, value in self.config.values().items():
            section = key.partition(".")[0]
            if section in (*sections, "profile", "ros"):
                descriptor = _descriptor(SETTINGS[key], live=SETTINGS[key].live and section == own)
                self.declare_parameter(
                    key, list(value) if isinstance(value, tuple) else value, descriptor, ignore_override=True
                )
        self.add_on_set_parameters_callback(self._change)
        self._steady = Clock(clock_type=ClockType.STEADY_TIME)  # /clock dies with the bridge
        self._status: DiagnosticStatus | None = None
        self._status_log, self._logged = self.get_logger().get_child(topics.STATUS), dict[str, float]()
        self._statuses = self.create_publisher(DiagnosticStatus, topics.STATUS, LATCHED)
        self._diagnostics = self.create_publisher(DiagnosticArray, topics.DIAGNOSTICS, RELIABLE)
        self.every(_HEARTBEAT, self._publish_status)

    def _change(self, parameters: list[Any]) -> SetParametersResult:
        try:
            self.config = self.config.changed({p.name: p.value for p in parameters if p.name in SETTINGS})
            self.record = self.config.record()
        except UavnavError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def every(self, period: float, callback: Callable[[], None]) -> None:
        self.create_timer(period, callback, clock=self._steady)

    def publisher(self, kind: type, topic: str, qos: QoSProfile = RELIABLE) -> Any:
        return self.create_publisher(kind, topic, qos)

    def subscribe(self, kind: type, topic: str, callback: Callable[[Any], Any], qos: QoSProfile = BEST_EFFORT) -> Any:
        return self.create_subscription(kind, topic, callback, qos)

    def stream(self, kind: type, topic: str, callback: Callable[[Any], None], qos: QoSProfile = BEST_EFFORT) -> Any:
        """`subscribe`, for what comes with every frame; see `parsing`."""
        return self.create_subscription(kind, topic, parsing(kind, callback), qos, raw=True)

    def follow(self, kind: type[Kind], callback: Callable[[Kind], None]) -> None:
        """Subscribe to another node's status."""

        def take(message: DiagnosticStatus) -> None:
            if status := kind.read(message):
                callback(status)

        self.subscribe(DiagnosticStatus, topics.STATUS, take, STATUSES)

    def offer(self, service: str, action: Callable[[], str]) -> Any:
        """A Trigger service. `action` returns what it did, or raises why it cannot."""

        def answer(_request: Any, response: Any) -> Any:
            try:
                response.success, response.message = True, action()
            except UavnavError as error:
                response.success, response.message = False, str(error)
            return response

        return self.create_service(Trigger, service, answer)

    def report(
        self, level: bytes, message: str, status: Status | None = None, at_once: bool = False, logged: bool = True
    ) -> None:
        """Set this node's status. A new message goes out at once, and new figures with the next heartbeat."""
        last = self._status
        pairs = [KeyValue(key=key, value=value) for key, value in (status or Status()).values().items()]
        self._status = DiagnosticStatus(
            level=level, name=self.role, message=message, hardware_id=self.get_namespace(), values=pairs
        )
        changed = last is None or last.message != message
        if changed or at_once:
            self._publish_status()
        if changed and logged:
            self._log(level, message)

    def _log(self, level: bytes, message: str) -> None:
        """A message that comes and goes is logged only every few seconds."""
        now = time.monotonic()
        self._logged = {text: then for text, then in self._logged.items() if now - then < _LOG_PERIOD}
        if self._logged.setdefault(message, now) != now:
            return
        if level == OK:  # rclpy wants a line of its own for each severity
            self._status_log.info(message)
        else:
            self._status_log.warning(message)

    def _publish_status(self) -> None:
        if self._status is not None:
            self._statuses.publish(self._status)
            diagnostics = DiagnosticArray(status=[self._status])
            diagnostics.header.stamp = self.get_clock().now().to_msg()
            self._diagnostics.publish(diagnostics)

    def close(self) -> None:
        """Called once at the end, while the node can still publish."""


def _descriptor(setting: Setting, live: bool) -> ParameterDescriptor:
    # Dynamic typing, so that `ros2 param set ... 1` passes for 1.0; `Setting.read` does the checking.
    descriptor = ParameterDescriptor(description=setting.description, read_only=not live, dynamic_typing=True)
    if setting.kind is float:
        descriptor.floating_point_range = [
            FloatingPointRange(from_value=float(setting.low), to_value=float(setting.high))
        ]
    elif setting.kind is int:
        descriptor.integer_range = [IntegerRange(from_value=int(setting.low), to_value=int(setting.high))]
    elif setting.choices:
        descriptor.additional_constraints = "of: " + ", ".join(setting.choices)
    return descriptor


def start_ros(network: bool, arguments: list[str] | None = None) -> None:
    os.environ.update(dds_environment(os.environ, network))
    rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)


def run_node(make: Callable[[], StackNode], make_executor: Callable[[], Any] = QuickExecutor) -> int:
    """A node's `main`: run until SIGINT or SIGTERM, and turn a user's error into one line."""
    stopping: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda caught, _frame: stopping.append(caught))
    node = executor = None
    keep_freed_memory()
    try:
        start_ros(_asks_for_network(sys.argv))
        node = make()
        executor = make_executor()
        executor.add_node(node)
        while not stopping:
            executor.spin_once(timeout_sec=0.1)
    except UavnavError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    finally:
        ignore_interrupts()
        if node is not None:
            node.close()
        # Fast DDS can hang for good in leaving, if a peer leaves at the same instant. The alarm ends the process.
        signal.alarm(_LEAVING)
        if executor is not None:
            executor.shutdown(0)
        if node is not None:
            node.destroy_node()
        rclpy.try_shutdown()
    return 0


def _asks_for_network(arguments: list[str]) -> bool:
    """`ros.network` from the command line. DDS starts before a node can be asked for its parameters."""
    values: dict[str, object] = {}
    namespace = next((word.removeprefix("__ns:=") for word in arguments if word.startswith("__ns:=")), "/")
    for flag, value in zip(arguments, arguments[1:]):
        if flag == "--params-file":
            values |= read_parameter_file(value, namespace)
        elif flag in ("-p", "--param"):
            name, _, values[name] = value.partition(":=")
    return bool(SETTINGS["ros.network"].read(values.get("ros.network", False)))
