"""Strategies as the tickers of a market."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from mofin.backtesting import Backtest
from mofin.core import NoteKind, doubts_among, kind_of, prefixed
from mofin.market import Market, MarketLike, Quotes, as_market, join_quotes, load

_FIRST_PRICE = 100.0


def market_of(
    strategies: Mapping[str, "Backtest | pd.Series"], beside: MarketLike | None = None
) -> tuple[Market, pd.DataFrame]:
    """Turn strategies into funds, each with a price that starts at 100, and is 0 after ruin.

    Args:
        strategies: By name, backtests or Series of net returns as fractions. A Series has no
            known costs. They may cover different dates.
        beside: Assets to offer as well. Their closes, risk-free rate and benchmark are kept.
            Unless they have a rate, it is the mean of the backtests'.

    Returns:
        The market, and the funds' own costs to pass to `Allocator(own_costs=...)`. The prices are
        net of those costs. The market's notes repeat each backtest's warnings of hindsight and
        about its data, and the cautions of a user's own strategy.
    """
    if not isinstance(strategies, Mapping) or not strategies:
        raise TypeError(
            'Give the strategies by name, as in {"momentum": result, "carry": returns}.'
        )
    funds = [_fund_of(str(name), source) for name, source in strategies.items()]
    assets = None if beside is None else as_market(beside)
    arms = funds if assets is None else [*funds, _Fund.without_costs(assets.close)]
    close = _side_by_side(arm.close for arm in arms)
    own_costs = _side_by_side(arm.own_costs for arm in arms)
    notes = list(
        dict.fromkeys(
            note for source in (assets, *funds) if source is not None for note in source.notes
        )
    )
    settings: dict[str, Any] = {"notes": notes}
    if assets is None or not assets.has_risk_free:
        settings["risk_free"] = _mean_risk_free(funds)
    if assets is None or assets.stated_periods_per_year is None:
        settings["periods_per_year"] = _stated_periods_per_year(funds, close.index)
    if assets is None:
        return Market(close, units=None, **settings), own_costs
    # A fund has closes and nothing else, so the assets' other panels go.
    panels = dict.fromkeys(assets.panels) | {"close": close}
    market = assets.replace(**panels, members=None, **settings)
    if assets.members is not None:  # the funds may always be held
        members = assets.members.astype(float).reindex(close.index, method="ffill").fillna(0.0)
        market = market.replace(members=members.reindex(columns=close.columns, fill_value=1.0))
    return market, own_costs


@dataclass(frozen=True, eq=False)
class _Fund:
    """What one source gives to the market.

    Attributes:
        close: Prices by date, net of its own costs.
        own_costs: Those costs, as a fraction of the price before.
        risk_free: The annual rate that it ran under, if one was given.
        periods_per_year: Its bars in a year, if they were stated.
        notes: What a reader of anything built on it should know.
    """

    close: pd.DataFrame
    own_costs: pd.DataFrame
    risk_free: float | None = None
    periods_per_year: float | None = None
    notes: Sequence[str] = ()

    @classmethod
    def without_costs(cls, close: pd.DataFrame) -> Self:
        return cls(close, own_costs=0 * close)

    @classmethod
    def of_backtest(cls, name: str, result: Backtest) -> Self:
        # As in the backtest's returns, the first bar's costs count with the second's.
        equity = result.equity.copy()
        equity.iloc[0] = result.config.capital
        total_paid = result.costs.sum(axis=1).cumsum()
        total_paid.iloc[0] = 0
        close = (_FIRST_PRICE * equity / result.config.capital).clip(lower=0)
        own_costs = (total_paid.diff() / equity.shift()).clip(0, 1)
        return cls(
            close=close.to_frame(name),
            own_costs=own_costs.to_frame(name),
            risk_free=result.metrics.risk_free if result.data_settings.has_risk_free else None,
            periods_per_year=result.data_settings.periods_per_year,
            notes=[_attributed(name, note) for note in doubts_among(result.notes)],
        )


def _fund_of(name: str, source: "Backtest | pd.Series") -> _Fund:
    if isinstance(source, Backtest):
        return _Fund.of_backtest(name, source)
    if isinstance(source, pd.Series):
        return _Fund.without_costs(load(source.to_frame(name), kind="returns").close)
    raise TypeError(
        f"{name} must be a Backtest or a Series of returns, not {type(source).__name__}."
    )


def _side_by_side(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Return the tables' columns together, on all their dates, as `load` joins its sources."""
    return join_quotes([Quotes(table) for table in tables]).close


def _mean_risk_free(funds: Sequence[_Fund]) -> float | None:
    """Return the mean of the known risk-free rates, which differ a little if a rate varied."""
    rates = [fund.risk_free for fund in funds if fund.risk_free is not None]
    return sum(rates) / len(rates) if rates else None


def _stated_periods_per_year(funds: Sequence[_Fund], dates: pd.Index) -> float | None:
    """Return the first that a fund states, unless other arms add dates among that fund's."""
    for fund in funds:
        (places,) = dates.isin(fund.close.index).nonzero()
        if fund.periods_per_year and len(places) and np.ptp(places) + 1 == len(fund.close):
            return fund.periods_per_year
    return None


def _attributed(name: str, note: str) -> str:
    """A note with its strategy's name. One on the data is often shared, so it is said once."""
    return note if kind_of(note) is NoteKind.DATA else prefixed(f"{name}: ", note)
