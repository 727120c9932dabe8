"""The backtests of a frontier's points as a Front, beside what their fits promised."""

import copy
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from operator import attrgetter

import numpy as np
import pandas as pd

from mofin.backtesting import EQUAL_WEIGHT, Backtest, PerformanceMetrics, merged_notes
from mofin.core import (
    DataError,
    Floats,
    Note,
    NoteKind,
    bars_in_words,
    counted,
    in_calendar_words,
    listing,
)
from mofin.market import Market
from mofin.objectives import BaseObjective, Need, PathRule, sample_of
from mofin.pareto import STRATEGY, Expectations, Front, Rescoring, axes_of
from mofin.portfolio.default_choice import default_rule, looking_forward, notes_on_choice
from mofin.portfolio.realised.fitting import EQUAL_WEIGHT_ROW, Targets
from mofin.portfolio.realised.review import review_of
from mofin.portfolio.realised.rows import CHOOSING_IS_HINDSIGHT, attach_rows
from mofin.portfolio.realised.scoring import Accounts, Promises, on_returns, promised_scores
from mofin.portfolio.realised.strategy import FrontierFit, FrontierPoint
from mofin.reporting import largest_weights, risk_free_fact

_DETAILS = ("cagr", "sharpe", "max_drawdown", "turnover")
_HOLDINGS_NAMED = 3
_STRETCHES = ("realised", "holdout")


def realised_front(
    market: Market,
    strategies: Sequence[FrontierPoint],
    results: Sequence[Backtest],
    fits: Sequence[FrontierFit],
) -> Front:
    """Return the front of what some points earned.

    Args:
        market: The prices.
        strategies: One for each point.
        results: Their backtests.
        fits: Those that they shared.
    """
    strategy = strategies[0]
    mandate = strategy.mandate
    objectives = mandate.objectives
    longest = max(results, key=lambda result: len(result.equity))
    year = longest.periods_per_year
    returns = pd.concat([result.returns for result in results], axis=1, ignore_index=True)
    returns = returns.fillna(0.0)  # after a ruin
    baseline_returns = longest.baselines.apply(longest.returns_of)
    benchmark = _benchmark_returns(market, longest, objectives)
    metrics, rate_source = _metrics(market, longest, fits)
    accounts = Accounts(np.ascontiguousarray(returns.to_numpy().T), benchmark, metrics)
    plain_accounts = replace(accounts, returns=baseline_returns.to_numpy().T)

    promised = _expectations(fits, attrgetter("promises"), objectives, len(results), year)
    expected = promised
    if looking_forward(mandate.estimates) is not mandate.estimates:
        expected = _expectations(fits, attrgetter("expected"), objectives, len(results), year)
    scores = _realised(accounts, returns.columns, objectives, promised.scores)
    scores.loc[[result.ruined for result in results]] = np.nan
    baselines = _realised(plain_accounts, baseline_returns.columns, objectives, promised.baselines)
    holdings = pd.DataFrame([result.average_weights for result in results])

    of_points = merged_notes({str(row): each.notes for row, each in enumerate(results)}, "Point")
    front = Front(
        scores,
        strategy.places.table(),
        axes_of(objectives),
        kind=STRATEGY,
        default_rule=default_rule(mandate),
        details=_details(results, accounts, scores.columns, holdings),
        part_details=["holding"],
        holdings=holdings,
        baselines=baselines,
        returns=returns,
        baseline_returns=baseline_returns,
        promised=promised.scores,
        promised_baselines=promised.baselines,
        stretches=_STRETCHES,
        facts=_facts(market, strategy, longest)
        | risk_free_fact(metrics.risk_free, rate_source, is_given=market.has_risk_free),
        notes=[*of_points, *_notes_on_scores(objectives), *notes_on_choice(mandate)],
        make_expectations=partial(copy.copy, expected),
        make_rescoring=partial(
            Rescoring,
            accounts.as_assets(),
            np.eye(len(results)),
            mandate.horizon,
            knows_holdings=False,
        ),
        make_review=partial(
            review_of,
            objectives,
            accounts,
            scores,
            promised.scores,
            baselines,
            mandate.horizon,
            strategy.seed,
        ),
    )
    ranking = [objective.for_ranking() for objective in objectives]
    front.rank_by(_merits(scores.to_numpy(), accounts.scores(ranking)))
    attach_rows(front, results, strategies)
    return front


def _metrics(
    market: Market, result: Backtest, fits: Sequence[FrontierFit]
) -> tuple[PerformanceMetrics, str]:
    """What results are measured by, and where the risk-free rate is from if it was not given.

    Where the fits took it from a cash-like fund, so do the results. Against no rate at all, the
    point that holds that fund would have the best ratios.
    """
    promises = (fit.targets[0].promises for fit in fits)
    if not market.has_risk_free and any(each and each.risk_free for each in promises):
        with suppress(DataError):  # no asset has prices throughout
            judged = market.between(result.equity.index[0])
            sample = sample_of(judged, {Need.RISK_FREE}, "drop", keeps_unfit=True)
            return result.metrics._replace(risk_free=sample.risk_free), sample.risk_free_source
    return result.metrics, ""


