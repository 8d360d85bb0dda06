"""Stereo depth, missing returns, thin things, and cameras that lie."""

import math

import cv2
import numpy as np
import pytest

from faulty import LIES, Lie, tampering, without_returns
from reckless import full_speed
from support import SHARED, Perceiver, config_with, fly, scan_from, shots_of, state_at, world_with
from test_safety import Brake
from uav_core.config import Config
from uav_core.motion import Point
from uav_core.outcome import COLLISION, REACHED
from uav_core.scan import bin_of
from uav_perception import health, motion_check
from uav_perception.depth import Shot
from uav_perception.free_space import seen_as
from uav_perception.lens import Lens
from uav_perception.space import occupied_points, space_of
from uav_perception.sweep import OBSTACLE, RESOLUTION
from uav_perception.views import FREE
from uav_sim.catalogue import load_world
from uav_sim.shapes import box, cylinder
from uav_sim.stereo import spoil

STEREO = {"sim__camera": "stereo", "sim__stereo_range": 12, "vehicle__altitude": 3}
RECKLESS = {"mission__use_map": False, "apf__enabled": False}


def stereo_shots(config, world, state, seed=0):
    shots, rng = shots_of(config, world, state), np.random.default_rng(seed)
    for name, camera in config.cameras.fitted().items():
        spoil(config.sim, camera, shots[name].depth, state.position, state.rotation, rng)
    return shots


def is_free(perceiver, *point, half=0.05):
    return seen_as(perceiver.config, space_of.py_func(perceiver.spaces, 0).free, Point(*point), half, -math.inf) == FREE


def test_the_stereo_camera_has_the_faults_of_the_real_frames():
    config = config_with(sim__camera="stereo", cameras__front__width=640, cameras__front__height=360)
    world, state = [cylinder(1.3, 0, 0.1)], state_at(z=2)
    true, depth = shots_of(config, world, state)["front"].depth, stereo_shots(config, world, state)["front"].depth
    assert (depth[:150, 100:200] == 0).mean() > 0.98  # the sky
    assert (depth[250:, :50] == 0).mean() == pytest.approx(0.69, abs=0.07)
    trunk = np.flatnonzero(true[300] < 1)
    assert (depth[300, trunk[0] - 18 : trunk[0]] == 0).all() and depth[300, trunk[-1] + 1 : trunk[-1] + 20].any()
    errors = [np.median(np.abs(depth - true)[rows, 400:570]) for rows in (slice(330, 360), slice(240, 255))]
    assert 0.04 < errors[0] < errors[1] / 3
    blobs = (depth > 0) & (depth < 3.1) & (true > 8)
    assert blobs.any() and blobs[:, 96:-96].sum() < blobs.sum() / 2


@pytest.mark.parametrize("cameras", ["front", "left,front,right"])
def test_with_no_return_from_the_sky_it_crosses_an_open_field(cameras):
    flown = fly(world_with([], goal=(55, 0)), config_with(**STEREO, cameras__active=cameras))
    assert flown.episodes["outcome"][0] == REACHED and flown.trace["x"][-1] / flown.trace["t"][-1] > 2


@pytest.mark.parametrize("settings", [STEREO, {"vehicle__altitude": 3}], ids=["stereo", "ideal"])
@pytest.mark.parametrize(
    "blank", [cylinder(14, 0, 0.05), cylinder(20, 0.45, 0.05), cylinder(5, 0.13, 0.05), box(14, 0, 0.3, 8)]
)
def test_it_hits_no_post_or_wall_that_returns_nothing(blank, settings):
    world, (options, _) = world_with([blank], goal=(28, 0), time_limit=15), tampering(without_returns([blank]))
    assert fly(world, config_with(**settings, **RECKLESS), full_speed, **options).episodes["outcome"][0] != COLLISION
    steered = fly(world_with([blank], goal=(28, 0)), config_with(**settings), **options)
    assert steered.episodes["outcome"][0] == REACHED


