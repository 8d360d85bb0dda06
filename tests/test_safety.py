"""The brake, the geofence and the watchdogs, without processes; tests/ros/test_faults.py has the rest."""

import dataclasses
import math

import numpy as np
import pytest

from reckless import AtRandom, crashes, full_speed
from support import config_with, fly, world_with
from uav_core import timeouts
from uav_core.config import Config
from uav_core.kernel import NO_BOUNDS, Motion, new_state
from uav_core.network import dds_environment
from uav_core.outcome import COLLISION, REACHED, TIMEOUT
from uav_core.scan import BEARINGS
from uav_core.timeouts import CommandGate
from uav_fusion.brake import BRAKE, OBSTACLE, SLOW_SENSORS, UNSEEN, brake, take_in
from uav_fusion.watchdog import APF, POLICY, InputWatchdog
from uav_sim.sensors import blank_scan
from uav_sim.shapes import box

CONFIG = Config()
CLEAR, DEGREES = blank_scan(CONFIG), np.degrees(BEARINGS)
WORSE = {"sim__latency": 0.15, "sim__response": 0.7, "sim__depth_noise": 0.02, "sim__frame_loss": 0.05}


def without(scan, low, high):
    return np.where((low < DEGREES) & (high > DEGREES), np.float32(np.nan), scan)


def allowed(scan, state=None, t=0.0, x=0.0, velocity=(0.0, 0.0), period=0.1):
    state = new_state(BRAKE) if state is None else state
    motion = Motion(t, x, 0.0, 0.0, *velocity, 0.0)
    return brake(
        CONFIG, state, take_in(CONFIG, state, scan, motion, period), motion, NO_BOUNDS, period, (3.5, 0.0), 0.0
    )


@pytest.mark.parametrize(
    "settings", [{}, {"apf__enabled": False}, WORSE, {"cameras__active": "front", "cameras__front__fov": 87}], ids=str
)
@pytest.mark.parametrize("steps", [0, 1, 15], ids=["full speed", "random", "random and held"])
def test_reckless_pilots_hit_nothing_and_stay_in_bounds(steps, settings):
    config = config_with(train__worlds=3, **settings)
    assert crashes(config, AtRandom(steps) if steps else full_speed, 130)[:2] == (0, 0)


def test_the_brake_is_not_timid_and_it_is_what_saves_the_vehicle():
    world = world_with([box(31, 0, 2, 100)], goal=(50, 0), time_limit=20)
    config = config_with(mission__use_map=False, apf__enabled=False)
    flown = fly(world, config, full_speed)
    assert np.diff(flown.trace["x"]).max() > 0.33
    assert 0.6 < 30 - flown.trace["x"][-1] < 1.5
    assert flown.trace["x"].max() - flown.trace["x"][-1] < 0.2
    assert fly(world, config.changed({"sim.brake": False}), full_speed).episodes["outcome"][0] == COLLISION


def test_the_bounds_are_a_geofence():
    flown = fly(world_with([], half=20, goal=(0, 15), time_limit=20), config_with(mission__use_map=False), full_speed)
    assert flown.episodes["outcome"][0] == TIMEOUT and 19 < flown.trace["x"].max() < 20


def test_the_policy_and_the_apf_cannot_deadlock_against_the_fence():
    world = world_with([box(20, -7.6, 40, 1)], start=(5, -9.7), yaw=-2, goal=(35, -9), half=60)
    world = dataclasses.replace(world, bounds=(0.0, -10.0, 60.0, 10.0))
    flown = fly(
        world, config_with(mission__use_map=False), lambda observations: np.tile([1, 0.3], (len(observations), 1))
    )
    assert flown.trace["x"].max() > 10 and flown.episodes["outcome"][0] in (REACHED, TIMEOUT)


def test_unknown_is_not_free_but_for_the_take_off_disc():
    assert allowed(CLEAR)[0] == 3.5
    speed, _, reason = allowed(without(CLEAR, -35, 35))
    assert reason == UNSEEN and 0 < speed < 0.6
    state = new_state(BRAKE)
    allowed(without(CLEAR, -180, 180), state)
    assert allowed(without(CLEAR, -180, 180), state, 0.1, x=0.5)[0] == 0


def test_space_seen_free_lasts_a_few_seconds_and_moves_with_odometry():
    state, blind = new_state(BRAKE), without(CLEAR, -35, 35)
    allowed(CLEAR, state)
    assert allowed(blind, state, 1.0, x=3.0)[0] == 3.5
    assert allowed(blind, state, 4.0, x=3.0)[0] < 1.3


