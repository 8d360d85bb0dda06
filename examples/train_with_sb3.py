"""Train with plain stable-baselines3 on our environment, and fly the result.

python examples/train_with_sb3.py && uavnav export mine.zip && uavnav fly --policy mine.onnx
"""

from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

import uav_training  # noqa: F401 (it registers the environment)

env = make_vec_env("uavnav/TargetSearch-v0", n_envs=16, seed=0, env_kwargs={"world": "paper"})
PPO("MlpPolicy", env, 2e-3, n_steps=128, batch_size=512, n_epochs=5, gamma=0.98, seed=0).learn(100_000).save("mine")
