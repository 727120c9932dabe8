"""From the command line's SOURCE and data options to a Market."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

import mofin
from mofin.cli.options.common import flag_of, option
from mofin.cli.options.parsing import parse_assignments, parse_fraction
from mofin.cli.options.side_files import is_file
from mofin.cli.output.terminal import working
from mofin.core import names_in

if TYPE_CHECKING:
    from mofin.backtesting import DataSettings
    from mofin.market import Market

_PANEL = "Data"
_FILE_OPTIONS = (
    "kind",
    "date_format",
    "decimal",
    "column",
    "ticker_column",
    "date_column",
    "timezone",
    "sheet",
    "encoding",
    "repeats",
    "adjust",
)
_TABLE_FILE_OPTIONS = ("date_format", "decimal", "encoding", "repeats")
_TICKER_OPTIONS = ("interval", "currency", "offline", "refresh", "repair")

_NUMBER = re.compile(r"[-+]?[\d.,]+(e-?\d+)?%?")
# Yahoo's exchange suffixes (.L, .TO, .NYB) are short, and look like none of these.
_LOOKS_LIKE_A_FILE = re.compile(
    r"[/\\:_~*]|^\.|\.(cs\w*|cvs|scv|tsv|txt|parq\w*|pq|xl\w+|ods|json|gz|zip|dat|\w{4,})$",
    re.IGNORECASE,
)
_LONGEST_TICKER = 5
_MISTYPED_SIMILARITY = 0.8


@dataclass(frozen=True)
class DataOptions:
    """How to read the sources."""

    start: Annotated[str | None, option(_PANEL, "DATE", "The first date, such as 2018.")] = None
    end: Annotated[str | None, option(_PANEL, "DATE", "The last date, included.")] = None
    tickers: Annotated[
        str | None, option(_PANEL, "A,B", "Keep only these tickers of the files.")
    ] = None
    missing: Annotated[
        str, option(_PANEL, "error|drop|trim", "On short histories: drop tickers, or trim dates.")
    ] = "error"
    units: Annotated[
        str, option(_PANEL, "error|repair|keep", "On prices that change by 100 or 1,000 times.")
    ] = "error"
    risk_free: Annotated[
        str | None, option(_PANEL, "RATE", "An annual rate such as 4%, or a ticker such as ^IRX.")
    ] = None
    risk_free_kind: Annotated[
        str | None,
        option(_PANEL, "fund|percent|fraction", "What the ticker of --risk-free holds."),
    ] = None
    benchmark: Annotated[
        str | None, option(_PANEL, "TICKER", "The benchmark; equal weight unless given.")
    ] = None
    benchmark_weights: Annotated[
        str | None,
        option(_PANEL, "A=W,B=W|FILE", "The benchmark as weights, constant or by date."),
    ] = None
    members: Annotated[
        str | None, option(_PANEL, "FILE", "Who may be held when: rows of ticker, start, end.")
    ] = None
    periods_per_year: Annotated[
        float | None, option(_PANEL, "N", "Rows of prices in a year; inferred unless given.")
    ] = None
    signal: Annotated[
        list[str] | None,
        option(_PANEL, "NAME=FILE", "Your own numbers by date and ticker. Repeatable."),
    ] = None
    date_format: Annotated[
        str | None, option(_PANEL, "FORMAT", "Files: how dates are written, such as %d/%m/%Y.")
    ] = None
    kind: Annotated[
        str, option(_PANEL, "prices|returns|percent", "Files: prices, or returns in either unit.")
    ] = "prices"
    decimal: Annotated[str | None, option(_PANEL, ".|,", "Files: the decimal mark.")] = None
    column: Annotated[str | None, option(_PANEL, "NAME", "Files: the column of prices.")] = None
    ticker_column: Annotated[
        str | None, option(_PANEL, "NAME", "Files: the column of tickers.")
    ] = None
    date_column: Annotated[str | None, option(_PANEL, "NAME", "Files: the column of dates.")] = None
    timezone: Annotated[
        str | None, option(_PANEL, "ZONE", "Files: the exchange's, for prices stamped in UTC.")
    ] = None
    sheet: Annotated[str | None, option(_PANEL, "NAME", "Files: a workbook's sheet.")] = None
    encoding: Annotated[str | None, option(_PANEL, "NAME", "Files: such as cp1251.")] = None
    repeats: Annotated[
        str, option(_PANEL, "error|first|last|drop", "Files: on a date with two prices.")
    ] = "error"
    adjust: Annotated[
        str, option(_PANEL, "auto|always|never", "Files: apply columns of splits and dividends.")
    ] = "auto"
    interval: Annotated[
        str | None, option(_PANEL, "SIZE", "Tickers: 1d unless given; 1wk, 1mo, 1h and so on.")
    ] = None
    currency: Annotated[
        str | None, option(_PANEL, "CODE", "Tickers: convert prices to this currency.")
    ] = None
    offline: Annotated[bool, option(_PANEL, None, "Tickers: use only the cache.", "--offline")] = (
        False
    )
    refresh: Annotated[
        bool, option(_PANEL, None, "Tickers: fetch even what is cached.", "--refresh")
    ] = False
    repair: Annotated[
        bool, option(_PANEL, None, "Tickers: correct Yahoo's adjustments.", "--repair/--no-repair")
    ] = True

    @property
    def reads_returns(self) -> bool:
        """Whether the files hold returns, which are compounded from an arbitrary level."""
        return self.kind in ("returns", "percent")

    def market(self, sources: list[str]) -> "Market":
        """Return the prices, with a note if any look wrong.

        Args:
            sources: Tickers, files, a folder or a sample.
        """
        from mofin.market import summarise_oddities

        if (key := tuple(sources)) not in self._markets:
            market = self._markets[key] = self.read(sources)
            if not all(source.startswith("sample:") for source in sources):  # those are sound
                market.notes += tuple(summarise_oddities(market.oddities()))
        return self._markets[key]

    @cached_property
    def _markets(self) -> "dict[tuple[str, ...], Market]":
        """Those read so far, since a side file may need the tickers before its command does."""
        return {}

    @working("Reading prices")
    def read(self, sources: list[str]) -> "Market":
        """Return the prices as loaded. A mistyped file name is never sent to Yahoo.

        Args:
            sources: Tickers, files, a folder or a sample.
        """
        keywords: dict[str, Any] = {
            "start": self.start,
            "end": self.end,
            "risk_free": self._risk_free(),
            "risk_free_kind": self.risk_free_kind,
            "benchmark": self.benchmark,
            "periods_per_year": self.periods_per_year,
            "missing": self.missing,
            # Only the tickers that are kept are screened, below.
            "units": self.units if self.tickers is None else None,
        }
        signals = parse_assignments(self.signal, "--signal")
        weights = self._weights()
        has_tables = signals or self.members or weights
        for_tables = self.given(_TABLE_FILE_OPTIONS) if has_tables else {}
        for_files = self.given(_FILE_OPTIONS)
        for_tickers = {
            name: value for name, value in self.given(_TICKER_OPTIONS).items() if value != ""
        }
        if any(map(is_file_name, sources)):
            _refuse(for_tickers, "is for tickers, not for files.")
            market = mofin.load(sources, **keywords, **for_files)
        else:
            unused = {name: value for name, value in for_files.items() if name not in for_tables}
            _refuse(unused, "is for files, not for tickers.")
            if isinstance(weights, dict):  # so that their tickers are fetched too
                keywords["benchmark_weights"] = weights
            market = mofin.download(" ".join(sources), **keywords, **for_tickers)
        # Before the tickers are chosen, since the benchmark may hold others.
        if weights is not None and market.whole_benchmark is None:
            market = mofin.load(market, benchmark_weights=weights, **for_tables)
        if self.members is not None:
            market = mofin.load(market, members=self.members, **for_tables)
        if self.tickers is not None:
            market = market.select(names_in(self.tickers)).replace(units=self.units)
        if signals:
            market = mofin.load(market, signals=signals, **for_tables)
        return market

    def given(self, names: Iterable[str]) -> dict[str, Any]:
        """Return the values of those options that differ from their defaults.

        Args:
            names: The options to look at.
        """
        values = {name: getattr(self, name) for name in names}
        return {name: value for name, value in values.items() if value != getattr(_DEFAULTS, name)}

    def settings(self) -> "DataSettings":
        """Return the options that change what a strategy decides, for a run's record."""
        from mofin.backtesting import DataSettings
        from mofin.market import LAYOUT_OPTIONS

        return DataSettings(
            risk_free=self._risk_free(),
            benchmark=self.benchmark,
            periods_per_year=self.periods_per_year,
            interval=self.interval,
            currency=self.currency,
            repair=None if self.repair else False,
            risk_free_kind=self.risk_free_kind,
            file_options=self.given(LAYOUT_OPTIONS) or None,
        )

    def inheriting(self, settings: "DataSettings", from_files: bool = False) -> Self:
        """Return these options, with a saved run's own where they were not given.

        Args:
            settings: How the run read its prices.
            from_files: Whether these prices are in files too.
        """
        inherited: dict[str, Any] = {
            "risk_free": None if settings.risk_free is None else str(settings.risk_free),
            "benchmark": settings.benchmark,
            "periods_per_year": settings.periods_per_year,
            "interval": settings.interval,
            "currency": settings.currency,
            "repair": settings.repair is not False,
            "risk_free_kind": settings.ticker_kind and settings.risk_free_kind,
        }
        if from_files:
            known = settings.file_options or {}
            inherited |= {name: known[name] for name in _FILE_OPTIONS if name in known}
            inherited["risk_free_kind"] = settings.ticker_kind
        return replace(self, **inherited | self.given(inherited))

    def _weights(self) -> dict[str, float] | str | None:
        """The benchmark's weights by ticker, or the file that holds them."""
        text = self.benchmark_weights
        if text is None or "=" not in text or is_file(text):
            return text
        weights = {}
        for entry in text.split(","):
            ticker, _, weight = entry.strip().rpartition("=")  # a ticker may hold one: GC=F
            if not ticker or ticker in weights:
                raise ValueError("--benchmark-weights names each ticker once: SPY=0.6,AGG=0.4.")
            weights[ticker] = parse_fraction(weight, "--benchmark-weights")
        return weights

    def _risk_free(self) -> float | str | None:
        """An annual rate or a ticker, if one was given."""
        if self.risk_free is not None and _NUMBER.fullmatch(self.risk_free):
            return parse_fraction(self.risk_free, "--risk-free")
        return self.risk_free


_DEFAULTS = DataOptions()


def _refuse(given: dict[str, Any], reason: str) -> None:
    if given:
        name, value = next(iter(given.items()))
        raise ValueError(f"{flag_of(name, value)} {reason}")


def is_file_name(source: str) -> bool:
    """Return whether a source is a file, or seems to be meant as one.

    Args:
        source: One SOURCE, as it was typed.
    """
    if _LOOKS_LIKE_A_FILE.search(source) or Path(source).exists():
        return True
    nearby = [name.lower() for path in Path().iterdir() for name in (path.name, path.stem)]
    if source.isupper():  # surely a ticker, even if a file is named after it, unless it is long
        return len(source) > _LONGEST_TICKER and source.isalpha() and source.lower() in nearby
    return bool(get_close_matches(source.lower(), nearby, cutoff=_MISTYPED_SIMILARITY))
