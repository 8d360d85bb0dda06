"""The brake, the geofence and the watchdogs, without processes; tests/ros/test_faults.py has the rest."""

import dataclasses
import math
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

from reckless import SPATIAL_WORLDS, AtRandom, crashes, full_speed, random_config
from support import Perceiver, config_with, fly, shots_of, state_at, world_with
from uav_control.gate import CommandGate
from uav_core import timeouts
from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_core.motion import STOP, Bounds, Command, Point
from uav_core.network import dds_environment
from uav_core.outcome import COLLISION, REACHED, TIMEOUT
from uav_fusion.brake import SLOW_SENSORS
from uav_fusion.step import FusionState, Inputs, fuse_one
from uav_fusion.watchdog import APF, POLICY, InputWatchdog
from uav_perception.sweep import OBSTACLE, UNSEEN
from uav_sim.shapes import box, cylinder

CONFIG = Config()
WORSE = {"sim__latency": 0.15, "sim__response": 0.7, "sim__depth_noise": 0.02, "sim__frame_loss": 0.05}


class Brake(Perceiver):
    """What fusion makes of a wish for full speed, frame after frame."""

    def allows(self, world=(), t=0.0, dead=(), period=0.1, climb=0.0, speed=3.5, **state):
        state, fusion = state_at(stamp=round(t * 1e9), **state), FusionState.new()
        shots = shots_of(self.config, list(world), state)
        self.take({name: shot for index, (name, shot) in enumerate(shots.items()) if index not in dead}, state)
        fusion.sent = wish = Command(speed, 0.0, climb)
        inputs = Inputs(wish, wish, STOP, False, Point(50.0, 0.0, 5.0), False)
        self.limit = fuse_one(self.record, fusion, self.spaces, inputs, state.motion(), Bounds(), period)
        self.climb = fusion.sent.climb
        return fusion.sent.speed

    def approach(self, world, **last):
        """From 10 m back to the origin."""
        for step in range(-40, 0):
            self.allows(world, step / 14, x=step / 4)
        return self.allows(world, **last)


@pytest.mark.parametrize(
    "settings", [{}, {"apf__enabled": False}, WORSE, {"cameras__active": "front", "cameras__front__fov": 87}], ids=str
)
@pytest.mark.parametrize("steps", [0, 1, 15], ids=["full speed", "random", "random and held"])
def test_reckless_pilots_hit_nothing_and_stay_in_bounds(steps, settings):
    config = config_with(train__worlds=3, **settings)
    assert crashes(config, AtRandom(steps) if steps else full_speed, 130)[:2] == (0, 0)


@pytest.mark.parametrize("seed", range(12))
def test_no_accepted_settings_void_the_brake(seed):
    config = random_config(np.random.default_rng(seed), config_with(train__worlds=1))
    for act in (full_speed, AtRandom(15)):
        assert crashes(config, act, 4, "forest,city", 20)[:2] == (0, 0), config.overrides()


@pytest.mark.parametrize("setting", [{"max_acceleration": 1}, {"velocity_gain": 0.5}, {"autopilot_gain": 2.5}], ids=str)
def test_the_brake_follows_a_weaker_vehicle(setting):
    config = config_with(train__worlds=3, **{f"control__{key}": value for key, value in setting.items()})
    assert crashes(config, full_speed, 60)[:2] == (0, 0)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"control__max_acceleration": 1, "safety__deceleration": 1.6}, "lower safety.deceleration"),
        ({"limits__max_speed": 10, "safety__deceleration": 7}, "lower safety.deceleration"),
        ({"safety__timeout": 2, "safety__latency": 0.6}, "raise safety.latency"),
        ({"control__autopilot_gain": 0.3}, "swing"),
        ({"safety__margin": 0.05}, "safety.margin must be at least"),
        ({"perception__self_radius": 2}, "hide real obstacles"),
        ({"cameras__front__yaw": 90}, "no camera looks ahead"),
    ],
)
def test_settings_that_contradict_the_brake_are_refused(settings, cause):
    with pytest.raises(UavnavError, match=cause):
        fly(world_with([]), config_with(**settings))


@pytest.mark.parametrize("climbs", [False, True])
@pytest.mark.parametrize("steps", [0, 15], ids=["full speed", "random and held"])
def test_reckless_pilots_hit_no_beam_low_wall_slope_or_branch(steps, climbs):
    act = AtRandom(steps, climbs) if steps else partial(full_speed, climbs=climbs)
    assert crashes(config_with(train__worlds=2), act, 16, SPATIAL_WORLDS, 20)[:2] == (0, 0)


@pytest.mark.parametrize("speed", [0.3, 1.0, 3.5])
@pytest.mark.parametrize(("base", "height"), [(5.3, 0.5), (5.45, 0.15), (0, 4.7), (4.45, 0.1)], ids=str)
def test_a_lintel_or_a_low_wall_is_not_forgotten_when_it_leaves_the_image(base, height, speed):
    world = world_with([box(8, 0, 0.4, 200, height=height, base=base)], time_limit=32)
    flown = fly(world, config_with(mission__use_map=False, apf__enabled=False, limits__max_speed=speed), full_speed)
    assert flown.episodes["outcome"][0] != COLLISION and 6 < flown.trace["x"].max() < 7.5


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
    world = dataclasses.replace(world, bounds=Bounds(0.0, -10.0, 60.0, 10.0))
    flown = fly(
        world, config_with(mission__use_map=False), lambda observations: np.tile([1, 0.3], (len(observations), 1))
    )
    assert flown.trace["x"].max() > 10 and flown.episodes["outcome"][0] in (REACHED, TIMEOUT)


