"""SB3's SAC and TD3 with their gradients worked out in NumPy, for small tanh networks on the CPU.

Networks, optimisers, replay, rollouts and files stay SB3's. tests/test_quick.py holds each update to SB3's own.
"""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any

import numpy as np
import torch
from stable_baselines3 import SAC, TD3
from stable_baselines3.sac.policies import LOG_STD_MAX, LOG_STD_MIN

from uav_core.kernel import Array
from uav_training.learning.mlp import Mlp

_SQUASH_EPSILON = 1e-6  # SB3's, inside the logarithm of tanh's slope


def _noise(like: Array) -> Array:
    """Standard normal, drawn from torch's generator in the order that SB3 draws it."""
    return torch.randn(like.shape[::-1]).numpy().T


class _TwinCritics:
    """The part of the update that SAC and TD3 share."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.nets = [Mlp(net) for net in model.critic.q_networks]
        self.targets = [Mlp(net) for net in model.critic_target.q_networks]

    def sample(self, size: int) -> list[Array]:
        """Observations, actions, next observations, dones and rewards."""
        return [np.ascontiguousarray(part.numpy().T) for part in self.model.replay_buffer.sample(size)[:5]]

    def learn(self, batch: list[Array], next_actions: Array, bonus: Array | float, weight: float) -> float:
        """One step on `weight` times the summed mean squared errors; returns that loss."""
        observations, actions, next_observations, dones, rewards = batch
        inputs, later = np.concatenate((observations, actions)), np.concatenate((next_observations, next_actions))
        target = rewards + (1 - dones) * self.model.gamma * (
            np.minimum(*(net(later)[0] for net in self.targets)) + bonus
        )
        loss = 0.0
        for net in self.nets:
            error = net(inputs)[0] - target
            net.backward([error * (2 * weight / error.size)], learn=True)
            loss += weight * float(np.vdot(error, error)) / error.size
        self.model.critic.optimizer.step()
        return loss

    def follow(self) -> None:
        for target, net in zip(self.targets, self.nets):
            target.follow(net, self.model.tau)


class _Quick:
    """What both subclasses need in order to keep their NumPy views out of SB3's files."""

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_critics", "_actor", "_actor_target"]  # type: ignore[misc]

    @cached_property
    def _critics(self) -> _TwinCritics:
        return _TwinCritics(self)


class QuickSAC(_Quick, SAC):
    @cached_property
    def _actor(self) -> Mlp:
        return Mlp([*self.actor.latent_pi, self.actor.mu, self.actor.log_std], heads=2)

    def _draw(self, observations: Array, noise: Array) -> tuple[Array, Array, Array, Array]:
        """Squashed actions, their log-probabilities, std x noise, and where the std was within its limits."""
        mean, raw = self._actor(observations)
        log_std = np.clip(raw, LOG_STD_MIN, LOG_STD_MAX)
        spread = np.exp(log_std) * noise
        actions = np.tanh(mean + spread)
        density = (
            -0.5 * noise * noise
            - log_std
            - 0.5 * math.log(2 * math.pi)
            - np.log(1 - actions * actions + _SQUASH_EPSILON)
        )
        return actions, density.sum(axis=0, keepdims=True), spread, raw == log_std

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = False
    ) -> Any:
        if deterministic or np.ndim(observation) != 2:
            return super().predict(observation, state, episode_start, deterministic)
        return self._draw(observation.T, _noise(np.empty((2, len(observation)))))[0].T, state

    def train(self, gradient_steps: int, batch_size: int = 64) -> None:
        assert self.log_ent_coef is not None and self.ent_coef_optimizer is not None
        self._update_learning_rate([self.actor.optimizer, self.critic.optimizer, self.ent_coef_optimizer])
        critics = self._critics
        for net in (self._actor, *critics.nets):
            net.attach_gradients()
        for _ in range(gradient_steps):
            batch, alpha = critics.sample(batch_size), math.exp(self.log_ent_coef.item())
            noise, next_noise = _noise(batch[1]), _noise(batch[1])
            next_actions, next_log_prob, _, _ = self._draw(batch[2], next_noise)
            loss = critics.learn(batch, next_actions, -alpha * next_log_prob, 0.5)
            log_prob = self._learn_actor(batch[0], noise, alpha)
            self.log_ent_coef.grad = torch.tensor([-(float(log_prob.mean()) + float(self.target_entropy))])
            self.ent_coef_optimizer.step()
            critics.follow()
        self._n_updates += gradient_steps
        self.logger.record("train/ent_coef", alpha)
        self.logger.record("train/critic_loss", loss)

    def _learn_actor(self, observations: Array, noise: Array, alpha: float) -> Array:
        """One step on the mean of α log π - min Q (Eq. 10); returns log π."""
        actions, log_prob, spread, unclipped = self._draw(observations, noise)
        inputs, (first, second), size = np.concatenate((observations, actions)), self._critics.nets, log_prob.size
        lower = (first(inputs)[0] <= second(inputs)[0]).astype(np.float32)
        q_slope = (first.backward([lower], learn=False) + second.backward([1 - lower], learn=False))[-len(actions) :]
        squash = 1 - actions * actions
        mean_slope = (alpha * 2 * actions / (squash + _SQUASH_EPSILON) - q_slope) * squash / size
        self._actor.backward([mean_slope, (mean_slope * spread - alpha / size) * unclipped], learn=True)
        self.actor.optimizer.step()
        return log_prob


class QuickTD3(_Quick, TD3):
    @cached_property
    def _actor(self) -> Mlp:
        return Mlp(self.actor.mu)

    @cached_property
    def _actor_target(self) -> Mlp:
        return Mlp(self.actor_target.mu)

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = False
    ) -> Any:
        return np.tanh(self._actor(np.atleast_2d(observation).T)[0]).T.reshape(*np.shape(observation)[:-1], -1), state

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        self._update_learning_rate([self.actor.optimizer, self.critic.optimizer])
        critics = self._critics
        for net in (self._actor, *critics.nets):
            net.attach_gradients()
        for _ in range(gradient_steps):
            self._n_updates += 1
            batch = critics.sample(batch_size)
            noise = np.clip(
                _noise(batch[1]) * self.target_policy_noise, -self.target_noise_clip, self.target_noise_clip
            )
            loss = critics.learn(batch, np.clip(np.tanh(self._actor_target(batch[2])[0]) + noise, -1, 1), 0.0, 1.0)
            if self._n_updates % self.policy_delay == 0:
                actions = np.tanh(self._actor(batch[0])[0])
                values = critics.nets[0](np.concatenate((batch[0], actions)))[0]
                slope = critics.nets[0].backward([np.full_like(values, -1 / values.size)], learn=False)[-len(actions) :]
                self._actor.backward([slope * (1 - actions * actions)], learn=True)
                self.actor.optimizer.step()
                critics.follow()
                self._actor_target.follow(self._actor, self.tau)
        self.logger.record("train/critic_loss", loss)
