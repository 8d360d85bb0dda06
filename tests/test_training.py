import signal
import subprocess
import sys
import time
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from stable_baselines3 import A2C, PPO, SAC
from stable_baselines3.common import env_checker
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from support import ROOT, UAVNAV, config_with, fly, uavnav, uavnav_json, world_with
from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_rl_policy.policy import load_policy, policy_from_bytes
from uav_sim.batch.tasks import training_tasks
from uav_sim.catalogue import TRAINING, VALIDATION, load_world
from uav_training.learning.export import export_file
from uav_training.learning.trainer import Trainer
from uav_training.papers.lightweight.maps import KINDS, promoted
from uav_training.reward import TERMS

ENV = "uavnav/TargetSearch-v0"
BRIEF = {"train__steps": 12_000, "train__evaluations": 2, "train__evaluation_episodes": 10}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        (ENV, {}),
        (ENV, {"world": "forest", "profile": "paper", "settings": {"vehicle.radius": 0.5, "train.worlds": 2}}),
        (
            ENV,
            {
                "settings": {
                    "train.observation": "pilot",
                    "train.brake": True,
                    "train.use_map": True,
                    "sim.depth_noise": 0.02,
                }
            },
        ),
        ("uavnav/Displacement-v0", {}),
        ("uavnav/Velocity-v0", {"map_type": 6, "moving": True}),
    ],
    ids=str,
)
@pytest.mark.filterwarnings("error")
def test_the_environments_pass_both_checkers(name, options):
    check_env(gymnasium.make(name, **options).unwrapped)
    env_checker.check_env(gymnasium.make(name, **options).unwrapped)


def test_the_vector_environment_resets_by_itself_and_threads_change_nothing():
    results = []
    for threads in (1, 2):
        envs, rng = gymnasium.make_vec(ENV, 1024, world="paper", threads=threads), np.random.default_rng(0)
        envs.reset(seed=3)
        steps = [envs.step(rng.uniform((0.5, -0.2), (1, 0.2), (1024, 2))) for _ in range(250)]
        results.append(np.array([step[0] for step in steps]).tobytes())
    ended, rewards = np.array([step[2] | step[3] for step in steps]), np.array([step[1] for step in steps])
    assert results[0] == results[1] and ended.sum() > 200
    assert (rewards[1:][ended[:-1]] == 0).all() and not ended[1:][ended[:-1]].any()
    assert envs.observation_space.contains(steps[-1][0])
    with pytest.raises(ValueError, match="1024 action"):
        envs.step(np.zeros((3, 2)))


def test_training_never_uses_the_listed_missions_and_randomises_each_flight():
    task_set = training_tasks(Config(), world_with([], goal=(12.5, 7.5)), 0, TRAINING)
    assert not (task_set.tasks["mission"]["goal"]["x"] == 12.5).any()
    envs = gymnasium.make_vec(
        ENV, 200, world="random", settings={"sim.response_spread": 0.3, "sim.latency_spread": 0.1}
    )
    envs.reset(seed=0)
    flights = envs.threaded.gather("flights")
    assert (
        np.ptp(flights["response"]) > 0.5
        and set(flights["delay"]) == {1, 2, 3}
        and len(set(flights["task"]["world"])) > 20
    )


def test_the_default_recipe_really_learns():
    result = uavnav_json("train", "--out", "run")
    unaided = config_with(policy__name=result["policy"], sim__brake=False, mission__use_map=False)
    assert fly(load_world("paper"), unaided, episodes=300).summary()["success_rate"] >= 0.95
    assert {"curves.png", "progress.csv", "model.zip", "config.yaml"} <= {path.name for path in Path("run").iterdir()}
    assert {f"reward/{term}" for term in TERMS} <= set(EventAccumulator("run/tensorboard").Reload().Tags()["scalars"])
    before = Path("run/policy.onnx").read_bytes()
    for again in (uavnav("train", "--out", "run"), uavnav("train", "--out", "run", "--seed", 1)):
        assert again.returncode == 2 and "choose another folder" in again.stderr
    assert Path("run/policy.onnx").read_bytes() == before


@pytest.mark.parametrize("algo", ["sac", "td3", "ppo", "dqn"])
def test_the_same_seed_gives_the_same_policy(algo):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        Trainer(config_with(train__algo=algo, apf__enabled=algo != "td3", **BRIEF), seed).run(Path(name), show=False)
    a, b, c = (Path(name, "policy.onnx").read_bytes() for name in "abc")
    assert a == b != c


