"""Gathering unsynchronised images into frames. A camera, or the odometry, may arrive some way behind the rest."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from typing import Any, NamedTuple

from uav_core.ros.readers import stamp_of
from uav_core.state import NANOSECONDS, History, State
from uav_core.timeouts import StreamTimeout

_PATIENCE = 1.5  # of a camera's periods: how long a frame waits for its image before going without
_QUEUE = 24  # images that may wait for their odometry: a quarter of a second, at 90 Hz
_FURTHEST_APART = 0.3  # s between an image's stamp and the newest odometry's, either way


class Gathered(NamedTuple):
    state: State  # at the newest image's stamp
    images: dict[str, tuple[Any, State]]  # each camera's, with the state at its own stamp


class Synchronizer:
    """A frame is due once each camera that is sending has a new image whose odometry has come."""

    def __init__(self, cameras: Iterable[str], history: History) -> None:
        self._history, self._published = history, -1
        self._waiting: dict[str, deque[Any]] = {name: deque(maxlen=_QUEUE) for name in cameras}
        self._ready: dict[str, tuple[Any, State]] = {}
        self._rates = {name: StreamTimeout(0.0) for name in self._waiting}  # on the cameras' own stamps
        self._heard: dict[str, int] = {}  # the frame's stamp when each camera last had an image ready
        self._newest = -1  # of the images that are or were ready
        self._offsets: dict[str, float] = {}  # s by which each camera's stamps are too far ahead of the odometry

    def add(self, name: str, image: Any) -> None:
        self._rates[name].heard(stamp_of(image) / NANOSECONDS)
        now = self._history.newest
        offset = (stamp_of(image) - now.stamp) / NANOSECONDS if now else 0.0
        if abs(offset) <= _FURTHEST_APART:
            self._offsets.pop(name, None)
            self._waiting[name].append(image)
            return
        # After a gap, one image may overtake its odometry. More are on another clock, and must not wait for their time.
        self._waiting[name].clear()
        if offset > 0 and name not in self._offsets:
            self._waiting[name].append(image)
        self._offsets[name] = offset

    def problems(self) -> dict[str, str]:
        """What is wrong with the timing of each camera that is in no frame."""
        now, found = self._history.newest, {}
        for name, rate in self._rates.items():
            offset = self._offsets.get(name)
            if now is None:
                found[name] = "no image yet" if rate.last is None else "no odometry for the time of its image"
            elif offset and offset > 0:
                found[name] = f"its clock is {offset:.1f} s ahead of the odometry's, or the odometry is that late"
            elif offset:
                found[name] = f"its clock is {-offset:.1f} s behind the odometry's, or its images are that late"
            elif rate.stale(now.stamp / NANOSECONDS - _FURTHEST_APART):
                found[name] = "no image"
        return found

    def take(self) -> Gathered | None:
        """The frame that is due, if any. Call it after each image and each odometry message."""
        for name, queue in self._waiting.items():
            while queue and (found := self._oldest_with_state(queue)):
                self._make_ready(name, *found)
        if self._newest <= self._published:
            return None
        for name, rate in self._rates.items():
            silent = (self._newest - self._heard.setdefault(name, self._newest)) / NANOSECONDS
            if name not in self._ready and silent < _PATIENCE * rate.period:
                return None
        images, self._ready, self._published = self._ready, {}, self._newest
        self._heard |= dict.fromkeys(images, self._newest)
        return Gathered(max((state for _, state in images.values()), key=lambda state: state.stamp), images)

    def _oldest_with_state(self, queue: deque[Any]) -> tuple[Any, State] | None:
        """Take it from the queue, with the images before it, whose odometry will never come."""
        now = self._history.newest
        for index, image in enumerate(queue):
            stamp = stamp_of(image)
            if now and now.stamp - stamp <= _FURTHEST_APART * NANOSECONDS and (state := self._history.at(stamp)):
                for _ in range(index + 1):
                    queue.popleft()
                return image, state
        return None

    def _make_ready(self, name: str, image: Any, state: State) -> None:
        self._newest = self._heard[name] = max(self._newest, state.stamp)
        self._offsets.pop(name, None)
        # An image that just missed its frame is dropped, or cameras that shoot together would stay a frame apart.
        if not state.stamp == self._published == self._newest:
            self._ready[name] = (image, state)
