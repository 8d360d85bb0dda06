"""The vehicle's state in three dimensions, and its recent history."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from uav_core.geometry import wrap
from uav_core.kernel import Array
from uav_core.motion import Motion

NANOSECONDS = 1_000_000_000
_CLOCK_JUMP = NANOSECONDS // 2  # a stamp this far behind the last is a new clock, and not a late message
_EXTRAPOLATION = 0.06  # s that odometry may be behind a frame
_TELEPORT, _SWIVEL = 0.5, 0.1  # m and rad that motion does not explain, and that make a jump
_JITTER = 0.04  # s by which a stamp may be wrong
_QUICKEST_TURN = 1.5  # rad/s, of which the odometry's own rate may say nothing


@dataclass(frozen=True)
class State:
    stamp: int  # ns
    position: Array  # m, in odom
    rotation: Array  # from base_link to odom
    velocity: Array  # m/s, in odom
    spin: Array  # rad/s, about the body's axes

    @property
    def yaw(self) -> float:
        return math.atan2(self.rotation[1, 0], self.rotation[0, 0])

    def motion(self) -> Motion:
        (x, y, z), (vx, vy, vz) = self.position.tolist(), self.velocity.tolist()
        return Motion(self.stamp / NANOSECONDS, x, y, z, self.yaw, vx, vy, vz, float(self.spin[2]))

    def finite(self) -> bool:
        parts = (self.position, self.rotation[0], self.velocity, self.spin)
        return math.isfinite(sum(sum(part.tolist()) for part in parts))

    def at(self, stamp: int) -> State:
        """This state carried a moment forwards or back."""
        if stamp == self.stamp:
            return self
        dt = (stamp - self.stamp) / NANOSECONDS
        x, y, z = self.spin * dt
        turn = np.array([[1, -z, y], [z, 1, -x], [-y, x, 1]])
        return replace(self, stamp=stamp, position=self.position + self.velocity * dt, rotation=self.rotation @ turn)

    def restarted_since(self, earlier: State) -> bool:
        """Whether the clock was reset between the two."""
        return self.stamp < earlier.stamp - _CLOCK_JUMP

    def slip_from(self, earlier: State) -> Array:
        """From where the velocity would have taken the vehicle to where it is (m)."""
        dt = (self.stamp - earlier.stamp) / NANOSECONDS
        return self.position - earlier.position - (self.velocity + earlier.velocity) * (dt / 2)

    def shifted_from(self, earlier: State, least: float = _TELEPORT) -> bool:
        """Whether the position has jumped by more than `least` metres."""
        dt = abs(self.stamp - earlier.stamp) / NANOSECONDS
        speeds = [math.hypot(*state.velocity.tolist()) for state in (self, earlier)]
        # The velocity at the two ends says little of that in between, and less the longer the gap.
        slack = max(speeds) * _JITTER + abs(speeds[0] - speeds[1]) * dt / 2 + min(2.5 * dt, 3.0) * dt
        return math.hypot(*self.slip_from(earlier).tolist()) > least + slack

    def swivelled_from(self, earlier: State) -> bool:
        """Whether the heading has jumped."""
        dt, rate = (self.stamp - earlier.stamp) / NANOSECONDS, float(self.spin[2] + earlier.spin[2]) / 2
        slack = max(abs(rate) * 0.1, _QUICKEST_TURN * abs(dt))
        return abs(wrap(self.yaw - earlier.yaw - rate * dt)) > _SWIVEL + slack

    def jumped_from(self, earlier: State) -> bool:
        """Whether the clock, the position or the heading was reset between the two."""
        return self.restarted_since(earlier) or self.shifted_from(earlier) or self.swivelled_from(earlier)


class History:
    """The last few seconds of odometry. `epoch` counts the resets, after which nothing remembered holds."""

    def __init__(self) -> None:
        self.epoch = 0
        self._states: deque[State] = deque(maxlen=400)

    @property
    def newest(self) -> State | None:
        return self._states[-1] if self._states else None

    def add(self, state: State) -> bool:
        """Keep a state, unless it is not finite or not new."""
        if not state.finite():
            return False
        if self._states and state.jumped_from(self._states[-1]):
            self._states.clear()
            self.epoch += 1
        if self._states and state.stamp <= self._states[-1].stamp:
            return False
        self._states.append(state)
        return True

    def at(self, stamp: int) -> State | None:
        """The state at a frame's stamp; None if there is none close enough, or none yet."""
        nearest = None
        for state in reversed(self._states):
            if nearest is not None and abs(state.stamp - stamp) >= abs(nearest.stamp - stamp):
                break
            nearest = state
        if nearest is None or abs(nearest.stamp - stamp) > _EXTRAPOLATION * NANOSECONDS:
            return None
        return nearest.at(stamp)
