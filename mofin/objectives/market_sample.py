"""A market as a `Sample`: its shared returns, and the benchmark, rate and volumes beside them."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, Note, NoteKind, listing
from mofin.market import (
    Market,
    TooFewDatesError,
    Unfit,
    infer_periods_per_year,
    shared_returns,
)
from mofin.objectives.active_risk import active_risk_of
from mofin.objectives.cash_funds import find_cash_funds
from mofin.objectives.needs import Need
from mofin.objectives.sample import CASH_LIKE, CORNERS, Sample

_RISKLESS = 0.003  # the volatility of rounding in a price, as a share of the median asset's
_RATE_ROUNDING = 1e-9
_BENCHMARK_COLUMN = "the benchmark"


def sample_of(
    market: Market,
    needs: Collection[Need] = (),
    missing: str | None = None,
    *,
    keeps_unfit: bool = False,
) -> Sample:
    """Return the returns on the dates that all assets share.

    Args:
        market: The prices.
        needs: What else to take from it: a benchmark, the risk-free rate or traded value.
        missing: What to do about short histories. The market's own rule unless given.
        keeps_unfit: Keep worthless and stale assets, as a score of given weights must.
    """
    close = market.close
    reads_weights = Need.BENCHMARK in needs and market.whole_benchmark is not None
    reads_own_benchmark = (
        Need.BENCHMARK in needs and market.benchmark is not None and not reads_weights
    )
    if reads_own_benchmark:
        close = close.assign(**{_BENCHMARK_COLUMN: market.benchmark})
    unfit = Unfit() if keeps_unfit else market.unfit()
    shared = shared_returns(close, missing or market.missing, unfit)
    is_whole = shared.values.shape == (len(close) - 1, close.shape[1])
    if market.stated_periods_per_year or is_whole:
        periods_per_year = market.periods_per_year
    else:
        periods_per_year = infer_periods_per_year(shared.price_dates)
    sample = Sample(
        shared.tickers,
        periods_per_year,
        shared.values,
        shared.dates,
        notes=market.notes + shared.notes,
        price_dates=shared.price_dates,
    )
    if market.benchmark is not None:
        whole = market.whole_benchmark
        name = str(market.benchmark.name) if whole is None else whole.name
        sample = replace(sample, benchmark_name=name, benchmark_is_equal_weight=False)
    if reads_own_benchmark:
        sample = _with_last_asset_as_benchmark(sample)
    elif Need.BENCHMARK in needs:
        sample = replace(sample, benchmark=sample.returns.mean(axis=1))
    sample = _with_latest_of(sample, market)
    if reads_weights:
        sample = _with_active_risk(sample, market, shared.price_dates)
    if Need.TRADED_VALUE in needs:
        levels = _traded_levels(market, shared.price_dates, sample.tickers)
        sample = replace(sample, traded_value=levels[-1], traded_corners=levels[:-1])
    if Need.RISK_FREE in needs:
        rates = market.cash_rates(shared.price_dates, sample.periods_per_year)
        if len(rates) > len(shared.dates):
            rates = rates[shared.price_dates[1:].isin(shared.dates)]
        rate = float(rates.mean())
        sample = replace(sample, risk_free=rate, has_risk_free=market.has_risk_free)
        if not market.has_risk_free:
            sample = _with_cash_funds(sample, is_fitted=not keeps_unfit)
        if sample.cash_funds is None:
            sample = _allowing_for_cash_like_assets(sample)
    return sample


def _with_latest_of(sample: Sample, market: Market) -> Sample:
    """Take the benchmark's weights and the signals, as they are known at the last bar."""
    whole = market.whole_benchmark
    if whole is None and not market.signals:
        return sample
    columns = market.close.columns.get_indexer(sample.tickers)
    signals = {name: table.to_numpy()[-1, columns] for name, table in market.signals.items()}
    known = replace(sample, signals=signals, signal_tables=market.signals)
    if whole is None or (latest := whole.weights.iloc[-1]).isna().all():
        return known
    weights = latest.reindex(sample.tickers, fill_value=0.0).to_numpy()
    others = latest.drop(sample.tickers, errors="ignore")
    outside = {str(ticker): weight for ticker, weight in others.items() if abs(weight) > 0}
    return replace(known, benchmark_weights=weights, benchmark_outside=outside)


