"""`check_lookahead`: change the future, and see whether the past notices."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mofin.backtesting.config import BacktestConfig
from mofin.backtesting.costs import DEFAULT_COSTS, Costs
from mofin.backtesting.engine.simulation import Simulation, periods_per_year_of
from mofin.backtesting.engine.walk_forward import NoTargetsError, walk_forward
from mofin.backtesting.strategy.baselines import StrategyLike, as_strategy
from mofin.backtesting.strategy.decisions import Hold, Legs
from mofin.core import DataError, Floats, and_listing, checks, evenly_spaced, listing
from mofin.market import (
    TRADING_DAYS,
    CashFund,
    DateLike,
    Market,
    MarketLike,
    as_market,
    date_label,
    in_timezone_of,
)

_RERUNS_PER_CUT = 3
_MOST_LABELS = 4  # decisions that a finding names
_NOISE = 0.002  # the deviation of the random walk that is added to later prices, a bar
_RATE_SHIFT = 0.01


class _Decided(NamedTuple):
    label: str
    amounts: Floats | Legs | None  # weights, (assets,), or shares; None for a hold or a close


class _Change(NamedTuple):
    bar: int
    description: str


_DecisionsByBar = dict[int, list[_Decided]]


@dataclass(frozen=True)
class LookAhead:
    """The outcome of the check. It is true if the check passed.

    Attributes:
        checked: How many reruns were made.
        date: The first decision that changed, or None.
        cut: The last bar that was left as it was.
        how: What was done to the later prices: "perturbed", "blanked" or "cut off".
        change: What changed in the decision.
        altered: What that was done to: "prices", or such as "prices, signals and members".
    """

    checked: int
    date: pd.Timestamp | None = None
    cut: pd.Timestamp | None = None
    how: str = ""
    change: str = ""
    altered: str = "prices"

    @property
    def passed(self) -> bool:
        """Whether no earlier decision changed."""
        return self.date is None

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        if self.date is None or self.cut is None:
            return f"No look-ahead found: no earlier decision changed in {self.checked} reruns."
        return (
            f"Look-ahead: the decision of {date_label(self.date)} changed when {self.altered} "
            f"after {date_label(self.cut)} were {self.how} ({self.change})."
        )


def check_lookahead(
    market: MarketLike,
    strategy: StrategyLike | Callable[[Market], StrategyLike],
    *,
    cuts: int = 5,
    costs: Costs = DEFAULT_COSTS,
    delay: int = 1,
    start: DateLike | None = None,
    seed: int = 0,
    n_jobs: int = 1,
) -> LookAhead:
    """Perturb, blank and cut off later data, and see whether any earlier decision changes.

    Args:
        market: A Market or a DataFrame of prices.
        strategy: A Strategy, or a function from a market to one or to a table of target weights.
            Pass a function whenever something is computed from prices before the backtest: data
            that the check is not shown cannot be changed by it.
        cuts: How many dates of each kind to try: evenly spread, at the most abrupt decisions, and
            within holes. Each costs three reruns.
        costs: What trading costs in the reruns.
        delay: The bars from a decision to its trade.
        start: Decide nothing before this date.
        seed: The same seed gives the same changes.
        n_jobs: Processes for the fits; −1 means every core.

    Returns:
        An outcome that is true if the check passed, and otherwise names the first change.
    """
    market = as_market(market)
    if isinstance(strategy, pd.DataFrame):
        raise TypeError(
            "A finished table of weights cannot react to changed prices. Pass the function that "
            "makes it from a market."
        )
    config = BacktestConfig(costs, delay)
    periods_per_year = periods_per_year_of(market)
    rng = np.random.default_rng(checks.whole_number("seed", seed, 0))
    checks.whole_number("cuts", cuts, 1)

    def decisions_on(data: Market, until: int | None = None) -> _DecisionsByBar:
        data.periods_per_year = periods_per_year  # a calendar is known in advance
        built: Any = strategy
        if callable(strategy) and not isinstance(strategy, type):
            built = strategy(data)
        try:
            planned = as_strategy(built).planning_for(config)
            run = walk_forward(data, planned, config, start, until=until, n_jobs=n_jobs)
        except NoTargetsError:
            return {}
        return _decisions_of(run)

    original = decisions_on(market)

    def first_change(data: Market, cut: int) -> _Change | None:
        return _first_change(original, decisions_on(data, cut), cut, market.tickers)

    cut_bars = _cut_bars(original, market, cuts)
    if first_change(market, cut_bars[-1]):
        raise DataError("The strategy decides differently on the same prices. Seed it first.")
    for tried, cut in enumerate(cut_bars, 1):
        changes = {
            how: change
            for how, altered in _altered_futures(market, cut, rng)
            if (change := first_change(altered, cut))
        }
        if changes:
            how = min(changes, key=lambda name: changes[name].bar)
            return LookAhead(
                checked=_RERUNS_PER_CUT * tried,
                date=market.dates[changes[how].bar],
                cut=market.dates[cut],
                how=how,
                change=changes[how].description,
                altered=_what_is_altered(market),
            )
    return LookAhead(checked=_RERUNS_PER_CUT * len(cut_bars))


def _what_is_altered(market: Market) -> str:
    is_there = {
        "prices": True,
        "signals": bool(market.signals),
        "members": market.membership is not None,
        "benchmark weights": market.whole_benchmark is not None,
    }
    return and_listing(name for name in is_there if is_there[name])


def _decisions_of(run: Simulation) -> _DecisionsByBar:
    found: _DecisionsByBar = {}
    for targets in run.targets:
        for bar, weights in zip(targets.bars.tolist(), targets.weights.T, strict=True):
            found.setdefault(bar, []).append(_Decided("weights", weights))
    for bar, decision, legs in run.log:
        if isinstance(decision, Hold):
            label = "a hold"
        else:
            label = f"{decision.reason} {decision.tag}".strip()
        found.setdefault(bar, []).append(_Decided(label, legs))
    return found


def _cut_bars(decisions: _DecisionsByBar, market: Market, count: int) -> list[int]:
    """Where a peek would show: at new decisions, the most abrupt ones, and those within holes."""
    bars = sorted(bar for bar in decisions if bar < len(market) - 1)
    if not bars:
        raise DataError(
            "The strategy decides nothing before the last bar, so nothing can be checked."
        )

    def some_of(candidates: list[int]) -> set[int]:
        return {candidates[position] for position in evenly_spaced(len(candidates), count)}

    columns = {ticker: column for column, ticker in enumerate(market.tickers)}
    totals = np.zeros((len(bars), len(market.tickers)))
    for row, bar in enumerate(bars):
        for decided in decisions[bar]:
            if isinstance(decided.amounts, dict):
                for ticker, shares in decided.amounts.items():
                    totals[row, columns[ticker]] += shares
            elif decided.amounts is not None:
                totals[row] += decided.amounts
    changes = np.abs(np.diff(totals, axis=0, prepend=0)).sum(axis=1)
    new = [bar for bar, change in zip(bars, changes, strict=True) if change]
    abrupt = {bars[row] for row in np.argsort(-changes, kind="stable")[:count].tolist()}
    close = market.close
    has_hole = (close.isna() & close.ffill().notna() & close.bfill().notna()).any(axis=1)
    in_holes = [bar for bar in bars if has_hole.iloc[bar]]
    return sorted(some_of(new if len(new) >= count else bars) | abrupt | some_of(in_holes))


def _altered_futures(
    market: Market, cut: int, rng: np.random.Generator
) -> Iterator[tuple[str, Market]]:
    """Markets that are the same up to a bar, each with the word for what differs after it."""
    changes = {name: _perturbed(panel, cut, rng) for name, panel in market.panels.items()}
    if market.benchmark is not None and not market.benchmark_is_implied:
        changes["benchmark"] = _perturbed(market.benchmark, cut, rng)
    if market.cash_fund is not None:
        prices = market.cash_fund.prices
        known = pd.DatetimeIndex(prices.index)
        later_bars = np.cumsum(known > in_timezone_of(known, market.dates[cut]))
        changes["risk_free"] = CashFund(prices * (1 + _RATE_SHIFT / TRADING_DAYS) ** later_bars)
    elif isinstance(market.risk_free, pd.Series):
        known = pd.DatetimeIndex(market.risk_free.index)
        is_later = known > in_timezone_of(known, market.dates[cut])
        changes["risk_free"] = market.risk_free + _RATE_SHIFT * is_later
        changes["risk_free_kind"] = "fraction"
    if market.signals:
        changes["signals"] = market.signals.changed_after(market.dates[cut], _in_reverse_order)
    if market.membership is not None:
        is_member = market.membership.table.to_numpy(copy=True)
        is_member[cut + 1 :] ^= True
        changes["members"] = market.membership.with_values(is_member)
    if (benchmark := market.whole_benchmark) is not None:
        changes["benchmark_weights"] = benchmark.changed_after(market.dates[cut], _other_weights)
    yield "perturbed", market.replace(**changes)

    is_blanked = np.zeros(market.close.shape, bool)
    half_of_the_assets = rng.permutation(len(market.tickers))[::2]
    is_blanked[cut + 1 :, half_of_the_assets] = True
    blanked: dict[str, Any] = {
        name: panel.mask(is_blanked) for name, panel in market.panels.items()
    }
    yield "blanked", market.replace(**blanked)

    yield "cut off", market.bars(0, cut + 1)


def _perturbed(table: Any, cut: int, rng: np.random.Generator) -> Any:
    """Each later move is reversed, which catches even a peek at its sign, and noise is added."""
    last = table.iloc[: cut + 1].ffill().iloc[-1]
    mirrored = (last**2 / table).fillna(table)
    noisy = mirrored * np.exp(_NOISE * rng.standard_normal(table.shape).cumsum(axis=0))
    perturbed = noisy.where((noisy > 0) & (table != 0), table)  # a total loss stays one
    perturbed.iloc[: cut + 1] = table.iloc[: cut + 1]
    return perturbed


def _in_reverse_order(values: Floats) -> Floats:
    """The highest becomes the lowest, and so on. So a rank or a flag is still one, but another."""
    is_known = ~np.isnan(values)
    levels, ranks = np.unique(values[is_known], return_inverse=True)
    reversed_values = values.copy()
    reversed_values[is_known] = levels[::-1][ranks]
    return reversed_values


def _other_weights(weights: Floats) -> Floats:
    """In each row the heaviest become the lightest. Even equal weights change, and so do zeros."""
    ranks = weights.argsort(axis=1, kind="stable").argsort(axis=1)
    amounts = weights.shape[1] - ranks
    return np.asarray(amounts / amounts.sum(axis=1, keepdims=True))


def _first_change(
    original: _DecisionsByBar, rerun: _DecisionsByBar, cut: int, tickers: list[str]
) -> _Change | None:
    for bar in sorted(bar for bar in original.keys() | rerun.keys() if bar <= cut):
        if difference := _difference(original.get(bar, []), rerun.get(bar, []), tickers):
            return _Change(bar, difference)
    return None


def _difference(before: list[_Decided], after: list[_Decided], tickers: list[str]) -> str:
    """How one bar's decisions differ, in words, or nothing if they are the same."""
    labels_before = [decided.label for decided in before]
    labels_after = [decided.label for decided in after]
    if labels_before != labels_after:
        return _change_of_labels(labels_before, labels_after)
    for (label, was), (_, now) in zip(before, after, strict=True):
        if was is now or (isinstance(was, dict) and isinstance(now, dict) and was == now):
            continue
        if was is None or now is None:
            return f"{label} became another kind of order"
        old = _by_asset(was, tickers)
        new = _by_asset(now, tickers)
        moved = ~np.isclose(new, old, rtol=1e-9, atol=1e-12)
        if moved.any():
            asset = int(moved.argmax())
            return f"{tickers[asset]} went from {old[asset]:.6g} to {new[asset]:.6g}"
    return ""


def _change_of_labels(before: list[str], after: list[str]) -> str:
    """Two lists of decisions in words. Long ones leave out what they have in common."""
    if max(len(before), len(after)) > _MOST_LABELS and set(before) != set(after):
        shared = set(before) & set(after)
        before = [label for label in before if label not in shared]
        after = [label for label in after if label not in shared]
    old = listing(before, _MOST_LABELS) or "nothing"
    new = listing(after, _MOST_LABELS) or "nothing"
    return f"{old} became {new}"


def _by_asset(amounts: Floats | Legs, tickers: list[str]) -> Floats:
    if isinstance(amounts, dict):
        return np.array([amounts.get(ticker, 0.0) for ticker in tickers])
    return amounts
