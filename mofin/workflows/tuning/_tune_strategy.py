"""Tune a strategy on earlier bars, and score its front once on later ones."""

from collections.abc import Mapping
from dataclasses import fields
from functools import partial
from numbers import Integral
from typing import Any

import pandas as pd

from mofin.backtesting import (
    DEFAULT_COSTS,
    EQUAL_WEIGHT,
    Backtest,
    Costs,
    EqualWeight,
    Strategy,
    backtest,
    merged_notes,
)
from mofin.core import DataError, Note, NoteKind, checks, parallel_map, prefixed, to_saved
from mofin.market import (
    TRADING_DAYS,
    DateLike,
    Market,
    MarketLike,
    as_market,
    period_label,
    returns_before_holdout,
)
from mofin.pareto import Front
from mofin.reporting import risk_free_fact
from mofin.tuning import (
    TuningObjectives,
    TuningObjectivesLike,
    is_study_of,
    parameters_of,
    score_backtest,
    tune,
)
from mofin.workflows.runs.cautions import backtest_cautions
from mofin.workflows.tuning.rows import attach_rows
from mofin.workflows.tuning.spaces import STRATEGY_KINDS, check_bands_are_used

_FEWEST_BARS = 60
# Every stored study knows these by name.
_FIRST_COSTS = ("commission_bps", "slippage_bps", "short_fee", "financing_spread")
_HOLDOUT_NOTE = Note(
    "The holdout is a fair test only once: tuning again after seeing it spends it.", NoteKind.METHOD
)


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
    """Return the front of a strategy's settings, with `holdout` scores from bars it never saw.

    Args:
        market: A Market or a DataFrame of prices.
        kind: "pairs", "portfolio" or "agent".
        objectives: The measures of a backtest to trade off. The Sharpe ratio (CAGR for agents)
            and the drawdown unless given.
        space: Ranges or lists that replace or join the kind's own. A list of one fixes a value.
        holdout: The fraction of the last bars that only judge, or their first date.
        costs: What every backtest is charged.
        delay: The bars from a decision to its trade.
        capital: The cash that every backtest starts with.
        seed: The seed of the tuner and of the strategies.
        n_jobs: Processes for the backtests; −1 means every core. The result is the same.
        options: Other keywords of `mofin.tune`, such as `trials` and `storage`.
    """
    market = as_market(market)
    earlier = market.bars(0, returns_before_holdout(market.dates, holdout, _FEWEST_BARS) + 1)
    strategy_kind = STRATEGY_KINDS[checks.one_of("kind", kind, STRATEGY_KINDS)]
    tunable_for = partial(strategy_kind.tunable, earlier, Costs.checked(costs), delay, seed)
    tunable = tunable_for(earlier.periods_per_year)
    objectives = objectives or strategy_kind.default_objectives
    given = dict(space or {})
    # A study of format version 1 has the windows of daily bars, whatever its own.
    daily = tunable_for(TRADING_DAYS)
    first = daily.version_1 or daily
    is_other = first.space | given != tunable.space | given
    if is_other and is_study_of(options.get("storage"), first.space | given):
        tunable = first
    space = tunable.space | given
    tunable.check_space(space)
    check_bands_are_used(given)
    first_bar = _first_traded_bar(earlier, tunable.window, space[tunable.window])
    rules: dict[str, Any] = {"costs": costs, "delay": delay, "capital": capital}

    def on_earlier_bars(strategy: Strategy) -> Backtest:
        return backtest(earlier, strategy, start=earlier.dates[first_bar], **rules)

    def on_holdout(strategy: Strategy) -> Backtest:
        return backtest(market, strategy, start=earlier.dates[-1], **rules)

    def trial(**parameters: Any) -> Backtest:
        return on_earlier_bars(tunable.build(**parameters))

    about = _study_identity(kind, earlier, costs, delay, capital, seed)
    front = tune(trial, space, objectives, about=about, seed=seed, n_jobs=n_jobs, **options)

    strategies = [tunable.build(**parameters_of(front, row)) for row in front.solutions.index]
    *holdouts, baseline_holdout = parallel_map(
        on_holdout, [*strategies, EqualWeight()], len(front) + 1, n_jobs
    )
    baseline = on_earlier_bars(EqualWeight())
    _add_holdout(front, TuningObjectives(objectives, None), holdouts, baseline, baseline_holdout)
    attach_rows(front, holdouts)
    front.facts |= {
        "Strategy": kind,
        "Tuned on": period_label(earlier.dates[first_bar:]),
        "Holdout": period_label(market.dates[len(earlier) :]),
        "Costs": costs.describe(),
        **risk_free_fact(baseline.metrics.risk_free, is_given=market.has_risk_free),
    }
    notes = list(dict.fromkeys([*market.notes, *front.notes]))
    front.notes = [*notes, *_holdout_cautions(holdouts, notes), _HOLDOUT_NOTE]
    return front


