"""Environments, training, evaluation and experiments."""

import gymnasium

gymnasium.register(
    "uavnav/TargetSearch-v0",
    entry_point="uav_training.env:TargetSearchEnv",
    vector_entry_point="uav_training.env:TargetSearchVectorEnv",
)
