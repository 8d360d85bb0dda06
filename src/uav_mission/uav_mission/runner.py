"""Flying a whole mission: its goals one after another, then the return and the landing."""

from __future__ import annotations

import json
import math
from dataclasses import replace
from typing import NamedTuple

from uav_core import outcome
from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_core.geometry import wrap
from uav_core.kernel import Array
from uav_core.motion import Command, Motion, Point, between, dot, level_distance, minus, point_of
from uav_core.statuses import MissionStatus
from uav_mission.goals import written
from uav_mission.landing import clear_above, landing_site, line_up, turn_to
from uav_mission.mission import Mission
from uav_mission.plan import Goal, Plan
from uav_perception.space import Spaces

STAGES = GOING, TURNING, WAITING, LINING_UP, LANDING = "going", "turning", "waiting", "lining up", "landing"
_SKIPPABLE = (outcome.UNREACHABLE, outcome.STUCK, outcome.TIMEOUT)
_FACING = math.radians(4)
_PATIENCE = 25.0  # s for a turn, or to line up


class Guidance(NamedTuple):
    waypoint: Point | None = None  # None to stay still
    command: Command | None = None  # to fly in place of the policy's
    speed_limit: float | None = None


class Runner:
    """`leg` flies to one goal, or searches. Time counts only while the vehicle is ours to fly."""

    def __init__(self, config: Config, spaces: Spaces) -> None:
        self.config, self.leg, self._spaces = config, Mission(config, spaces), spaces
        self.plan, self.index, self.stage = Plan(id=""), 0, GOING
        self.outcome: int | None = None  # None until there is a mission
        self.paused = self.held = False  # by the mission's own service; and by a person or the emergency stop
        self.speed: float | None = None  # overrides the goals' own
        self.ground: Point | None = None  # where the vehicle took off
        self.skipped: list[int] = []
        self._goals: list[Goal] = []
        self._elapsed = self._in_stage = 0.0
        self._motion: Motion | None = None
        self._site, self._ending, self._verdict = Point(0.0, 0.0, 0.0), "", outcome.REACHED

    @property
    def active(self) -> bool:
        return self.outcome == outcome.FLYING

    def start(self, plan: Plan, first: int = 0) -> None:
        """It replaces whatever the vehicle was doing, unless it is refused. Its goals must be in odom."""
        plan.check(self.config)
        goals = [*plan.goals, *[Goal(0.0, 0.0)] * plan.return_home]  # home is put in when its turn comes
        if plan.search is not None:
            self.leg.search(plan.search, self._home()[:2])
        self.plan, self._goals, self.outcome, self.skipped = plan, goals, outcome.FLYING, []
        self.paused, self.speed, self._elapsed, self._verdict = False, None, 0.0, outcome.REACHED
        self.index, self.stage = -1, GOING
        if plan.search is None:
            self._begin(first)

    def end(self, ending: int, cause: str = "") -> None:
        """A collision spoils even a mission that is over."""
        if self.active or ending == outcome.COLLISION:
            self.leg.halt()
            self.outcome, self._ending, self.paused = ending, self.leg.words_for(ending, cause), False

    def cancel(self) -> None:
        self._check_under_way()
        self.end(outcome.CANCELLED)

    def pause(self, paused: bool) -> None:
        self._check_under_way()
        self.paused = paused

    def _check_under_way(self) -> None:
        if not self.active:
            raise UavnavError("no mission is under way")
        if self.stage == LANDING:
            raise UavnavError("it is landing, which only the emergency stop can hold")

    def note_landed(self) -> None:
        if self.active and self.stage in (LINING_UP, LANDING):
            self._finish("landed")

    def step(self, scan: Array, motion: Motion, new_map: bool) -> Guidance:
        """Call it once the model of space has taken in a frame."""
        leg, last, self._motion = self.leg, self._motion, motion
        leg.held = self.held or self.paused
        leg.nav.paused |= self.paused
        if self.active and last and not new_map and not leg.held and (leg.steerable or self.stage == LANDING):
            dt = min(motion.t - last.t, 1.0)
            self._elapsed, self._in_stage = self._elapsed + dt, self._in_stage + dt
        waypoint = leg.step(scan, motion, new_map)
        if not self.active or self.paused or not leg.steerable:
            return Guidance()
        if self.stage == GOING and (leg.outcome != outcome.FLYING or (self._passes_through() and leg.nav.arrived > 0)):
            self._leg_ended()
            if self.active and self.stage == GOING:  # so that no frame passes with a stop
                waypoint = leg.step(scan, motion, False)
        if self.active and self.stage == GOING:
            own = self._goals[self.index].speed if self.index >= 0 else None
            return Guidance(waypoint and self._carried_on(waypoint, motion), leg.recovery, self.speed or own)
        command = self._manoeuvre(motion) if self.active else None
        return Guidance(Point(motion.x, motion.y, math.nan), command, self.speed) if command else Guidance()

    def _home(self) -> Point:
        return self.ground or Point(0.0, 0.0, 0.0)

    def _returning(self) -> bool:
        return self.plan.return_home and self.index == len(self._goals) - 1

    def _passes_through(self) -> bool:
        return 0 <= self.index < len(self._goals) - 1 and not self._goals[self.index].stops

    def _begin(self, index: int) -> None:
        self.index = min(index, len(self._goals) - 1)
        if index >= len(self._goals):
            self.leg.halt()
            self._enter(LINING_UP) if self.plan.land else self._finish("reached the target")
            self._site = Point(math.nan, math.nan, math.nan)
            return
        if self._returning():
            x, y, z = self._home()
            self._goals[index] = Goal(x, y, z + self.config.vehicle.altitude if self.leg.nav.has_climbed else None)
        self._enter(GOING)
        self.leg.go_to(self._goals[index].point)

    def _enter(self, stage: str) -> None:
        self.stage, self._in_stage = stage, 0.0

    def _leg_ended(self) -> None:
        ending, words = self.leg.outcome or outcome.REACHED, self.leg.words()
        if self.index < 0 and ending in (outcome.REACHED, outcome.NOT_FOUND) and (self._goals or self.plan.land):
            self._verdict = ending
            self._begin(0)
        elif ending == outcome.REACHED and self.index >= 0:
            self._enter(TURNING) if self._goals[self.index].stops else self._begin(self.index + 1)
        elif ending in _SKIPPABLE and self.plan.skip_unreachable and self.index >= 0 and not self._returning():
            self.skipped.append(self.index)
            self._verdict = outcome.UNREACHABLE
            self._begin(self.index + 1)
        else:
            self.outcome, self._ending = ending, f"{self._name(self.index)}: {words}" if len(self._goals) > 1 else words

    def _finish(self, words: str) -> None:
        missed = ", ".join(map(self._name, self.skipped))
        if missed or self._verdict == outcome.NOT_FOUND:
            words = f"{'landed' if self.plan.land else 'done'}, but " + (
                f"could not reach {missed}" if missed else "the target was not found"
            )
        self.outcome, self._ending = self._verdict, words

    def _carried_on(self, waypoint: Point, motion: Motion) -> Point:
        """The vehicle slows for a near waypoint, so one at a goal that it passes straight through is moved out."""
        here, goal = point_of(motion), point_of(self.leg.nav.goal)
        if not self._passes_through() or level_distance(waypoint, goal) > 1e-6:
            return waypoint
        following = (
            self._home()
            if self.plan.return_home and self.index == len(self._goals) - 2
            else self._goals[self.index + 1].point
        )
        near, onward = level_distance(here, goal), level_distance(goal, following)
        cos = dot(minus(goal, here)._replace(z=0.0), minus(following, goal)._replace(z=0.0)) / max(near * onward, 1e-6)
        further = max(cos, 0.0) ** 2 * min(onward, max(self.config.mission.lookahead - near, 0.0))
        return between(here, waypoint, 1 + further / max(near, 0.5))

    def _manoeuvre(self, motion: Motion) -> Command | None:
        if self.stage == TURNING:
            heading = self._goals[self.index].heading
            off = 0.0 if heading is None else wrap(math.radians(heading) - motion.yaw)
            turning = abs(off) > _FACING or abs(motion.yaw_rate) > 0.15
            if (turning or math.hypot(motion.vx, motion.vy) > 0.4) and self._in_stage < _PATIENCE:
                return turn_to(motion.yaw + off, motion)
            self._enter(WAITING)
        if self.stage == WAITING and self._in_stage >= self._goals[self.index].wait:
            self._begin(self.index + 1)
        return self._line_up(motion) if self.active and self.stage == LINING_UP else None

    def _line_up(self, motion: Motion) -> Command | None:
        if math.isnan(self._site.x) and math.hypot(motion.vx, motion.vy) > 0.4 and self._in_stage < _PATIENCE:
            return None
        site = self._choose_site(point_of(motion)) if math.isnan(self._site.x) else self._site
        if site is None or self._in_stage > _PATIENCE:
            cause = "it cannot get over the site" if site else "no ground here has been seen to be clear and level"
            self.end(outcome.NO_LANDING_SITE, cause)
            return None
        self._site, command = site, line_up(site, motion)
        if command is None and math.hypot(motion.vx, motion.vy) < 0.3:
            self._enter(LANDING)
        return command

    def _choose_site(self, here: Point) -> Point | None:
        config, ground = self.config, self.ground
        near = ground and level_distance(here, ground) <= config.mission.goal_radius + 1
        if ground and near and here.z - ground.z <= config.vehicle.altitude + config.mission.goal_radius:
            return ground if clear_above(config, self._spaces, ground, here.z) else None
        return landing_site(config, self._spaces, here)

    def _name(self, index: int) -> str:
        if self.plan.return_home and index == len(self._goals) - 1:
            return "the take-off point"
        return f"goal {index + 1} ({written(round(value, 1) for value in self._goals[index].point)})"

    def words(self) -> str:
        """For people."""
        if self.outcome is None:
            return "waiting for a goal"
        if not self.active or self.paused:
            return "paused" if self.paused else self._ending
        if self.stage in (LINING_UP, LANDING):
            return "landing" if self.stage == LANDING else "lining up to land"
        if self.index < 0 or (self.stage == GOING and len(self.plan.goals) == len(self._goals) == 1):
            return self.leg.words()
        return f"{'flying to' if self.stage == GOING else self.stage + ' at'} {self._name(self.index)}"

    def status(self) -> MissionStatus:
        if self.outcome is None:
            return MissionStatus()
        finds = self.leg.finds.confirmed if self.plan.search is not None else []
        rows = [[*(round(value, 2) for value in (*find.place, find.time)), find.sightings] for find in finds]
        return replace(
            self.leg.status(),
            id=self.plan.id,
            outcome=outcome.OUTCOMES[self.outcome],
            stage=self.stage,
            paused=self.paused,
            index=max(self.index, 0),
            count=len(self._goals),
            skipped=",".join(map(str, self.skipped)),
            time=round(self._elapsed, 1),
            targets=json.dumps(rows) if rows else "",
        )
