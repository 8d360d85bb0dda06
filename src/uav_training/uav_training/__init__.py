"""Environments, training, evaluation and experiments."""

from pathlib import Path

import gymnasium

RECIPES = Path(__file__).parent / "recipes"  # the settings that made the shipped policies

gymnasium.register(
    "uavnav/TargetSearch-v0",
    entry_point="uav_training.env:TargetSearchEnv",
    vector_entry_point="uav_training.env:TargetSearchVectorEnv",
)
for _task in ("Displacement", "Velocity"):
    gymnasium.register(
        f"uavnav/{_task}-v0",
        entry_point="uav_training.papers.lightweight.env:LightweightEnv",
        kwargs={"task": _task.lower()},
    )
