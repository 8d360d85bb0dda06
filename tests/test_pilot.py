"""The shipped policies, the map and the route."""

import json
import math
from pathlib import Path

import numpy as np
import onnx
import pytest

from support import SHARED, Perceiver, config_with, fly, state_at, world_with
from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_core.motion import Motion, Point
from uav_core.outcome import REACHED, UNREACHABLE
from uav_mission.mission import Mission
from uav_perception.space import occupied_points
from uav_rl_policy.policy import SHIPPED, load_policy
from uav_sim.catalogue import load_world
from uav_sim.shapes import box, cylinder
from uav_sim.world import make_world, mission_row

DEAD_END = [box(25, 0, 1, 30), box(15, 15, 20, 1), box(15, -15, 20, 1)]
PEN = [box(30 + x, y, 1 + 10 * (x == 0), 1 + 10 * (y == 0)) for x, y in ((5, 0), (-5, 0), (0, 5), (0, -5))]


@pytest.mark.parametrize(
    "settings", [{}, {"vehicle__radius": 2}, {"policy__name": "sac-apf"}, {"policy__name": "classical"}], ids=str
)
def test_shipped_policies_fly_the_paper_world(settings):
    summary = fly(load_world("paper"), config_with(**settings), episodes=200).summary()
    assert summary["success_rate"] >= 0.99 and summary["collision_rate"] == 0


@pytest.mark.parametrize(
    ("settings", "least"),
    [({"policy__name": "sac-apf", "sim__brake": False, "mission__use_map": False}, 0.98), ({"profile": "paper"}, 0.5)],
    ids=str,
)
def test_the_hybrid_works_with_no_brake_and_no_map(settings, least):
    assert fly(load_world("paper"), config_with(**settings), episodes=300).summary()["success_rate"] >= least


@pytest.mark.parametrize("family", ["forest", "city", "traps", "movers"])
def test_the_pilot_gets_through_generated_worlds(family):
    summary = fly(load_world(family), Config(), episodes=60).summary()
    assert summary["success_rate"] >= 0.96 and (family == "movers" or summary["collision_rate"] == 0)


@pytest.mark.parametrize(
    ("name", "success", "ratio"), [("longleaf", 0.995, 1.3), ("berlin", 0.98, 2.0), ("movers", 0.97, 1.6)]
)
def test_the_pilot_gets_through_the_outside_worlds(name, success, ratio):
    path = SHARED / "worlds" / f"{name}.yaml"
    if not path.exists():
        pytest.skip("the outside worlds are not here")
    summary = fly(load_world(path), Config()).summary()
    assert summary["success_rate"] >= success and summary["time_ratio"] <= ratio
    assert summary["collision_rate"] <= 0.02 * (name == "movers")


@pytest.mark.parametrize("policy", ["pilot", "sac-apf"])
def test_a_goal_close_by_is_not_circled(policy):
    missions = [
        mission_row((0, 0), yaw, (distance, 0)) for yaw in np.arange(0, 6.2, 0.4) for distance in (2.5, 3.2, 4, 5, 7)
    ]
    world = make_world("near", (-60, -60, 60, 60), [], 10, missions)
    assert fly(world, config_with(policy__name=policy)).summary()["success_rate"] == 1


def test_a_dead_end_takes_the_map():
    world = world_with(DEAD_END, time_limit=90)
    assert fly(world, Config()).episodes["outcome"][0] == REACHED
    assert fly(world, config_with(mission__use_map=False, policy__name="classical")).episodes["outcome"][0] != REACHED


@pytest.mark.parametrize(
    "obstacles", [PEN, [box(30, 0, 10, 10)], [box(15, 0, 1, 200)]], ids=["penned", "inside a block", "walled off"]
)
def test_a_goal_that_cannot_be_reached_ends_the_flight(obstacles):
    assert (
        fly(world_with(obstacles, goal=(30, 0), half=40, time_limit=120), Config()).episodes["outcome"][0]
        == UNREACHABLE
    )


