"""Settings of training. The defaults trade updates for environments, which is what makes it quick."""

from __future__ import annotations

from dataclasses import dataclass

from uav_core.settings.setting import setting


@dataclass(frozen=True)
class Train:
    algo: str = setting("ppo", "The algorithm", choices=("sac", "td3", "ppo", "dqn"))
    world: str = setting("paper", "A world's name or file; several may be given, with commas between")
    worlds: int = setting(24, "Worlds drawn from each family", 1, 1000)
    curriculum: bool = setting(False, "Start with few obstacles, and add harder worlds as those are won")
    observation: str = setting("sectors", "What the policy is shown", choices=("paper", "sectors", "pilot", "runs"))
    top_speeds: tuple[float, ...] = setting((), "With `runs`: split the vehicles among these top speeds (m/s)", 0.1, 10)
    brake: bool = setting(False, "Train behind the brake; without it the policy must do the work")
    use_map: bool = setting(False, "Train on waypoints from the map, in place of the goal itself")
    steps: int = setting(0, "Environment steps in all; 0 for 250,000 with PPO, and a million with the rest", 0, 1e10)
    envs: int = setting(128, "Vehicles flown at once", 1, 16384)
    layers: tuple[float, ...] = setting((64.0, 32.0, 16.0), "Width of each hidden tanh layer", 1, 4096)
    gamma: float = setting(0.98, "Discount factor", 0, 1)
    learning_rate: float = setting(2e-3, "Adam's step size", 1e-8, 1)
    final_learning_rate: float = setting(1.0, "Share of the step size that is left at the end", 0, 1)
    batch_size: int = setting(512, "Samples in one gradient step", 2, 1e6)
    buffer_size: int = setting(300_000, "SAC, TD3, DQN: samples kept for replay", 100, 1e8)
    learning_starts: int = setting(5000, "SAC, TD3, DQN: random steps before the first update", 0, 1e8)
    update_every: int = setting(1, "SAC, TD3, DQN: steps of all the vehicles between updates", 1, 1e5)
    gradient_steps: int = setting(1, "SAC, TD3, DQN: gradient steps in an update", 1, 1e5)
    tau: float = setting(0.02, "SAC, TD3, DQN: how fast the target network follows", 0, 1)
    initial_entropy: float = setting(0.05, "SAC: the entropy weight α of Eq. 10 at the start", 1e-6, 10)
    action_noise: float = setting(0.2, "TD3: standard deviation of exploration", 0, 2)
    rollout: int = setting(32, "PPO: steps of all the vehicles between updates", 2, 1e5)
    epochs: int = setting(5, "PPO: passes over each rollout", 1, 100)
    initial_log_std: float = setting(-0.5, "PPO: log of exploration's standard deviation at the start", -5, 2)
    evaluations: int = setting(16, "Times that the policy is validated, evenly through the run", 1, 10_000)
    evaluation_episodes: int = setting(300, "Missions in each validation", 1, 100_000)

    @property
    def total_steps(self) -> int:
        return self.steps or (250_000 if self.algo == "ppo" else 1_000_000)


# As the paper states them; where it is silent, stable-baselines3's defaults.
PAPER_TRAINING: dict[str, object] = {
    "train.algo": "sac",
    "train.observation": "paper",
    "train.steps": 150_000,
    "train.envs": 1,
    "train.gamma": 0.99,
    "train.learning_rate": 1e-4,
    "train.buffer_size": 50_000,
    "train.learning_starts": 2000,
    "train.update_every": 100,
    "train.gradient_steps": 100,
    "train.tau": 0.005,
    "train.initial_entropy": 1.0,
    "train.action_noise": 0.1,
    "train.rollout": 2048,
    "train.epochs": 10,
    "train.initial_log_std": 0.0,
}
