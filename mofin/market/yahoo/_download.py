"""`download`: a Market from Yahoo Finance."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from mofin.core import DataError, Note, NoteKind, PathLike, listing
from mofin.market import rates
from mofin.market.calendar import TRADING_DAYS, DateLike
from mofin.market.gaps import MissingPolicy, missing_policy
from mofin.market.io.tables import tidy_prices
from mofin.market.market import Market
from mofin.market.units import unit_rule
from mofin.market.universe.sources import MembersSource, WeightsSource
from mofin.market.yahoo import currencies
from mofin.market.yahoo.cache import Cache
from mofin.market.yahoo.failures import FetchError, LastingError, explanation
from mofin.market.yahoo.history import COLUMNS, History
from mofin.market.yahoo.repairs import repair_notes, usable_bars
from mofin.market.yahoo.resampling import period_ends, resampled
from mofin.market.yahoo.risk_free import rate_window, rates_from_history
from mofin.market.yahoo.store import Request, Store
from mofin.market.yahoo.symbols import as_symbol, as_symbols, spelling_hints
from mofin.market.yahoo.window import RESAMPLED, Window

_MOST_LISTED = 40


def download(
    tickers: str | Iterable[str],
    start: DateLike | None = None,
    end: DateLike | None = None,
    *,
    interval: str = "1d",
    currency: str | None = None,
    risk_free: "float | str | pd.Series | None" = None,
    risk_free_kind: str | None = None,
    benchmark: "str | pd.Series | None" = None,
    members: MembersSource | None = None,
    benchmark_weights: WeightsSource | None = None,
    periods_per_year: float | None = None,
    missing: str = "error",
    units: str | None = "error",
    repair: bool = True,
    cache: PathLike | bool = True,
    refresh: bool = False,
    offline: bool = False,
    session: object = None,
) -> Market:
    """Return a Market of finished bars from Yahoo Finance, through a cache on disk.

    Args:
        tickers: A list, or one string such as "AAPL MSFT".
        start: The first date. By default five years before `end`, or all the intraday bars
            that Yahoo serves.
        end: The last date, included: "2022" is the whole of that year. By default, now.
        interval: "1d", "1wk" or "1mo"; or "1m", "2m", "5m", "15m", "30m" or "1h".
        currency: The currency to convert to. By default, that of most tickers.
        risk_free: An annual rate, a Series of them, or the ticker of a yield or a cash fund.
        risk_free_kind: What that Series or ticker holds, where it could be either: the prices of a
            "fund", or annual rates in "percent" or as a "fraction".
        benchmark: A ticker, or a Series of prices. Unless given, it is the index of
            `benchmark_weights`, or else equal weight.
        members: The tickers that may be held at each date: rows of ticker, start and end, or a
            table of 1 and 0 by date and ticker, or a file of either.
        benchmark_weights: A benchmark as weights: constant, as in {"SPY": 0.6, "AGG": 0.4}, or a
            wide or long table by date, whose rows drift with prices; or a file of either.
            The tickers of a mapping are fetched too, and others must be among `tickers`.
        periods_per_year: Bars in a year. Inferred unless given.
        missing: What estimates do about short histories: "error", "drop" or "trim". "drop" also
            drops a ticker that Yahoo does not know, or that has no prices in the period.
        units: For prices that change by 100 or 1,000 times: "error", "repair" or "keep".
            None looks for neither those nor splits.
        repair: Correct Yahoo's wrong adjustments for dividends, capital gains and splits, and its
            daily closes of exchange rates. The notes say what changed. False gives Yahoo's own.
        cache: A folder, or False for none. By default MOFIN_CACHE, or the user's cache folder.
        refresh: Fetch even what the cache holds.
        offline: Use the cache alone.
        session: A curl_cffi or requests Session for yfinance to use.
    """
    assets = as_symbols(tickers)
    window = Window.between(start, end, interval)
    if currency is not None:
        currency = currencies.as_currency(currency)
    cash = _checked_risk_free(risk_free, risk_free_kind)
    risk_free = cash if isinstance(cash, str) else None
    benchmark = _checked_benchmark(benchmark, interval)
    policy = missing_policy(missing)
    if units is not None:
        unit_rule(units)  # a misspelt rule fails before any download
    store = Store(Cache(cache), refresh, offline, repair, session)

    in_benchmark = list(benchmark_weights) if isinstance(benchmark_weights, Mapping) else []
    outside = [symbol for symbol in map(as_symbol, in_benchmark) if symbol not in assets]
    symbols = [*assets, *outside]
    if isinstance(benchmark, str):
        symbols.append(benchmark)
    price_requests = [Request(symbol, window.source) for symbol in symbols]
    rate_requests = []
    if isinstance(risk_free, str):
        rate_requests.append(Request(risk_free, rate_window(window).source))
    fetched, failures = store.get(price_requests + rate_requests)
    references = [name for name in (benchmark, risk_free) if isinstance(name, str)]
    needed = [*references, *map(as_symbol, in_benchmark)]
    notes = _dropped_or_refused(failures, assets, needed, policy)
    histories = {
        request.symbol: fetched[request.key] for request in price_requests if request.key in fetched
    }
    assets = [symbol for symbol in assets if symbol in histories]
    currency = currency or currencies.most_common(histories[name].currency for name in assets)
    bars, bar_notes = _bars_by_symbol(histories, window, currency, store)
    notes += bar_notes

    assets = [symbol for symbol in assets if symbol in bars]
    if absent := [symbol for symbol in histories if symbol not in bars]:
        names = listing(absent, most=_MOST_LISTED)
        hints = spelling_hints(absent)
        lacks_benchmark = isinstance(benchmark, str) and benchmark in absent
        if not policy.drops_tickers or not assets or lacks_benchmark:
            text = f"No {interval} prices {window} for {names}."
            raise DataError(" ".join([text, *hints, *store.notes, *bar_notes]))
        text = " ".join([f"Dropped for having no prices {window}: {names}.", *hints])
        notes.append(Note(text, NoteKind.EXCLUSION))
    if isinstance(risk_free, str):
        history = fetched[rate_requests[0].key]
        if risk_free not in histories:
            notes += repair_notes({risk_free: history}, rate_requests[0].window)
        notes += _foreign_rate_notes(risk_free, history, currency)
        cash = rates_from_history(risk_free, history, window, risk_free_kind)
    if isinstance(benchmark, str):
        benchmark = bars[benchmark]["close"].rename(benchmark)

    market = Market(
        **_known_panels({symbol: bars[symbol] for symbol in assets + outside if symbol in bars}),
        risk_free=cash,
        risk_free_kind="fraction" if isinstance(cash, pd.Series) else None,
        benchmark=benchmark,
        members=members,
        benchmark_weights=benchmark_weights,
        periods_per_year=periods_per_year,
        missing=missing,
        units=units,
        currency=currency,
        notes=[*store.notes, *notes, *_cautions(assets, window)],
    )
    if outside:
        market = market.select(assets)
    market.cash_rates(market.dates[:2], TRADING_DAYS)  # raises if the first return has no rate
    return market


def _checked_risk_free(
    risk_free: "float | str | pd.Series | None", kind: str | None
) -> "float | str | pd.Series | rates.CashFund | None":
    """A ticker, or else rates as fractions or a fund. A fault is told before any download."""
    rates.check_kind(kind, risk_free)
    if isinstance(risk_free, str):
        return as_symbol(risk_free)
    if isinstance(risk_free, pd.Series):
        return rates.rates_from_series(risk_free, kind)
    return None if risk_free is None else rates.annual_rates(risk_free)


def _checked_benchmark(benchmark: object, interval: str) -> "str | pd.Series | None":
    if benchmark is None:
        return None
    if not isinstance(benchmark, pd.Series):
        return as_symbol(benchmark)
    if interval not in RESAMPLED:
        return benchmark
    prices = tidy_prices(benchmark.to_frame(benchmark.name or "benchmark"))
    return prices.groupby(period_ends(prices.index, interval)).last().iloc[:, 0]


def _dropped_or_refused(
    failures: Mapping[str, FetchError], assets: list[str], needed: list[str], policy: MissingPolicy
) -> list[Note]:
    """A note on the tickers that could not be had, or an error if they cannot be done without.

    An outage drops nothing, since the same call would give another market a minute later.
    """
    if not failures:
        return []
    can_drop = (
        all(isinstance(failure, LastingError) for failure in failures.values())
        and not any(symbol in failures for symbol in needed)
        and not all(symbol in failures for symbol in assets)
    )
    if can_drop and policy.drops_tickers:
        text = f"Dropped {listing(failures, most=_MOST_LISTED)}. {explanation(failures)}"
        return [Note(text, NoteKind.EXCLUSION)]
    advice = ' To go on without such tickers, pass missing="drop".' if can_drop else ""
    raise DataError(explanation(failures) + advice)


def _bars_by_symbol(
    histories: Mapping[str, History], window: Window, currency: str | None, store: Store
) -> tuple[dict[str, pd.DataFrame], list[Note]]:
    """The bars of each ticker that has any in the window, in one currency and on one clock."""
    priced = {}
    notes = repair_notes(histories, window.source) + _late_notes(histories, window)
    for symbol, bars in _on_one_clock(histories).items():
        usable, left_out = usable_bars(symbol, bars, window.source)
        notes += left_out
        if len(usable):
            priced[symbol] = usable
    units = {symbol: history.currency for symbol, history in histories.items()}
    converted, conversion_notes = currencies.convert(priced, units, currency, window.source, store)
    finished = {}
    for symbol, bars in converted.items():
        bars = resampled(bars, window, histories[symbol].pending)
        if len(bars):
            finished[symbol] = bars
    return finished, notes + conversion_notes


def _late_notes(histories: Mapping[str, History], window: Window) -> list[Note]:
    late: dict[pd.Timestamp, list[str]] = {}
    for symbol, history in histories.items():
        if history.is_late and len(window.source.cut(pd.DataFrame(index=[history.pending]))):
            late.setdefault(history.pending, []).append(symbol)
    texts = [
        f"Yahoo has not yet given the prices of {date:%Y-%m-%d} for {listing(symbols)}, so the "
        "last ones are older. It often does once the exchange opens: download again before trading."
        for date, symbols in late.items()
    ]
    return [Note(text, NoteKind.DATA) for text in texts]


def _on_one_clock(histories: Mapping[str, History]) -> dict[str, pd.DataFrame]:
    """The bars of each ticker that has any, in UTC if their time zones differ."""
    listed = {symbol: history.bars for symbol, history in histories.items() if len(history.bars)}
    zones = {str(pd.DatetimeIndex(bars.index).tz) for bars in listed.values()}
    if len(zones) > 1:
        return {symbol: bars.tz_convert("UTC") for symbol, bars in listed.items()}
    return listed


def _known_panels(bars_by_symbol: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    """Each panel that has any value, as keywords of Market."""
    panels = {}
    for name in COLUMNS:
        columns = {symbol: bars[name] for symbol, bars in bars_by_symbol.items()}
        panel = pd.concat(columns, axis=1, sort=True)
        if panel.notna().any(axis=None):
            panels[name] = panel
    return panels


def _foreign_rate_notes(symbol: str, history: History, currency: str | None) -> list[Note]:
    if not currency or not history.currency or currencies.currency_of(history.currency) == currency:
        return []
    text = f"{symbol} is a rate on {history.currency}; prices are in {currency}."
    return [Note(text, NoteKind.DATA)]


def _cautions(assets: list[str], window: Window) -> list[Note]:
    texts = []
    if window.intraday:
        texts.append("Intraday prices are not adjusted for dividends.")
    if yields := [symbol for symbol in assets if symbol in rates.YIELD_TICKERS]:
        texts.append(f"{listing(yields)}: a yield is not a price, and its changes are not returns.")
    return [Note(text, NoteKind.DATA) for text in texts]
