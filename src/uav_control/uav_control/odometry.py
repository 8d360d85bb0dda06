"""Checking an autopilot's odometry, and keeping it continuous across its estimator's resets."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import replace

import numpy as np

from uav_core.config import Config
from uav_core.kernel import Array
from uav_core.state import NANOSECONDS, State
from uav_core.timeouts import TwoClockTimeout

_SMALLEST_RESET = 0.15  # m
_BIAS_TIME = 0.4  # s over which the velocity is made to agree with the position
_LONGEST_GAP = 0.3  # s across which a reset can still be told from motion
_MOVING = 0.1  # m/s at which the position cannot stay the same
_UNMOVED = 0.5  # s for which a vehicle that is told to move may stay exactly as it is
_WINDOW, _MISMATCH, _MISMATCH_SHARE = 0.5, 1.2, 0.35  # s; m/s and a share of the speed between velocity and motion
_SLIPPING = "odometry's position does not follow its velocity"


class OdometryCheck:
    """`state` is the newest that is believed, in odom: the autopilot's own frame moved by `shift`."""

    def __init__(self, config: Config, estimated: bool) -> None:
        self.state: State | None = None
        self.shift: Array = np.zeros(3)
        self.bias: Array = np.zeros(3)  # m/s added to its velocity
        self.fault = "there is no odometry yet"  # empty while `state` is good and fresh
        self._config, self._estimated = config, estimated
        self._timeout = TwoClockTimeout(config)
        self._last: State | None = None  # as it came
        self._slips: deque[tuple[int, float]] = deque()  # each sample's stamp, and its slip in m/s
        self._unmoved_since, self._repeats, self._cause = math.inf, 0, ""

    def take(self, raw: State | None, pushed: bool) -> bool:
        """Returns whether `state` is new. `pushed` says that the last setpoint must move the vehicle."""
        last = self._last
        if raw and last and raw.restarted_since(last):
            self._timeout, last = TwoClockTimeout(self._config), None
            self._slips.clear()
        if raw is None or not raw.finite() or (last and raw.stamp <= last.stamp):
            return self._refuse(self._cause or "odometry is stale")
        self._last = raw
        self._cause = self._doubt(raw, last, pushed) if last else ""
        if self._cause:
            return self._refuse(self._cause)
        unbroken = last and not self.fault and raw.stamp - last.stamp < _LONGEST_GAP * NANOSECONDS
        if last and unbroken and self._estimated and not self._repeats_itself(last):
            self._reconcile(raw, last)
        self.state, self.fault, self._repeats = self.in_odom(raw), "", 0
        self._timeout.heard(raw.stamp / NANOSECONDS)
        return True

    def in_odom(self, raw: State) -> State:
        return replace(raw, position=raw.position + self.shift, velocity=raw.velocity + self.bias)

    def _repeats_itself(self, last: State) -> bool:
        """Whether the last sample was refused. The step that follows a repeat is real motion, and no reset."""
        return self.state is None or self.state.stamp != last.stamp

    def _reconcile(self, raw: State, last: State) -> None:
        """A jump is taken out, so that the map and the goal stay where they are round the vehicle.

        A steady slip is an error in the velocity, which on PX4's simulator is 0.4 m/s rms.
        """
        slip, dt = raw.slip_from(last), (raw.stamp - last.stamp) / NANOSECONDS
        if raw.shifted_from(last, _SMALLEST_RESET):
            self.shift = self.shift - slip
        else:
            self.bias = self.bias + (slip - self.bias * dt) / (_BIAS_TIME + dt)

    def _refuse(self, cause: str) -> bool:
        """One repeat is never a fault, since a simulator may have been paused since the last reading."""
        self._repeats += 1
        if self._last and self._repeats > 1 and self._timeout.stale(self._last.stamp / NANOSECONDS):
            self.fault = cause
        return False

    def _doubt(self, raw: State, last: State, pushed: bool) -> str:
        now, speed = raw.stamp / NANOSECONDS, math.hypot(*raw.velocity.tolist())
        fixed = raw.position.tolist() == last.position.tolist()
        unmoved = fixed and raw.rotation.tolist() == last.rotation.tolist()
        self._unmoved_since = min(self._unmoved_since, now if pushed else math.inf) if unmoved else math.inf
        if (fixed and speed > _MOVING) or now - self._unmoved_since > _UNMOVED:
            return "odometry is frozen, though its stamps go on"
        self._slips.append((raw.stamp, math.hypot(*raw.slip_from(last)) * NANOSECONDS / (raw.stamp - last.stamp)))
        while raw.stamp - self._slips[0][0] > _WINDOW * NANOSECONDS:
            self._slips.popleft()
        # A reset is one sample, so only most of them make a fault.
        allowed = max(_MISMATCH, _MISMATCH_SHARE * speed) / (
            2 if self._cause == _SLIPPING else 1
        )  # or it would flicker
        wrong = sum(slip > allowed for _, slip in self._slips)
        return _SLIPPING if wrong > max(0.7 * len(self._slips), 2) else ""
