import math

import numpy as np
import pytest

from support import SHARED, Perceiver, config_with, fly, rendered_scan, scan_from, shots_of, state_at, world_with
from uav_core.config import Config
from uav_core.motion import Motion
from uav_core.scan import BEARINGS, BINS, bin_of, sectors_of
from uav_core.settings.cameras import Camera
from uav_perception.depth import Shot
from uav_perception.lens import Lens
from uav_perception.space import occupied_points
from uav_perception.tracks import Tracks, moving, update_tracks
from uav_rl_policy.action import action_scale
from uav_sim.batch.simulator import IMAGES, LINES, SECTORS_ALONE, BatchSim
from uav_sim.batch.tasks import evaluation_tasks, make_task_set
from uav_sim.catalogue import load_world
from uav_sim.scene import build_scene, clearances
from uav_sim.shapes import box, cylinder

CONFIG = Config()
DEGREES = np.degrees(BEARINGS)
VGA = config_with(
    cameras__active="front",
    cameras__front__width=640,
    cameras__front__height=480,
    cameras__front__fov=87,
    perception__despeckle=True,
)


def trained_on(world, x, y, yaw):
    """The sectors that the two shortcuts give, for each of three headings: in closed form, and from level lines."""
    missions = np.concatenate([world_with([], (x, y, 5), yaw + turn).missions for turn in (-1, 0, 1)])
    config, found = config_with(mission__use_map=False, sim__brake=False), []
    for observation, sensing in (("sectors", SECTORS_ALONE), ("pilot", LINES)):
        batch = BatchSim(config, make_task_set(config, [world], [missions]), 3, observation, action_scale(config))
        batch.reset_tasks[:] = range(3)
        batch.restart()
        assert batch.sensing == sensing
        found.append(batch.flights["sectors"][:, :, 0])
    return np.stack(found, axis=1)


@pytest.mark.parametrize(("roll", "pitch"), [(0, 0), (0, 18), (0, -18), (18, 0), (-12.8, 12.8)])
@pytest.mark.parametrize("name", ["paper", "movers"])
def test_rendered_sectors_agree_with_the_training_environments(name, roll, pitch):
    """Within 0.1 m + 5%, for a heading within 1°: a sector's edge can cut a slanting wall or clip a trunk."""
    world, rng = load_world(name), np.random.default_rng(0)
    scene, points, compared = build_scene([world], 20), rng.uniform(-45, 45, (25, 2)), 0
    room = np.minimum(*(clearances(scene, np.insert(points, 2, 5, axis=1), 4.0, patrols) for patrols in (False, True)))
    for x, y in points[room > 2.5]:
        yaw = rng.uniform(-180, 180)
        seen = np.minimum(sectors_of(rendered_scan(CONFIG, world, state_at(x, y, 5, roll, pitch, yaw)))[:, 0], 20)
        trained = np.minimum(trained_on(world, x, y, yaw), 20)
        for model in (0, 1):
            low, high = trained[:, model].min(axis=0), trained[:, model].max(axis=0)
            assert (seen > 0.95 * low - 0.1).all() and (seen < 1.05 * high + 0.1).all(), (x, y, yaw, model, seen, low)
        compared += (seen < 20).sum()
    assert compared > 20


@pytest.mark.parametrize("pitch", [-18, 0, 18])
def test_the_ground_is_no_obstacle_and_the_sky_is_clear(pitch):
    scan = rendered_scan(CONFIG, [], state_at(z=1.5, pitch=pitch))
    assert np.isinf(scan[np.abs(DEGREES) < 100]).all()
    assert np.isnan(scan[np.abs(DEGREES) > 107]).all()


def test_left_is_left_and_range_is_from_the_centre():
    scan = rendered_scan(CONFIG, [cylinder(3 - 5, 4 + 5, 1)], state_at(3, 4, yaw=90))
    assert DEGREES[np.nanargmin(scan)] == pytest.approx(45, abs=1)
    assert np.nanmin(scan) == pytest.approx(math.hypot(5, 5) - 1, abs=0.02)


def test_only_what_is_near_flight_height_counts():
    low, high = (rendered_scan(CONFIG, [box(8, 0, 2, 4, height=top)], state_at()) for top in (3.8, 4.3))
    assert np.isinf(low[bin_of(0)]) and high[bin_of(0)] == pytest.approx(7, abs=0.05)


