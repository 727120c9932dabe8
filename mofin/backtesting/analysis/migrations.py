"""Backtests and strategies that were saved in format version 1, restated in version 2."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from mofin.backtesting.data_settings import DataSettings, bar_size_of
from mofin.core import NotSavableError, notes_from_version_1, store, to_saved
from mofin.market import in_timezone_of, infer_periods_per_year

_RECORD_PREFIX = "record:"
_BENCHMARK_SUFFIX = " (benchmark)"
_STRATEGY_TYPES = {
    "mofin.Allocator": "allocator",
    "mofin.BuyAndHold": "buy_and_hold",
    "mofin.ConstantMix": "constant_mix",
    "mofin.EqualWeight": "equal_weight",
    "mofin.InverseVolatility": "inverse_volatility",
    "mofin.Rebalance": "rebalance",
    "mofin.Retrain": "retrain",
    "mofin.Trader": "trader",
}
_OF_STRATEGIES = (
    "This run splits capital among strategies, which have no shares to order. Give each its share "
    "of the cash."
)
# A margin given to `backtest` was kept only as this line of the page.
_MARGIN_FACT = re.compile(r"initial margin (\d+)% on debt and (\d+)% on shorts, .* ratio (\S+)")


def backtest_from_version_1(old: store.Content) -> store.Content:
    """Return a saved backtest's content in version 2.

    Args:
        old: Its content in version 1.
    """
    settings = dict(old["settings"])
    costs = settings.pop("costs")
    kind = settings.pop("strategy")
    recipe = settings.pop("recipe")
    config = {
        "costs": _object("costs", costs),
        "delay": settings.pop("delay"),
        "capital": settings.pop("capital"),
        "margin": _margin(old["facts"].get("Margin"), recipe),
        "delist_after": settings.pop("delist_after"),
    }
    strategy = strategy_from_version_1(kind, recipe)
    why_not_saved = _OF_STRATEGIES if kind == "mofin.Allocator" else str(NotSavableError())

    # Version 1 charged one rate, and did not record what each asset paid.
    rate = (costs["commission_bps"] + costs["slippage_bps"]) / 1e4
    shares = old["shares"]
    traded = np.diff(shares.to_numpy(), axis=0, prepend=0) * old["prices"].ffill().fillna(0)
    fills = old["fills"]
    fill_values = (fills["shares"] * fills["price"]).astype(float)
    return {
        "accounts": old["accounts"],
        "shares": shares,
        "prices": old["prices"],
        "paid": pd.DataFrame(rate * np.abs(traded.to_numpy()), shares.index, shares.columns),
        "fills": fills.assign(cost=rate * fill_values.abs()),
        "events": old["events"],
        "pending": old["pending"],
        "baselines": old["baselines"],
        "benchmark": None,
        "groups": {},
        "name": old["name"],
        "config": {"type": "backtest_config", "params": config},
        "periods_per_year": settings.pop("periods_per_year"),
        "history_start": settings.pop("first_bar", None),
        "data_settings": _data_settings(old, settings.pop("risk_free")).to_saved(),
        "strategy": strategy,
        "why_not_saved": "" if strategy else why_not_saved,
        "facts": old["facts"],
        "notes": notes_from_version_1(old["notes"]),
        "records": {
            name.removeprefix(_RECORD_PREFIX): table
            for name, table in old.items()
            if name.startswith(_RECORD_PREFIX)
        },
        "metadata": settings,  # what is left was added by the strategy
    }


def _data_settings(old: store.Content, risk_free: float | None) -> DataSettings:
    """Version 1 showed these only in its tables."""
    dates = pd.DatetimeIndex(old["prices"].index)
    periods_per_year = old["settings"]["periods_per_year"]
    is_inferred = len(dates) < 2 or periods_per_year == infer_periods_per_year(dates)
    benchmark = None
    for name in old["baselines"]:
        if name.endswith(_BENCHMARK_SUFFIX):
            benchmark = name.removesuffix(_BENCHMARK_SUFFIX)
    rates = None
    if risk_free is None and len(dates) > 1:
        # Rates were kept from the first return on. The first of them stands for the history.
        first_bar = pd.Timestamp(old["settings"].get("first_bar") or dates[0])
        known = dates[1:].insert(0, in_timezone_of(dates, first_bar))
        per_bar = old["accounts"]["risk_free"].to_numpy()
        rates = pd.Series(np.append(per_bar[1], per_bar[1:]) * periods_per_year, known)
    return DataSettings(
        risk_free=risk_free,
        benchmark=benchmark,
        periods_per_year=None if is_inferred else periods_per_year,
        bar_size=bar_size_of(dates),
        last_bar=dates[-1],
        rates=rates,
    )


def strategy_from_version_1(kind: str, recipe: Mapping[str, Any] | None) -> dict[str, Any] | None:
    """Return a strategy as `to_saved` would write it, or None if version 1 could not save it.

    Args:
        kind: The stored name of its class, such as "mofin.Rebalance".
        recipe: Its stored keywords.
    """
    if recipe is None or kind not in _STRATEGY_TYPES:
        return None
    if kind == "mofin.Retrain":
        recipe = _with_training_defaults(recipe)
    if kind == "mofin.Rebalance":
        recipe = _with_first_net_return(_with_searched_limits(_with_first_rule(recipe)))
    if kind == "mofin.Trader":
        recipe = trader_of_version_1(recipe)
    return _object(_STRATEGY_TYPES[kind], recipe)


def _with_first_rule(recipe: Mapping[str, Any]) -> dict[str, Any]:
    """Version 1 stored no rule if none was given. With no preference or goal it was the knee."""
    is_given = any(recipe.get(name) for name in ("choose", "preference", "goals"))
    return dict(recipe) if is_given else {**recipe, "choose": "knee"}


def _with_first_net_return(recipe: Mapping[str, Any]) -> dict[str, Any]:
    """In version 1 a plain net_return took 5 bp, whatever the run's costs were."""

    def pinned(written: Any) -> Any:
        is_plain = isinstance(written, str) and written.strip().lower() == "net_return"
        return "net_return:5" if is_plain else written

    objectives = [pinned(written) for written in recipe["objectives"]]
    constraints = recipe.get("constraints") or {}
    is_column = any(str(written).startswith("net_return") for written in objectives)
    if constraints.get("limits") and not is_column:  # or else a limit names that column
        limits = [[pinned(written), level] for written, level in constraints["limits"]]
        recipe = {**recipe, "constraints": {**constraints, "limits": limits}}
    return {**recipe, "objectives": objectives}


