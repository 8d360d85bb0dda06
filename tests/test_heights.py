"""Flights in three dimensions, with rendered depth."""

from dataclasses import replace

import numpy as np
import pytest

from support import SHARED, config_with, fly, world_with
from uav_core.config import Config
from uav_core.outcome import REACHED, STUCK, UNREACHABLE
from uav_sim.catalogue import load_world
from uav_sim.shapes import box
from uav_sim.surfaces import build_surfaces


def heights_flown(world, config=None):
    flown = fly(world, config or Config())
    assert flown.episodes["outcome"][0] == REACHED
    return flown.trace["z"]


@pytest.mark.parametrize("policy", ["pilot", "sac-apf", "classical"])
def test_a_policy_with_two_outputs_goes_over_a_wall_and_under_a_curtain(policy):
    walls = [box(18, 0, 0.5, 60, height=6), box(45, 0, 0.5, 60, height=9, base=4)]
    world = world_with(walls, (-5, 0, 4), goal=(58, 0, 3), heights=(0, 11), time_limit=90)
    world = replace(world, bounds=world.bounds._replace(y_min=-20.0, y_max=20.0))
    heights = heights_flown(world, config_with(policy__name=policy))
    assert heights.max() > 6.5 and heights[heights.argmax() :].min() < 3.5


def test_with_no_height_in_the_goal_or_the_bounds_it_keeps_its_altitude():
    assert np.abs(heights_flown(world_with([box(18, 0, 0.5, 20, height=5.2)])) - 5).max() < 0.1


@pytest.mark.parametrize("height", [2, 14])
def test_a_goal_straight_above_or_below_is_reached_no_steeper_than_the_cameras_see(height):
    trace = fly(world_with([], (0, 0, 8), goal=(0, 0, height)), Config()).trace
    flown = np.hypot(np.diff(trace["x"]), np.diff(trace["y"])).sum()
    assert abs(trace["z"][-1] - height) < 2 and abs(trace["z"][-1] - 8) < np.tan(np.radians(21)) * flown


def test_a_slope_steeper_than_a_route_is_climbed_across():
    corners = np.array([(5.0, -60, 0), (5, 60, 0), (35, -60, 20), (35, 60, 20)])
    slope = build_surfaces([(corners, np.array([(0, 1, 2), (1, 3, 2)]))])
    assert heights_flown(world_with([], (0, 0, 3), goal=(30, 0, 20), surfaces=slope, time_limit=90))[-1] > 17


def test_a_goal_is_not_reached_through_a_wall():
    flown = fly(world_with([box(19.4, 0, 0.1, 8)], goal=(20, 0, 5)), Config())
    assert flown.episodes["outcome"][0] == REACHED and flown.trace["x"][-1] > 19.4


def test_shut_in_a_room_it_gives_up_in_good_time():
    room = [
        box(x, y, 0.2 + 12 * (x == 0), 0.2 + 12 * (y == 0), height=4) for x, y in ((6, 0), (-6, 0), (0, 6), (0, -6))
    ]
    flown = fly(world_with([*room, box(0, 0, 12, 12, base=4)], (0, 0, 2), goal=(30, 0, 2), time_limit=240), Config())
    assert flown.episodes["outcome"][0] in (UNREACHABLE, STUCK) and flown.episodes["steps"][0] < 1200


def test_cameras_that_lose_the_horizon_score_as_they_fly_in_the_graph():
    config = config_with(**{f"cameras__{name}__pitch": 25 for name in ("left", "front", "right")})
    flown = fly(world_with([]), config)
    assert flown.episodes["outcome"][0] != REACHED and flown.trace["x"].max() < 2


@pytest.mark.parametrize("family", ["hills", "woods", "overhangs", "tunnels", "rooms"])
def test_the_pilot_gets_through_generated_worlds(family):
    assert fly(load_world(family), Config(), episodes=5).summary()["success_rate"] == 1


@pytest.mark.parametrize(
    "name",
    [
        "suburb.yaml",
        "pines.yaml",
        "edgar.yaml",
        "originals/davosdorf.tif",
        "originals/edgar_mine.dae",
        "originals/*.laz",
    ],
)
def test_the_pilot_gets_through_scanned_places(name):
    path = next((SHARED / "worlds").glob(name), None)
    if path is None:
        pytest.skip("the outside worlds are not here")
    assert fly(load_world(path), Config(), episodes=2).summary()["success_rate"] == 1