def test_a_steep_pitch_leaves_the_horizon_unknown():
    assert np.isnan(rendered_scan(CONFIG, [], state_at(pitch=25))[np.abs(DEGREES) < 25]).all()


@pytest.mark.parametrize("nothing", [np.nan, 0.0])
def test_no_return_is_unknown_and_not_clear(nothing):
    views = shots_of(CONFIG, [], state_at())
    views["front"].depth[:] = nothing
    scan = scan_from(CONFIG, views, state_at())
    assert np.isnan(scan[np.abs(DEGREES) < 34]).all() and np.isinf(scan[bin_of(1.0)])


def test_the_airframe_is_neither_an_obstacle_nor_a_clear_view():
    """AirSim issue 1805."""
    config = config_with(cameras__active="front", cameras__front__x=0.1)
    view = shots_of(config, [], state_at())["front"]
    view.depth[:10], view.depth[:, :20] = 0.2, 0.2
    scan = scan_from(config, {"front": view}, state_at())
    assert not np.isfinite(scan).any() and np.isinf(scan[bin_of(0)]) and np.isnan(scan[bin_of(math.radians(31))])


@pytest.mark.parametrize("millimetres", [False, True])
@pytest.mark.parametrize("lean", [0.0, 0.3])
def test_a_trunk_one_pixel_wide_survives_holes_and_speckle_does_not(millimetres, lean):
    rng, view = np.random.default_rng(0), shots_of(VGA, [], state_at())["front"]
    rows, depth = np.arange(480), np.minimum(view.depth, 60)
    depth[rows, 319 + np.round(lean * (rows - 240)).astype(int)] = 6.0
    specks = rng.random(depth.shape) < 0.005
    depth[specks] = rng.uniform(0.3, 4, specks.sum())
    depth[100:103, 100:103], depth[rng.random(depth.shape) < 0.2] = 1.0, 0
    scan = scan_from(
        VGA, {"front": view._replace(depth=(depth * 1000).astype(np.uint16) if millimetres else depth)}, state_at()
    )
    assert np.nanmin(scan) == pytest.approx(6.5, abs=0.05)
    assert np.isinf(scan[(np.abs(DEGREES) > 5) & (np.abs(DEGREES) < 43)]).all()


@pytest.mark.parametrize(
    "mount",
    [
        {"width": 32, "height": 24},
        {"width": 848, "height": 480},
        {"roll": 90, "width": 200},
        {"roll": 180},
        {"pitch": 10, "yaw": 15, "y": 0.2, "z": -0.1},
    ],
)
def test_any_resolution_and_mounting_sees_the_same_wall(mount):
    config = config_with(cameras__active="front", **{f"cameras__front__{key}": value for key, value in mount.items()})
    scan, ahead = rendered_scan(config, [box(7, 0, 2, 40)], state_at()), np.abs(DEGREES) < 10
    assert scan[ahead] == pytest.approx(6 / np.cos(BEARINGS[ahead]), abs=0.1)


def test_an_older_image_is_carried_to_the_present_pose():
    views = shots_of(CONFIG, [cylinder(10, 0, 0.5)], state_at())
    scan = scan_from(CONFIG, views, state_at(x=1, yaw=10))
    assert (np.nanmin(scan), DEGREES[np.nanargmin(scan)]) == pytest.approx((8.5, -10), abs=0.6)


def test_a_real_airsim_image_gives_the_scan_that_plain_trigonometry_does():
    path = SHARED / "airsim" / "depth" / "landscape_planar_fov90.pfm"
    if not path.exists():
        pytest.skip("the outside depth image is not here")
    depth = np.frombuffer(path.read_bytes()[-4 * 256 * 144 :], "<f4").reshape(144, 256)
    config, camera, compared = config_with(perception__max_range=50), Camera(width=256, height=144, fov=90.0), 0
    for scale in (1.0, 0.15, 0.05):  # as it is, and with the far hills brought into range
        expected = np.full(BINS, np.inf)
        for (row, column), ahead in np.ndenumerate(depth * scale):
            x, y, z = ahead + 0.5, (127.5 - column) / 128 * ahead, (71.5 - row) / 128 * ahead
            if abs(z) <= 1 and math.hypot(x, y) <= 50:
                index = int(math.degrees(math.atan2(y, x)) + 180)
                expected[index] = min(expected[index], math.hypot(x, y))
        view = Shot(Lens.of(camera), (depth * scale).astype(np.float32), state_at())
        assert np.fmin(scan_from(config, {"front": view}, state_at()), np.inf) == pytest.approx(expected, rel=0.015)
        compared += np.isfinite(expected).sum()
    assert compared > 40


