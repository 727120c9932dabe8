"""From the command line's SOURCE and data options to a Market."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import mofin
from mofin.cli.options import fraction, option
from mofin.cli.output import working

if TYPE_CHECKING:
    from mofin.market import Market

# Yahoo's exchange suffixes (.L, .TO, .NYB) are short, and look like none of these.
_LOOKS_LIKE_A_FILE = re.compile(
    r"[/\\:_~*]|^\.|\.(cs\w*|cvs|scv|tsv|txt|parq\w*|pq|xl\w+|ods|json|gz|zip|dat|\w{4,})$",
    re.IGNORECASE,
)
_PANEL = "Data"
FILE_OPTIONS = ("kind", "date_format", "decimal", "column", "sheet", "encoding", "repeats")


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
    risk_free: Annotated[
        str, option(_PANEL, "RATE", "An annual rate such as 4%, or a ticker such as ^IRX.")
    ] = "0"
    benchmark: Annotated[
        str | None, option(_PANEL, "TICKER", "The benchmark; equal weight unless given.")
    ] = None
    periods_per_year: Annotated[
        float | None, option(_PANEL, "N", "Bars in a year; inferred unless given.")
    ] = None
    date_format: Annotated[
        str | None, option(_PANEL, "FORMAT", "Files: how dates are written, such as %d/%m/%Y.")
    ] = None
    kind: Annotated[
        str, option(_PANEL, "prices|returns|percent", "Files: prices, or returns in either unit.")
    ] = "prices"
    decimal: Annotated[str | None, option(_PANEL, ".|,", "Files: the decimal mark.")] = None
    column: Annotated[str | None, option(_PANEL, "NAME", "Files: the column of prices.")] = None
    sheet: Annotated[str | None, option(_PANEL, "NAME", "Files: a workbook's sheet.")] = None
    encoding: Annotated[str | None, option(_PANEL, "NAME", "Files: such as cp1251.")] = None
    repeats: Annotated[
        str, option(_PANEL, "error|first|last|drop", "Files: on a date with two prices.")
    ] = "error"
    interval: Annotated[
        str | None, option(_PANEL, "BAR", "Tickers: 1d unless given; 1wk, 1mo, 1h and so on.")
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

    def market(self, sources: list[str]) -> "Market":
        """The prices, with a note if any look wrong. The samples' crashes are known to be real."""
        from mofin.market import summarise_oddities

        market = self.read(sources)
        if not all(x.startswith("sample:") for x in sources) and len(found := market.oddities()):
            market.notes += (summarise_oddities(found),)
        return market

    @working("Reading prices")
    def read(self, sources: list[str]) -> "Market":
        """Load files or download tickers. A mistyped file name is never sent to Yahoo."""
        is_rate = re.fullmatch(r"[-+]?[\d.,]+(e-?\d+)?%?", self.risk_free)
        shared: dict[str, Any] = {
            "start": self.start,
            "end": self.end,
            "risk_free": fraction(self.risk_free, "--risk-free") if is_rate else self.risk_free,
            "benchmark": self.benchmark,
            "periods_per_year": self.periods_per_year,
            "missing": self.missing,
        }
        fetching = {
            name: getattr(self, name) for name in ("interval", "currency", "offline", "refresh")
        }
        fetching = {name: value for name, value in fetching.items() if value}
        hints = {
            x: getattr(self, x) for x in FILE_OPTIONS if getattr(self, x) != getattr(DataOptions, x)
        }
        if not any(map(_is_file_name, sources)):
            if hints:
                raise ValueError(
                    f"--{next(iter(hints)).replace('_', '-')} is for files, not for tickers."
                )
            market = mofin.download(" ".join(sources), **shared, **fetching)
        elif fetching:
            raise ValueError(f"--{next(iter(fetching))} is for tickers, not for files.")
        else:
            market = mofin.load(sources, **shared, **hints)
        if self.tickers is None:
            return market
        return market.select(filter(None, map(str.strip, self.tickers.split(","))))


def _is_file_name(source: str) -> bool:
    if _LOOKS_LIKE_A_FILE.search(source) or Path(source).exists():
        return True
    nearby = [name.lower() for path in Path().iterdir() for name in (path.name, path.stem)]
    if source.isupper():  # surely a ticker, even if a file is named after it, unless it is long
        return len(source) > 5 and source.isalpha() and source.lower() in nearby
    return bool(get_close_matches(source.lower(), nearby, cutoff=0.8))
