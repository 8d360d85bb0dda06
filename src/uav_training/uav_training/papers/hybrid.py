"""The jobs of the first paper: PPO, TD3 and SAC, with and without the APF, and the sweeps."""

from __future__ import annotations

import csv
from pathlib import Path
from typing import Any

from uav_core.config import Config, make_config
from uav_core.settings.training import PAPER_TRAINING
from uav_rl_policy.policy import load_policy
from uav_sim.batch.tasks import evaluation_tasks, repeatable, training_tasks
from uav_sim.catalogue import VALIDATION, load_world
from uav_training.evaluation import evaluate
from uav_training.learning.run_folder import RESULT
from uav_training.learning.trainer import Trainer
from uav_training.papers.jobs import Job, Result

ALGOS = ("ppo", "td3", "sac")
SCENARIOS = {  # each table's columns, as (world, algorithm, with APF)
    "Table 1: no obstacles": [("empty", algo, False) for algo in ALGOS],
    "Table 2: among obstacles": [("paper", algo, apf) for apf in (False, True) for algo in ALGOS],
}
SWEEPS: dict[str, tuple[float, ...]] = {
    "fusion.speed_weight": (0.1, 0.4, 0.7, 1.0),
    "fusion.yaw_weight": (0.0, 0.3, 0.6, 0.9),
    "apf.gain": (1.0, 3.0, 6.0, 12.0),
    "apf.range": (4.0, 7.0, 10.0, 14.0),
}
TRACES = 12  # flights of each run that are kept for the trajectory plots
_PPO_STEPS = 3  # times as many as the others get: at the paper's learning rate it has hardly begun by then
_SWEEP_STEPS, _QUICK_STEPS = 500_000, 3000


def label(algo: str, apf: bool) -> str:
    return algo.upper() + "-APF" * apf


def table_jobs(config: Config, seeds: range, quick: bool) -> list[Job]:
    jobs = []
    for seed in seeds:
        for world, algo, apf in (column for columns in SCENARIOS.values() for column in columns):
            steps = _QUICK_STEPS if quick else config.train.total_steps * (_PPO_STEPS if algo == "ppo" else 1)
            own = {"train.world": world, "train.algo": algo, "apf.enabled": apf, "train.steps": steps}
            jobs.append(_job(f"{world}-{label(algo, apf)}-{seed}", config.changed(own), seed, quick, True))
    return jobs


def sweep_jobs(config: Config, seeds: range, quick: bool) -> list[Job]:
    """One setting at a time, from the profile's own values, with the default recipe: it is quick and steady."""
    recipe = {key: value for key, value in Config().values().items() if key in PAPER_TRAINING}
    recipe |= {"train.observation": "paper", "train.steps": _QUICK_STEPS if quick else _SWEEP_STEPS}
    base = config.changed(recipe)
    variants = {"sweep-none": base.changed({"apf.enabled": False})}
    variants |= {
        sweep_name(config, key, value): base.changed({key: value}) for key, values in SWEEPS.items() for value in values
    }
    return [_job(f"{name}-{seed}", variant, seed, quick, False) for seed in seeds for name, variant in variants.items()]


def sweep_name(config: Config, key: str, value: float) -> str:
    """All four sweeps pass through the profile's own values, and share that run."""
    return "sweep-base" if config.values()[key] == value else f"sweep-{key}={value:g}"


def runs_of(results: dict[str, Result], column: tuple[str, str, bool], seeds: range) -> list[Result]:
    return [results[f"{column[0]}-{label(*column[1:])}-{seed}"] for seed in seeds]


def _job(name: str, config: Config, seed: int, quick: bool, final: bool) -> Job:
    if quick:
        config = config.changed({"train.evaluations": 2, "train.evaluation_episodes": 50})
    arguments = {"settings": config.overrides(), "seed": seed, "episodes": 100 if quick else 1000, "final": final}
    return Job(name, train_and_evaluate, arguments)


def train_and_evaluate(folder: Path, settings: dict[str, Any], seed: int, episodes: int, final: bool) -> Result:
    """Only a `final` run flies the evaluation missions; a sweep chooses settings, so it flies others."""
    config = make_config(settings)
    if not (folder / RESULT).exists():
        Trainer(config, seed, threads=1).run(folder, "uavnav reproduce", show=False)
    if final:
        task_set = evaluation_tasks(config, load_world(config.train.world), episodes, seed)
    else:
        task_set = repeatable(training_tasks(config, config.train.world, seed + 1, VALIDATION, episodes), seed)
    policy = load_policy(config.changed({"policy.name": str(folder / "policy.onnx")}))
    flown = evaluate(config, task_set, policy, trace=True, threads=1)
    with (folder / "progress.csv").open() as file:
        history = [{key: float(value) for key, value in row.items() if value} for row in csv.DictReader(file)]
    flights = []
    for episode in range(TRACES):
        rows, mission = flown.trace[flown.trace["episode"] == episode], task_set.tasks["mission"][episode]
        goal, outcome = [mission.goal.x, mission.goal.y], int(flown.episodes["outcome"][episode])
        flights.append({"x": rows["x"].tolist(), "y": rows["y"].tolist(), "goal": goal, "outcome": outcome})
    return {"summary": flown.summary(), "history": history, "flights": flights}
