"""Saved fronts of each earlier format version, restated in the next."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from mofin.core import notes_from_version_1, store
from mofin.objectives import ANNUAL_TURNOVER, RATIO, as_unit, get_objective, ratio_merit
from mofin.pareto.kinds import KINDS, SOLUTION
from mofin.pareto.merits import merits_from_returns

_VERSION_1_RISKS = {"sharpe": "volatility", "sortino": "downside_risk", "calmar": "max_drawdown"}


def _from_version_1(old: store.Content) -> store.Content:
    """Version 1 kept units and notes as bare text, and told some things by a key's presence."""
    old = _version_1_defaults() | old
    attachments = dict(old["attachments"])
    standing_limits = attachments.pop("limits", {})
    has_several_seeds = old["kind"] == "agent" and bool(old["tables"])
    return old | {
        "objectives": [_axis_from_version_1(old["kind"], *axis) for axis in old["objectives"]],
        "kind": old["kind"] if old["kind"] in KINDS else SOLUTION.saved_as,
        "chosen_position": None,
        "default_rule": None,  # the kind's, so that its portfolios are still chosen by the knee
        "expectations": None,
        "landmarks": None,
        "rescoring": None,
        "groups": {},
        "promised": None,
        "promised_baselines": None,
        "review": None,
        "merits": _merits_from_version_1(old),
        "part_details": ["seed"] if has_several_seeds else [],
        "is_selection": "significant" in old["details"],
        "standing_limits": standing_limits,
        "tables": {name: _table_from_version_1(extra) for name, extra in old["tables"].items()},
        "attachments": attachments,
        "notes": notes_from_version_1(old["notes"]),
        "ranges": _ranges_from_version_1(old["ranges"]) if old["ranges"] else None,
    }


def _axis_from_version_1(
    kind: str, name: str, direction: str, text: str, definition: str
) -> dict[str, Any]:
    # An agent's or a tuned strategy's turnover is a year's, though only the agent's unit said so.
    is_annual = text == "fraction a year" or (kind == "setting" and text == "fraction")
    unit = ANNUAL_TURNOVER if name == "turnover" and is_annual else as_unit(text)
    return {"name": name, "direction": direction, "unit": unit.to_saved(), "definition": definition}


def _merits_from_version_1(old: store.Content) -> pd.DataFrame | None:
    """It kept none, but they follow from the rows' own risks or returns."""
    scores = old["scores"]
    merits = scores.copy()
    for name, direction, unit, _ in old["objectives"]:
        is_ratio = name in _VERSION_1_RISKS and direction == "max" and unit in (RATIO, "as given")
        if not is_ratio:
            continue
        risk = _VERSION_1_RISKS[name]
        if risk in scores:
            merits[name] = ratio_merit(scores[name], scores[risk])
        elif risk == "volatility" and "variance" in scores:
            merits[name] = ratio_merit(scores[name], scores["variance"] ** 0.5)
        elif old["returns"] is not None:
            returns = old["returns"].to_numpy().T
            merits[[name]] = merits_from_returns(
                scores[[name]].to_numpy(), [get_objective(risk)], returns
            )
    return None if merits.equals(scores) else merits


def _table_from_version_1(old: Mapping[str, Any]) -> dict[str, Any]:
    units = {column: as_unit(text).to_saved() for column, text in old["units"].items()}
    return {"table": old["table"], "units": units, "caption": old["caption"]}


def _ranges_from_version_1(old: Mapping[str, Any]) -> dict[str, Any]:
    bands = None
    if "low" in old:
        bands = {"low": old["low"], "high": old["high"], "moved": old["moved"]}
    return {"resamples": old["resamples"], "failed": old["failed"], "bands": bands}


def _version_1_defaults() -> store.Content:
    """The keys that a file of version 1 may lack."""
    return {
        "holdout": None,
        "holdout_baselines": None,
        "holdout_returns": None,
        "others": {},
        "holdout_others": {},
        "stretches": ["in sample", "holdout"],
        "tables": {},
        "attachments": {},
        "ranges": None,
    }


def _from_version_2(old: store.Content) -> store.Content:
    return old | {"reason": None, "holdings": None}


def _from_version_3(old: store.Content) -> store.Content:
    return old | {"defers_ranges": False}


MIGRATIONS: store.Migrations = {1: _from_version_1, 2: _from_version_2, 3: _from_version_3}
