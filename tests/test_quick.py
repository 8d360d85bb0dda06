import numpy as np
import pytest
import torch
from stable_baselines3 import SAC, TD3

from uav_core.config import make_config
from uav_training.learning.trainer import Trainer


@pytest.mark.parametrize(("algo", "stock"), [("sac", SAC), ("td3", TD3)])
def test_updates_equal_stable_baselines3s_own(algo, stock):
    weights = []
    for use_stock in (False, True):
        model = Trainer(make_config({"train.algo": algo, "train.envs": 16, "train.evaluation_episodes": 1})).model
        model.learn(4000)  # random actions only: learning starts later
        before = torch.cat([p.detach().flatten().clone() for p in model.policy.parameters()])
        np.random.seed(1)
        torch.manual_seed(1)
        (stock.train if use_stock else type(model).train)(model, 20, 256)
        weights.append(torch.cat([p.detach().flatten() for p in model.policy.parameters()]))
        weights.append(model.log_ent_coef.detach() if algo == "sac" else torch.zeros(1))
    assert (weights[2] - before).abs().max() > 0.02
    assert (weights[0] - weights[2]).abs().max() < 1e-4
    assert torch.allclose(weights[1], weights[3], atol=1e-5)
