"""Tune a strategy on earlier bars, and score its front once on later ones."""

from collections.abc import Hashable, Mapping
from dataclasses import asdict
from numbers import Integral
from typing import Any

import pandas as pd

from mofin.backtesting import (
    DEFAULT_COSTS,
    Backtest,
    Costs,
    EqualWeight,
    Strategy,
    backtest,
    strategy_from_version_1,
)
from mofin.core import DataError, checks, parallel_map
from mofin.market import DateLike, MarketLike, as_market, period_label, returns_before_holdout
from mofin.pareto import Front
from mofin.tuning import TuningObjectives, TuningObjectivesLike, parameters_of, score_backtest, tune
from mofin.workflows.recipes import rebuilt
from mofin.workflows.spaces import KINDS, default_objectives

_FEWEST_BARS = 60
_BASELINE = "equal weight"


def tune_strategy(
    market: MarketLike,
    kind: str,
    objectives: TuningObjectivesLike | None = None,
    *,
    space: Mapping[str, Any] | None = None,
    holdout: float | DateLike = 0.3,
    costs: Costs = DEFAULT_COSTS,
    delay: int = 1,
    capital: float = 1e6,
    seed: int = 0,
    n_jobs: int = 1,
    **options: Any,
) -> Front:
    """The front of a kind of strategy's settings, with `holdout` scores from bars it never saw.

    Args:
        kind: "pairs", "portfolio" or "agent".
        objectives: As in `tune`. The Sharpe ratio (CAGR for agents) and drawdown unless given.
        space: Ranges or lists that replace or join the kind's own. A list of one fixes a value.
        holdout: The fraction of the last bars, or their first date.
        costs, delay, capital: As in `backtest`.
        seed, n_jobs, options: As in `tune`.
    """
    market = as_market(market)
    earlier = market.bars(0, returns_before_holdout(market.dates, holdout, _FEWEST_BARS) + 1)
    tunable = KINDS[checks.one_of("kind", kind, KINDS)](earlier, Costs.checked(costs), delay, seed)
    space, objectives = tunable.space | dict(space or {}), objectives or default_objectives(kind)
    for name in space:
        checks.one_of("parameter", name, tunable.keywords)
    # All trials trade the same bars, so that they compare.
    windows = [x for x in space[tunable.history] if x != "log"]
    if not all(isinstance(x, Integral) for x in windows):
        raise ValueError(f"To be tuned, {tunable.history} must be a number of bars, not {windows}.")
    first = max(windows)
    if len(earlier) - first < _FEWEST_BARS:
        raise DataError(
            f"A {tunable.history} of {first:,} leaves too few of the {len(earlier):,} earlier bars "
            "to trade on."
        )
    rules: dict[str, Any] = {"costs": costs, "delay": delay, "capital": capital}

    def tried(**parameters: Any) -> Backtest:
        return backtest(earlier, tunable.build(**parameters), start=earlier.dates[first], **rules)

    def judged(strategy: Strategy) -> Backtest:
        return backtest(market, strategy, start=earlier.dates[-1], **rules)

    about = rules | {"kind": kind, "data": earlier.fingerprint(), "costs": asdict(costs)}
    about["seed"] = seed
    front = tune(tried, space, objectives, about=about, seed=seed, n_jobs=n_jobs, **options)
    strategies = [tunable.build(**parameters_of(front, row)) for row in front.solutions.index]
    later = parallel_map(judged, [*strategies, EqualWeight()], len(front) + 1, n_jobs)
    plain = backtest(earlier, EqualWeight(), start=earlier.dates[first], **rules)
    _add_holdout(front, TuningObjectives(objectives, None), plain, later)
    front.attachments["strategies"] = [x.saved_strategy for x in later[:-1]]
    front.facts |= {
        "Strategy": kind,
        "Tuned on": period_label(earlier.dates[first:]),
        "Holdout": period_label(market.dates[len(earlier) :]),
        "Costs": costs.describe(),
    }
    front.notes[:0] = market.notes
    front.notes.append(
        "The holdout is a fair test only once: tuning again after seeing it spends it."
    )
    return front


def strategy_of(front: Front, row: pd.Series | Hashable) -> Strategy:
    """The strategy of one row of `tune_strategy`'s front, to backtest or to ask for orders."""
    if "strategies" not in front.attachments:
        raise ValueError("This front did not come from tune_strategy.")
    saved = front.attachments["strategies"][front.position_of(row)]
    return rebuilt(strategy_from_version_1(*saved) if isinstance(saved, list) else saved)


def _add_holdout(
    front: Front, goals: TuningObjectives, plain: Backtest, later: list[Backtest]
) -> None:
    """`later` has a backtest for each row, and then equal weight's."""

    def scores(results: list[Backtest]) -> pd.DataFrame:
        return pd.DataFrame([score_backtest(result, goals) for result in results])[goals.names]

    front.holdout = scores(later[:-1])
    front.baselines, front.holdout_baselines = (
        scores([x]).set_axis([_BASELINE]) for x in (plain, later[-1])
    )
    if front.returns is not None:
        labels = [*map(str, range(len(front))), _BASELINE]
        front.baseline_returns = plain.returns.reindex(front.returns.index).to_frame(_BASELINE)
        # A ruined account earns nothing more.
        returns = pd.concat([result.returns for result in later], axis=1, keys=labels, sort=True)
        front.holdout_returns = returns.fillna(0.0)