def _with_searched_limits(recipe: Mapping[str, Any]) -> dict[str, Any]:
    """Version 1 met a limit on a risk by search, and the exact answer has other weights."""
    has_limits = (recipe.get("constraints") or {}).get("limits")
    is_searched = has_limits and recipe.get("method") == "auto"
    return {**recipe, "method": "search_limits"} if is_searched else dict(recipe)


def trader_of_version_1(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keywords with which a `Trader` does today what it did with these in version 1.

    Args:
        keywords: Those of version 1.
    """
    method = keywords.get("method")
    is_searched = method == "nsga2" or (method is None and keywords.get("baskets") is None)
    spread = "rebased" if method == "distance" and not keywords.get("hedge") else "fixed"
    return {
        **keywords,
        "method": "disjoint" if is_searched else method,
        "overlap": 1,
        "close_at_end": True,
        "spread": "kalman:126" if keywords.get("hedge") == "kalman" else spread,
        "min_gain": 0,
        "sizing": "equal",
        "max_gross": None,
        "max_net": None,
        "max_weight": None,
    }


def _with_training_defaults(recipe: Mapping[str, Any]) -> dict[str, Any]:
    """Version 1 stored only the options of `train` that were given. The rest had these values."""
    whole: dict[str, Any] = {
        "network": "mlp",
        "balance": "cagrad",
        "population": None,
        "preference": None,
        "conditioned": False,
        "anchored": True,
        "short": False,
        "constraints": None,
        "discrete": False,
        "capital": 1e6,
        "delay": 1,
        "window": 10,
        "features": None,
        "flat_at_close": False,
        "validation": 0.2,
        "steps": None,
        "seed": 0,
        "progress": False,
        **recipe,
    }
    if whole["steps"] is None:
        steps = {"ppo": 500_000, "direct": 400_000, "dqn": 400_000}[whole["method"]]
        whole["steps"] = steps if whole["network"] == "mlp" else 4 * steps
    if whole["balance"] == "population" and whole["population"] is None:
        whole["population"] = 6
    return whole


def _object(saved_as: str, params: Mapping[str, Any]) -> dict[str, Any]:
    """Keywords that were plain JSON, with those that stood for objects tagged as such."""
    converters = _PARTS.get(saved_as, {})
    converted = {
        name: None if value is None else converters.get(name, to_saved)(value)
        for name, value in params.items()
    }
    return {"type": saved_as, "params": converted}


def _as_object(saved_as: str) -> Callable[[Mapping[str, Any]], dict[str, Any]]:
    return lambda params: _object(saved_as, params)


def _estimates(params: Mapping[str, Any]) -> dict[str, Any]:
    """In version 1 estimates reached only means and variance. All else read the real bars."""
    return _object("estimates", {**params, "scenarios": "historical"})


def _objective(written: str | Mapping[str, Any]) -> Any:
    return written if isinstance(written, str) else _object("score", written)


def _limits(pairs: list[list[Any]]) -> dict[str, Any]:
    items = [[_objective(objective), level] for objective, level in pairs]
    return {"type": "mapping", "params": {"items": items}}


def _preference(weights: Mapping[str, float]) -> Any:
    """Version 1 gave nothing to an objective that was not named. Now it gets what is left of 1."""
    scale = 1
    while 0 < scale * sum(weights.values()) < 1:
        scale *= 2  # which rounds nothing
    return to_saved({name: scale * weight for name, weight in weights.items()})


_PARTS: dict[str, dict[str, Callable[[Any], Any]]] = {
    "rebalance": {
        "objectives": lambda objectives: [_objective(written) for written in objectives],
        "constraints": _as_object("constraints"),
        "estimates": _estimates,
        "forecast": _as_object("forecast"),
        "preference": _preference,
        "costs": _as_object("costs"),
    },
    "constraints": {"limits": _limits, "margin": _as_object("debt_margin")},
    "retrain": {"costs": _as_object("costs")},
    "trader": {"costs": _as_object("costs")},
}


def _margin(fact: str | None, recipe: Mapping[str, Any] | None) -> dict[str, Any] | None:
    if fact is None:
        return None
    found = _MARGIN_FACT.fullmatch(fact)
    if found is None:
        raise ValueError(f"its margin cannot be read: {fact}")
    shown = {
        "long": int(found[1]) / 100,
        "short": int(found[2]) / 100,
        "maintenance": float(found[3]),
    }
    # The line is rounded. A strategy's own margin was stored in full, so use that if it agrees.
    own = (recipe or {}).get("constraints", {}).get("margin")
    agrees = own is not None and all(abs(own[name] - shown[name]) < 0.0051 for name in shown)
    return _object("debt_margin", own if agrees else shown)
