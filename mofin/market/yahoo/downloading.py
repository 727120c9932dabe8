"""`download`: a Market from Yahoo Finance."""

from collections.abc import Iterable, Mapping

import pandas as pd

from mofin.core import DataError, PathLike, checks, counted, listing
from mofin.market import rates
from mofin.market.calendar import DateLike
from mofin.market.gaps import MISSING_POLICIES
from mofin.market.io.tables import tidy_prices
from mofin.market.market import Market
from mofin.market.yahoo import currencies
from mofin.market.yahoo.cache import Cache
from mofin.market.yahoo.history import COLUMNS, History
from mofin.market.yahoo.resampling import period_ends, resampled
from mofin.market.yahoo.risk_free import rate_window, rates_from_history
from mofin.market.yahoo.store import Key, Store
from mofin.market.yahoo.symbols import as_symbol, as_symbols
from mofin.market.yahoo.window import RESAMPLED, Window


def download(
    tickers: str | Iterable[str],
    start: DateLike | None = None,
    end: DateLike | None = None,
    *,
    interval: str = "1d",
    currency: str | None = None,
    risk_free: "float | str | pd.Series" = 0.0,
    benchmark: "str | pd.Series | None" = None,
    periods_per_year: float | None = None,
    missing: str = "error",
    cache: PathLike | bool = True,
    refresh: bool = False,
    offline: bool = False,
    session: object = None,
) -> Market:
    """Download finished bars from Yahoo Finance, through a cache on disk.

    Args:
        tickers: A list, or one string such as "AAPL MSFT".
        start: The first date. By default five years before `end`, or all the intraday bars
            that Yahoo serves.
        end: The last date, included: "2022" is the whole of that year. By default, now.
        interval: "1d", "1wk" or "1mo"; or "1m", "2m", "5m", "15m", "30m" or "1h".
        currency: The currency to convert to. By default, that of most tickers.
        risk_free: An annual rate, a Series of them, or the ticker of a yield or a cash fund.
        benchmark: A ticker, or a Series of prices. Equal weight unless given.
        periods_per_year: Bars in a year. Inferred unless given.
        missing: What estimates do about short histories: "error", "drop" or "trim".
        cache: A folder, or False for none. By default MOFIN_CACHE, or the user's cache folder.
        refresh: Fetch even what the cache holds.
        offline: Use the cache alone.
        session: A curl_cffi or requests Session for yfinance to use.
    """
    assets, window = as_symbols(tickers), Window.between(start, end, interval)
    currency = None if currency is None else currencies.as_currency(currency)
    risk_free = (
        as_symbol(risk_free) if isinstance(risk_free, str) else rates.annual_rates(risk_free)
    )
    benchmark = _checked_benchmark(benchmark, interval)
    checks.one_of("missing", missing, MISSING_POLICIES)
    store = Store(Cache(cache), refresh, offline, session)

    required = [benchmark] if isinstance(benchmark, str) else []
    requests = [(symbol, window.source) for symbol in assets + required]
    if isinstance(risk_free, str):
        requests.append((risk_free, rate_window(window).source))
    fetched = store.get(requests)
    histories = {name: fetched[Key(name, window.source.interval)] for name in assets + required}
    currency = currency or currencies.most_common(histories[name].currency for name in assets)
    tables, notes = _tables(histories, window, currency, store)

    absent = [symbol for symbol in histories if symbol not in tables]
    assets = [symbol for symbol in assets if symbol in tables]
    if absent and (missing != "drop" or not assets or set(absent) & set(required)):
        complaint = f"No {interval} prices {window} for {listing(absent, most=40)}."
        raise DataError(" ".join([complaint, *store.notes]))
    if absent:
        notes.append(f"Dropped for having no prices {window}: {listing(absent, most=40)}.")
    if isinstance(risk_free, str):
        history = fetched[Key(risk_free, "1d")]
        if currency and history.currency and currencies.whole(history.currency) != currency:
            notes.append(f"{risk_free} is a rate on {history.currency}; prices are in {currency}.")
        risk_free = rates_from_history(risk_free, history, window)

    panels = {
        name: pd.concat({symbol: tables[symbol][name] for symbol in assets}, axis=1, sort=True)
        for name in COLUMNS
    }
    market = Market(
        **{name: table for name, table in panels.items() if table.notna().any(axis=None)},  # type: ignore[arg-type]
        risk_free=risk_free,
        benchmark=(
            tables[benchmark]["close"].rename(benchmark)
            if isinstance(benchmark, str)
            else benchmark
        ),
        periods_per_year=periods_per_year,
        missing=missing,
        currency=currency,
        notes=[*store.notes, *notes, *_cautions(assets, window)],
    )
    rates.rates_on(market.dates[1:2], market.risk_free)  # raises if the first return has no rate
    return market


def _checked_benchmark(benchmark: object, interval: str) -> "str | pd.Series | None":
    if not isinstance(benchmark, pd.Series):
        return None if benchmark is None else as_symbol(benchmark)
    if interval not in RESAMPLED:
        return benchmark
    prices = tidy_prices(benchmark.to_frame(benchmark.name or "benchmark"))
    return prices.groupby(period_ends(prices.index, interval)).last().iloc[:, 0]


def _tables(
    histories: Mapping[str, History], window: Window, currency: str | None, store: Store
) -> tuple[dict[str, pd.DataFrame], list[str]]:
    """The bars of each ticker that has any in the window, in one currency and on one clock."""
    listed = {name: history.bars for name, history in histories.items() if len(history.bars)}
    if len({str(pd.DatetimeIndex(bars.index).tz) for bars in listed.values()}) > 1:
        listed = {symbol: bars.tz_convert("UTC") for symbol, bars in listed.items()}
    tables, notes = {}, []
    for symbol, bars in listed.items():
        inside = window.source.cut(bars)
        priced = (inside[["close", "unadjusted"]] != 0).all(axis=1)
        if zeros := int((~priced).sum()):
            notes.append(f"Left out {counted(zeros, 'bar')} of {symbol} with a price of zero.")
        if priced.any():
            tables[symbol] = inside[priced]
    units = {symbol: history.currency for symbol, history in histories.items()}
    tables, conversions = currencies.convert(tables, units, currency, window.source, store)
    tables = {
        name: resampled(bars, window, histories[name].pending) for name, bars in tables.items()
    }
    return {symbol: bars for symbol, bars in tables.items() if len(bars)}, notes + conversions


def _cautions(assets: list[str], window: Window) -> list[str]:
    notes = ["Intraday prices are not adjusted for dividends."] if window.intraday else []
    if yields := [symbol for symbol in assets if symbol in rates.YIELD_TICKERS]:
        notes.append(f"{listing(yields)}: a yield is not a price, and its changes are not returns.")
    return notes
