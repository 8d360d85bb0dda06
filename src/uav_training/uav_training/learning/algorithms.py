"""stable-baselines3's algorithms, set up from the configuration."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from stable_baselines3 import DQN, PPO, SAC, TD3
from stable_baselines3.common.noise import NormalActionNoise
from stable_baselines3.common.vec_env import VecEnv

from uav_core.errors import UavnavError
from uav_core.settings.training import Train

ALGORITHMS: dict[str, Any] = {"sac": SAC, "td3": TD3, "ppo": PPO, "dqn": DQN}
_SMALL_NETWORK = 200  # units in a layer: below this, a second thread costs more than it does


def prepare_torch(device: str, widest: float, threads: int) -> None:
    try:
        torch.zeros(1, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise UavnavError(f"cannot train on device '{device}': {str(error).splitlines()[0][:200]}") from None
    torch.set_num_threads(1 if widest < _SMALL_NETWORK else threads)
    torch.distributions.Distribution.set_default_validate_args(False)


def network(layers: tuple[float, ...], activation: type = torch.nn.Tanh) -> dict[str, Any]:
    """SB3's `policy_kwargs`. Fused Adam is the same arithmetic in one call, which small networks feel."""
    return {
        "net_arch": [int(width) for width in layers],
        "activation_fn": activation,
        "optimizer_kwargs": {"fused": True},
    }


def make_model(train: Train, env: VecEnv, seed: int, device: str) -> Any:
    options: dict[str, Any] = {"policy_kwargs": network(train.layers), "batch_size": train.batch_size}
    if train.algo == "ppo":
        options["policy_kwargs"]["log_std_init"] = train.initial_log_std
        options["policy_kwargs"]["optimizer_kwargs"]["eps"] = 1e-5  # SB3's own, which giving any option drops
        # The one vehicle of a live AirSim gathers as much for an update as `train.envs` would.
        rollout = max(min(train.rollout * train.envs, train.total_steps) // env.num_envs, 2)
        options["batch_size"] = min(train.batch_size, rollout * env.num_envs)
        options |= {"n_steps": rollout, "n_epochs": train.epochs}
    else:
        options |= {"buffer_size": train.buffer_size, "learning_starts": train.learning_starts, "tau": train.tau}
        options |= {"train_freq": train.update_every, "gradient_steps": train.gradient_steps}
    if train.algo == "sac":
        options["ent_coef"] = f"auto_{train.initial_entropy}"
    if train.algo == "td3":
        options["action_noise"] = NormalActionNoise(np.zeros(2), np.full(2, train.action_noise))
    if train.algo == "dqn":
        options |= {"target_update_interval": env.num_envs, "exploration_fraction": 0.3}
    algorithm = ALGORITHMS[train.algo]
    return algorithm("MlpPolicy", env, train.learning_rate, gamma=train.gamma, seed=seed, device=device, **options)
