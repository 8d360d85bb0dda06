import math

import numpy as np
import pytest

from airsim_bridge import ned
from support import state_at
from uav_core.geometry import euler_from_matrix, matrix_from_euler, wrap
from uav_core.jit import compiled
from uav_core.kernel import bearing_of, direction
from uav_core.motion import Point
from uav_core.scan import BEARINGS, BINS, bin_of, resample, sectors_of
from uav_core.state import NANOSECONDS, History
from uav_sim.scene import build_scene, clearances
from uav_sim.shapes import (
    Obstacle,
    box,
    centre,
    cylinder,
    grazes,
    nearest_point,
    patrolling,
    ray_distance,
    swept_distance,
)
from uav_sim.world import make_world


def random_obstacle(rng):
    at = rng.uniform(-30, 30, 2)
    row = (
        cylinder(*at, rng.uniform(0.05, 4))
        if rng.random() < 0.5
        else box(*at, *rng.uniform(0.1, 8, 2), rng.uniform(-4, 4))
    )
    return np.array([row], Obstacle.DTYPE)[0]


def distance(obstacle, x, y):
    return math.hypot(*nearest_point(obstacle, x, y))


def test_rotations_survive_euler_angles_and_ned():
    for angles in np.random.default_rng(0).uniform((-3, -1.5, -3), (3, 1.5, 3), (200, 3)):
        rotation = matrix_from_euler(*angles)
        assert euler_from_matrix(rotation) == pytest.approx(tuple(angles))
        assert ned.read_rotation(ned.write_rotation(rotation)) == pytest.approx(rotation)


def test_airsims_north_is_our_y_and_its_right_turn_is_negative():
    assert ned.read_vector({"x_val": 1, "y_val": 2, "z_val": -3}).tolist() == [2, 1, 3]
    level_north = ned.read_rotation({"w_val": 1, "x_val": 0, "y_val": 0, "z_val": 0})
    assert euler_from_matrix(level_north) == pytest.approx((0, 0, math.pi / 2))
    assert ned.write_yaw_rate(math.radians(30))["yaw_or_rate"] == pytest.approx(-30)


def test_wrap_keeps_the_direction():
    for angle in np.random.default_rng(0).uniform(-50, 50, 200):
        assert -math.pi <= wrap(angle) < math.pi
        assert math.cos(wrap(angle) - angle) == pytest.approx(1)


@compiled
def compiled_bearings(x, y):
    return bearing_of(x, y)


def test_the_compiled_arctangent_is_the_real_one():
    x, y = np.hstack((np.random.default_rng(0).normal(size=(2, 5000)), [[0, 1, -1, 0, 0], [0, 0, 0, 1, -1]]))
    assert np.abs(compiled_bearings(x, y) - np.arctan2(y, x)).max() < 2e-5


def test_swept_and_ray_distances_agree_with_sampling():
    rng = np.random.default_rng(1)
    for _ in range(150):
        obstacle, (x, y, dx, dy) = random_obstacle(rng), rng.uniform(-8, 8, 4)
        gaps = np.array([distance(obstacle, x + s * dx, y + s * dy) for s in np.linspace(0, 1, 300)])
        assert swept_distance(obstacle, x, y, dx, dy) == pytest.approx(gaps.min(), abs=0.03)
        if (gaps < 1e-9).any():
            assert ray_distance(obstacle, x, y, dx, dy) == pytest.approx(np.argmax(gaps < 1e-9) / 299, abs=0.005)


def test_the_grid_finds_what_a_full_search_does():
    rng = np.random.default_rng(2)
    world = make_world("w", (-25, -25, 25, 25), [random_obstacle(rng).item() for _ in range(25)], ground=False)
    points = rng.uniform(-25, 25, (200, 2))
    expected = [min(10, *(distance(o, x - o["x"], y - o["y"]) for o in world.obstacles)) for x, y in points]
    assert clearances(build_scene([world], 10), np.insert(points, 2, 5, axis=1), 10.0, False) == pytest.approx(expected)


def test_a_collision_is_found_between_steps_and_only_below_the_top():
    trunk = np.array([cylinder(5, 0.5, 0.05, height=6)], Obstacle.DTYPE)[0]
    assert grazes(trunk, Point(0, 0, 5), Point(10, 0, 5), (0, 1), 0.5)
    assert not grazes(trunk, Point(0, -0.1, 5), Point(10, -0.1, 5), (0, 1), 0.5)
    assert not grazes(trunk, Point(0, 0, 7), Point(10, 0, 7), (0, 1), 0.5)


def test_a_patrol_goes_to_and_fro_and_can_hit_a_vehicle_at_rest():
    walker = np.array([patrolling(cylinder(0, 20, 0.5), 30, 20, 1.0)], Obstacle.DTYPE)[0]
    assert [centre(walker, t)[0] for t in (0, 10, 30, 40, 60, 65)] == pytest.approx([0, 10, 30, 20, 0, 5])
    assert grazes(walker, Point(10, 20, 5), Point(10, 20, 5), (5, 15), 0.5)


def test_sectors_give_the_nearest_point_and_tell_clear_from_unknown():
    scan = np.full(BINS, np.inf, np.float32)
    scan[bin_of(math.radians(40.2))], scan[bin_of(math.radians(20))] = 3, 4
    scan[np.abs(np.degrees(BEARINGS) + 90) < 15] = np.nan
    sectors = sectors_of(scan)
    assert sectors[4] == pytest.approx((3, math.cos(math.radians(40.5)), math.sin(math.radians(40.5))))
    assert np.isnan(sectors[0, 0]) and np.isinf(sectors[[1, 2, 3, 5, 6], 0]).all()


def test_another_scanners_layout_is_resampled_and_the_rest_is_unknown():
    scan = resample(np.float32([np.inf, 2, np.inf]), math.radians(-10), math.radians(10))
    degrees = np.degrees(BEARINGS)
    assert (scan[np.abs(degrees) < 5] == 2).all()
    assert np.isinf(scan[(np.abs(degrees) > 5) & (np.abs(degrees) < 15)]).all()
    assert np.isnan(scan[np.abs(degrees) > 15]).all()


def test_history_notices_a_reset_but_not_a_late_message():
    history = History()
    assert history.add(state_at(stamp=10 * NANOSECONDS))
    assert not history.add(state_at(stamp=int(9.9 * NANOSECONDS)))
    assert not history.add(state_at(x=math.nan, stamp=11 * NANOSECONDS))
    assert history.epoch == 0 and history.at(11 * NANOSECONDS) is None
    history.add(state_at(stamp=NANOSECONDS))
    history.add(state_at(x=30, stamp=int(1.1 * NANOSECONDS)))
    assert history.epoch == 2


@compiled
def compiled_direction(angle):
    return direction(angle)


def test_the_compiled_cosine_and_sine_are_the_librarys():
    angles = np.append(np.random.default_rng(0).uniform(-50, 50, 2000), np.arange(-8, 9) * math.pi / 4)
    assert np.array([compiled_direction(angle) for angle in angles]) == pytest.approx(
        np.column_stack((np.cos(angles), np.sin(angles))), abs=3e-9
    )
