"""A training run: learn, validate, keep the best, and be ready to resume."""

from __future__ import annotations

import csv
import io
import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from stable_baselines3.common.logger import configure
from stable_baselines3.common.utils import ConstantSchedule
from tqdm import tqdm

from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_core.files import replacing, write_whole
from uav_rl_policy.policy import policy_from_bytes
from uav_sim.batch.simulator import BatchSim
from uav_sim.batch.tasks import repeatable, training_tasks
from uav_sim.catalogue import TRAINING, VALIDATION
from uav_training.evaluation import evaluate, pooled, usable_cores, wilson_interval
from uav_training.learning import run_folder
from uav_training.learning.algorithms import make_model, prepare_torch
from uav_training.learning.export import to_onnx
from uav_training.learning.vec_env import ThreadedEnv
from uav_training.plots import plot_curves
from uav_training.reward import TERMS
from uav_training.threaded import ThreadedSim, at_top_speeds, training_config

_ROUNDS = 6  # of learning between validations; each is logged, and may be followed by a checkpoint
_CHECKPOINT_PERIOD = 10.0  # s
_PROMOTION_RATE, _PROMOTION_STEP = 0.8, 0.1  # the success that earns this much more of the tasks


@dataclass
class Progress:
    """What a checkpoint holds besides the model."""

    rounds: int = 0
    seconds: float = 0.0
    difficulty: float = 1.0
    history: list[dict[str, float]] = field(default_factory=list)
    best: dict[str, Any] = field(default_factory=dict)
    best_policy: bytes = b""