@pytest.mark.parametrize("algo", ["sac", "ppo"])
def test_a_killed_run_resumes_to_the_very_same_policy(algo):
    options = [f"--algo={algo}", "--steps=120000", "--set=train.evaluations=4", "--set=train.evaluation_episodes=10"]
    with subprocess.Popen([*UAVNAV, "train", "--out", "killed", *options], stderr=subprocess.DEVNULL) as process:
        while not Path("killed/checkpoint.pkl").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGKILL)
    assert not Path("killed/result.json").exists()
    for folder in ("killed", "whole"):
        uavnav_json("train", "--out", folder, *options)
    assert Path("killed/policy.onnx").read_bytes() == Path("whole/policy.onnx").read_bytes()
    assert len(Path("killed/progress.csv").read_text().splitlines()) == len(
        Path("whole/progress.csv").read_text().splitlines()
    )


def test_a_folder_with_other_files_is_left_alone():
    Path("notes.txt").write_text("mine")
    with pytest.raises(UavnavError, match="not empty"):
        Trainer(config_with(**BRIEF)).run(Path("."))


def test_the_curriculum_starts_easy_and_rises_with_success():
    settings = {"train__world": "random", "train__curriculum": True, "train__algo": "ppo", "train__steps": 300_000}
    trainer = Trainer(config_with(**BRIEF | settings))
    sizes = [len(world.obstacles) for world in trainer.env.threaded.batches[0].task_set.worlds]
    trainer.run(Path("run"), show=False)
    levels = [row["difficulty"] for row in trainer.progress.history if "difficulty" in row]
    assert sizes == sorted(sizes) and sizes[0] < sizes[-1] / 2 and levels[0] <= 0.2 < levels[-1]


def test_a_curriculum_thins_a_fixed_world_for_training_alone():
    config = config_with(train__curriculum=True)
    trained, validated = (training_tasks(config, "paper", 0, stream).worlds for stream in (TRAINING, VALIDATION))
    assert [len(world.obstacles) for world in (*trained, *validated)] == [2, 5, 7, 10, 12, 12]


def test_the_environment_renders_the_flight():
    env = gymnasium.make(ENV, render_mode="rgb_array")
    env.reset(seed=0)
    first = env.render()
    for _ in range(10):
        env.step(np.ones(2, np.float32))
    assert first.shape == (420, 660, 3) and (first != env.render()).mean() > 0.01


@pytest.mark.parametrize(("algorithm", "options"), [(SAC, {}), (A2C, {}), (PPO, {"use_sde": True})])
def test_a_plain_sb3_checkpoint_exports_to_the_same_actions(algorithm, options):
    env = VecNormalize(make_vec_env(ENV, 2))
    algorithm("MlpPolicy", env, seed=0, **options, **({"n_steps": 64} if algorithm is PPO else {})).learn(150).save(
        "model"
    )
    env.save("moments.pkl")
    policy = policy_from_bytes(export_file(Path("model.zip"), Config(), Path("moments.pkl")), Config())
    observations = np.random.default_rng(0).uniform(-1, 1, (20, 13)).astype(np.float32)
    expected = algorithm.load("model").predict(env.normalize_obs(observations), deterministic=True)[0]
    assert policy.act(observations) == pytest.approx(expected, abs=1e-4)


def test_the_sb3_example_trains_a_policy_that_flies():
    subprocess.run([sys.executable, ROOT / "examples" / "train_with_sb3.py"], check=True)
    assert uavnav_json("export", "mine.zip")["policy"] == "mine.onnx"
    assert fly(load_world("paper"), config_with(policy__name="mine.onnx"), episodes=50).summary()["success_rate"] > 0.9


def test_the_onnx_example_makes_a_policy_that_flies():
    subprocess.run([sys.executable, ROOT / "examples" / "own_onnx.py"], check=True)
    config = config_with(policy__name="linear.onnx")
    assert fly(load_world("empty"), config, episodes=20).summary()["success_rate"] == 1
    assert (
        policy_from_bytes(export_file(Path("linear.onnx"), config), config).observation
        == load_policy(config).observation
    )


def test_the_second_papers_moves_and_noise():
    env = gymnasium.make("uavnav/Displacement-v0", map_type=1).unwrapped
    env.reset(seed=0)
    jumps = np.diff([(env.step(2), env.arena.agents[["x", "y"]].item())[1] for _ in range(200)], axis=0) - (0, 0.5)
    assert 0.045 < np.abs(jumps).max() <= 0.05
    env = gymnasium.make("uavnav/Velocity-v0", map_type=1).unwrapped
    env.reset(seed=0)
    speeds = [env.step(action)[0][14] for action in [1] * 12 + [4]]
    assert speeds == pytest.approx([*np.arange(1, 11) / 10, 1, 1, 1])


def test_the_second_papers_curriculum_needs_both_the_steps_and_a_success():
    assert [(kind.obstacles, kind.penalty) for kind in KINDS] == [
        (0, 0),
        (4, 10),
        (7, 10),
        (10, 20),
        (15, 100),
        (30, 100),
    ]
    assert [promoted(0, True, 69e3), promoted(0, False, 1e9), promoted(0, True, 1e9), promoted(5, True, 1e9)] == [
        0,
        0,
        1,
        5,
    ]