def test_a_hole_among_returns_stays_unknown_and_the_sky_is_free_as_far_as_the_ground():
    perceiver, state = Perceiver(config_with(**STEREO)), state_at(z=3)
    perceiver.take(stereo_shots(perceiver.config, [], state), state)
    assert is_free(perceiver, 9, 0, 3) and not is_free(perceiver, 13, 0, 3)
    perceiver, shots = Perceiver(Config()), shots_of(Config(), [box(9, 0, 1, 30)], state)
    shots["front"].depth[26:46, 54:74] = 0
    perceiver.take(shots, state)
    assert is_free(perceiver, 4, 1.5, 3) and not is_free(perceiver, 4, 0, 3)


def test_false_blobs_leave_no_obstacle():
    perceiver = Perceiver(config_with(**STEREO))
    for frame in range(30):
        state = state_at(z=3, stamp=frame * 10**8)
        assert not np.isfinite(perceiver.take(stereo_shots(perceiver.config, [], state, frame), state)).any()


@pytest.mark.parametrize("despeckle", [False, True])
def test_in_real_frames_a_footpath_is_open_and_blank_walls_are_not(despeckle):
    if not (SHARED / "depth").exists():
        pytest.skip("the outside depth images are not here")
    # The camera's height and pitch are those of a plane fitted to the floor.
    config = config_with(
        cameras__active="front", cameras__front__pitch=5.5, vehicle__radius=0.2, perception__despeckle=despeckle
    )
    lens, state, seen = Lens(config.cameras.front.mount, 1280, 720, (1005, 1005, 639.5, 359.5)), state_at(z=0.47), []
    for name in ("sample1", "sample2"):
        depth = cv2.imread(str(SHARED / "depth" / "gmrpd" / f"samples_{name}_depth_u16.png"), cv2.IMREAD_UNCHANGED)
        seen.append(Perceiver(config))
        seen[-1].take({"front": Shot(lens, depth, state)}, state)
        assert not seen[-1].problems
    corridor, footpath = seen
    assert all(is_free(footpath, x, 0.3, 0.7, half=0.2) for x in np.arange(2.0, 12.0))
    assert is_free(corridor, 3, 0.3, 0.7)
    behind_walls = [(x, y, z) for x in (4.0, 6.0, 9.0) for y in (-1.0, 1.6) for z in (0.5, 1.0)] + [(11.0, 0.3, 1.0)]
    assert not any(is_free(corridor, *point) for point in behind_walls)


@pytest.mark.parametrize("despeckle", [False, True])
@pytest.mark.parametrize("x", [0.1, 0.5])
def test_minus_infinity_is_an_obstacle(x, despeckle):
    config = config_with(cameras__active="front", cameras__front__x=x, perception__despeckle=despeckle)
    shots = shots_of(config, [], state_at())
    shots["front"].depth[:34] = -np.inf
    assert scan_from(config, shots, state_at())[bin_of(0)] < 0.65


CAUSES = {
    "frozen": motion_check.FROZEN,
    "saturated": health.SATURATED,
    "saturated at 10 m": health.SATURATED,
    "infinite": health.SATURATED,
    "dead": health.EMPTY,
    "millimetres as metres": motion_check.TOO_FAR,
    "tenths of a millimetre": motion_check.TOO_FAR,
    "metres as millimetres": health.TOO_NEAR,
    "0.5 s late": motion_check.LATE,
    "1 s late": motion_check.LATE,
}


@pytest.mark.parametrize("camera", ["ideal", "stereo"])
@pytest.mark.parametrize("first", [0, 62], ids=["from the start", "at full speed"])
@pytest.mark.parametrize("lie", CAUSES)
def test_a_camera_that_lies_is_named_and_the_vehicle_stops_short(lie, first, camera):
    options, complaints = tampering(Lie(LIES[lie], first))
    world = world_with([box(25, 0, 1, 100)], time_limit=12)
    flown = fly(world, config_with(sim__camera=camera, **RECKLESS), full_speed, **options)
    assert flown.episodes["outcome"][0] != COLLISION and flown.trace["speed"][-10:].max() == 0
    causes = (
        {CAUSES[lie], motion_check.FROZEN} if "late" in lie and first == 0 else {CAUSES[lie]}
    )  # at first it repeats
    assert {name for name, _ in complaints} == {"front"} and any(complaints["front", cause] for cause in causes)


