"""Wall time to 0.95 success in the `paper` world, with no brake and no map, beside SB3 and SBX.

The peers get the paper's settings, and the same environment, observation and reward as `uavnav train`.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gymnasium

from table import head, row
from uav_core.config import Config
from uav_rl_policy.action import action_scale
from uav_rl_policy.policy import Policy, load_policy
from uav_sim.batch.tasks import evaluation_tasks
from uav_sim.catalogue import load_world
from uav_training.evaluation import evaluate
from uav_training.threaded import training_config

CONFIG, WANTED = training_config(Config()), 0.95
PAPER = {
    "gamma": 0.99,
    "learning_rate": 1e-4,
    "learning_starts": 2000,
    "buffer_size": 50_000,
    "batch_size": 512,
    "train_freq": 100,
    "gradient_steps": 100,
}


def success(policy, episodes):
    return evaluate(CONFIG, evaluation_tasks(CONFIG, load_world("paper"), episodes, 0), policy).summary()[
        "success_rate"
    ]


def ours(seed):
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, "-m", "uav_bringup", "train", f"--out={folder}", f"--seed={seed}"],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        memory = os.wait4(process.pid, 0)[2].ru_maxrss / 1024
        whole = time.perf_counter() - began
        rows = list(csv.DictReader(Path(folder, "progress.csv").read_text().splitlines()))
        passed = [float(line["seconds"]) for line in rows if float(line["validation/success_rate"] or 0) >= WANTED]
        outside = whole - float(rows[-1]["seconds"])  # start-up and writing the files count in full
        final = success(load_policy(CONFIG.changed({"policy.name": f"{folder}/policy.onnx"})), 1000)
    first = f"{passed[0] + outside:.0f}" if passed else "never"
    row(f"`uavnav train --seed {seed}`", first, f"{whole:.0f} s in all, success {final:.3f}, {memory:.0f} MB")


def peer(name, patience):
    if name == "SB3":
        from stable_baselines3 import SAC
        from torch.nn import Tanh as tanh
    else:
        from flax.linen import tanh
        from sbx import SAC
    env = gymnasium.make("uavnav/TargetSearch-v0", world="paper")
    model = SAC("MlpPolicy", env, seed=0, policy_kwargs={"net_arch": [64, 32, 16], "activation_fn": tanh}, **PAPER)
    policy = Policy(
        "sectors", action_scale(CONFIG), lambda observations: model.predict(observations, deterministic=True)[0]
    )
    spent = best = 0.0
    while spent < patience and best < WANTED:
        began = time.perf_counter()
        model.learn(2500, reset_num_timesteps=False)
        spent += time.perf_counter() - began  # its evaluations are not held against it
        best = max(best, success(policy, 300))
    seconds = f"{spent:.0f}" if best >= WANTED else f"stopped at {spent:.0f}"
    row(f"{name}'s SAC", seconds, f"{model.num_timesteps:,} steps, best success {best:.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=["ours", "SB3", "SBX"])
    parser.add_argument("--patience", type=float, default=900, help="seconds after which a peer is stopped")
    args = parser.parse_args()
    head("Run", "Seconds to 0.95", "")
    for seed in range(5 * ("ours" in args.only)):
        ours(seed)
    for name in args.only:
        if name != "ours":
            peer(name, args.patience)


if __name__ == "__main__":
    main()
