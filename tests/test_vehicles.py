"""Vehicles of other sizes and with other cameras, flown from their descriptions alone."""

import itertools
import math

import numpy as np
import pytest

from support import SHARED, config_with, fly
from uav_core.brake_check import check_brake
from uav_core.config import Config, load_config, make_config
from uav_core.settings.derived import DERIVED
from uav_sim.catalogue import load_world
from uav_sim.shapes import box, cylinder
from uav_sim.world import make_world, mission_row

SMALL = {
    "vehicle__radius": 0.2,
    "cameras__active": "front",
    "cameras__front__x": 0.1,
    "cameras__front__fov": 87,
    "limits__max_speed": 1.0,
    "mission__goal_radius": 0.5,
}


def test_the_default_vehicle_follows_the_same_rules():
    assert all(rule(Config()) == Config().values()[name] for name, rule in DERIVED.items())


def test_settings_follow_the_description_unless_they_are_given():
    small = config_with(**SMALL)
    assert (small.safety.margin, small.apf.range) == (0.12, 1.2) and "safety.margin" not in small.overrides()
    assert small.changed({"vehicle.radius": 0.5}).safety.margin == 0.3
    given = config_with(**SMALL, safety__margin=0.3, apf__range=2)
    assert given.changed({"vehicle.radius": 0.25}).apf.range == 2
    for config in (small, given, config_with(profile="paper", apf__range=3, vehicle__radius=0.2)):
        assert make_config(config.overrides()) == config


@pytest.mark.parametrize(("radius", "speed"), list(itertools.product((0.05, 0.2, 0.35, 1, 5), (0.1, 1, 3.5, 10))))
def test_every_description_is_accepted(radius, speed):
    check_brake(config_with(vehicle__radius=radius, limits__max_speed=speed))


def through_a_door(width, distance, count, height=30):
    rng = np.random.default_rng(0)
    places = rng.uniform((0.4, -0.5), (1, 0.5), (count, 2, 2)) * distance * [[[-1, 1], [1, 1]]]
    missions = [mission_row(tuple(start), rng.uniform(-3, 3), tuple(goal)) for start, goal in places]
    walls = [box(0, side * (10 + width / 2), 0.2, 20, height=height) for side in (-1, 1)]
    return make_world("door", (-12, -12, 12, 12), walls, 90, missions)


def test_the_default_vehicle_passes_a_door_of_1_8_m():
    assert fly(through_a_door(1.8, 9, 40), Config()).summary()["success_rate"] == 1


@pytest.mark.parametrize(("altitude", "camera"), [(0.7, "ideal"), (1.2, "stereo")])
def test_a_small_vehicle_passes_a_door_of_0_8_m(altitude, camera):
    config = config_with(**SMALL, vehicle__altitude=altitude, sim__camera=camera)
    assert fly(through_a_door(0.8, 3, 6, 3), config).summary()["success_rate"] == 1


def test_a_small_vehicle_flies_through_a_real_house():
    if not (SHARED / "worlds").exists():
        pytest.skip("the outside worlds are not here")
    config, house = load_config(SHARED / "worlds" / "small_vehicle.yaml"), str(SHARED / "worlds" / "house.yaml")
    assert fly(load_world(house), config, episodes=8).summary()["success_rate"] == 1


def maze(side, pitch, rng):
    """The walls of a perfect maze, 0.2 m thick, by a depth-first walk."""
    cells = set(itertools.product(range(side), repeat=2))
    walls = {(2 * x + dx, 2 * y + dy) for x, y in cells for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1))}
    path, cells = [(0, 0)], cells - {(0, 0)}
    while path:
        x, y = path[-1]
        if onward := sorted(cells & {(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)}):
            path.append(onward[rng.integers(len(onward))])
            cells.remove(path[-1])
            walls.remove((x + path[-1][0], y + path[-1][1]))
        else:
            path.pop()
    sizes = ((pitch + 0.2, 0.2), (0.2, pitch + 0.2))
    return [box(x * pitch / 2, y * pitch / 2, *sizes[x % 2]) for x, y in sorted(walls)]


@pytest.mark.parametrize("seed", range(3))
def test_it_wedges_in_no_maze_with_corridors_of_2_3_m(seed):
    rng = np.random.default_rng(seed)
    missions = [mission_row((0, 2.5 * row), rng.uniform(-3, 3), (12.5, 12.5 - 2.5 * row)) for row in range(6)]
    world = make_world("maze", (-2, -2, 15, 15), maze(6, 2.5, rng), 600, missions)
    assert fly(world, Config()).summary()["success_rate"] == 1


@pytest.mark.parametrize("mount", [{}, {"x": 0.1, "fov": 87}, {"x": 0.2, "y": 0.15, "fov": 110, "height": 96}], ids=str)
def test_one_camera_looks_before_it_moves_off_beside_a_pole(mount):
    config = config_with(cameras__active="front", **{f"cameras__front__{key}": value for key, value in mount.items()})
    rng, missions = np.random.default_rng(0), []
    for distance, bearing, yaw in rng.uniform((0.65, -3, -3), (1.5, 3, 3), (40, 3)):
        missions.append(mission_row((distance * math.cos(bearing), distance * math.sin(bearing)), yaw, (9, 0)))
    summary = fly(make_world("pole", (-20, -20, 20, 20), [cylinder(0, 0, 0.1)], 60, missions), config).summary()
    assert summary["collision_rate"] == 0 and summary["success_rate"] > 0.9
