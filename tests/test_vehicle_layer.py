"""The vehicle layer on each simulated autopilot, with odometry that drifts, freezes, lies and resets."""

import math
from dataclasses import replace

import numpy as np
import pytest

from airsim_bridge.levelling import levelled
from support import config_with, state_at
from uav_control.backend import STILL, Backend, Reading
from uav_control.layer import VehicleLayer
from uav_core.errors import UavnavError
from uav_core.geometry import matrix_from_euler
from uav_core.motion import STOP, Command, Point, point_of
from uav_core.settings.autopilots import RESPONSES
from uav_core.state import History, State
from uav_core.statuses import FLYING, LANDED, TAKING_OFF
from uav_core.stopping import stopping_distance
from uav_sim.autopilots import advance_as
from uav_sim.dynamics import Body, attitude, axes

every_autopilot = pytest.mark.parametrize("autopilot", RESPONSES)


class Vehicle(Backend):
    """`drift` is a velocity that its autopilot does not cancel. `lie` changes what its odometry says."""

    estimated = True

    def __init__(self, autopilot="airsim", height=5.0, **settings):
        self.config = config_with(vehicle__autopilot=autopilot, limits__max_speed=3.5, **settings)
        self.body, self.layer = Body.new(), VehicleLayer(self.config, self)
        self.body.z, self.stamp, self.guided, self.armings = height, 10**12, True, 0
        self.drift, self.lie, self.setpoint = np.zeros(3), lambda state: state, (STILL, 0.0)

    def send(self, velocity, yaw_rate, state):
        self.setpoint = (velocity, yaw_rate)

    def begin_takeoff(self, height):
        self.armings += 1

    def state(self):
        body = self.body
        velocity, spin = (
            np.array([body.vx, body.vy, body.vz]),
            np.array([body.roll_rate, body.pitch_rate, body.yaw_rate]),
        )
        return State(self.stamp, np.array(point_of(body)), attitude(body), velocity, spin)

    def blow(self, drift):
        self.drift, self.body.vx, self.body.vy, self.body.vz = (
            np.array(drift),
            *(self.state().velocity + drift - self.drift),
        )

    def fly(self, command, seconds, pilot=None):
        """Returns the true track. `pilot` is a velocity that is flown in place of our setpoint."""
        body, track = self.body, []
        for _ in range(round(seconds * 20)):
            self.layer.step(Reading(self.lie(self.state()), body.z <= 0, self.guided), command)
            velocity, yaw_rate = (pilot, 0.0) if pilot else self.setpoint
            velocity = Point(*(velocity + self.drift))
            if self.config.vehicle.autopilot == "airsim":
                velocity = levelled(velocity, body, axes(body)[2])
            advance_as(self.config, body, velocity, yaw_rate, 0.05, 1.0, math.nan)
            body.z, body.vz = (body.z, body.vz) if body.z > 0 else (0.0, max(body.vz, 0.0))
            self.stamp += 50_000_000
            track.append(point_of(body))
        return np.array(track)


def wander(track):
    return np.linalg.norm(track - track[0], axis=1).max()


@every_autopilot
@pytest.mark.parametrize("command", [None, STOP, Command(0.0, 0.5)], ids=["stop", "zero", "turn"])
@pytest.mark.parametrize("drift", [(0.3, -0.4, 0), (0, 0, 0.5), (0.05, 0, 0)], ids=str)
def test_at_rest_it_keeps_its_place_against_a_drift(autopilot, command, drift):
    vehicle = Vehicle(autopilot)
    vehicle.fly(command, 1)
    vehicle.blow(drift)
    track = vehicle.fly(command, 20)
    assert wander(track) < 0.3 and np.linalg.norm(track[-1] - track[0]) < 0.1


@every_autopilot
def test_in_flight_it_opposes_a_drift_to_the_side(autopilot):
    vehicle = Vehicle(autopilot)
    vehicle.blow((0, 1, 0))
    vehicle.fly(None, 8)
    assert np.ptp(vehicle.fly(Command(2.0, 0.0), 15)[:, 1]) < 0.3


