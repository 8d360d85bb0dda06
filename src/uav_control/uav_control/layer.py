"""The vehicle layer's step: from a reading and a command to a setpoint, through take-off, flight, stops and landing."""

from __future__ import annotations

import math

from uav_control.backend import STILL, Backend, Reading
from uav_control.obedience import Obedience
from uav_control.odometry import OdometryCheck
from uav_control.tracking import Tracker, climb_rate, overpowered, restart, track
from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_core.kernel import Array
from uav_core.motion import STOP, Command, Motion, Point, distance, point_of
from uav_core.state import NANOSECONDS, State
from uav_core.statuses import FLYING, LANDED, LANDING, TAKING_OFF

_AT_ALTITUDE = 0.1  # m. The space that is taken to be free at the start lies round where the take-off ends.
_CLIMB_LEAD = 0.5  # s: ArduPilot ends a climb at only 1 m/s^2, and would overshoot
_TAKEOFF_PATIENCE = 20.0  # s beyond twice the climb's own time
_NEAR_ORIGIN = 0.5  # m within which a simulator's reset leaves the vehicle
_OTHER_GROUND = 1.0  # m above or below the origin, from where a simulator's take-off is measured from the ground
_DESCENT, _TOUCHDOWN = 0.7, 1.5  # m/s, and s of not sinking that mean the ground
_PAUSE = 1.5  # s of standing still after an interruption, in which the mission hears of it
_STILL, _PUSH, _RESTING = 0.05, 0.1, 0.3  # m/s
_LONGEST_STEP = 0.2  # s


