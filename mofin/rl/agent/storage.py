"""The saved form of each part of an agent. The keys here are a promise to users' files."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, from_saved, listing, store
from mofin.rl.agent.migrations import agent_from_version_1
from mofin.rl.agent.networks import Actor, ConditionedNetwork, Network
from mofin.rl.agent.shared import SharedNetwork
from mofin.rl.config import TrainingConfig
from mofin.rl.envs.features import Scaler
from mofin.rl.envs.rewards import Reward, RewardLike, is_built_in
from mofin.rl.history import Periods
from mofin.rl.methods import get_method, get_network

AGENT_FORMAT = store.Format("agent", version=2, migrations={1: agent_from_version_1})


def config_to_saved(config: TrainingConfig) -> dict[str, Any]:
    """Return the settings of a training as JSON.

    Args:
        config: An agent's.
    """
    return {
        "objectives": list(config.objectives),
        "scored_by": list(config.scored_by),
        "preference": list(config.preference),
        "method": config.method.name,
        "network": config.network.name,
        "balance": config.balance,
        "population": config.population,
        "conditioned": config.conditioned,
        "anchored": config.anchored,
        "short": config.short,
        "limits": None if config.limits is None else config.limits.to_saved(),
        "discrete": config.discrete,
        "costs": config.costs.to_saved(),
        "capital": config.capital,
        "delay": config.delay,
        "window": config.window,
        "flat_at_close": config.flat_at_close,
        "steps": config.steps,
        "seed": config.seed,
    }


def config_from_saved(saved: Mapping[str, Any]) -> TrainingConfig:
    """Return the settings of a saved agent's training.

    Args:
        saved: What `config_to_saved` gave.
    """
    return TrainingConfig(
        objectives=tuple(saved["objectives"]),
        scored_by=tuple(saved["scored_by"]),
        preference=tuple(saved["preference"]),
        method=get_method(saved["method"]),
        network=get_network(saved["network"]),
        balance=saved["balance"],
        population=saved["population"],
        conditioned=saved["conditioned"],
        anchored=saved["anchored"],
        short=saved["short"],
        limits=None if saved["limits"] is None else from_saved(saved["limits"]),
        discrete=saved["discrete"],
        costs=from_saved(saved["costs"]),
        capital=saved.get("capital", TrainingConfig.capital),
        delay=saved["delay"],
        window=saved["window"],
        flat_at_close=saved["flat_at_close"],
        steps=saved["steps"],
        seed=saved["seed"],
    )


def actor_to_saved(actor: Actor) -> dict[str, Any]:
    """Return a network as JSON and tables.

    Args:
        actor: For one preference, or for all.
    """
    if isinstance(actor, SharedNetwork):
        return {
            "tilts": [tilt.to_saved() for tilt in actor.tilts],
            "exposures": actor.exposures.tolist(),
            "limits": actor.limits.to_saved(),
            "preferences": pd.DataFrame(actor.preferences),
            "learnt": pd.DataFrame(actor.learnt),
            "plain": pd.DataFrame(actor.plain),
            "trust": actor.trust.tolist(),
        }
    if isinstance(actor, ConditionedNetwork):
        conditioning = {
            "embedding": pd.DataFrame(actor.embedding),
            "shifts": {str(layer): pd.DataFrame(shift) for layer, shift in actor.shifts.items()},
            "gate": _optional_table(actor.gate),
        }
        return actor_to_saved(actor.base) | {"conditioning": conditioning}
    return {
        "layers": [pd.DataFrame(layer) for layer in actor.layers],
        "discrete": actor.discrete,
        "lstm": _optional_table(actor.lstm),
        "conditioning": None,
    }


def actor_from_saved(saved: Mapping[str, Any]) -> Actor:
    """Return a saved network.

    Args:
        saved: What `actor_to_saved` gave.
    """
    if "tilts" in saved:
        return SharedNetwork(
            tilts=[from_saved(tilt) for tilt in saved["tilts"]],
            exposures=np.array(saved["exposures"]),
            limits=from_saved(saved["limits"]),
            preferences=np.ascontiguousarray(saved["preferences"]),
            learnt=np.ascontiguousarray(saved["learnt"]),
            plain=np.ascontiguousarray(saved["plain"]),
            trust=np.array(saved["trust"]),
        )
    network = Network(
        layers=[np.asarray(layer) for layer in saved["layers"]],
        discrete=saved["discrete"],
        lstm=None if saved["lstm"] is None else np.asarray(saved["lstm"]),
    )
    conditioning = saved["conditioning"]
    if conditioning is None:
        return network
    return ConditionedNetwork(
        base=network,
        embedding=np.asarray(conditioning["embedding"]),
        shifts={int(layer): np.asarray(shift) for layer, shift in conditioning["shifts"].items()},
        gate=None if conditioning["gate"] is None else np.ravel(conditioning["gate"]),
    )


def rewards_to_saved(rewards: Iterable[Reward]) -> list[dict[str, Any]]:
    """Return the name of each reward, and whether that is enough to build it again.

    Args:
        rewards: Those with a state.
    """
    return [{"name": reward.name, "built_in": is_built_in(reward)} for reward in rewards]


def checked_rewards(rewards: Any) -> list[Reward]:
    """Return a user's own rewards as a list, so that a mistake in them is not blamed on the file.

    Args:
        rewards: One, or several. Names are passed over, since built-in rewards need no code.
    """
    given = list(rewards) if isinstance(rewards, Iterable) else [rewards]
    if not all(isinstance(reward, Reward | str) for reward in given):
        raise TypeError("rewards takes the mofin.rl.Reward objects that the agent was trained on.")
    return [reward for reward in given if isinstance(reward, Reward)]


def rewards_from_saved(
    saved: Iterable[Mapping[str, Any]], own: Iterable[Reward]
) -> list[RewardLike]:
    """Return the rewards that a saved agent observes, or fail if one of a user's is missing.

    Args:
        saved: What `rewards_to_saved` gave.
        own: The user's own rewards, whose code is not saved.
    """
    supplied = {reward.name: reward for reward in own}
    rewards: list[RewardLike] = []
    missing = []
    for entry in saved:
        name = entry["name"]
        if name in supplied:
            rewards.append(supplied[name])
        elif entry["built_in"]:
            rewards.append(name)
        else:
            missing.append(name)
    if missing:
        raise DataError(
            f"The agent observes {listing(missing)}, whose code is not saved: pass it in "
            "rewards=[...], in Python."
        )
    return rewards


def scaler_to_saved(scaler: Scaler) -> pd.DataFrame:
    """Return a row for each input.

    Args:
        scaler: A fixed one.
    """
    return pd.DataFrame({"mean": scaler.mean, "std": scaler.std})


def scaler_from_saved(saved: pd.DataFrame) -> Scaler:
    """Return a saved scaler.

    Args:
        saved: What `scaler_to_saved` gave.
    """
    return Scaler(mean=saved["mean"].to_numpy(), std=saved["std"].to_numpy())


def periods_to_saved(periods: Periods) -> pd.DataFrame:
    """Return a row for each period.

    Args:
        periods: An agent's.
    """
    return pd.DataFrame(periods.values(), index=list(periods), columns=["first", "last"])


def periods_from_saved(saved: pd.DataFrame) -> Periods:
    """Return a saved agent's periods.

    Args:
        saved: What `periods_to_saved` gave.
    """
    return {name: (first, last) for name, first, last in saved[["first", "last"]].itertuples()}


def _optional_table(array: Floats | None) -> pd.DataFrame | None:
    return None if array is None else pd.DataFrame(array)