@every_autopilot
@pytest.mark.parametrize("speed", [0.5, 2.0, 3.5])
def test_a_stop_ends_a_climb_too_within_what_the_brake_assumes_even_with_the_drift_behind(autopilot, speed):
    vehicle = Vehicle(autopilot)
    vehicle.blow((0.5, 0, 0))
    start = vehicle.fly(Command(speed, 0.0, speed / 4), 10)[-1]
    track = vehicle.fly(None, 15) - start
    assert track[:, 0].max() < stopping_distance(vehicle.config, speed, 0.0) - 0.1 * speed  # a frame may be that old
    assert track[:, 0].max() - track[-1, 0] < 0.35 and track[:, 2].max() < 0.6 and wander(track[-100:]) < 0.05


LIES = {
    "frozen": lambda first, now: replace(first, stamp=now.stamp),
    "stale": lambda first, now: first,
    "velocity frozen": lambda first, now: replace(now, velocity=first.velocity),
    "dead reckoning": lambda first, now: first.at(now.stamp),
    "not finite": lambda first, now: replace(now, position=now.position * np.nan),
}


@pytest.mark.parametrize("lie", LIES)
@pytest.mark.parametrize("speed", [1.0, 3.5])
def test_a_stop_stops_whatever_the_odometry_claims(lie, speed, monkeypatch):
    vehicle = Vehicle()
    monkeypatch.setattr("time.monotonic", lambda: vehicle.stamp / 1e9)
    start, first = vehicle.fly(Command(speed, 0.0), 6)[-1], vehicle.state()
    vehicle.lie = lambda now: LIES[lie](first, now)
    vehicle.layer.latch(True)
    track = vehicle.fly(Command(speed, 0.0), 20) - start
    assert (
        np.abs(track[:, 0]).max() < max(stopping_distance(vehicle.config, speed, 0.1), 3.5)
        and wander(track[-100:]) < 0.01
    )
    assert vehicle.layer.odometry.fault or vehicle.layer.runaway
    vehicle.lie = lambda now: now
    assert wander(vehicle.fly(None, 5)) < 0.3 and not (vehicle.layer.odometry.fault or vehicle.layer.runaway)


def test_odometry_that_freezes_at_rest_does_not_let_it_fly_off():
    vehicle = Vehicle()
    vehicle.fly(None, 2)
    first = vehicle.state()
    vehicle.lie = lambda now: replace(first, stamp=now.stamp)
    assert wander(vehicle.fly(Command(1.0, 0.0), 10)) < 3.5 and "frozen" in vehicle.layer.odometry.fault


@pytest.mark.parametrize("height", [0.0, 1.0, 30.0])
def test_it_never_climbs_or_sinks_unasked(height):
    vehicle = Vehicle(height=height)
    assert wander(vehicle.fly(None, 10)) < 0.01 and not vehicle.armings
    assert vehicle.layer.phase == (FLYING if height else LANDED)


@every_autopilot
def test_the_emergency_stop_holds_up_a_take_off_and_a_landing(autopilot):
    vehicle = Vehicle(autopilot, height=0.0, vehicle__altitude=12)
    layer = vehicle.layer
    layer.take_off()
    vehicle.fly(None, 3)
    layer.latch(True)
    assert (
        wander(vehicle.fly(Command(1.0, 0.0, 1.0), 40)[60:]) < 0.3 and vehicle.body.z < 9 and layer.phase == TAKING_OFF
    )
    with pytest.raises(UavnavError, match="emergency stop"):
        layer.take_off()
    layer.latch(False)
    assert vehicle.fly(None, 14)[-1] == pytest.approx((0, 0, 12), abs=0.1) and layer.phase == FLYING
    layer.land()
    vehicle.fly(None, 3)
    layer.latch(True)
    assert vehicle.fly(None, 10)[-1, 2] > 9
    layer.land()
    assert vehicle.fly(None, 20)[-1] == pytest.approx((0, 0, 0), abs=0.1) and layer.phase == LANDED