def _realised(
    accounts: Accounts,
    labels: pd.Index,
    objectives: Sequence[BaseObjective],
    promised: pd.DataFrame,
) -> pd.DataFrame:
    """The scores of some accounts. A measure of the weights themselves is as it was promised."""
    scores = pd.DataFrame(accounts.scores(objectives), labels, promised.columns)
    for objective in objectives:
        if on_returns(objective) is None:
            scores[objective.name] = promised[objective.name]
    return scores


def _expectations(
    fits: Sequence[FrontierFit],
    promises_in: Callable[[Targets], Promises | None],
    objectives: Sequence[BaseObjective],
    points: int,
    periods_per_year: float,
) -> Expectations:
    """What all the fits together expected of each point, and of equal weight."""
    scores = []
    utilities = []
    for row in (*range(points), EQUAL_WEIGHT_ROW):
        promises = [found for fit in fits if (found := promises_in(fit.targets[row])) is not None]
        scores.append(promised_scores(promises, row, objectives, periods_per_year))
        utilities.append(np.mean([each.utilities[row] for each in promises] or [np.nan]))
    # What equal weight would trade from a point's holdings says nothing of its own trades.
    scores[-1][[Need.HOLDINGS in objective.needs for objective in objectives]] = np.nan
    names = [objective.name for objective in objectives]
    return Expectations(
        scores=pd.DataFrame(scores[:points], columns=names),
        baselines=pd.DataFrame(scores[points:], [EQUAL_WEIGHT], names),
        utilities=pd.Series(utilities[:points]),
        basis="",  # so that pages show the promises alone
    )


def _merits(scores: Floats, ranking_scores: Floats) -> Floats:
    """A ratio counts by its merit only where some row's is below zero, as on any front."""
    differs = (scores < 0).any(axis=0) & ~np.isnan(ranking_scores + scores)
    return np.where(differs, ranking_scores, scores)


def _benchmark_returns(
    market: Market, result: Backtest, objectives: Sequence[BaseObjective]
) -> Floats | None:
    """The market's benchmark or else the mean of its members, as in each fit: (bars,).

    It earns nothing until the accounts can have made their first trades. One that does not span
    the run gives None, unless an objective has to be scored against it.
    """
    is_scored = any(Need.BENCHMARK in objective.needs for objective in objectives)
    if market.benchmark is not None and result.benchmark is None and not is_scored:
        return None
    if market.benchmark is None:
        returns = market.mean_over_members(market.returns)
    else:
        returns = market.benchmark.ffill().pct_change()
    returns = returns.reindex(result.returns.index).fillna(0.0)
    return np.where(np.arange(len(returns)) < result.config.delay, 0.0, returns)


def _details(
    results: Sequence[Backtest], accounts: Accounts, names: pd.Index, holdings: pd.DataFrame
) -> pd.DataFrame:
    measures = accounts.metrics.measure(accounts.returns)
    measures["turnover"] = [result.turnover for result in results]
    details = measures[[name for name in _DETAILS if name not in names]]
    return details.assign(holding=[_in_words(weights) for _, weights in holdings.iterrows()])


def _in_words(weights: pd.Series) -> str:
    largest = largest_weights(weights, _HOLDINGS_NAMED)
    return ", ".join(f"{ticker} {weight:.0%}" for ticker, weight in largest.items()) or "cash"


def _facts(market: Market, strategy: FrontierPoint, result: Backtest) -> dict[str, str]:
    mandate = strategy.mandate.on_bars_of(result.periods_per_year)
    facts = {
        "Data": counted(len(market.tickers), "asset"),
        "Points": f"{strategy.points}, {strategy.places.describe()}",
        "Constraints": mandate.describe(result.periods_per_year),
        "Estimates": in_calendar_words(mandate.estimates.describe(), result.periods_per_year),
    }
    if mandate.horizon > 1:
        facts["Horizon"] = bars_in_words(mandate.horizon, result.periods_per_year)
    return facts | {name: text for name, text in result.facts.items() if name != "Strategy"}


def _notes_on_scores(objectives: Sequence[BaseObjective]) -> list[Note]:
    of_weights = [objective.name for objective in objectives if on_returns(objective) is None]
    texts = []
    if of_weights:
        texts.append(
            f"No return can show {listing(of_weights)}, so the average of the targets stands as "
            "both promised and realised."
        )
    growing = [
        objective.name
        for objective in objectives
        if objective.path_rule is not PathRule.MEAN and objective.name not in of_weights
    ]
    if growing:
        texts.append(
            f"The length of the record changes {listing(growing)}: it was promised over one fit's "
            "window, and is realised over the whole run."
        )
    return [CHOOSING_IS_HINDSIGHT, *(Note(text, NoteKind.METHOD) for text in texts)]