class Trainer:
    def __init__(
        self, config: Config, seed: int = 0, device: str = "cpu", airsim: str | None = None, threads: int | None = None
    ) -> None:
        """Everything that can be wrong with the request fails here, before any file is written."""
        train = config.train
        self.config, self.seed, self.airsim, self.threads = config, seed, airsim, threads or usable_cores()
        prepare_torch(device, max(train.layers, default=1), self.threads)
        make_batch: Callable[..., BatchSim] = BatchSim
        if airsim:
            from uav_training.airsim_episode import AirsimEpisode

            make_batch = partial(AirsimEpisode, address=airsim)
        task_set = training_tasks(config, train.world, seed, TRAINING)
        self.validation = repeatable(
            training_tasks(config, train.world, seed, VALIDATION, train.evaluation_episodes), seed
        )
        self.env = ThreadedEnv(
            config, ThreadedSim(config, task_set, 1 if airsim else train.envs, self.threads, make_batch)
        )
        self.model = make_model(train, self.env, seed, device)
        self.progress = Progress(difficulty=_PROMOTION_STEP if train.curriculum else 1.0)

    def start_from(self, checkpoint: Path) -> None:
        """Take the weights of an earlier run's `model.zip`, to fine-tune them."""
        try:
            self.model.set_parameters(str(checkpoint), device=self.model.device)
        except (OSError, ValueError, RuntimeError, KeyError) as error:
            cause = " ".join(str(error).split())[:200]
            raise UavnavError(f"{checkpoint} is not a checkpoint of this algorithm and network ({cause})") from None

    def run(self, folder: Path, made_by: str = "", show: bool = True) -> dict[str, Any]:
        """Train into `folder`, going on from its checkpoint if it has one, and return the result."""
        with run_folder.claimed(folder, {"seed": self.seed, **self.config.values()}):
            if (folder / run_folder.RESULT).exists():
                raise UavnavError(f"{folder} holds a finished run; choose another folder")
            write_whole(folder / "config.yaml", self.config.parameter_file())
            self._resume(folder)
            self.model.set_logger(configure(str(folder / "tensorboard"), ["tensorboard"]))
            try:
                self._train(folder, made_by, show)
            finally:
                self.model.logger.close()
                self.env.close()
            return self._finish(folder)

    def _resume(self, folder: Path) -> None:
        self.model, state = run_folder.load_checkpoint(folder, self.model)
        if state:
            self.progress = Progress(**state["progress"])
            if simulator := run_folder.unpack_simulator(state.get("simulator"), self.env.threaded):
                self.env.threaded = simulator
            else:
                self.model._last_obs = None  # so that SB3 resets the environment

    def _train(self, folder: Path, made_by: str, show: bool) -> None:
        train, progress = self.config.train, self.progress
        rounds, saved = train.evaluations * _ROUNDS, -_CHECKPOINT_PERIOD
        with tqdm(
            total=train.total_steps,
            initial=self.model.num_timesteps,
            unit="step",
            unit_scale=True,
            disable=not show,
            mininterval=1,
        ) as bar:
            while progress.rounds < rounds:
                began = time.monotonic()
                progress.rounds += 1
                row = self._learn(train.total_steps * progress.rounds // rounds)
                if progress.rounds % _ROUNDS == 0:
                    row |= self._validate(folder, made_by)
                progress.seconds += time.monotonic() - began
                self._log(row)
                bar.set_postfix(
                    success=row.get("success_rate", "-"), best=progress.best.get("success_rate", "-"), refresh=False
                )
                bar.update(min(self.model.num_timesteps, train.total_steps) - bar.n)
                if progress.seconds - saved > _CHECKPOINT_PERIOD and progress.best:
                    saved = progress.seconds
                    threaded = None if self.airsim else run_folder.pack_simulator(self.env.threaded)
                    run_folder.save_checkpoint(folder, self.model, {"progress": vars(progress), "simulator": threaded})

    def _learn(self, until: int) -> dict[str, float]:
        train, model, progress = self.config.train, self.model, self.progress
        if until <= model.num_timesteps:
            return {}
        # SB3's schedules run over one call of `learn`, so they are set here for each round.
        done = model.num_timesteps / train.total_steps
        model.lr_schedule = ConstantSchedule(train.learning_rate * (1 - done * (1 - train.final_learning_rate)))
        if train.algo == "dqn":
            model.exploration_schedule = ConstantSchedule(
                max(1 - done / model.exploration_fraction, model.exploration_final_eps)
            )
        self.env.threaded.set_difficulty(progress.difficulty)
        model.learn(until - model.num_timesteps, reset_num_timesteps=False, log_interval=None)
        if not self.env.finished:
            return {}
        success, steps, *terms = np.mean(self.env.finished, axis=0).tolist()
        self.env.finished.clear()
        if success >= _PROMOTION_RATE:
            progress.difficulty = min(progress.difficulty + _PROMOTION_STEP, 1.0)
        row = {"success_rate": success, "episode_steps": steps, "return": sum(terms), "difficulty": progress.difficulty}
        return row | {f"reward/{name}": value for name, value in zip(TERMS, terms)}

    def _validate(self, folder: Path, made_by: str) -> dict[str, float]:
        """Fly the exported policy on missions that are neither trained on nor evaluated on."""
        data, progress = to_onnx(self.model, self.config, made_by), self.progress
        configs = dict.fromkeys(at_top_speeds(training_config(self.config)))
        flown = [evaluate(own, self.validation, policy_from_bytes(data, own), threads=self.threads) for own in configs]
        summary = pooled(flown).summary()
        if not progress.best or _is_better(summary, progress.best):
            progress.best, progress.best_policy = {"steps": self.model.num_timesteps, **summary}, data
            write_whole(folder / "policy.onnx", data)
        return {f"validation/{key}": summary[key] for key in ("success_rate", "collision_rate", "mean_return")}

    def _log(self, row: dict[str, float]) -> None:
        for key, value in row.items():
            self.model.logger.record(key if "/" in key else f"rollout/{key}", value)
        self.model.logger.dump(self.model.num_timesteps)
        if row:
            self.progress.history.append({"steps": self.model.num_timesteps, "seconds": self.progress.seconds, **row})

    def _finish(self, folder: Path) -> dict[str, Any]:
        progress, table = self.progress, io.StringIO()
        writer = csv.DictWriter(table, list({key: None for row in progress.history for key in row}))
        writer.writeheader()
        writer.writerows(progress.history)
        write_whole(folder / "progress.csv", table.getvalue())
        write_whole(folder / "policy.onnx", progress.best_policy)
        with replacing(folder / "model.zip") as path:
            self.model.save(path)
        plot_curves({self.config.train.algo.upper(): [progress.history]}, folder / "curves.png")
        result = {"steps": self.model.num_timesteps, "seconds": progress.seconds, "best": progress.best}
        write_whole(folder / run_folder.RESULT, json.dumps(result, indent=1))
        (folder / run_folder.CHECKPOINT).unlink(missing_ok=True)
        return result


def _is_better(new: dict[str, Any], best: dict[str, Any]) -> bool:
    """By success; and by return where that differs by no more than chance, or an early lucky score would stand."""
    low, high = wilson_interval(round(best["success_rate"] * best["episodes"]), best["episodes"])
    return new["success_rate"] > high or (new["success_rate"] >= low and new["mean_return"] >= best["mean_return"])
