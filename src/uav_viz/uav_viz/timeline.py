"""A recording as a timeline on the flight's own clock: what happened, and what limited the speed. It needs no ROS."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from uav_core import topics
from uav_core.errors import UavnavError
from uav_core.ros.readers import stamp_of, vector_of
from uav_core.state import NANOSECONDS
from uav_core.statuses import FusionStatus
from uav_viz.playback import parsed
from uav_viz.recording import read_messages

_TOLD = (*topics.VEHICLE_NODES, topics.MISSION, topics.PERCEPTION, topics.REHEARSAL)
_BRIEF = 0.5  # s: a limit that is shorter is only added up, and a gap that is shorter does not end one


@dataclass
class Event:
    time: float  # s since the first odometry
    position: list[float]
    node: str
    message: str
    duration: float | None = None  # s, of a limit on the speed or a stop
    slowest: float | None = None  # m/s that the vehicle fell to meanwhile

    def __str__(self) -> str:
        lasting = f", for {self.duration:.1f} s and down to {self.slowest:.1f} m/s" if self.duration else ""
        place = "({:.1f}, {:.1f}, {:.1f})".format(*self.position)
        return f"{self.time:7.1f} s  {place:<22} {self.node}: {self.message}{lasting}"


def read_timeline(path: Path) -> tuple[list[Event], dict[str, float]]:
    """The events, and the seconds for which each limit held."""
    events: list[Event] = []
    totals: dict[str, float] = {}
    said: dict[str, str] = {}
    limits: dict[str, Event] = {}  # the last spell of each
    now, stamp, position, limit, flown = 0.0, 0, [0.0] * 3, "", False
    for topic, kind, data in read_messages(path):
        if topic == topics.ODOM:
            odometry = parsed(topic, kind, data)
            dt = max(stamp_of(odometry) - stamp, 0) / NANOSECONDS if stamp else 0.0
            now, stamp, position = (
                now + dt,
                stamp_of(odometry),
                vector_of(odometry.pose.pose.position).round(2).tolist(),
            )
            if limit:
                speed, spell = float((vector_of(odometry.twist.twist.linear) ** 2).sum() ** 0.5), limits[limit]
                spell.duration, totals[limit] = round(now - spell.time, 2), totals.get(limit, 0.0) + dt
                spell.slowest = round(speed if spell.slowest is None else min(speed, spell.slowest), 2)
        elif topic == topics.STATUS:
            status = parsed(topic, kind, data)
            if fusion := FusionStatus.read(status):
                flown |= bool(fusion.limit)  # until then, everything is stale
                limit = status.message if (fusion.stopped and flown) or fusion.limit not in ("", "none") else ""
                last = limits.get(limit)
                if limit and not (last and now - last.time - (last.duration or 0.0) < _BRIEF):
                    limits[limit] = Event(round(now, 2), position, status.name, limit, 0.0)
                    events.append(limits[limit])
            elif status.name in _TOLD and status.message != said.get(status.name):
                said[status.name] = status.message
                events.append(Event(round(now, 2), position, status.name, status.message))
    if not stamp:
        raise UavnavError(f"recording {path}: it holds nothing on {topics.ODOM}")
    return [event for event in events if event.duration is None or event.duration >= _BRIEF], totals