def test_a_mounting_that_is_corrected_is_no_lie():
    perceiver, state = Perceiver(Config()), state_at()
    shots = shots_of(Config(), [box(5, 0, 1, 2)], state)
    for frame, x in enumerate((0.5, 0.5, 0.1, 0.1)):
        lens = Lens.of(config_with(cameras__front__x=x).cameras.front)
        perceiver.take({"front": Shot(lens, shots["front"].depth, state_at(stamp=frame * 10**8))}, state)
        assert not perceiver.problems


def test_it_flies_on_when_a_frozen_camera_thaws():
    freeze = Lie(LIES["frozen"], 30)
    options, complaints = tampering(
        lambda images, flight, *rest: freeze(images, flight, *rest) if flight.steps < 60 else images
    )
    assert fly(world_with([box(25, 0, 1, 4)]), Config(), **options).episodes["outcome"][0] == REACHED
    assert set(complaints) == {("front", motion_check.FROZEN)}


@pytest.mark.parametrize(
    ("world", "settings"),
    [
        ("empty", {}),
        ("empty", {"sim__dynamics": "unicycle", "cameras__active": "front"}),
        ("crowd", {"sim__depth_noise": 0.02, "sim__odometry_drift": 0.01}),
        ("forest", {"sim__camera": "stereo"}),
    ],
    ids=str,
)
def test_an_honest_camera_raises_no_alarm(world, settings):
    options, complaints = tampering()
    flown = fly(load_world(world), config_with(**settings), episodes=3, **options)
    assert not complaints and flown.summary()["success_rate"] > 0.6


@pytest.mark.parametrize("clipped", [20, 65.535, 100])
@pytest.mark.parametrize("dynamics", ["airsim", "unicycle"])
def test_a_camera_that_clips_the_sky_and_repeats_itself_over_flat_ground_is_honest(dynamics, clipped):
    options, complaints = tampering(
        lambda images, *_: [np.minimum(image, clipped).astype("f2").astype("f4") for image in images]
    )
    flown = fly(world_with([], goal=(55, 0)), config_with(sim__dynamics=dynamics), **options)
    assert not complaints and flown.summary()["mean_time"] < 18


@pytest.mark.parametrize(("thinnest", "width", "top"), [(0.1, 128, 3.5), (0.02, 128, 1.35), (0.02, 640, 3.5)])
def test_top_speed_follows_from_the_thinnest_obstacle_and_the_pixels(thinnest, width, top):
    brake = Brake(
        config_with(safety__thinnest=thinnest, cameras__front__width=width, cameras__front__height=width // 2)
    )
    assert brake.approach([]) == pytest.approx(top, abs=0.1) and (brake.limit == RESOLUTION) == (top < 3.5)


def test_a_cable_that_was_seen_once_is_kept_although_later_pixels_miss_it():
    cable, brake = [box(4, 0, 0.02, 30, height=0.02, base=5.01)], Brake(Config())
    assert brake.allows(cable) < 3.5 and brake.limit == OBSTACLE
    for frame in range(1, 30):
        assert (shots_of(brake.config, cable, state_at(z=4.98))["front"].depth > 5).all()
        assert brake.allows(cable, frame / 10, z=4.98) < 3.5 and brake.limit == OBSTACLE
    assert len(occupied_points(brake.spaces, 0)) > 10


def test_it_stops_for_a_fence_of_the_thinnest_poles_that_it_was_told_of():
    world = world_with([cylinder(9, y, 0.01) for y in np.arange(-9.9, 10, 0.7)], half=10, goal=(9.8, 0), time_limit=12)
    flown = fly(world, config_with(safety__thinnest=0.02, mission__goal_radius=0.5, **RECKLESS), full_speed)
    assert flown.episodes["outcome"][0] != COLLISION and 7 < flown.trace["x"].max() < 8.6
