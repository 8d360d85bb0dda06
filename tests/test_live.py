"""The vehicle layer and the live environment, against our server."""

import contextlib
import gc
import math

import gymnasium
import numpy as np
import pytest

import uav_training  # noqa: F401
from airsim_bridge.backend import AirsimBackend
from airsim_bridge.client import at_address, connect
from airsim_bridge.protocol import DIALECTS
from support import config_with, uavnav_json, world_with
from uav_control.layer import VehicleLayer
from uav_core.motion import Command
from uav_core.statuses import FLYING, LANDED
from uav_sim.airsim.background import serving
from uav_sim.airsim.simulation import Quirks
from uav_sim.shapes import box
from uav_sim.surfaces import build_surfaces

LOCKSTEP = config_with(airsim__lockstep=True)


@contextlib.contextmanager
def autopilot(world, config=LOCKSTEP, **quirks):
    with (
        serving(config, world, Quirks(**quirks)) as served,
        contextlib.closing(connect(at_address(config, served.address))) as client,
    ):
        pilot = VehicleLayer(client.config, AirsimBackend(client))
        pilot.take_off()

        def fly(command, seconds):
            for _ in range(round(seconds * 20)):
                pilot.step(pilot.backend.read(), Command(*command))
            pilot.check_collision()

        yield pilot, fly


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_hit_is_seen_in_every_dialect_and_the_ground_is_not_one(dialect):
    """AirSim issues 1004 and 4424."""
    with autopilot(world_with([box(6, 0, 2, 2)]), dialect=dialect) as (pilot, fly):
        fly((0, 0), 6)
        assert (pilot.phase, pilot.collision) == (FLYING, "")
        pilot.backend.client.last_collision()  # another reader
        fly((2, 0), 4)
        assert pilot.collision == "obstacle 0"


@pytest.mark.parametrize("altitude", [2, 40])
def test_altitude_is_held_and_the_response_is_the_same_at_any(altitude):
    """AirSim issues 4890 and 2972."""
    with autopilot(world_with([]), LOCKSTEP.changed({"vehicle.altitude": altitude})) as (pilot, fly):
        fly((0, 0), altitude / 2 + 5)
        fly((3, 0.3), 2)
        assert pilot.state.position[2] == pytest.approx(altitude, abs=0.05)
        assert math.hypot(*pilot.state.velocity[:2]) == pytest.approx(3, abs=0.15)


def test_it_takes_off_from_a_slope_under_a_low_roof_and_the_slope_ahead_is_a_collision():
    slope = build_surfaces([(np.array([(-30.0, -30, 91), (30, -30, 109), (0, 40, 100)]), np.array([(0, 1, 2)]))])
    world = world_with([box(-1, 0, 4, 4, base=101.9)], (0, 0, 101.2), surfaces=slope, ground=False)
    with autopilot(world, LOCKSTEP.changed({"vehicle.altitude": 1.2})) as (pilot, fly):
        fly((0, 0), 6)
        assert (pilot.phase, pilot.collision) == (FLYING, "") and pilot.state.position[2] == pytest.approx(
            1.2, abs=0.03
        )
        fly((2, 0), 3)
        assert pilot.collision and pilot.state.position[0] < 3


def test_after_a_climb_a_jump_of_the_clock_leaves_the_height_alone():
    with (
        serving(LOCKSTEP, world_with([])) as served,
        contextlib.closing(connect(at_address(LOCKSTEP, served.address))) as client,
    ):
        pilot = VehicleLayer(client.config, AirsimBackend(client))
        pilot.take_off()
        for step in range(320):
            served.server.sim.epoch -= 10**10 * (step == 240)
            pilot.step(pilot.backend.read(), Command(0.0, 0.0, 1.0 * (120 <= step < 200)))
        assert pilot.phase == FLYING and pilot.state.position[2] == pytest.approx(9, abs=0.2)


def test_a_reset_is_not_taken_for_a_collision():
    with autopilot(world_with([])) as (pilot, fly):
        fly((0, 0), 6)
        pilot.backend.client.rpc.call("reset")
        fly((0, 0), 0)
        assert pilot.collision == ""
        fly((0, 0), 6)
        assert (pilot.phase, pilot.collision) == (FLYING, "")


def test_it_lands_and_takes_off_again():
    with autopilot(world_with([])) as (pilot, fly):
        fly((0, 0), 6)
        pilot.land()
        fly((2, 0), 10)
        assert (pilot.phase, pilot.collision) == (LANDED, "") and np.abs(pilot.state.position).max() < 0.1
        pilot.take_off()
        fly((0, 0), 6)
        assert (pilot.phase, pilot.collision) == (FLYING, "")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_detections_come_in_odom(dialect):
    with autopilot(world_with([], start=(20, -10), goal=(28, -4)), dialect=dialect) as (pilot, _):
        assert pilot.backend.client.detections() == []
        pilot.backend.client.watch_for("Tar*", 15)
        assert pilot.backend.client.detections()[0][:2] == pytest.approx((8, 6), abs=0.01)


def test_a_live_step_is_a_tenth_of_a_second_however_long_thinking_takes():
    """AirSim issue 1043."""
    import time

    with serving(config_with(), world_with([]), Quirks(clock_speed=2)) as served:
        env = gymnasium.make(
            "uavnav/TargetSearch-v0",
            world=world_with([box(4, 0, 1, 30)]),
            airsim=served.address,
            settings={"apf.enabled": False},
        )
        observation, _ = env.reset(seed=0)
        began, info, steps = served.server.sim.t, {}, 0
        while not info:
            paused_at = served.server.sim.t
            time.sleep(0.1 * (steps < 10))
            assert served.server.sim.t == paused_at
            *_, info = env.step(np.float32([1, 0]))
            steps += 1
        assert (served.server.sim.t - began) / steps > 0.09  # a busy machine can only lengthen a step
        env.close()
        assert observation[9] == pytest.approx((1 - 3 / 10) ** 2, abs=0.02)  # the placed wall, in rendered depth
        assert info["outcome"] == "collision" and not served.server.sim.objects


def test_eval_and_train_run_on_a_server():
    with serving(LOCKSTEP, world_with([])) as served:
        live = ("--airsim", served.address, "--set", "airsim.lockstep=true")
        assert uavnav_json("eval", "--episodes", 2, *live)["success_rate"] == 1
        brief = ("--set=train.evaluations=1", "--set=train.evaluation_episodes=5")
        assert uavnav_json("train", "--out", "run", "--steps", 120, *brief, *live)["steps"] == 120


def test_frames_and_moves_leave_nothing_for_the_garbage_collector():
    with serving(LOCKSTEP, world_with([])) as served:
        client = connect(at_address(LOCKSTEP, served.address))
        client.arm()
        gc.collect()
        gc.disable()
        try:
            for _ in range(50):
                client.capture()
                client.move((0.0, 0.0, 1.0), 0.0, 0.05)
            assert gc.collect() < 50
        finally:
            gc.enable()
            client.close()
