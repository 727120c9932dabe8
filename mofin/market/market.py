"""The Market: everything that is known by date and ticker, and what every job asks of it."""

import hashlib
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
import pandas as pd

from mofin.core import (
    DataError,
    Floats,
    Note,
    NoteKind,
    checks,
    counted,
    in_calendar_words,
    listing,
    suggestion,
)
from mofin.market import bar_sizes, calendar, quality, rates, screening
from mofin.market.calendar import TRADING_DAYS, DateLike
from mofin.market.gaps import missing_policy
from mofin.market.io.reading import Reading
from mofin.market.io.tables import column_of, spelt_as_in, tidy_prices
from mofin.market.panels import PANELS, DeclaredPanels, Panels
from mofin.market.signals.panels import NO_SIGNALS, Signals
from mofin.market.signals.sources import SignalSource
from mofin.market.staleness import Milestones, Staleness, Unfit
from mofin.market.units import unit_rule
from mofin.market.universe.benchmark import Benchmark
from mofin.market.universe.members import Membership
from mofin.market.universe.sources import MembersSource, WeightsSource

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

# These open every fingerprint, known or not. Others count only where they are known, so that
# declaring one more panel changes no stored fingerprint.
_ALWAYS_FINGERPRINTED = ("close", "volume", "unadjusted")


