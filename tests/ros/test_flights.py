"""Whole flights through the `uavnav` command."""

import json
import math
import subprocess
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image

from support import ROOT, UAVNAV, config_with, uavnav, uavnav_json, world_with
from uav_sim.airsim.background import serving
from uav_sim.airsim.simulation import Quirks
from uav_sim.shapes import box

SMALL = """bounds: [-15, -15, 35, 25]
obstacles: [{shape: box, at: [9, 0], size: [2, 6]}]
missions: [{start: [0, 0], goal: [%s]}]
"""
SURVEYED = """bounds: [770500, 6277500, 770560, 6277530, 1500, 1510]
ground: false
obstacles:
  - {shape: box, at: [770530, 6277515], size: [60, 30], base: 1499, height: 1}
  - {shape: box, at: [770530, 6277515], size: [1, 30], base: 1500, height: 4}
missions:
  - {start: [770505, 6277515, 1502], goal: [770550, 6277515, 1503]}
  - {start: [770555, 6277510, 1507], yaw: 90, goal: [770510, 6277520, 1502]}
"""


def test_two_flights_at_once_keep_apart_stay_on_loopback_and_stay_light():
    """Both are given the same ROS domain. The first is the demo."""
    options = (["--world", "woods", "--mission", "14", "--picture"], ["--world", "empty", "--goal", "-20", "5"])
    flights = [
        psutil.Popen([*UAVNAV, "fly", "--json", *own], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        for own in options
    ]
    while "airsim_bridge: flying" not in flights[0].stderr.readline():
        assert flights[0].poll() is None
    time.sleep(2)
    children = flights[0].children()
    assert len(children) == 7
    for process in (flights[0], *children):
        assert {connection.laddr.ip for connection in process.net_connections()} == {"127.0.0.1"}
    for process in children:
        name = process.cmdline()[process.cmdline().index("-m") + 1]
        libraries = " ".join(part.path for part in process.memory_maps())
        assert "torch" not in libraries
        assert name == "uav_bringup" or process.memory_info().rss < 300e6, name
    results = [json.loads(flight.communicate(timeout=120)[0]) for flight in flights]
    for result in results:
        assert (
            result["outcome"] == "reached" and math.dist(result["position"][: len(result["goal"])], result["goal"]) < 2
        )
    assert results[1]["goal"] == [-20, 5] and Image.open("flight.png").size == (750, 900)
    assert not any(child.is_running() for child in children)


@pytest.mark.parametrize(
    ("yaw", "quirks"),
    [
        (180, {"dialect": "airsim-1.6", "clock_speed": 5}),
        (-90, {"dialect": "colosseum", "clock_speed": 2, "empty_images": 0.05}),
        (90, {"dialect": "cosys", "render_rate": 5}),
        (30, {"dialect": "airsim-1.8", "clock_speed": 0.5}),
    ],
    ids=str,
)
def test_a_goal_behind_an_obstacle_is_reached_on_an_outside_server(yaw, quirks):
    with serving(
        config_with(airsim__vehicle="Scout"), world_with([box(5, 3, 1, 2, 0.5)], yaw=yaw), Quirks(**quirks)
    ) as served:
        uavnav_json(
            "fly", "--airsim", served.address, "--goal", 10, 6, "--altitude", 2, "--set", "airsim.vehicle=Scout"
        )
        vehicle = served.server.sim.vehicle
        assert math.dist(vehicle.position[:2], (10, 6)) < 2 and vehicle.hit.name == "Ground"


def test_it_flies_with_the_one_camera_that_the_server_has():
    own = config_with(
        cameras__active="front", cameras__front__airsim_name="nose", cameras__front__fov=90, airsim__lockstep=True
    )
    with serving(own, world_with([])) as served:
        done = uavnav("fly", "--airsim", served.address, "--goal", 10, 0, "--lockstep")
    assert done.returncode == 0 and "'nose' as front" in done.stderr


def test_a_goal_inside_an_obstacle_ends_with_a_message():
    Path("w.yaml").write_text((SMALL % "9, 0").replace("[2, 6]", "[8, 8]"))
    result = uavnav_json("fly", "--world", "w.yaml", "--lockstep", status=1)
    assert result["outcome"] == "unreachable" and "cannot be reached" in result["message"]


def test_the_example_policy_node_flies_in_place_of_ours():
    options = ("--world", "empty", "--goal", 8, 4, "--altitude", 2, "--policy", "not-needed", "--namespace", "uav2")
    assert (
        uavnav_json("fly", *options, "--policy-node", ROOT / "examples" / "own_policy_node.py")["outcome"] == "reached"
    )


def test_a_search_finds_its_target_or_returns_with_a_picture():
    Path("w.yaml").write_text(SMALL % "30, 20")
    found = uavnav_json("search", "--world", "w.yaml", "--lockstep", "--set", "search.miss_rate=0.3")
    assert math.dist(found["position"][:2], (30, 20)) < 2
    missed = uavnav_json("search", "--world", "w.yaml", "--lockstep", "--polygon", -15, -15, 12, -15, -15, 20, status=1)
    assert missed["outcome"] == "not_found" and missed["covered"] > 0.99 and math.hypot(*missed["position"][:2]) < 2
    assert Path(missed["picture"]).exists()


def test_the_graph_flies_as_the_fast_simulator_does():
    fast, real = (uavnav_json("eval", "--world", "forest", "--episodes", 4, *where) for where in ([], ["--ros"]))
    assert fast["success_rate"] == real["success_rate"] == 1
    assert real["mean_steps"] == pytest.approx(fast["mean_steps"], rel=0.1)


def test_the_graph_climbs_as_the_fast_simulator_does_in_a_national_grid():
    Path("w.yaml").write_text(SURVEYED)
    fast, real = (
        uavnav_json("eval", "--world", "w.yaml", "--trajectories", f"{len(where)}.csv", *where)
        for where in ([], ["--ros"])
    )
    assert fast["success_rate"] == real["success_rate"] == 1
    assert real["mean_steps"] == pytest.approx(fast["mean_steps"], rel=0.15)
    for name in ("0.csv", "1.csv"):
        heights = np.genfromtxt(name, delimiter=",", names=True)["z"]
        assert heights[0] == 1502 and heights.max() > 1504.5


def test_a_goal_with_a_height_is_flown_to_on_an_outside_server():
    with serving(config_with(), world_with([box(12, 0, 0.5, 100, height=2.5)])) as served:
        result = uavnav_json("fly", "--airsim", served.address, "--goal", 20, 0, 5, "--altitude", 1.5)
        assert math.dist(result["position"], (20, 0, 5)) < 2 and served.server.sim.vehicle.hit.name == "Ground"
