"""How near a ConditionedDQN comes to the known best on MO-Gymnasium's deep-sea treasure."""

import mo_gymnasium
import numpy as np

from mofin.rl import ConditionedDQN
from mofin.rl.training.isolation import isolated

WEIGHTS = [np.array([x, 1 - x]) for x in np.linspace(0, 1, 101)]


def sea():
    return mo_gymnasium.make("deep-sea-treasure-v0")


def best_utility(discount):
    front = np.array(sea().unwrapped.pareto_front(discount))
    return np.mean([(front @ weights).max() for weights in WEIGHTS])


def diver(seed, steps=40_000, **options):
    settings = {
        "learning_rate": lambda left: 1e-2 * left,
        "learning_starts": 1000,
        "batch_size": 256,
        "train_freq": 1,
        "target_update_interval": 64,
        "exploration_fraction": 0.5,
        "exploration_final_eps": 0.2,
        "buffer_size": steps,
    }
    with isolated():
        seas = [sea() for _ in range(16)]
        return ConditionedDQN(
            "MlpPolicy", seas, seed=seed, device="cpu", **settings | options
        ).learn(steps)


def mean_utility(model, discount):
    env, total = sea(), 0.0
    for weights in WEIGHTS:
        (observation, _), worth, over = env.reset(), 1.0, False
        while not over:
            action, _ = model.predict(observation, preference=weights, discount=discount)
            observation, rewards, found, timed_out, _ = env.step(int(action))
            total += worth * (weights @ rewards)
            worth, over = worth * discount, found or timed_out
    return total / len(WEIGHTS)
