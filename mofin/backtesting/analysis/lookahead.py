"""`check_lookahead`: change the future, and see whether the past notices."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mofin.backtesting._backtest import StrategyLike
from mofin.backtesting.costs import DEFAULT_COSTS, Costs
from mofin.backtesting.engine.simulation import Simulation
from mofin.backtesting.engine.walk_forward import NoTargetsError, rules_for, walk
from mofin.backtesting.strategy.baselines import as_strategy
from mofin.backtesting.strategy.decisions import Hold
from mofin.core import DataError, Floats, checks, evenly_spaced
from mofin.market import DateLike, Market, MarketLike, as_market, date_label, in_timezone_of

# What was decided at each bar: a label for each decision, and its amounts by asset.
_Decisions = dict[int, list[tuple[str, Floats]]]


@dataclass(frozen=True)
class LookAhead:
    """The outcome of the check. It is true if the check passed.

    Attributes:
        date: The first decision that changed, or None.
        cut: The last bar that was left as it was.
        how: What was done to the later prices: "perturbed", "blanked" or "cut off".
        change: What changed in the decision.
    """

    checked: int
    date: pd.Timestamp | None = None
    cut: pd.Timestamp | None = None
    how: str = ""
    change: str = ""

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
            f"Look-ahead: the decision of {date_label(self.date)} changed when prices after "
            f"{date_label(self.cut)} were {self.how} ({self.change})."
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
    """Perturb, blank and cut off later prices, and report the first earlier decision that changed.

    Args:
        market: A Market or a DataFrame of prices.
        strategy: A Strategy, or a function from a market to one or to a table of target weights.
            Pass a function whenever something is computed from prices before the backtest: data
            that the check is not shown cannot be changed by it.
        cuts: How many dates of each kind to try: evenly spread, at the most abrupt decisions, and
            within holes. Each costs three reruns.
        costs, delay, start, n_jobs: As in `backtest`.
        seed: Of the changes.
    """
    market = as_market(market)
    if isinstance(strategy, pd.DataFrame):
        raise TypeError(
            "A finished table of weights cannot react to changed prices. Pass the function that "
            "makes it from a market."
        )
    rules = rules_for(market, costs, delay, 1e6)
    rng = np.random.default_rng(checks.whole_number("seed", seed, 0))
    checks.whole_number("cuts", cuts, 1)

    def decisions(prices: Market, until: int | None = None) -> _Decisions:
        prices.periods_per_year = rules.periods_per_year  # a calendar is known in advance
        built = (
            strategy(prices) if callable(strategy) and not isinstance(strategy, type) else strategy
        )
        try:
            return _decisions(
                walk(prices, as_strategy(built), rules, start, until=until, n_jobs=n_jobs)
            )
        except NoTargetsError:
            return {}

    original = decisions(market)
    cut_bars = _cut_bars(original, market, cuts)
    if _first_change(original, decisions(market, cut_bars[-1]), cut_bars[-1], market):
        raise DataError("The strategy decides differently on the same prices. Seed it first.")
    for cut in cut_bars:
        found = [
            (*change, how)
            for how, altered in _altered(market, cut, rng)
            if (change := _first_change(original, decisions(altered, cut), cut, market))
        ]
        if found:
            bar, change_text, how = min(found, key=lambda item: item[0])
            reruns = 3 * (cut_bars.index(cut) + 1)
            return LookAhead(reruns, market.dates[bar], market.dates[cut], how, change_text)
    return LookAhead(3 * len(cut_bars))


def _decisions(run: Simulation) -> _Decisions:
    found: _Decisions = {}
    for targets in run.targets:
        for bar, weights in zip(targets.bars.tolist(), targets.weights.T, strict=True):
            found.setdefault(bar, []).append(("weights", weights))
    for bar, decision, shares in run.entries:
        label = (
            "a hold" if isinstance(decision, Hold) else f"{decision.reason} {decision.tag}".strip()
        )
        found.setdefault(bar, []).append((label, np.empty(0) if shares is None else shares))
    return found


def _cut_bars(decisions: _Decisions, market: Market, count: int) -> list[int]:
    """Where a peek would show: at new decisions, the most abrupt ones, and those within holes."""
    decided = sorted(bar for bar in decisions if bar < len(market) - 1)
    if not decided:
        raise DataError(
            "The strategy decides nothing before the last bar, so nothing can be checked."
        )

    def spread_over(bars: list[int]) -> set[int]:
        return {bars[place] for place in evenly_spaced(len(bars), count)}

    amounts = [
        sum((x for _, x in decisions[bar] if len(x)), np.zeros(len(market.tickers)))
        for bar in decided
    ]
    changes = np.abs(np.diff(amounts, axis=0, prepend=0)).sum(axis=1)
    fresh = [bar for bar, change in zip(decided, changes, strict=True) if change]
    abrupt = {decided[place] for place in np.argsort(-changes, kind="stable")[:count].tolist()}
    in_hole = (
        market.close.isna() & market.close.ffill().notna() & market.close.bfill().notna()
    ).any(axis=1)
    holes = spread_over([bar for bar in decided if in_hole.iloc[bar]])
    return sorted(spread_over(fresh if len(fresh) >= count else decided) | abrupt | holes)


def _altered(market: Market, cut: int, rng: np.random.Generator) -> Iterator[tuple[str, Market]]:
    later = np.arange(len(market)) > cut

    def shaken(table: Any) -> Any:
        # Each later move is reversed, which catches even a peek at its sign, and noise is added.
        last = table.iloc[: cut + 1].ffill().iloc[-1]
        mirrored = (last**2 / table).fillna(table)
        noisy = mirrored * np.exp(0.002 * rng.standard_normal(table.shape).cumsum(axis=0))
        return table.mask(
            np.broadcast_to(later, table.shape[::-1]).T, noisy.where(noisy > 0, table)
        )

    tables = {
        name: getattr(market, name) for name in ("close", "volume", "unadjusted", "benchmark")
    }
    changes = {name: shaken(table) for name, table in tables.items() if table is not None}
    if isinstance(rates := market.risk_free, pd.Series):
        known = pd.DatetimeIndex(rates.index)
        changes["risk_free"] = rates + 0.01 * (known > in_timezone_of(known, market.dates[cut]))
    yield "perturbed", market.replace(**changes)

    blanked = market.close.copy()
    blanked.iloc[cut + 1 :, rng.permutation(blanked.shape[1])[::2]] = np.nan
    yield "blanked", market.replace(close=blanked)
    yield "cut off", market.bars(0, cut + 1)


def _first_change(
    original: _Decisions, other: _Decisions, cut: int, market: Market
) -> tuple[int, str] | None:
    for bar in sorted(bar for bar in original.keys() | other.keys() if bar <= cut):
        if change := _difference(original.get(bar, []), other.get(bar, []), market.tickers):
            return bar, change
    return None


def _difference(
    before: list[tuple[str, Floats]],
    after: list[tuple[str, Floats]],
    tickers: list[str],
) -> str:
    labels = [", ".join(label for label, _ in side) or "nothing" for side in (before, after)]
    if labels[0] != labels[1]:
        return f"{labels[0]} became {labels[1]}"
    for (label, one), (_, other) in zip(before, after, strict=True):
        if one.shape != other.shape:
            return f"{label} became another kind of order"
        if (moved := np.abs(one - other) > 1e-9 * (np.abs(one) + 1e-3)).any():
            asset = int(moved.argmax())
            return f"{tickers[asset]} went from {one[asset]:.6g} to {other[asset]:.6g}"
    return ""