def test_a_walker_is_told_from_a_post_while_flying_past():
    tracks = Tracks.new()
    for step in range(15):
        t = step / 10
        scan = rendered_scan(CONFIG, [cylinder(12, 4 - t, 0.5), cylinder(11, -4, 0.5)], state_at(3 * t))
        update_tracks(tracks, scan, Motion(t, 3 * t, vx=3.0))
    (slot,) = np.flatnonzero(moving(tracks))
    assert (tracks["vx"][slot], tracks["vy"][slot]) == pytest.approx((0, -1), abs=0.2)


def test_cameras_of_different_sizes_give_what_each_gives_alone():
    config = config_with(cameras__left__width=320, cameras__left__height=200, cameras__right__width=40)
    state = state_at(0, 3, roll=6, pitch=-9, yaw=20)
    views = shots_of(config, load_world("paper"), state)
    alone = np.fmin.reduce([scan_from(config, {name: view}, state) for name, view in views.items()])
    assert np.isfinite(alone).sum() > 100
    assert scan_from(config, views, state) == pytest.approx(alone, rel=1e-4, nan_ok=True)
    assert np.isnan(scan_from(config, {}, state)).all()


def test_what_leaves_the_top_of_the_image_stays_in_the_scan():
    perceiver, lintel = Perceiver(CONFIG), [box(6, 0, 0.3, 8, height=0.3, base=5.6)]
    scans = [perceiver.look(lintel, state_at(x, stamp=round(x * 1e9))) for x in np.arange(0, 5.1, 0.25)]
    assert scans[-1][bin_of(0)] == pytest.approx(0.85, abs=0.15)
    assert np.isinf(rendered_scan(CONFIG, lintel, state_at(5.0))[bin_of(0)])


def test_an_obstacle_is_forgotten_when_its_place_is_seen_through_and_not_before():
    perceiver = Perceiver(CONFIG, mapping=True)

    def post_is_there(world, yaw, seconds):
        for t in seconds:
            perceiver.look(world, state_at(yaw=yaw, stamp=t * 10**9))
        return (occupied_points(perceiver.spaces, 0)[:, 2] > 1).any()

    assert post_is_there([cylinder(4, 0, 0.2)], 0, [0])
    assert post_is_there([], 180, range(1, 60))
    assert not post_is_there([], 0, range(60, 73))


@pytest.mark.parametrize(
    ("settings", "obstacles", "sensing"),
    [
        ({}, [box(9, 0, 1, 1), box(9, 5, 1, 1, height=2)], LINES),
        ({}, [box(9, 0, 1, 1, height=4.6)], IMAGES),
        ({}, [box(9, 0, 1, 1, base=5.5)], IMAGES),
        ({"cameras__front__pitch": 25}, [], IMAGES),
        ({"cameras__front__height": 24}, [], IMAGES),
        ({"cameras__left__z": 0.3}, [], IMAGES),
        ({"vehicle__altitude": 1}, [], IMAGES),
    ],
    ids=str,
)
def test_whole_images_are_rendered_unless_one_row_tells_all(settings, obstacles, sensing):
    config, world = config_with(**settings), world_with(obstacles)
    batch = BatchSim(config, evaluation_tasks(config, world, 1, 0), 1, "pilot", action_scale(config))
    assert batch.sensing == sensing


@pytest.mark.parametrize("family", ["forest", "traps"])
def test_flights_by_one_row_are_those_by_whole_images(family):
    quick, whole = (fly(load_world(family), config_with(sim__render=on), episodes=10) for on in (False, True))
    assert quick.summary()["success_rate"] == whole.summary()["success_rate"] == 1
    assert np.median(np.abs(whole.episodes["steps"] / quick.episodes["steps"] - 1)) < 0.05