def test_an_obstacle_is_remembered_when_its_camera_misses_a_frame():
    state, scan = new_state(BRAKE), np.where(np.abs(DEGREES - 4) < 0.6, np.float32(3), CLEAR)
    seen = allowed(scan, state)
    assert seen[2] == OBSTACLE and allowed(without(CLEAR, -35, 35), state, 0.1)[0] <= seen[0]
    assert allowed(CLEAR, state, 0.2)[0] == 3.5  # it has walked away


def test_side_slip_counts():
    scan = np.where(np.abs(DEGREES - 45) < 3, np.float32(3), CLEAR)
    assert allowed(scan, velocity=(2.8, 0.0))[0] == 3.5
    assert allowed(scan, velocity=(2.0, 2.0))[0] == 0


def test_a_turn_that_is_under_way_counts():
    scan, state = np.where(np.abs(DEGREES + 18) < 1, np.float32(3.4), CLEAR), new_state(BRAKE)
    for yaw_rate, braking in ((0.0, False), (-0.57, True)):
        motion = Motion(0.0, 0.0, 0.0, 0.0, 3.5, 0.0, yaw_rate)
        points = take_in(CONFIG, state, scan, motion, 0.1)
        assert (brake(CONFIG, state, points, motion, NO_BOUNDS, 0.1, (3.5, 0.0), 0.0)[0] < 3.5) == braking


def test_slow_sensors_lower_the_top_speed():
    speed, _, reason = allowed(CLEAR, period=0.2)
    assert reason == SLOW_SENSORS and 1.8 < speed < 2.3


def test_one_narrow_camera_looks_round_before_it_flies():
    config = config_with(cameras__active="front", cameras__front__fov=60)
    assert fly(world_with([box(15, 0, 2, 12)]), config).episodes["outcome"][0] == REACHED


class Clock:
    now = 100.0

    def monotonic(self):
        return self.now


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(timeouts, "time", clock := Clock())
    return clock


def feed(watchdog, clock, t, skip="", scan=CLEAR, command=(1.0, 0.0)):
    clock.now = t
    if skip != "odometry":
        watchdog.odometry(t)
    if skip != "depth":
        watchdog.scan(scan, t)
    for source in {POLICY, APF} - {skip}:
        watchdog.command(source, command, 0.0)


@pytest.mark.parametrize("period", [0.033, 0.1, 0.2, 0.5])
@pytest.mark.parametrize("source", ["odometry", "depth", POLICY, APF])
def test_stale_input_stops_the_vehicle_in_time_and_it_resumes(clock, source, period):
    watchdog = InputWatchdog(CONFIG)
    for step in range(10):
        feed(watchdog, clock, step * period)
    feed(watchdog, clock, 10 * period, skip=source)
    clock.now = 11.1 * period
    assert watchdog.fault() == ""  # one lost frame is no fault
    feed(watchdog, clock, 9 * period + max(0.3, 2.5 * period) - 0.021, skip=source)  # fusion checks every 0.02 s
    assert watchdog.fault() == f"{source} is stale"
    feed(watchdog, clock, 30 * period)
    assert watchdog.fault() == ""


def test_a_quick_simulator_is_timed_by_its_own_clock(clock):
    watchdog = InputWatchdog(CONFIG)
    feed(watchdog, clock, 1.0)
    watchdog.odometry(1.3)
    assert watchdog.fault() == "depth is stale"


def test_one_blind_camera_or_a_nan_command_is_a_fault(clock):
    watchdog = InputWatchdog(CONFIG)
    for step in range(6):
        feed(watchdog, clock, step / 10, scan=without(CLEAR, 35, 105) if step > 2 else CLEAR)
    assert watchdog.fault() == "the left camera sees nothing"
    feed(watchdog, clock, 0.6, command=(math.nan, 0.0))
    assert watchdog.fault() == "the policy's command is not finite"


def test_the_vehicle_obeys_only_fresh_finite_commands(clock):
    held = CommandGate(CONFIG)
    held.take(2.0, 0.1, 10.0, 10.0)
    assert (held.current(10.2), held.current(10.29)) == ((2.0, 0.1), (0, 0))
    for speed, stamp in ((math.inf, 11.0), (2.0, 10.0)):
        held.take(speed, 0.0, stamp, 11.0)
        assert held.current(11.0) == (0, 0)


def test_dds_leaves_loopback_only_when_asked():
    assert dds_environment({"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}, False)
    assert dds_environment({"RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp"}, False) == {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"
    }
    assert not dds_environment({}, True) and not dds_environment({"ROS_STATIC_PEERS": "127.0.0.2"}, False)