def _with_active_risk(sample: Sample, market: Market, price_dates: pd.DatetimeIndex) -> Sample:
    """Measure against the benchmark's last weights, and not against what it used to hold."""
    assert sample.dates is not None
    if sample.benchmark_weights is None:
        raise TooFewDatesError("The benchmark's weights are not known yet at the last bar.")
    risk, returns = active_risk_of(
        market, sample.tickers, sample.returns, price_dates, sample.dates
    )
    notes = (*sample.notes, *risk.notes())
    return replace(sample, active_risk=risk, benchmark=returns, notes=notes)


def _with_last_asset_as_benchmark(sample: Sample) -> Sample:
    if sample.tickers[-1] != _BENCHMARK_COLUMN or len(sample.tickers) == 1:
        raise DataError(
            'The benchmark and the assets cover different periods. Pass missing="trim".'
        )
    return replace(
        sample,
        tickers=sample.tickers[:-1],
        history=sample.returns[:, :-1],
        benchmark=sample.returns[:, -1],
    )


def _with_cash_funds(sample: Sample, is_fitted: bool) -> Sample:
    """Take the rate from any cash-like funds. Only a fit could chase their worth as a hedge."""
    year = sample.periods_per_year
    funds = find_cash_funds(sample.mean * year, sample.deviations * year**0.5)
    if not len(funds) or (sample.relative_risks[funds] < _RISKLESS).all():
        return sample
    found = replace(sample, cash_funds=funds)
    if not is_fitted:
        return replace(found, risk_free=found.base_rate)
    text = (
        f"No risk-free rate was given, so it comes from {listing(sample.tickers[funds])}: enough "
        "that holding cash-like funds does not raise a Sharpe ratio. Give risk_free to set it."
    )
    notes = (*sample.notes, Note(text, NoteKind.METHOD))
    return replace(found, notes=notes).with_implied_rate()


def _allowing_for_cash_like_assets(sample: Sample) -> Sample:
    """Deal with cash-like assets that beat the risk-free rate, which ratios would chase."""
    risks = sample.relative_risks
    earned = sample.mean * sample.periods_per_year
    beats_cash = (risks < CASH_LIKE) & (earned > sample.risk_free + _RATE_ROUNDING)
    if not beats_cash.any() or risks.max() < CASH_LIKE:
        return sample

    def best_of(assets: np.ndarray) -> tuple[str, float]:
        best = int(np.where(assets, earned, -np.inf).argmax())
        return sample.tickers[best], float(earned[best])

    riskless = beats_cash & (risks < _RISKLESS)
    if riskless.any():
        # Against any lower rate, a ratio grows without limit as a portfolio nears that asset.
        ticker, rate = best_of(riskless)
        text = f"{ticker} earns {rate:.2%} at no risk, so that is the risk-free rate."
        return replace(sample, risk_free=rate, notes=(*sample.notes, Note(text, NoteKind.METHOD)))
    ticker, rate = best_of(beats_cash)
    text = (
        f"{ticker} is nearly riskless and earned {rate:.2%} against a risk-free "
        f"rate of {sample.risk_free:.2%}, which inflates ratios. Consider risk_free={ticker!r}."
    )
    return replace(sample, notes=(*sample.notes, Note(text, NoteKind.METHOD)))


def _traded_levels(market: Market, dates: pd.DatetimeIndex, tickers: pd.Index) -> Floats:
    """The corners of each asset's traded value, and then its median: (5, assets)."""
    traded = market.traded_value
    if traded is None:
        raise DataError("liquidity needs volumes, and this market has only prices.")
    levels = traded.loc[dates, tickers].quantile([*CORNERS, 0.5])
    if levels.isna().any(axis=None):
        unknown = listing(tickers[levels.isna().any()])
        raise DataError(f"liquidity needs volumes, and there are none for {unknown}.")
    return levels.to_numpy()