def test_a_two_kilometre_flight_outlives_its_map():
    rng = np.random.default_rng(0)
    trees = [cylinder(x, y, 0.3) for x, y in rng.uniform((10, -40), (1990, 40), (1500, 2))]
    walls = [box(x, 0, 1, 40) for x in range(150, 2000, 300)]
    world = make_world("long", (-20, -1000, 2020, 1000), trees + walls, 900, [mission_row((0, 0), 0, (2000, 0), 2000)])
    assert fly(world, config_with(mission__map_cells=256)).summary()["time_ratio"] < 1.25


@pytest.mark.parametrize("radius", [0.5, 3.0], ids=["tracked", "too wide to track"])
def test_a_mover_leaves_no_wall_on_the_map(radius):
    perceiver = Perceiver(Config(), mapping=True)
    for step in range(200):
        perceiver.look([cylinder(8, 12 - 0.1 * step, radius)], state_at(stamp=step * 10**8))
    points = occupied_points(perceiver.spaces, 0)
    assert (points[np.abs(points[:, 2] - 5) < 1, 1] < -8 + radius + 2).all()


def test_the_mission_holds_still_with_no_goal_and_at_the_goal():
    perceiver = Perceiver(config_with(mission__bounds=(-50, -50, 50, 50)), mapping=True)
    mission, scan = Mission(perceiver.config, perceiver.spaces), perceiver.look([], state_at())
    assert mission.step(scan, Motion(z=5.0), True) is None
    with pytest.raises(UavnavError, match="outside the bounds"):
        mission.go_to(Point(60, 0, math.nan))
    mission.go_to(Point(30, 0, math.nan))
    assert mission.step(scan, Motion(0.1, z=5.0), False) == pytest.approx((8, 0, math.nan), nan_ok=True)
    assert mission.step(scan, Motion(9, 29.5, z=5.0), False) is None
    assert mission.outcome == REACHED


@pytest.mark.parametrize(("paused", "seconds"), [(False, 25), (True, None)])
def test_a_vehicle_that_gets_nowhere_is_told_where_and_why_unless_it_is_being_held(paused, seconds):
    perceiver = Perceiver(config_with(mission__use_map=False))
    mission, ended = Mission(perceiver.config, perceiver.spaces), None
    mission.go_to(Point(30, 0, math.nan))
    mission.nav.paused = paused
    for step in range(80):
        state = state_at(2, -3, stamp=step * 5 * 10**8)
        if mission.step(perceiver.look([box(3.3, 0, 1, 50)], state), state.motion(), step == 0) is None:
            ended = ended or step / 2
    assert ended == (seconds and pytest.approx(seconds, abs=1))
    assert paused or mission.words().startswith("stuck at (2, -3, 5) for 25 s: obstacles leave no room")


def test_the_result_does_not_depend_on_the_batch():
    world = load_world("movers")
    config = config_with(sim__depth_noise=0.02, sim__frame_loss=0.05, policy__name="classical")
    assert (
        fly(world, config, episodes=12).trace.tobytes() == fly(world, config, episodes=12, vehicles=1).trace.tobytes()
    )


def altered(**changes):
    model = onnx.load(SHIPPED / "sac-apf.onnx")
    model.metadata_props[0].value = json.dumps(json.loads(model.metadata_props[0].value) | changes)
    return model.SerializeToString()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: b"not a model", "not an ONNX model"),
        (lambda: (SHIPPED / "sac-apf.onnx").read_bytes()[:5000], "not an ONNX model"),
        (lambda: (SHIPPED / "sac-apf.onnx").read_bytes().replace(b"\x06uavnav", b"\x06others"), "no 'uavnav' metadata"),
        (
            lambda: (SHIPPED / "paper.onnx").read_bytes(),
            "trained with profile=paper, but the configuration has default",
        ),
        (lambda: altered(inputs=["x"]), "input 0 is x, but the 'sectors' observation has waypoint_distance"),
        (lambda: altered(format=2), "format 2 is not supported"),
        (lambda: altered(action_scale=[0, math.inf, 1]), "finite number"),
    ],
)
def test_a_policy_that_does_not_fit_is_refused_with_the_difference(content, message):
    Path("p.onnx").write_bytes(content())
    with pytest.raises(UavnavError, match=message):
        load_policy(config_with(policy__name="p.onnx"))