def _holdout_cautions(holdouts: list[Backtest], known: list[str]) -> list[Note]:
    """What the rows' backtests on the holdout add to the notes that the front has."""
    by_row = {
        str(row): [note for note in backtest_cautions(result) if note not in known]
        for row, result in enumerate(holdouts)
    }
    return [prefixed("Holdout: ", note) for note in merged_notes(by_row, "Row")]


def _first_traded_bar(earlier: Market, name: str, window_range: Any) -> int:
    """The bar after the longest window in a range: all trials trade the same bars, to compare."""
    windows = [window for window in window_range if window != "log"]
    if not all(isinstance(window, Integral) for window in windows):
        raise ValueError(f"To be tuned, {name} must be a number of bars, not {windows}.")
    longest: int = max(windows)
    if len(earlier) - longest < _FEWEST_BARS:
        raise DataError(
            f"A {name} of {longest:,} leaves too few of the {len(earlier):,} earlier bars "
            "to trade on."
        )
    return longest


def _study_identity(
    kind: str, earlier: Market, costs: Costs, delay: int, capital: float, seed: int
) -> dict[str, Any]:
    """What a stored study must match to be resumed. Its keys are stored, so they never change."""
    defaults = {field.name: field.default for field in fields(costs)}
    return {
        # A cost that is added later counts only where it is set, so earlier studies still resume.
        "costs": {
            name: to_saved(value)
            for name, value in costs.get_params().items()
            if name in _FIRST_COSTS or to_saved(value) != to_saved(defaults[name])
        },
        "delay": delay,
        "capital": capital,
        "kind": kind,
        "data": earlier.fingerprint(),
        "seed": seed,
    }


def _add_holdout(
    front: Front,
    objectives: TuningObjectives,
    holdouts: list[Backtest],
    baseline: Backtest,
    baseline_holdout: Backtest,
) -> None:
    """Add each row's backtest on the holdout, and equal weight's on both stretches."""

    def scores_of(results: list[Backtest]) -> pd.DataFrame:
        rows = [score_backtest(result, objectives) for result in results]
        return pd.DataFrame(rows)[objectives.names]

    front.holdout = scores_of(holdouts)
    front.holdings = pd.DataFrame([result.average_weights for result in holdouts])
    front.baselines = scores_of([baseline]).set_axis([EQUAL_WEIGHT])
    front.holdout_baselines = scores_of([baseline_holdout]).set_axis([EQUAL_WEIGHT])
    if front.returns is None:
        return
    front.baseline_returns = baseline.returns.reindex(front.returns.index).to_frame(EQUAL_WEIGHT)
    columns = {str(row): result.returns for row, result in enumerate(holdouts)}
    columns[EQUAL_WEIGHT] = baseline_holdout.returns
    # A ruined account earns nothing more.
    front.holdout_returns = pd.concat(columns, axis=1, sort=True).fillna(0.0)