def test_leaving_the_mode_interrupts_and_coming_back_hovers_where_it_is():
    vehicle = Vehicle("px4")
    vehicle.fly(Command(2.0, 0.0), 3)
    vehicle.guided = False
    vehicle.fly(Command(2.0, 0.0), 4, pilot=Point(0.0, 1.0, 1.0))
    assert vehicle.layer.interruptions == 1 and "took control" in vehicle.layer.interruption
    vehicle.fly(Command(2.0, 0.0), 15, pilot=Point(0.0, 0.0, 1e-9))
    vehicle.guided = True
    assert wander(vehicle.fly(STOP, 10)) < 0.1 and vehicle.layer.found_aloft


def test_with_the_mode_unknown_a_vehicle_that_stops_obeying_interrupts_too():
    vehicle = Vehicle()
    vehicle.guided = None
    vehicle.fly(Command(2.0, 0.0), 3)
    assert vehicle.layer.obeying
    vehicle.fly(Command(2.0, 0.0), 6, pilot=Point(0.0, 1.0, 1.0))
    assert vehicle.layer.interruptions == 1
    vehicle.fly(None, 8, pilot=Point(0.0, 1.0, 1.0))
    vehicle.fly(None, 6, pilot=Point(0.0, 0.0, 1e-9))
    assert wander(vehicle.fly(None, 10)) < 0.3


@pytest.mark.parametrize("jump", [(0.4, 0, 0), (-1.9, 0, 0), (0, 0, 0.8), (300, -20, -9)], ids=str)
@pytest.mark.parametrize("speed", [0.0, 3.5])
def test_a_reset_of_the_position_leaves_odom_continuous(jump, speed):
    vehicle = Vehicle()
    vehicle.fly(Command(speed, 0.0), 4)
    vehicle.lie = lambda state: replace(state, position=state.position + jump)
    track = vehicle.fly(Command(speed, 0.0), 3)
    assert vehicle.layer.state.position == pytest.approx(track[-2], abs=0.02) and not vehicle.layer.interruptions
    assert np.ptp(track[:, 1:], axis=0).max() < 0.02


@pytest.mark.parametrize(
    ("estimated", "degrees", "metres"), [(True, 15, 0), (True, -150, 0), (False, 40, 0), (False, 0, 0.8)]
)
def test_a_jump_that_cannot_be_carried_along_interrupts(estimated, degrees, metres):
    vehicle = Vehicle()
    vehicle.estimated = estimated
    vehicle.layer = VehicleLayer(vehicle.config, vehicle)
    vehicle.layer.take_off()
    vehicle.fly(Command(2.0, 0.0), 4)
    turn = matrix_from_euler(0, 0, math.radians(degrees))
    vehicle.lie = lambda state: replace(state, rotation=turn @ state.rotation, position=state.position - (metres, 0, 0))
    vehicle.fly(Command(2.0, 0.0), 1.4)
    assert vehicle.layer.interruptions == 1 and "jumped" in vehicle.layer.interruption and vehicle.body.vx < 0.3


@every_autopilot
@pytest.mark.parametrize("every", [1, 2, 6])
def test_hard_flying_is_never_taken_for_a_jump_or_a_lie(autopilot, every):
    rng, vehicle, history = np.random.default_rng(every), Vehicle(autopilot, 50.0), History()
    for command in rng.uniform((0, -1.05, -1), (8, 1.05, 1), (25, 3)):
        for _ in range(24 // every):
            vehicle.fly(Command(*command), every / 20)
            history.add(vehicle.state())
            assert not vehicle.layer.odometry.fault
    assert history.epoch == vehicle.layer.interruptions == 0 and not vehicle.layer.odometry.shift.any()


@pytest.mark.parametrize("change", [{"x": 0.8}, {"z": 3.1}, {"yaw": 20}])
def test_the_nodes_forget_what_they_knew_after_a_small_jump(change):
    history = History()
    history.add(state_at())
    history.add(state_at(stamp=20_000_000, **change))
    assert history.epoch == 1


@every_autopilot
def test_a_take_off_ends_at_rest_and_at_its_height(autopilot):
    vehicle = Vehicle(autopilot, 0.0)
    vehicle.layer.take_off()
    while vehicle.layer.phase != "flying":
        vehicle.fly(None, 0.05)
    assert np.abs(vehicle.fly(Command(0.3, 0.0, 0.01), 2)[:, 2] - 5).max() < 0.15