def test_unknown_is_not_free_but_for_the_take_off_disc():
    assert Brake(CONFIG).allows() == 3.5
    brake = Brake(CONFIG)
    assert 0 < brake.allows(dead=[1]) < 0.6 and brake.limit == UNSEEN
    assert brake.allows(t=0.1, dead=[0, 1, 2], x=0.5) == 0


def test_space_seen_free_lasts_a_few_seconds_and_moves_with_odometry():
    brake = Brake(CONFIG)
    brake.allows()
    assert brake.allows(t=1.0, dead=[1], x=3.0) == 3.5
    assert brake.allows(t=4.0, dead=[1], x=3.0) < 2.3


def test_an_obstacle_is_remembered_when_its_camera_misses_a_frame():
    brake = Brake(CONFIG)
    seen = brake.allows([cylinder(3.2, 0.6, 0.05)])
    assert brake.limit == OBSTACLE and brake.allows(t=0.1, dead=[1]) <= seen < 2
    assert brake.allows(t=0.2) == 3.5  # it has walked away


def test_side_slip_counts():
    post = [cylinder(2.2, 2.2, 0.15)]
    assert Brake(CONFIG).approach(post, velocity=(2.8, 0, 0)) == 3.5
    assert Brake(CONFIG).approach(post, velocity=(2, 2, 0)) == 0


def test_a_turn_that_is_under_way_counts():
    post = [cylinder(3.3, -1.1, 0.06)]
    assert Brake(CONFIG).approach(post, velocity=(3.5, 0, 0)) == 3.5
    assert Brake(CONFIG).approach(post, velocity=(3.5, 0, 0), yaw_rate=-33) < 3.5


def test_a_climb_goes_only_where_no_roof_is():
    brake, cruise = Brake(CONFIG), {"climb": 0.8, "velocity": (3.5, 0, 0)}
    assert brake.approach([], **cruise) == 3.5 and brake.climb == 0.8
    brake = Brake(CONFIG)
    assert brake.approach([box(0, 0, 60, 60, height=0.2, base=5.9)], **cruise) == 3.5 and brake.climb == 0


@pytest.mark.parametrize(("speed", "moving"), [(3.5, 3.5), (0.4, 3.5), (3.5, 0.0)])
def test_a_policy_dives_no_steeper_than_a_route_whether_it_is_slowing_or_starting(speed, moving):
    brake = Brake(CONFIG)
    brake.approach([], climb=-2.0, speed=speed, velocity=(moving, 0, 0))
    assert brake.climb == pytest.approx(-math.tan(math.radians(15)) * min(speed, moving + 0.2))


def test_slow_sensors_lower_the_top_speed():
    brake = Brake(CONFIG)
    assert 1.8 < brake.allows(period=0.2) < 2.3 and brake.limit == SLOW_SENSORS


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


def feed(watchdog, clock, t, skip="", cameras=CONFIG.cameras.active, command=STOP):
    clock.now = t
    if skip != "odometry":
        watchdog.odometry(t)
    if skip != "depth":
        watchdog.frame(t, cameras)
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
        feed(watchdog, clock, step / 10, cameras=CONFIG.cameras.active[step > 2 :])
    assert watchdog.fault() == "the left camera sees nothing"
    feed(watchdog, clock, 0.6, command=Command(1.0, 0.0, math.nan))
    assert watchdog.fault() == "the policy's command is not finite"


def test_the_vehicle_obeys_only_fresh_finite_commands(clock):
    held = CommandGate(CONFIG)
    held.take(Command(2.0, 0.1, 0.5), 10.0, 10.0)
    assert (held.current(10.2), held.current(10.29)) == ((2.0, 0.1, 0.5), None)
    for speed, stamp in ((math.inf, 11.0), (2.0, 10.0)):
        held.take(Command(speed, 0.0), stamp, 11.0)
        assert held.current(11.0) is None


def test_dds_leaves_loopback_only_when_asked():
    assert dds_environment({"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}, False)
    assert dds_environment({"RMW_IMPLEMENTATION": "rmw_other"}, False) == {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    assert (
        dds_environment({"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}, True)["ROS_AUTOMATIC_DISCOVERY_RANGE"]
        == "SUBNET"
    )
    assert not dds_environment({"RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp", "CYCLONEDDS_URI": "mine.xml"}, False)
    assert not dds_environment({}, True) and not dds_environment({"ROS_STATIC_PEERS": "127.0.0.2"}, False)


def test_a_socket_that_cyclone_opens_on_every_interface_is_confined_to_loopback():
    script = """
import os, socket
from uav_core.network import confine_cyclone, dds_environment
os.environ.update(dds_environment({"RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp"}, False))
unbound = socket.socket(type=socket.SOCK_DGRAM)  # its address is 0.0.0.0, though it has no port to be reached at
confine_cyclone()
print(unbound.getsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, 16), open(os.environ["CYCLONEDDS_URI"]).read())
"""
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert said.startswith("b'lo") and 'NetworkInterface address="127.0.0.1"' in said
