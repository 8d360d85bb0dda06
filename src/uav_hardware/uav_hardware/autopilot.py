"""A conversation with one autopilot: finding it, keeping its streams and its time, and asking things of it."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Callable

from pymavlink.dialects.v20 import common as mavlink

from uav_control.backend import Reading
from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_core.geo import Geo
from uav_hardware.failsafes import REQUIRED, parameters_of, unsafe_settings
from uav_hardware.link import Link
from uav_hardware.telemetry import Telemetry

NAMES = {"px4": "PX4", "ardupilot": "ArduPilot"}
# Hz. The heartbeat carries the mode, so a quick one shows a switch that is flicked and put back.
_STREAMS = {
    "LOCAL_POSITION_NED": 30,
    "ATTITUDE": 50,
    "HEARTBEAT": 10,
    "EXTENDED_SYS_STATE": 5,
    "SYS_STATUS": 2,
    "GLOBAL_POSITION_INT": 5,
}
_TRUTHS = {"px4": "HIL_STATE_QUATERNION", "ardupilot": "SIM_STATE"}
_MULTIROTORS = ("QUADROTOR", "HEXAROTOR", "OCTOROTOR", "TRICOPTER", "DECAROTOR", "DODECAROTOR", "COAXIAL")
_SYNC_PERIOD, _STREAM_PERIOD = 0.2, 2.0  # s
_PARAMETER_PATIENCE, _OPTIONAL_PATIENCE = 8.0, 1.5  # s
_SILENCE = 0.5  # s with no message, after which the mode is no longer known


class Autopilot:
    """Making one changes nothing on the vehicle but its streams, and raises unless it is safe to fly."""

    def __init__(self, config: Config) -> None:
        self._address = config.hardware.mavlink
        self.wants_truth = False  # a simulator's true pose is asked for too
        self.link, self.telemetry = Link(self._address), Telemetry()
        self.heard, self._mode_known = -math.inf, False
        self._counts: Counter[str] = Counter()
        self._due = dict.fromkeys(("sync", "streams", "heartbeat"), 0.0)
        try:
            self._find(config.hardware.connect_timeout)
            self._check_failsafes(config)
        except BaseException:
            self.link.close()
            raise

    @property
    def connected(self) -> bool:
        """After a silence, not until a heartbeat has said which mode it is in now."""
        return self._mode_known and time.monotonic() - self.heard < _SILENCE

    def listen(self, patience: float) -> list[Reading]:
        """Call it all the time."""
        readings, telemetry = [], self.telemetry
        for message in self.link.receive(patience):
            if reading := telemetry.take(message, time.time_ns()):
                readings.append(reading)
            if telemetry.heartbeat and (message.get_srcSystem(), message.get_srcComponent()) == telemetry.source:
                self._mode_known, self.heard = self.connected or message.get_type() == "HEARTBEAT", time.monotonic()
                self._counts[message.get_type()] += 1
        self._keep_up()
        return readings if self.connected else []

    def gps_origin(self, at_start: bool) -> Geo | None:
        """Of odom, which lies where the vehicle is now if `at_start`. None if it has no fix."""
        deadline = time.monotonic() + 2 * _STREAM_PERIOD
        while time.monotonic() < deadline:
            for state, landed, _, geo in self.listen(0.02):
                if geo:
                    return geo.moved(*-state.position * ((0, 0, not landed) if at_start else 1))
        return None

    def command(self, command: int, *parameters: float) -> None:
        """Acknowledgements are not waited for: PX4 gives two that disagree, and the heartbeat tells the truth."""
        self.link.mav.command_long_send(*self.telemetry.source, command, 0, *(*parameters, *[0.0] * 7)[:7])

    def _is_due(self, job: str, period: float) -> bool:
        due = time.monotonic() >= self._due[job]
        if due:
            self._due[job] = time.monotonic() + period
        return due

    def _keep_up(self) -> None:
        mav, telemetry = self.link.mav, self.telemetry
        if self._is_due("heartbeat", 1.0):
            mav.heartbeat_send(
                mavlink.MAV_TYPE_ONBOARD_CONTROLLER, mavlink.MAV_AUTOPILOT_INVALID, 0, 0, mavlink.MAV_STATE_ACTIVE
            )
        if telemetry.heartbeat is None or not telemetry.kind:
            return
        mav.srcSystem = telemetry.source[0]
        if self._is_due("sync", _SYNC_PERIOD):
            mav.timesync_send(0, time.time_ns())
        if self._is_due("streams", _STREAM_PERIOD):  # again whenever one is slow, as after a reboot
            for name, rate in (_STREAMS | ({_TRUTHS[telemetry.kind]: 50} if self.wants_truth else {})).items():
                if self._counts[name] < rate * _STREAM_PERIOD / 2:
                    self.command(
                        mavlink.MAV_CMD_SET_MESSAGE_INTERVAL, getattr(mavlink, f"MAVLINK_MSG_ID_{name}"), 1e6 / rate
                    )
            self._counts.clear()

    def _listen_until(self, done: Callable[[], object], patience: float) -> bool:
        deadline = time.monotonic() + patience
        while not done() and time.monotonic() < deadline:
            self.listen(0.02)
        return bool(done())

    def _find(self, patience: float) -> None:
        telemetry = self.telemetry
        if not self._listen_until(lambda: telemetry.heartbeat, patience):
            raise UavnavError(
                f"no autopilot at {self._address}: {self.link.error or f'no heartbeat in {patience:g} s'}"
            )
        if not telemetry.kind:
            raise UavnavError(f"the autopilot at {self._address} is neither PX4 nor ArduPilot")
        if telemetry.heartbeat.type not in [getattr(mavlink, f"MAV_TYPE_{name}") for name in _MULTIROTORS]:
            raise UavnavError(
                f"the vehicle at {self._address} is no multirotor: its MAV_TYPE is {telemetry.heartbeat.type}"
            )

    def _check_failsafes(self, config: Config) -> None:
        telemetry, began = self.telemetry, time.monotonic()
        kind, values = telemetry.kind, telemetry.parameters
        while missing := [name for name in parameters_of(kind) if name not in values]:
            required = [name for name in missing if name in REQUIRED[kind]]
            if time.monotonic() - began > (_PARAMETER_PATIENCE if required else _OPTIONAL_PATIENCE):
                if required:
                    raise UavnavError(
                        f"{NAMES[kind]} does not give its {required[0]}, so its failsafe cannot be checked"
                    )
                break
            for name in missing:
                self.link.mav.param_request_read_send(*telemetry.source, name.encode(), -1)
            self._listen_until(lambda names=missing: values.keys() >= set(names), 0.4)  # type: ignore[misc]
        self._listen_until(lambda: self._counts["SYS_STATUS"], _OPTIONAL_PATIENCE)
        if unsafe := unsafe_settings(kind, values, telemetry.has_radio, config.hardware.allow_return):
            raise UavnavError(f"{NAMES[kind]}'s failsafes are not safe among obstacles: {'; '.join(unsafe)}")
