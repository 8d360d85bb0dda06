"""A top speed of 10 m/s, with nothing else set."""

import contextlib
import math

import numpy as np
import pytest

from airsim_bridge.backend import AirsimBackend
from airsim_bridge.client import at_address, connect
from airsim_bridge.standby import Standby
from reckless import AtRandom, crashes, full_speed
from support import config_with, fly, world_with
from uav_control.layer import VehicleLayer
from uav_core.brake_check import check_brake
from uav_core.config import Config, make_config
from uav_core.motion import Command, Motion
from uav_core.outcome import REACHED
from uav_core.stopping import stopping_distance
from uav_perception.crossings import run_to_crossing
from uav_perception.tracks import Tracks
from uav_sim.airsim.background import serving
from uav_sim.catalogue import load_world
from uav_sim.shapes import cylinder
from uav_training.track_figures import least_clearances, rms_jerks

FAST = config_with(limits__max_speed=10)
OPEN = world_with([], goal=(150, 0), half=200)


def top_speed(config):
    return np.diff(fly(OPEN, config).trace["x"]).max() * 10


@pytest.mark.parametrize("speed", np.arange(4, 10.1, 0.5))
@pytest.mark.parametrize(
    "other", [{}, {"vehicle.radius": 1}, {"sim.response": 0.7}, {"vehicle.autopilot": "ardupilot"}], ids=str
)
def test_every_top_speed_gives_settings_under_which_the_brake_holds(speed, other):
    config = make_config({"limits.max_speed": speed, **other})
    check_brake(config)
    assert make_config(config.overrides()) == config


def test_it_reaches_its_top_speed_and_less_with_poorer_cameras_or_a_weaker_vehicle():
    assert top_speed(FAST) > 9.6
    assert 6 < top_speed(FAST.changed({"cameras.front.width": 128, "cameras.front.height": 72})) < 8
    assert 6 < top_speed(FAST.changed({"sim.response": 0.7})) < 8.5
    assert 3.5 < top_speed(FAST.changed({"vehicle.autopilot": "px4"})) < 5.5
    assert top_speed(FAST.changed({"policy.name": "sac-apf"})) < 3.6


@pytest.mark.parametrize("policy", ["pilot", "classical", "direct"])
def test_each_pilot_crosses_a_forest_quickly(policy):
    summary = fly(load_world("forest"), FAST.changed({"policy.name": policy}), episodes=30).summary()
    assert summary["success_rate"] == 1 and summary["mean_speed"] > 4


def test_one_row_of_each_image_gives_the_speed_that_whole_images_do():
    quick, rendered = (
        fly(load_world("forest"), FAST.changed({"sim.render": render}), episodes=6).summary()
        for render in (False, True)
    )
    assert rendered["success_rate"] == 1 and rendered["mean_speed"] == pytest.approx(quick["mean_speed"], rel=0.15)


def test_it_keeps_climbing_at_top_speed():
    flown = fly(world_with([], goal=(120, 0, 40), half=200), FAST)
    assert flown.episodes["outcome"][0] == REACHED and flown.episodes["steps"][0] < 175


@pytest.mark.parametrize("worse", [{}, {"sim.frame_loss": 0.3}, {"sim.response": 0.7, "sim.latency": 0.15}], ids=str)
def test_reckless_pilots_hit_nothing(worse):
    config = FAST.changed({"train.worlds": 1, **worse})
    for act in (full_speed, AtRandom(15)):
        assert crashes(config, act, 40, seconds=15)[:2] == (0, 0)


@pytest.mark.parametrize(
    ("mover", "run"),
    [
        ((8, -4, 0, 1.5), 6.7),
        ((8, -4, 0, -1.5), math.inf),
        ((8, -12, 0, 1.5), math.inf),
        ((2.5, -1.5, 0, 1.5), math.inf),
    ],
    ids=["crossing", "leaving", "late", "too near to stop for"],
)
def test_the_brake_ends_at_the_path_of_a_mover_that_would_be_met(mover, run):
    tracks = Tracks.new()
    tracks.x[0], tracks.y[0], tracks.vx[0], tracks.vy[0], tracks.radius[0], tracks.sightings[0] = *mover, 0.5, 8
    stop = stopping_distance(Config(), 3.5, 0.1)
    assert run_to_crossing(tracks, Motion(vx=3.5), 0.0, 3.5, stop, 0.8) == pytest.approx(run)


def test_clearance_and_jerk_are_of_the_true_track():
    flown = fly(world_with([cylinder(20, 1.5, 0.3)]), Config())
    gaps = np.hypot(flown.trace["x"] - 20, flown.trace["y"] - 1.5) - 0.8
    assert least_clearances(flown, 0.5) == pytest.approx([gaps.min()])
    flown.trace["x"], flown.trace["y"] = flown.trace["t"] ** 3 / 3, 0
    assert rms_jerks(flown) == pytest.approx([2], rel=1e-3)


def test_if_the_bridge_dies_at_top_speed_the_standby_stops_level_and_in_time():
    """The server is in lockstep, so that a busy machine changes nothing; its last move runs out first."""
    config = FAST.changed({"airsim.lockstep": True})
    with serving(config, OPEN) as served, contextlib.closing(connect(at_address(config, served.address))) as client:
        vehicle, backend, standby = served.server.sim.vehicle, AirsimBackend(client), Standby(client.config)
        layer = VehicleLayer(client.config, backend)
        layer.take_off()
        while vehicle.position[0] < 40:
            layer.step(backend.read(), Command(10.0, 0.0))
        start, speed = vehicle.position, vehicle.velocity[0]
        client.move((speed, 0.0, 0.0), 0.0, 0.24)
        standby.process.communicate()
        run = vehicle.position - start
    assert speed > 9.7 and math.hypot(*vehicle.velocity) < 0.3
    assert run[0] < stopping_distance(config, speed, 0.1) and abs(run[2]) < 0.3