class Market(DeclaredPanels):
    """Prices by date and ticker. Get one from `mofin.load` or `mofin.download`.

    Args:
        close: Closes adjusted for splits and dividends, dates by tickers; NaN where there is none.
            A last price of 0 is a total loss.
        risk_free: An annual rate, a Series of them by date, or the ticker in `close` of a cash
            fund or a yield index. With none, cash earns nothing, and a frontier's ratios take the
            rate from any cash-like fund among its assets.
        risk_free_kind: What that Series or ticker holds, where it could be either: the prices of a
            "fund", or annual rates in "percent" or as a "fraction".
        benchmark: A ticker in `close`, or a Series of prices. With None it is the index of
            `benchmark_weights`, or else equal weight.
        periods_per_year: Bars in a year. Inferred from the dates unless given.
        missing: What estimates do about short histories: "error", "drop" or "trim".
        units: For prices that change by 100 or 1,000 times: "error", "repair" or "keep". None takes
            the prices as they are, with no look for changes of unit, splits or total losses.
        signals: Your own numbers, by name. Each is a wide or long table by date and ticker, a file
            of one, or a Series by date for all tickers. Date each row when it became known.
        members: The tickers that may be held at each date: rows of ticker, start and end, or a
            table of 1 and 0 by date and ticker, or a file of either.
        benchmark_weights: A benchmark as weights: constant, as in {"SPY": 0.6, "AGG": 0.4}, or a
            wide or long table by date, whose rows drift with prices; or a file of either.
        earlier: What happened to the tickers before the first bar, if that is known.
        currency: The currency of the prices, if known.
        notes: What a reader of any result should know about the data.
        readings: How each file was understood.
        **panels: Other tables of dates by tickers, which are aligned with `close`: `volume`,
            `unadjusted`, `open`, `high` and `low`.

    Attributes:
        panels: Each panel that is known, by name. All have the dates and tickers of `close`.
        volume: Shares traded, or None if unknown.
        unadjusted: Closes as quoted, or None if unknown.
        open: Each bar's first price, adjusted as the close is, or None if unknown.
        high: Each bar's highest price, likewise.
        low: Each bar's lowest price, likewise.
        membership: What `members` is read from, or None.
        whole_benchmark: The `weights` and `close` of all that `benchmark_weights` named, even
            tickers that `select` has left out; or None.
        benchmark_is_implied: Whether `benchmark` is the index of those weights.
        has_risk_free: Whether a rate was given, even one of 0.
        cash_fund: The fund that gives the risk-free rate, or None.
        stated_periods_per_year: The `periods_per_year` that was given, or None.
    """

    def __init__(
        self,
        close: pd.DataFrame,
        *,
        risk_free: "float | str | pd.Series | rates.CashFund | None" = None,
        risk_free_kind: str | None = None,
        benchmark: "str | pd.Series | None" = None,
        periods_per_year: float | None = None,
        missing: str = "error",
        units: str | None = "error",
        signals: Mapping[str, SignalSource] | None = None,
        members: MembersSource | Membership | None = None,
        benchmark_weights: WeightsSource | Benchmark | None = None,
        earlier: Milestones | None = None,
        currency: str | None = None,
        notes: Iterable[str] = (),
        readings: Iterable[Reading] = (),
        **panels: pd.DataFrame | None,
    ) -> None:
        self.notes = tuple(notes)
        self.readings = tuple(readings)
        self.has_risk_free = risk_free is not None
        rates.check_kind(risk_free_kind, risk_free)
        if risk_free is None:
            risk_free = 0.0
        if isinstance(risk_free, str):
            quotes = column_of(close, risk_free, "risk_free")
            if not rates.is_fund(quotes, risk_free_kind):
                risk_free = rates.rates_from_quotes(risk_free, quotes, risk_free_kind)
                close = close.drop(columns=quotes.name)
        elif isinstance(risk_free, pd.Series):
            risk_free = rates.rates_from_series(risk_free, risk_free_kind)
        tables = _aligned_panels(close, panels)
        self.panels = Panels(tables, len(tables["close"]))
        self.benchmark = self._benchmark_prices(benchmark)
        if units is not None:
            self._screen(units, benchmark)
            if isinstance(risk_free, rates.CashFund):
                risk_free = self._screened_fund(risk_free, units)
        if isinstance(risk_free, str):
            quotes = column_of(self.close, risk_free, "risk_free")
            risk_free = rates.rates_from_quotes(str(quotes.name), quotes)
        risk_free = rates.on_bars_of(risk_free, self.dates)
        self.cash_fund = risk_free if isinstance(risk_free, rates.CashFund) else None
        self.risk_free = rates.annual_rates(
            risk_free.rates if isinstance(risk_free, rates.CashFund) else risk_free
        )
        self._signals = NO_SIGNALS
        if signals is not None:
            self._signals = Signals.aligned(signals, self.close)
        self.membership = None if members is None else Membership.aligned(members, self.close)
        self.whole_benchmark = None
        self.benchmark_is_implied = benchmark is None and benchmark_weights is not None
        if benchmark_weights is not None:
            self.whole_benchmark = Benchmark.aligned(benchmark_weights, self.close)
            if self.benchmark_is_implied:
                self.benchmark = self.whole_benchmark.prices()
        self._add_notes(self._notes_of_tables())
        self.missing = missing_policy(missing).name
        self.currency = currency
        self._earlier = earlier or Milestones()
        self._has_one_bar_size = False
        if periods_per_year is not None:
            periods_per_year = checks.positive("periods_per_year", periods_per_year)
            self._note_mixed_bars()
        self.stated_periods_per_year = periods_per_year

    def _add_notes(self, notes: Iterable[str]) -> None:
        """A market that is made from another already has that one's notes."""
        self.notes += tuple(note for note in notes if note not in self.notes)

    def _notes_of_tables(self) -> list[Note]:
        """The notes that come and go with the signals, the members and the benchmark's weights."""
        parts = (self._signals, self.membership, self.whole_benchmark)
        return [note for part in parts if part is not None for note in part.notes]

    def _screen(self, units: str, benchmark: "str | pd.Series | None") -> None:
        """Refuse or repair changes of unit, and warn once of what may be splits."""
        rule = unit_rule(units)
        tables, notes, doubts = screening.screened(self.panels, rule, self.readings)
        self.panels = Panels(tables, len(self))
        if isinstance(benchmark, str):
            self.benchmark = column_of(self.close, benchmark, "benchmark")
        elif self.benchmark is not None:
            own, own_notes, own_doubts = screening.screened(
                {"close": self.benchmark.to_frame()}, rule
            )
            self.benchmark = own["close"].iloc[:, 0]
            notes += own_notes
            doubts += own_doubts
        notes += screening.total_loss_notes(self.close)
        if doubts:
            notes.append(screening.warn_of(list(dict.fromkeys(doubts))))
        self._add_notes(dict.fromkeys(notes))

    def _screened_fund(self, fund: rates.CashFund, units: str) -> rates.CashFund:
        tables, notes, _ = screening.screened({"close": fund.prices.to_frame()}, unit_rule(units))
        self._add_notes(notes)
        return rates.CashFund(tables["close"].iloc[:, 0])

    def _note_mixed_bars(self) -> None:
        """A stated number of bars a year is obeyed, but cannot make mixed bars right."""
        try:
            self._check_bar_sizes()
        except DataError as error:
            text = f"Annual figures use the stated bars a year. {error}"
            self._add_notes([Note(text, NoteKind.DATA)])

    def _check_bar_sizes(self) -> None:
        if not self._has_one_bar_size:
            bar_sizes.check_side_by_side(self.close)
            bar_sizes.check_one_size(self.dates)
            self._has_one_bar_size = True  # and so has any part of it

    def _benchmark_prices(self, benchmark: "str | pd.Series | None") -> "pd.Series | None":
        if benchmark is None:
            return None
        if isinstance(benchmark, str):
            return column_of(self.close, benchmark, "benchmark")
        if not isinstance(benchmark, pd.Series):
            raise TypeError("benchmark must be a ticker or a Series of prices.")
        name = "benchmark" if benchmark.name is None else benchmark.name
        prices = tidy_prices(benchmark.to_frame(name)).iloc[:, 0]
        prices = calendar.on_bars(prices, self.dates).reindex(self.dates)
        if prices.isna().all():
            raise DataError(f"The benchmark has no price on any date of the market ({self}).")
        return prices

    @property
    def dates(self) -> pd.DatetimeIndex:
        """Every date on which some ticker has a price."""
        return cast(pd.DatetimeIndex, self.close.index)

    @property
    def tickers(self) -> list[str]:
        """The tickers, in the order given."""
        return self.close.columns.tolist()

    @property
    def signals(self) -> Signals:
        """Each signal by name, dates by tickers: the latest value known at each bar, or NaN."""
        return self._signals

    @property
    def members(self) -> pd.DataFrame | None:
        """Whether each ticker may be held at each bar, dates by tickers; or None if all may."""
        return None if self.membership is None else self.membership.table

    @cached_property
    def benchmark_weights(self) -> pd.DataFrame | None:
        """The benchmark's weights after each close, dates by tickers; or None.

        A row is NaN before any are known. It adds up to 1, less `benchmark_outside`.
        """
        if self.whole_benchmark is None:
            return None
        whole = self.whole_benchmark.weights
        if whole.columns.equals(self.close.columns):
            return whole
        weights = whole.reindex(columns=self.close.columns, fill_value=0.0)
        return weights.where(whole.iloc[:, 0].notna(), axis=0)

    @property
    def benchmark_outside(self) -> pd.Series | None:
        """The benchmark's weight in tickers that `select` has left out, by date; or None."""
        if self.whole_benchmark is None:
            return None
        whole = self.whole_benchmark.weights
        outside = whole.loc[:, ~whole.columns.isin(self.close.columns)].sum(axis=1)
        return outside.where(whole.iloc[:, 0].notna())

    @cached_property
    def returns(self) -> pd.DataFrame:
        """Simple returns since each ticker's previous price; NaN on a bar without one."""
        close = self.close
        values = close.to_numpy()
        previous = close.ffill().to_numpy() if np.isnan(values).any() else values
        with np.errstate(invalid="ignore", divide="ignore"):
            returns = values[1:] / previous[:-1] - 1
        return pd.DataFrame(returns, close.index[1:], close.columns, copy=False)

    def mean_over_members(self, returns: pd.DataFrame) -> pd.Series:
        """Return equal weight's returns: each the mean of those that were members as it began.

        Args:
            returns: Of all the tickers, on some of the market's dates.
        """
        if self.members is None:
            return returns.mean(axis=1)
        were_members = self.members.shift(fill_value=False).reindex_like(returns)
        return returns.where(were_members).mean(axis=1)

    @cached_property
    def periods_per_year(self) -> float:
        """Bars in a year, inferred unless stated. It is an error if sizes of bar are mixed."""
        if self.stated_periods_per_year is None:
            self._check_bar_sizes()
        return self._usual_periods_per_year()

    def _usual_periods_per_year(self) -> float:
        return self.stated_periods_per_year or calendar.usual_periods_per_year(self.dates)

    def cash_rates(self, dates: pd.DatetimeIndex, periods_per_year: float | None = None) -> Floats:
        """Return the annual rate that cash earns from each date to the next: (dates − 1,).

        Args:
            dates: Some of the market's dates, in order.
            periods_per_year: What a rate is divided by to give one step's interest, if that is not
                the market's own number.
        """
        if self.cash_fund is None or len(dates) < 2:
            return rates.rates_on(dates[1:], self.risk_free)
        return self.cash_fund.returns_between(dates) * (periods_per_year or self.periods_per_year)

    def unfit(self, first: int = 0, last: int = -1) -> Unfit:
        """Return the assets not to choose among: the worthless, the stale and non-members.

        Args:
            first: The position of the first bar to judge by.
            last: The position of the last. Later bars do not count.
        """
        unfit = self._staleness.unfit(first, last)
        if self.members is None:
            return unfit
        tickers = self.close.columns
        is_outsider = ~self.members.to_numpy()[last]
        outsiders = tickers[is_outsider].difference(unfit.worthless, sort=False).tolist()
        stale = tuple(ticker for ticker in unfit.stale if ticker not in outsiders)
        return Unfit(unfit.worthless, stale, tuple(outsiders))

    @cached_property
    def _staleness(self) -> Staleness:
        return Staleness(self.close, self._earlier)

    @cached_property
    def _milestones(self) -> Milestones:
        return self._earlier.followed_by(Milestones.of(self.close))

    @property
    def quoted(self) -> pd.DataFrame:
        """The closes as quoted, or the adjusted ones where only those are known."""
        return self.close if self.unadjusted is None else self.unadjusted.fillna(self.close)

    @property
    def traded_value(self) -> pd.DataFrame | None:
        """Volume times the quoted close, or None if the volume is unknown."""
        return None if self.volume is None else self.quoted * self.volume

    def between(self, start: DateLike | None = None, end: DateLike | None = None) -> Self:
        """Return the bars between two dates: ("2018", "2022") is five whole years.

        Args:
            start: The first date, or None for the first bar.
            end: The last date, which is included, or None for the last bar.
        """
        kept = calendar.positions_between(self.dates, start, end)
        return self.bars(kept.start, kept.stop)

    def bars(self, start: int | None, stop: int | None) -> Self:
        """Return the bars between two positions, with only the rates known by the last of them.

        Args:
            start: The position of the first bar, as in a slice.
            stop: The position after the last bar, as in a slice.
        """
        part = self._with_panels(self.panels.cut(start, stop))
        part._signals = self._signals.cut(start, stop)
        if self.membership is not None:
            part.membership = self.membership.cut(start, stop)
        if self.whole_benchmark is not None:
            part.whole_benchmark = self.whole_benchmark.cut(start, stop)
        if self.benchmark is not None:
            part.benchmark = self.benchmark.iloc[start:stop]
        if isinstance(self.risk_free, pd.Series) and len(part):
            part.risk_free = rates.up_to(self.risk_free, part.dates[-1])
        if self.cash_fund is not None and len(part):
            part.cash_fund = self.cash_fund.known_by(part.dates[-1])
        return part

    def select(self, tickers: str | Iterable[str]) -> Self:
        """Return some tickers, on the dates that any of them has. The benchmark and rate stay.

        Args:
            tickers: One ticker, or several in the order wanted.
        """
        wanted = [tickers] if isinstance(tickers, str) else list(tickers)
        if not wanted:
            raise ValueError("Select at least one ticker.")
        known = self.close.columns
        wanted = [spelt_as_in(known, ticker) for ticker in wanted]
        if unknown := [ticker for ticker in wanted if ticker not in known]:
            hint = suggestion(str(unknown[0]), self.tickers)
            raise DataError(f"Not in the market: {listing(unknown)}. {hint}")
        wanted = list(dict.fromkeys(wanted))
        columns = known.get_indexer(pd.Index(wanted))
        rows = np.flatnonzero(~np.isnan(self.close.to_numpy()[:, columns]).all(axis=1))
        if not len(rows):
            raise DataError(f"No prices for {listing(wanted)} in this period.")
        part = self._with_panels(self.panels.take(rows, columns))
        part._signals = self._signals.take(rows, columns)
        if self.membership is not None:
            part.membership = self.membership.take(rows, columns)
        if self.whole_benchmark is not None:
            part.whole_benchmark = self.whole_benchmark.take(rows)
        if self.benchmark is not None:
            part.benchmark = self.benchmark.take(rows)
        return part

    def _with_panels(self, panels: Panels) -> Self:
        """A shallow copy on other panels, which skips the constructor's checks."""
        part = object.__new__(type(self))
        state = vars(part)
        milestones = self._milestones
        state.update(vars(self), _earlier=milestones)
        for cached in ("returns", "periods_per_year", "benchmark_weights", "_staleness"):
            state.pop(cached, None)
        part.panels = panels
        return part

    def replace(self, **changes: Any) -> Self:
        """Return a market with some of the constructor's arguments changed.

        Args:
            **changes: Any keyword of `Market`. None in place of a panel removes it, and `signals`
                take the place of all. Prices are not screened again unless `units` is given.
        """
        notes_of_tables = self._notes_of_tables()
        current: dict[str, Any] = {
            **self.panels,
            **({} if "risk_free" in changes else self.rate_keywords()),
            "benchmark": None if self.benchmark_is_implied else self.benchmark,
            "periods_per_year": self.stated_periods_per_year,
            "missing": self.missing,
            "units": None,
            "signals": self.signals or None,
            "members": self.membership,
            "benchmark_weights": self.whole_benchmark,
            "earlier": self._earlier.before(self.dates[0]) if len(self) else None,
            "currency": self.currency,
            # Whatever tables it is left with bring their own.
            "notes": [note for note in self.notes if note not in notes_of_tables],
            "readings": self.readings,
        }
        if "close" in changes and not self.dates[:1].equals(changes["close"].index[:1]):
            del current["earlier"]  # it is of other bars
        return type(self)(**current | changes)

    def rate_keywords(self) -> dict[str, Any]:
        """Return the keywords that give another Market this one's risk-free rate."""
        if not self.has_risk_free:
            return {}
        if self.cash_fund is None and isinstance(self.risk_free, pd.Series):
            return {"risk_free": self.risk_free, "risk_free_kind": "fraction"}  # as was settled
        return {"risk_free": self.cash_fund or self.risk_free}

    def oddities(self) -> pd.DataFrame:
        """Return what looks wrong, a row each: `ticker`, `kind`, `date` and `what`.

        The kinds are "split", "unit change", "jump", "stale", "duplicate" and "conflict".
        """
        periods_per_year = self._usual_periods_per_year() if len(self) > 1 else TRADING_DAYS
        return quality.oddities(self.close, periods_per_year, self.readings)

    def coverage(self) -> pd.DataFrame:
        """Return how complete each ticker's prices are, a row each, the least complete first.

        The columns are `ticker`; `bars` with a price, and their `share` of all; `holes`, the bars
        without one between its `first` and `last` dates; and its `first price` and `last price`.
        """
        return quality.coverage(self.close)

    def frequency(self) -> str:
        """Return the length of a bar in words, such as "daily bars, 252 a year"."""
        if len(self) < 2:
            return "one bar"
        try:
            return calendar.frequency_label(self.dates, self.periods_per_year)
        except DataError as error:
            return f"mixed. {error}"

    def summary(self) -> str:
        """Return the size in words, such as "5 tickers, 252 days, 2012-01-03 to 2012-12-31"."""
        period = calendar.period_label(self.dates) if len(self) else "empty"
        length = counted(len(self), "bar")
        if len(self) > 1:
            length = in_calendar_words(length, self._usual_periods_per_year())
        return f"{counted(len(self.tickers), 'ticker')}, {length}, {period}"

    def fingerprint(self) -> str:
        """Return a SHA-256 of the data, to tell whether two runs saw the same.

        The open, high and low do not count.
        """
        parts: list[object] = [(self.tickers, float(self._usual_periods_per_year()))]
        parts += [self.panels.get(name) for name in _ALWAYS_FINGERPRINTED]
        parts += [self.benchmark, self.risk_free]
        for name in self.panels:
            if PANELS[name].fingerprinted and name not in _ALWAYS_FINGERPRINTED:
                parts += [name, self.panels[name]]
        for name in sorted(self.signals):
            signal = self.signals[name]
            parts += [("signal", name), signal, signal.isna()]  # −1 is an ordinary value here
        if self.members is not None:
            parts += ["members", self.members]
        if self.benchmark_weights is not None:
            parts += ["benchmark_weights", self.benchmark_weights]
        digest = hashlib.sha256()
        for part in parts:
            if isinstance(part, pd.DataFrame | pd.Series):
                digest.update(part.index.to_numpy("datetime64[us]").tobytes())
                digest.update(np.nan_to_num(part.to_numpy(), nan=-1).tobytes())
            else:
                digest.update(repr(part).encode())
        return digest.hexdigest()

    def __len__(self) -> int:
        return self.panels.bars

    def __str__(self) -> str:
        return f"Market({self.summary()})"

    # `reporting` is built on markets, so these three alone import it, when they are called.

    def plot(self) -> "Figure":
        """Return a plotly figure of what 1 in each ticker grew to. Of many tickers, it draws 20."""
        from mofin.reporting import growth_figure, plotted

        return plotted(growth_figure(self))

    def __repr__(self) -> str:
        from mofin.reporting import market_brief

        return market_brief(self).text()

    def _repr_html_(self) -> str:
        from mofin.reporting import market_brief

        return market_brief(self).html()


def _aligned_panels(
    close: pd.DataFrame, others: Mapping[str, pd.DataFrame | None]
) -> dict[str, pd.DataFrame]:
    """The closes and the other known panels, checked, in the order of their declarations."""
    for name in others:
        if name not in PANELS:
            raise TypeError(f"A Market takes no {name!r}. Its panels are {listing(PANELS, 25)}.")
    close = tidy_prices(close)
    if close.empty:
        raise DataError("The data holds no prices.")
    tables = {"close": close}
    for name, panel in PANELS.items():
        if (table := others.get(name)) is not None:
            tables[name] = panel.aligned(table, close)
    return tables
