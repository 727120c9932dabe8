"""Each library's way to ask a model for an action."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mofin.core import Floats
from mofin.pareto import Preference, preference_weights

ActionFunction = Callable[[Floats], Any]
# Some of morl-baselines' agents take one of these where the others take a preference.
_ACCRUED_REWARDS = {"accrued_reward", "disc_vec_return"}


class OutsideModel(ABC):
    """A model, and how to call it.

    Args:
        model: As its library made it.
        preference: The weights that it acts on, (objectives,), or None if it is told none.
    """

    def __init__(self, model: Any, preference: Floats | None = None) -> None:
        self.model = model
        self.preference = preference

    @abstractmethod
    def episode(self) -> ActionFunction:
        """Return the function from an observation to an action, for one run of bars in order."""


class _Predicting(OutsideModel):
    """Stable-Baselines3's `predict`, without exploration. A recurrent model keeps its state."""

    def episode(self) -> ActionFunction:
        options: dict[str, Any] = {"deterministic": True}
        if self.preference is not None:
            options["preference"] = self.preference

        def act(observation: Floats) -> Any:
            action, state = self.model.predict(observation, **options)
            if state is not None:
                options["state"] = state
            return action

        return act


class _Evaluating(OutsideModel):
    """morl-baselines' `eval`. Some agents draw their actions, so each run has the same draws."""

    def episode(self) -> ActionFunction:
        import torch

        weights = np.asarray(self.preference, np.float32)
        draws = torch.Generator().manual_seed(0).get_state()

        def act(observation: Floats) -> Any:
            nonlocal draws
            with torch.random.fork_rng(devices=[]):
                torch.set_rng_state(draws)
                action = self.model.eval(observation, weights.copy())
                draws = torch.get_rng_state()
            return action

        return act


class _Calling(OutsideModel):
    def episode(self) -> ActionFunction:
        function: ActionFunction = self.model
        return function


def outside_model(model: Any, preference: Preference, rewards: Sequence[str]) -> OutsideModel:
    """Return a model with the way to call it.

    Args:
        model: One with Stable-Baselines3's `predict` or morl-baselines' `eval`, or a function.
        preference: Weights by name or in order, for a model that takes them.
        rewards: The names of the environment's rewards.
    """
    name = type(model).__name__
    weights = preference_weights(preference, rewards)
    predict_takes = _parameters_of(model, "predict")
    eval_takes = _parameters_of(model, "eval")  # a torch module's takes nothing
    if "preference" in predict_takes and preference is not None:
        return _Predicting(model, weights)
    if eval_takes and not predict_takes:
        if _ACCRUED_REWARDS.intersection(eval_takes):
            raise TypeError(f"{name} acts on the rewards so far, which a backtest does not keep.")
        return _Evaluating(model, weights)
    if not predict_takes and not callable(model):
        raise TypeError(
            "A model has Stable-Baselines3's predict or morl-baselines' eval, or is a function "
            f"from an observation to an action. This is a {name}."
        )
    if preference is not None:
        raise ValueError(f"This {name} takes no preference: it acts on the one that it learnt.")
    return _Predicting(model) if predict_takes else _Calling(model)


def _parameters_of(model: Any, method: str) -> list[str]:
    """The names that a method takes, and none if there is no such method."""
    found = getattr(model, method, None)
    return list(inspect.signature(found).parameters) if callable(found) else []
