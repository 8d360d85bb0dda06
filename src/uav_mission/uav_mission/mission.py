"""One leg of a mission, to a goal or in search of a target, and its outcome."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from uav_core import outcome
from uav_core.config import Config
from uav_core.kernel import Array
from uav_core.motion import Command, Motion, Point, command_from, goal_distance, inside, point_of
from uav_core.scan import BINS
from uav_core.statuses import MissionStatus
from uav_core.struct import tuple_dtype
from uav_core.warm_up import warm_up
from uav_mission.goals import check_goal, written
from uav_mission.navigator import NO_PROGRESS, set_goal
from uav_mission.navigators import Navigators
from uav_mission.search.coverage import area_of, corners_of, extent_of, share_seen
from uav_mission.search.detections import add_detection
from uav_mission.search.finds import SAME_TARGET, Finds
from uav_mission.search.searcher import Searcher
from uav_mission.search.state import OVER, PHASES
from uav_perception.free_space import follow_take_off
from uav_perception.space import Spaces
from uav_perception.sweep import GEOFENCE, OBSTACLE, UNSEEN

_ENDINGS = {
    outcome.REACHED: "reached the target",
    outcome.COLLISION: "collided",
    outcome.OUT_OF_BOUNDS: "left the bounds",
    outcome.TIMEOUT: "ran out of time",
    outcome.UNREACHABLE: "the goal cannot be reached from ({place}): obstacles close it off",
    outcome.NOT_FOUND: "target not found",
    outcome.ABORTED: "aborted at ({place}): {cause}",
    outcome.CANCELLED: "cancelled at ({place})",
    outcome.NO_LANDING_SITE: "hovering at ({place}), and not landing: {cause}",
    outcome.STUCK: f"stuck at ({{place}}) for {NO_PROGRESS:g} s: {{cause}}",
}
_CAUSES = {
    OBSTACLE: "obstacles leave no room for the vehicle and its margin",
    UNSEEN: "the way on leads through space that the cameras cannot see",
    GEOFENCE: "the way on leads out of the bounds",
}
_NO_CAUSE = "the way is open, but the policy or the vehicle does not take it"


class Mission:
    """`spaces` holds the one vehicle's model of space."""

    def __init__(self, config: Config, spaces: Spaces) -> None:
        self.config, self.navigators = config, Navigators(config, spaces)
        self.nav = self.navigators.states[0]
        self.nav.fence = config.mission.fence()
        self.searcher: Searcher | None = None
        self.finds = Finds(config.search.confirmations)
        self.outcome: int | None = None  # None until there is something to do
        self.elapsed = 0.0  # s
        self.held = False  # a person has the vehicle, or has stopped it, so that the time does not count
        self.steerable = True  # false on the ground, in a take-off or a landing, and while a person flies
        self._last: Motion | None = None
        self._ending = ""
        warm_up(lambda: self._update(np.zeros(BINS, np.float32), Motion(), False))

    def search(self, settings: Mapping[str, object], start: tuple[float, ...]) -> None:
        """`settings` are of the section `search`. If nothing is found, it ends at `start`."""
        config = self.config.changed({f"search.{key}": value for key, value in settings.items()})
        corners, place = corners_of(config), (start[0], start[1])
        searcher = Searcher(self.navigators, extent_of(corners, place))
        seconds = config.mission.time_limit or area_of(corners) / config.search.area_rate
        searcher.begin(0, corners, place, seconds, config.search.last_known)
        self.searcher, self.outcome, self.elapsed, self.nav.active = searcher, outcome.FLYING, 0.0, False
        self.finds = Finds(config.search.confirmations)
        warm_up(lambda: self._update(np.zeros(BINS, np.float32), Motion(), False))

    def go_to(self, goal: Point) -> None:
        """A goal replaces whatever the vehicle was doing, a search included."""
        check_goal(self.config, goal)
        set_goal(self.nav, goal)
        self.searcher, self.outcome, self.elapsed = None, outcome.FLYING, 0.0

    def detect(self, point: Point) -> None:
        if not self.searcher or not inside(self.config.mission.fence(), point._replace(z=math.nan)):
            return
        candidates, wanted = self.searcher.candidates[0], self.config.search.targets
        if wanted == 1 or not self.finds.add(point, self.elapsed):
            add_detection(candidates, point.x, point.y)
            return
        # A listed target needs no more checking.
        candidates["hits"] *= np.hypot(candidates["x"] - point.x, candidates["y"] - point.y) > SAME_TARGET
        if 0 < wanted <= len(self.finds.confirmed):
            self.searcher.states["time_left"] = 0.0

    def halt(self) -> None:
        self.nav.active = False
        self.outcome = outcome.CANCELLED if self.outcome == outcome.FLYING else self.outcome
        if self.searcher:
            self.searcher.states["phase"] = OVER

    def words_for(self, ending: int, cause: str = "") -> str:
        place = written(round(value, 1) + 0.0 for value in point_of(self._last or Motion()))
        return _ENDINGS[ending].format(place=place, cause=cause or _CAUSES.get(self.nav.recovery.limit, _NO_CAUSE))

    def _end(self, ending: int) -> None:
        if self.outcome == outcome.FLYING:
            self.halt()
            self.outcome, self._ending = ending, self.words_for(ending)
            if ending == outcome.NOT_FOUND and (count := len(self.finds.confirmed)):
                self.outcome = outcome.REACHED if count >= self.config.search.targets else ending
                self._ending = f"found {count} target{'s' * (count > 1)}"

    def step(self, scan: Array, motion: Motion, new_map: bool) -> Point | None:
        """Call it once the model of space has taken in a frame. Returns the waypoint; None to stay still."""
        last, self._last = None if new_map else self._last, motion
        if self.outcome == outcome.FLYING and last and self.steerable and not self.held:
            self.elapsed += min(motion.t - last.t, 1.0)
        self.nav.started &= not new_map
        if not self.steerable:
            follow_take_off(self.config, self.navigators.spaces.summaries[0].history, motion, 0.0)
            return None
        self._update(scan, motion, True)
        ending, fence = (
            int((self.searcher.states[0] if self.searcher else self.nav).outcome),
            self.config.mission.fence(),
        )
        if ending != outcome.FLYING:
            self._end(ending)
        elif last and inside(fence, point_of(last)) and not inside(fence, point_of(motion)):
            self._end(outcome.OUT_OF_BOUNDS)
        elif not self.searcher and 0 < self.config.mission.time_limit < self.elapsed:
            self._end(outcome.TIMEOUT)
        return point_of(self.nav.waypoint) if self.outcome == outcome.FLYING and not self.nav.hold else None

    def _update(self, scan: Array, motion: Motion, fresh: bool) -> None:
        inputs = np.array([motion], tuple_dtype(Motion)), np.array([fresh])
        if self.searcher:
            self.searcher.update(scan[None], *inputs)
        self.navigators.update(*inputs)

    @property
    def recovery(self) -> Command | None:
        """What to fly in place of the policy's command, if anything."""
        return command_from(self.nav.recovery.command) if self.nav.recovery.active and self.steerable else None

    def words(self) -> str:
        if self.outcome != outcome.FLYING:
            return self._ending
        return PHASES[self.searcher.states[0].phase] if self.searcher else "flying to the goal"

    def status(self) -> MissionStatus:
        if self.outcome is None:
            return MissionStatus()
        goal = point_of(self.nav.goal)
        left = goal_distance(point_of(self._last), goal) if self._last else math.nan
        covered = round(share_seen(self.searcher.cells[0]), 4) if self.searcher else math.nan
        x, y, z = (round(value, 2) for value in goal)
        return MissionStatus(distance=round(left, 2), goal_x=x, goal_y=y, goal_z=z, covered=covered)
