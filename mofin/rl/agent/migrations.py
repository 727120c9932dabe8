"""Agents, and their backtests' metadata, from the layout of mofin 0.1.0 to the present one.

This reads only what was stored, and must not follow later changes of the code.
"""

from typing import Any

import pandas as pd

from mofin.backtesting import DataSettings
from mofin.core import notes_from_version_1, store

# Version 1 said what came of a training only in a note.
_OUTCOMES = {
    "The agent holds a constant mix: nothing that it learnt beat that on validation bars.": (
        "constant"
    ),
    "The agent has learnt to do nothing: nothing that it tried beat cash on the validation bars.": (
        "idle"
    ),
}
_BUILT_IN_WITH_STATE = {
    "profit",
    "average_log_return",
    "realised_profit",
    "sharpe",
    "variance",
    "max_drawdown",
}


def agent_from_version_1(old: store.Content) -> store.Content:
    """Return a saved agent's content in version 2.

    Args:
        old: Its content in version 1.
    """
    settings = old["settings"]
    outcomes = [_OUTCOMES[note] for note in old["notes"] if note in _OUTCOMES]
    return {
        "tickers": old["tickers"],
        "periods_per_year": settings["periods_per_year"],
        "config": _config(old),
        "calibration": _calibration(settings),
        "preference": settings["preference"],
        "discount": settings.get("discount"),
        "stateful_rewards": [
            {"name": name, "built_in": name in _BUILT_IN_WITH_STATE} for name in old["stateful"]
        ],
        "scaler": old["scaler"].rename(columns={"centre": "mean", "spread": "std"}),
        "actor": _actor(old),
        "features": old["features"],
        "periods": old["periods"],
        "history": old["history"],
        "outcome": outcomes[0] if outcomes else "learnt",
        "interrupted": settings.get("interrupted", False),
        "data_settings": DataSettings().to_saved(),
        "data_notes": [],
        "notes": notes_from_version_1(note for note in old["notes"] if note not in _OUTCOMES),
    }


def metadata_from_version_1(old: store.Content, history: pd.DataFrame) -> store.Content:
    """Return the metadata of an agent's backtest in version 2.

    Args:
        old: Its metadata in version 1.
        history: The agent's, whose columns were the only record of the objectives' names.
    """
    scored = [column for column in history.columns if column.startswith("training ")]
    names = [column.removeprefix("training ") for column in scored]
    return {"method": old["method"], "objectives": [name for name in names if name != "utility"]}


def _config(old: store.Content) -> dict[str, Any]:
    settings = old["settings"]
    return {
        "objectives": settings["objectives"],
        "scored_by": settings["scored_by"],
        # An agent that was given another preference kept the one of its training under this key.
        "preference": settings.get("history_preference", settings["preference"]),
        "method": settings["method"],
        "network": settings.get("network", "mlp"),
        "balance": settings["balance"],
        "anchored": settings["anchored"],
        "short": settings["short"],
        "limits": None,
        "discrete": settings["discrete"],
        "costs": {"type": "costs", "params": settings["costs"]},
        "delay": settings["delay"],
        "window": settings["window"],
        "flat_at_close": settings["flat_at_close"],
        "seed": settings["seed"],
        # These three were not recorded, and none bears on what the agent does.
        "population": None,
        "conditioned": "embedding" in old,
        "steps": int(max(old["history"].index, default=0)),
    }


def _calibration(settings: dict[str, Any]) -> dict[str, Any]:
    if "ideal" in settings:
        return {"utility": "compromise", "ranges": settings["ranges"], "ideal": settings["ideal"]}
    return {"utility": "linear", "ranges": settings["ranges"]}


def _actor(old: store.Content) -> dict[str, Any]:
    def numbered(prefix: str) -> dict[str, pd.DataFrame]:
        return {name.removeprefix(prefix): old[name] for name in old if name.startswith(prefix)}

    layers = numbered("layer_")
    conditioning = None
    if "embedding" in old:
        conditioning = {
            "embedding": old["embedding"],
            "shifts": numbered("shift_"),
            "gate": old.get("gate"),
        }
    return {
        "layers": [layers[position] for position in sorted(layers, key=int)],
        "discrete": old["settings"]["discrete"],
        "lstm": old.get("memory"),
        "conditioning": conditioning,
    }
