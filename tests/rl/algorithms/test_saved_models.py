"""Stable-Baselines3 models that mofin 0.1.0 saved, with the values that it computed from them."""

import io
import json
from pathlib import Path

import numpy as np
import pytest
import torch

from mofin.rl import BalancedPPO, ConditionedDQN
from mofin.rl.training.isolation import isolated
from tests.rl.treasure import sea

STORED = Path(__file__).parent / "models_0_1_0"
VALUES = json.loads((STORED / "values.json").read_text())
OBSERVATIONS = np.array(VALUES["observations"])

pytestmark = pytest.mark.filterwarnings("ignore:.*precision lowered")


def test_a_released_ppo_values_the_same_and_learns_on():
    with isolated():
        model = BalancedPPO.load(STORED / "ppo", env=sea(), device="cpu")
        values = model.policy.predict_values(torch.tensor(OBSERVATIONS)).detach()
        np.testing.assert_allclose(values, VALUES["ppo"], atol=1e-6)
        assert model.preference.tolist() == [0.75, 0.25]
        assert model.learn(32, reset_num_timesteps=False).num_timesteps == 96


@pytest.mark.parametrize("force_reset", [True, False])
def test_a_released_dqn_values_the_same_and_learns_on(force_reset):
    file = io.BytesIO((STORED / "dqn.zip").read_bytes())
    env = sea()
    env.reset()
    with isolated():
        model = ConditionedDQN.load(file, env=env, device="cpu", force_reset=force_reset)
        values = model.values(OBSERVATIONS, [0.8, 0.2], 0.9)
        np.testing.assert_allclose(values, VALUES["dqn"], atol=1e-6)
        assert model.learn(8, reset_num_timesteps=False).num_timesteps == 208