class VehicleLayer:
    """Call `step` on each new reading and each new command, and at least every `CONTROL_PERIOD`.

    Another thread may call `take_off`, `land` and `latch`, which only leave word for the next step.
    """

    def __init__(self, config: Config, backend: Backend) -> None:
        self.config, self.backend = config, backend
        self.odometry = OdometryCheck(config, backend.estimated)
        self.phase, self.obeying, self.latched = LANDED, False, False
        self.guided = True  # unless the back end knows otherwise
        self.collision = ""  # what has been hit since take-off
        self.interruptions, self.interruption = 0, ""
        self.found_aloft = False  # it was in the air when it became ours, at a height that we did not choose
        self.ground = Point(math.nan, math.nan, math.nan)  # where it last stood
        self._wanted = ""  # a phase that has been asked for, and not yet begun
        self._halted = False  # a take-off or a landing is held up too
        self._resuming = self._ours_to_ground = False
        self._tracker, self._obedience = Tracker.new(), Obedience()
        self._setpoint, self._command = STILL, STOP
        self._target, self._since, self._interrupted_at = 0.0, 0.0, -math.inf  # m, s and s
        self._runaway: Array | None = None  # its velocity when it was found to run away

    @property
    def state(self) -> State | None:
        return self.odometry.state

    @property
    def runaway(self) -> bool:
        """Whether its odometry says that a stop has no effect. It is then sent zeros, and no correction."""
        return self._runaway is not None

    @property
    def paused(self) -> bool:
        """Whether it has just been interrupted."""
        return self.state is not None and 0 <= self.state.stamp / NANOSECONDS - self._interrupted_at < _PAUSE

    def take_off(self) -> None:
        if self.latched:
            raise UavnavError("the emergency stop is latched")
        self._wanted = TAKING_OFF

    def land(self) -> None:
        """Straight down, and blind. It may be asked for during an emergency stop."""
        self._wanted, self._halted = LANDING, False

    def latch(self, latched: bool) -> None:
        self.latched = self._halted = latched

    def resume(self) -> None:
        """The simulator has been reset, or found again, and has dropped our control of the vehicle."""
        self._resuming |= self.phase == FLYING
        self._wanted = self._wanted or {TAKING_OFF: TAKING_OFF, FLYING: TAKING_OFF}.get(self.phase, "")
        self.phase = LANDED

    def step(self, reading: Reading | None, command: Command | None) -> bool:
        """A command of None is a stop. Returns whether `state` is new."""
        last, was_faulty = self.state, bool(self.odometry.fault)
        pushed = self.obeying and self.phase == FLYING and not self.collision and math.hypot(*self._setpoint) > _PUSH
        fresh, state = self.odometry.take(reading and reading.state, pushed), self.state
        if reading is None or state is None or self.odometry.fault:
            self._send(STILL, STOP, None)  # the autopilot's own estimate may still be good
            return False
        motion = state.motion()
        dt = min(max(motion.t - last.stamp / NANOSECONDS, 0.0), _LONGEST_STEP) if last else 0.0
        jumped = last is not None and fresh and state.jumped_from(last)
        if last and jumped:
            self._note_jump(state, last)
        if was_faulty or jumped:
            self._hold_here(motion)
        self._follow_mode(reading, motion)
        self._change_phase(reading._replace(state=state), motion)
        if (flown := self._command_of_phase(reading, motion, command, dt)) is not None:
            self._fly(flown, state, motion, dt)
        return fresh

    def check_collision(self) -> None:
        if self.phase == FLYING and self.state:
            self.collision = self.backend.last_hit(self.state) or self.collision

    def _note_jump(self, state: State, last: State) -> None:
        """What is left of an estimator's resets cannot be carried along: after one in yaw, no frame is right."""
        respawned = math.hypot(*state.position[:2].tolist()) < _NEAR_ORIGIN and state.position[2] < _NEAR_ORIGIN
        if not self.backend.estimated and (state.restarted_since(last) or respawned or self.phase == LANDED):
            self.resume()
        elif self.phase == FLYING:
            what = "heading" if state.swivelled_from(last) else "position"
            self._interrupt(f"the odometry's {what} jumped", state.stamp / NANOSECONDS)

    def _interrupt(self, cause: str, now: float) -> None:
        self.interruption, self._interrupted_at = cause, now
        self.interruptions += 1

    def _hold_here(self, motion: Motion) -> None:
        restart(self._tracker, motion)
        self._runaway = None

    def _follow_mode(self, reading: Reading, motion: Motion) -> None:
        obeying = self._obedience.update(self._command, motion) if reading.guided is None else reading.guided
        if self.obeying and not obeying and self.phase != LANDED:
            self._interrupt("the pilot or the autopilot took control", motion.t)
            self.phase, self._wanted = FLYING, ""
        if reading.guided is False or (reading.guided and not self.obeying):
            self._hold_here(motion)
        self.found_aloft |= not obeying and self.phase == FLYING
        self.obeying, self.guided = obeying, reading.guided is not False

    def _change_phase(self, reading: Reading, motion: Motion) -> None:
        if self.backend.estimated and self.phase in (LANDED, FLYING):  # a person may take off and land too
            self.phase = LANDED if reading.landed else FLYING
        wanted = self._wanted
        adrift = self.phase == LANDED and not reading.landed and motion.z > _OTHER_GROUND  # as after our own restart
        if not wanted or (self._halted and not adrift):
            return
        self._wanted = ""
        if wanted == TAKING_OFF and (self.phase in (LANDED, LANDING) or not self.obeying):
            self._begin_takeoff(reading, motion)
        elif wanted == LANDING and self.phase != LANDED and self.guided:
            self.phase, self._since = LANDING, motion.t

    def _begin_takeoff(self, reading: Reading, motion: Motion) -> None:
        """A vehicle that is in the air already keeps its height: any other would be a blind climb."""
        ground, altitude = motion.z - self.backend.rest_height, self.config.vehicle.altitude
        away = distance(point_of(motion), STILL) > _NEAR_ORIGIN if self._resuming else ground > _NEAR_ORIGIN
        aloft = not reading.landed and (self.backend.estimated or (away and not self._ours_to_ground))
        base = ground if self.backend.estimated or abs(ground) > _OTHER_GROUND else 0.0
        self._target = motion.z if aloft else base + altitude
        self.ground = self.ground if aloft else self._ground_under(motion)
        self.found_aloft = aloft and not self._resuming
        self.phase, self._since, self.collision = TAKING_OFF, motion.t, ""
        self._resuming = self._ours_to_ground = False
        self._hold_here(motion)
        self.backend.begin_takeoff(self._target - motion.z)

    def _ground_under(self, motion: Motion) -> Point:
        return Point(motion.x, motion.y, motion.z - self.backend.rest_height)

    def _command_of_phase(self, reading: Reading, motion: Motion, command: Command | None, dt: float) -> Command | None:
        """None while the back end is busy with the vehicle, or has no use for a setpoint."""
        if self.phase == LANDED:
            self.ground = self._ground_under(motion) if reading.landed else self.ground
            self._hold_here(motion)
            self._send(STILL, STOP, None)
            return None
        if self.phase == FLYING:
            if command is None or self.latched or self.paused or not self.guided:
                return STOP
            # A climb moves the held height, so none is passed on until the vehicle is known to obey.
            return command if self.obeying else command._replace(climb=0.0)
        if self._halted:
            self._since += dt
            return STOP
        return self._climb(reading, motion) if self.phase == TAKING_OFF else self._descend(reading, motion)

    def _climb(self, reading: Reading, motion: Motion) -> Command | None:
        config, target = self.config, self._target
        if motion.t - self._since > _TAKEOFF_PATIENCE + 2 * config.vehicle.altitude / config.control.max_climb_rate:
            cause = self.backend.refusal or f"it is at {motion.z:.1f} m, and not {target:.3g} m"
            self._interrupt(f"the take-off failed: {cause}", motion.t)
            self.phase = LANDED if reading.landed else FLYING
            return STOP
        if not self.backend.lift(reading):
            self._hold_here(motion)
            return None
        if abs(target - motion.z) > _AT_ALTITUDE or abs(motion.vz) > _RESTING:
            ahead = motion.z + motion.vz * _CLIMB_LEAD * self.backend.estimated
            return Command(0.0, 0.0, climb_rate(config, ahead, target))
        self.backend.last_hit(reading.state)  # resting on the ground was one
        self.phase, self._tracker.height, self._tracker.coasting = FLYING, target, 0.0
        return STOP

    def _descend(self, reading: Reading, motion: Motion) -> Command | None:
        running = math.hypot(motion.vx, motion.vy) > 2 * _RESTING
        if running or motion.vz < -0.2 * _DESCENT:
            self._since = motion.t
        if (reading.landed or motion.t - self._since > _TOUCHDOWN) and self.backend.disarm(reading):
            self.phase, self._ours_to_ground = LANDED, True
            return None
        return STOP if running else Command(0.0, 0.0, -_DESCENT)

    def _fly(self, command: Command, state: State, motion: Motion, dt: float) -> None:
        """The loops push against the odometry's velocity, so odometry that lied could keep a stopped vehicle flying."""
        if self._runaway is None:
            setpoint = track(self.config, self._tracker, motion, command, dt) - self.odometry.bias
            if command.speed or command.climb or not overpowered(self._tracker):
                self._send(Point(*setpoint.tolist()), command, state)
                return
            self._runaway = state.velocity
        self._send(STILL, command, None)
        speed = math.hypot(*state.velocity.tolist())
        if speed < _STILL or (speed < _RESTING and math.dist(state.velocity, self._runaway) > _PUSH):
            self._hold_here(motion)

    def _send(self, velocity: Point, command: Command, state: State | None) -> None:
        self._setpoint, self._command = velocity, command
        self.backend.send(velocity, command.yaw_rate if state else 0.0, state)
