import csv
import json
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support import uavnav, uavnav_json

WORLD = """bounds: [80, 80, 140, 140]
obstacles: [{shape: box, at: [110, 100], size: [2, 8]}]
missions: [{start: [100, 100], yaw: 90, goal: [125, 100], shortest: 27}, {start: [120, 120], goal: [100, 120]}]
"""


@pytest.fixture(autouse=True)
def files(in_scratch_folder):
    Path("world.yaml").write_text(WORLD)
    Path("bad.yaml").write_text("bounds: [1, 2")
    Path("taken.mcap").write_text("mine")
    Path("inside.yaml").write_text(WORLD.replace("[100, 100]", "[110, 100, 4]"))
    Path("lost.yaml").write_text(WORLD.replace("box, at: [110, 100], size: [2, 8]", "mesh, file: lost.ply"))
    Path("empty.ply").touch()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fly --world nowhere.yaml", "no such file"),
        ("fly --world bad.yaml", "not valid YAML"),
        ("fly --config nowhere.yaml", "cannot read it"),
        ("fly --policy nowhere.onnx", "no such file"),
        ("fly --policy bad.yaml", "not an ONNX model"),
        ("fly --policy paper", "trained with profile=paper"),
        ("fly --goal 61 0", "outside the bounds"),
        ("fly --world world.yaml --goal 125 100", r"outside the bounds [-20, -20, 40, 40]"),
        ("fly --goal nan 0", "finite number"),
        ("fly --bounds 5 5 90 90", "leave out the start"),
        ("fly --world world.yaml --mission 2", "no mission 2"),
        ("fly --goal 1 2 3 4", "two or three numbers"),
        ("fly --bounds -9 -9 9 9 3", "z_min, z_max"),
        ("fly --goal 5 5 3 --bounds -9 -9 9 9 0 4", "the take-off ends at 5 m"),
        ("fly --goal 5 5 9 --bounds -9 -9 9 9 0 8", "outside the bounds"),
        ("eval --world inside.yaml", "mission 0 of world inside starts within vehicle.radius of an obstacle"),
        ("eval --world lost.yaml", "lost.ply"),
        ("show --world empty.ply", "empty"),
        ("fly --altitude 0.2", "vehicle.altitude"),
        ("fly --airsim host:port", "expected HOST:PORT"),
        ("fly --record taken.mcap", "already exists"),
        ("fly --policy-node no-such-program", "no such program"),
        ("fly --namespace 1st", "namespace"),
        ("search --airsim 127.0.0.1:1", "needs an area"),
        ("search --polygon 0 0 1 1 2 2", "no area"),
        ("search --polygon 100 100 110 100 110 110", "outside the bounds"),
        ("eval --set apf.gian=2", "did you mean 'apf.gain'"),
        ("eval --episodes 0", "from 1 to"),
        ("eval --trajectories taken.mcap", "already exists"),
        ("sim --clock-speed 0", "--clock-speed"),
        ("animate taken.mcap --out a.gif", "not a whole MCAP"),
        ("export taken.mcap", "not an SB3 checkpoint"),
        ("train --out run --device nonesuch", "cannot train on device"),
    ],
)
def test_bad_input_gets_one_clear_line(arguments, message):
    done = uavnav(*arguments.split())
    assert done.returncode == 2 and not done.stdout
    assert done.stderr.count("\n") == 1 and message in done.stderr
    assert Path("taken.mcap").read_text() == "mine" and not Path("run").exists()


def test_no_server_is_a_clear_error():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        done = uavnav("fly", "--airsim", f"127.0.0.1:{closed.getsockname()[1]}", "--set", "airsim.connect_timeout=0.2")
    assert done.returncode == 2 and "no AirSim server at 127.0.0.1" in done.stderr


def test_eval_flies_the_listed_missions_in_order_and_writes_true_positions():
    summary = uavnav_json("eval", "--world", "world.yaml", "--trajectories", "t.csv")
    rates = ("success_rate", "collision_rate", "out_of_bounds_rate", "timeout_rate", "loss_rate")
    assert [summary[key] for key in ("episodes", *rates)] == [2, 1, 0, 0, 0, 0]
    with open("t.csv") as file:
        rows = list(csv.DictReader(file))
    first = np.array([[float(row[key]) for key in ("t", "x", "y", "yaw")] for row in rows if row["episode"] == "0"])
    assert first[0] == pytest.approx((0, 100, 100, np.pi / 2), abs=1e-3) and np.diff(first[:, 0]) == pytest.approx(0.1)
    assert np.hypot(*(first[-1, 1:3] - (125, 100))) <= 2 < np.hypot(*(first[-2, 1:3] - (125, 100)))
    assert summary["mean_steps"] == (len(rows) - 2) / 2 and rows[len(first)]["x"] == "120.0000"
    assert list(rows[0])[-2:] == ["outcome", "z"] and {row["z"] for row in rows} == {"5.0000"}
    assert summary["success_interval"] == pytest.approx([0.3424, 1]) and summary["world"] == "world"
    assert summary["mean_step_reward"] == pytest.approx(summary["mean_return"] / summary["mean_steps"])


@pytest.mark.parametrize("world", ["world.yaml", "woods"])
def test_a_world_is_drawn_with_its_missions_and_no_picture_is_overwritten(world):
    first, second = (uavnav_json("show", "--world", world, "--missions", 2) for _ in range(2))
    assert (first["picture"], second["picture"], first["missions"]) == ("world.png", "world-2.png", 2)
    assert len(Image.open("world.png").getcolors(10**6)) > 100


def test_airsim_settings_follow_the_configuration_and_stay_on_loopback():
    settings = json.loads(
        uavnav("airsim-settings", "--set", "cameras.active=front", "--set", "cameras.front.pitch=10").stdout
    )
    assert settings["LocalHostIp"] == "127.0.0.1"
    assert [camera["Pitch"] for camera in settings["Vehicles"]["Drone1"]["Cameras"].values()] == [-10]


@pytest.mark.parametrize("task", ["goal", "search"])
def test_an_episode_becomes_an_animation(task):
    frames = uavnav_json("animate", "--world", "world.yaml", "--task", task, "--out", "a.gif")["frames"]
    with Image.open("a.gif") as image:
        assert image.n_frames == frames > 20


def test_help_imports_nothing_heavy():
    script = "import sys; from uav_bringup.cli import make_parser; make_parser(); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
