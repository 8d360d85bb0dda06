"""World and parameter files, as people write them and as nobody should."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from support import uavnav
from uav_core.config import SETTINGS, Config, load_config, make_config
from uav_core.errors import UavnavError
from uav_sim.catalogue import FAMILIES, load_world
from uav_sim.missions import missions_for, points_of

WORLD = """version: 1
bounds: [-60, -60, 60, 60]
time_limit: 60
obstacles:
  - {shape: cylinder, at: [25, 25], radius: 5}
  - {shape: box, at: [10, 10], size: [10, 4], yaw: 30, height: 7.5}
  - {shape: cylinder, at: [0, 20], radius: 0.5, patrol: {to: [30, 20], speed: 1.0}}
missions:
  - {start: [0, 0], yaw: 90, goal: [35.4, 35.4], shortest: 56.2}
"""
PARAMETERS = """/**:
  ros__parameters:
    apf:
      gain: 3.0
      enabled: false
    mission:
      goal: [10.0, -0.5]
    train:
      algo: ppo
      learning_rate: 0.0001
"""
SAVED = {
    "bom": lambda text: b"\xef\xbb\xbf" + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf16": lambda text: text.encode("utf-16"),
    "upper": lambda text: text.upper().encode(),
    "markers": lambda text: f"# Grüße\n---\n{text}...\n".encode(),
    "trailing marker": lambda text: f"{text}---\n".encode(),
    "no-break spaces": lambda text: text.replace(": ", ":\u00a0").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "numbers": lambda text: (
        text.replace("0.5", "5e-1").replace("3.0", "3").replace("0.0001", "1e-4").replace("10,", "010,").encode()
    ),
    "quoted": lambda text: text.replace(": 5}", ': "5"}').replace("3.0", "'3.0'").replace("false", "No").encode(),
    "typeset minus": lambda text: text.replace("-60", "\u221260").replace("-0.5", "\u22120.5").encode(),
}


def write(content):
    Path("file.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return "file.yaml"


def contents(world):
    return (
        world.bounds,
        world.time_limit,
        world.obstacles.tolist(),
        world.missions.tobytes(),
        world.surfaces.solids.tobytes(),
    )


def test_a_world_file_means_what_it_says():
    world = load_world(write(WORLD))
    assert world.obstacles[1].item()[:2] == (10, 10) and world.obstacles[1]["sin"] == pytest.approx(0.5)
    assert world.obstacles["top"].tolist() == [10, 7.5, 10]
    expected = (0, 0, np.nan, np.pi / 2, 35.4, 35.4, np.nan, 56.2)
    assert np.hstack(world.missions[0].item()) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_ordinary_variations_read_the_same(save):
    assert contents(load_world(write(save(WORLD)))) == contents(load_world(write(WORLD)))
    assert load_config(write(save(PARAMETERS))) == load_config(write(PARAMETERS)) != Config()


def test_anchors_and_merges_work():
    world = load_world(
        write("bounds: [0, 0, 9, 9]\nobstacles:\n- &t {shape: cylinder, radius: 2, at: [1, 1]}\n- {<<: *t, at: [5, 5]}")
    )
    assert world.obstacles[["x", "radius"]].tolist() == [(1, 2), (5, 2)]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("radius: 5", "radios: 5", r"obstacles\[0\]: unknown key 'radios'; did you mean 'radius'"),
        ("radius: 5", "radius: .nan", "radius: expected a finite number"),
        ("radius: 5", "radius: -1", "radius: expected a number from"),
        ("radius: 5", "radius: 5, radius: 6", "appears twice"),
        ("radius: 0.5", "radius: 0,5", "unknown key '5'"),
        ("shape: box", "shape: cone", "unknown value 'cone'"),
        ("version: 1", "version: 3", "version 3 is not supported"),
        ("[-60, -60, 60, 60]", "[60, -60, -60, 60]", "each minimum below its maximum"),
        ("[35.4, 35.4]", "[99, 0]", r"missions\[0\]: the goal \(99, 0\) is outside the bounds"),
        ("  - {shape: box", "\t- {shape: box", "line 6: .*tabs"),
        ("start: [0, 0]", "start: [0, 0, 1, 2]", "start: expected"),
        ("shape: box", "shape: mesh", "unknown key 'size'"),
        (WORLD, "", "expected 'key: value' pairs, got nothing"),
    ],
)
def test_a_bad_world_is_refused_with_its_cause(old, new, message):
    with pytest.raises(UavnavError, match=message):
        load_world(write(WORLD.replace(old, new)))


@pytest.mark.parametrize(
    "text",
    [
        "bounds: [0, 0, 9, 9]\nobstacles:\n" + "- {shape: cylinder, at: [1, 1], radius: 1}\n" * 1_000_000,
        "bounds: [0, 0, 9, 9]\nobstacles:\n- &t {shape: cylinder, at: [1, 1], radius: 1}\n" + "- *t\n" * 1_000_000,
        "a0: &a0 [1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(30)),
        "[" * 100 + "]" * 100,
    ],
    ids=["a million obstacles", "a million aliases", "nested aliases", "deep nesting"],
)
def test_absurd_worlds_are_refused_in_bounded_memory(text):
    path = write(text)
    tracemalloc.start()
    with pytest.raises(UavnavError, match="limit"):
        load_world(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6


@pytest.mark.parametrize(
    ("text", "read"), [(WORLD, load_world), (PARAMETERS, load_config)], ids=["world", "parameters"]
)
def test_damaged_files_are_read_or_refused_and_nothing_else(text, read):
    rng, refused = np.random.default_rng(0), 0
    for _ in range(600):
        data = bytearray(text.encode())
        for _ in range(rng.integers(1, 4)):
            at = rng.integers(len(data))
            data[at : at + rng.integers(4)] = rng.choice(
                [b"", b"[", b"}", b": ", b"\n", b"&a ", b"*a", b"-", b"1e999", b"\xff", b"~", b"!!x ", b"? "]
            )
        try:
            read(write(bytes(data)))
        except UavnavError as error:
            assert "\n" not in str(error)
            refused += 1
    assert 200 < refused < 600


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "got nothing"),
        ("mine: {ros__parameters: {speed: 2}}", "no settings under"),
        ("apf: {gain: 2}", "must stand under"),
        ("/**: {ros__parameters: {apf: {gian: 2}}}", "did you mean 'apf.gain'"),
        ("/**: {ros__parameters: {fusion: {yaw_weight: 2}}}", "fusion.yaw_weight: expected a number from 0 to 1"),
        ("/**: {ros__parameters: {train: {envs: 2.5}}}", "whole number"),
        ("uav_apf: {ros__parameters: {apf.gain: 2}}\nuav_fusion: {ros__parameters: {apf.gain: 3}}", "twice"),
    ],
)
def test_a_bad_parameter_file_is_refused_with_its_cause(text, message):
    with pytest.raises(UavnavError, match=message):
        load_config(write(text))


def test_later_sources_win_and_other_nodes_blocks_are_left_alone():
    path = write(
        "/**: {ros__parameters: {profile: paper, use_sim_time: true, apf: {gain: 2, range: 5}}}\n"
        "uav_apf: {ros__parameters: {apf.gain: 4}}\nrealsense: {ros__parameters: {fps: 30}}"
    )
    config = load_config(path, ["APF.Range=6", "mission.goal=[1, 2]"])
    assert (config.vehicle.radius, config.apf.gain, config.apf.range, config.mission.goal) == (2, 4, 6, (1, 2))
    assert load_config(write(config.parameter_file())) == config


@pytest.mark.parametrize("profile", ["default", "paper"])
def test_the_printed_parameters_are_a_file_of_every_setting(profile):
    text = uavnav("params", "--profile", profile).stdout
    assert load_config(write(text)) == make_config({"profile": profile})
    assert all(setting.description in text for setting in SETTINGS.values())


@pytest.mark.parametrize("family", FAMILIES)
def test_a_seed_fixes_a_random_world_and_its_missions(family):
    world = load_world(family, 1)
    assert contents(world) == contents(load_world(family, 1)) != contents(load_world(family, 2))
    few, many = (missions_for(world, Config(), count, 1) for count in (5, 50))
    assert few.tobytes() == many[:5].tobytes()
    east, north, up = (points_of(many["goal"]) - points_of(many["start"])).T
    if world.spatial:
        assert np.hypot(east, north).min() > 7 and np.abs(up).max() > 1
    else:
        assert np.hypot(east, north) == pytest.approx(50) and np.isnan(up).all()


def test_each_namespace_reads_its_own_blocks_of_a_parameter_file(tmp_path):
    (tmp_path / "fleet.yaml").write_text(
        """
/one/uav_fusion: {ros__parameters: {limits.max_speed: 1}}
/**: {ros__parameters: {limits.max_speed: 2, vehicle.altitude: 3}}
two:
  /**: {ros__parameters: {vehicle.altitude: 7}}
  amcl: {ros__parameters: {particles: 500}}
"""
    )
    configs = [load_config(tmp_path / "fleet.yaml", namespace=name) for name in ("/", "/one", "/two")]
    assert [(c.limits.max_speed, c.vehicle.altitude) for c in configs] == [(2, 3), (1, 3), (2, 7)]
