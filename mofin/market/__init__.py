"""Prices and where they come from."""

from typing import TYPE_CHECKING

from mofin._lazy import lazy_exports
from mofin.market.availability import (
    bars_since_price,
    default_delist_after,
    is_delisted,
    is_listed,
    is_priced,
    last_priced_bar,
    listed_at_end,
)
from mofin.market.calendar import (
    TRADING_DAYS,
    DateLike,
    bars_before,
    closing_bars,
    date_label,
    in_timezone_of,
    infer_periods_per_year,
    local_days,
    period_label,
    positions_between,
    rows_known_at,
    span_of,
    times_known,
    usual_periods_per_year,
)
from mofin.market.gaps import (
    MISSING_POLICIES,
    TOLERATED_LOSS,
    TooFewDatesError,
    complete_prices,
    long_gaps,
    missing_policy,
    opening_bars,
    shared_returns,
    well_covered,
)
from mofin.market.holdout import is_holdout_fraction, returns_before_holdout, split_holdout
from mofin.market.io._load import MarketLike, as_market, load
from mofin.market.io.dates import as_dates
from mofin.market.io.groupings import read_groupings, read_groups
from mofin.market.io.holdings import Holdings, as_holdings, read_holdings
from mofin.market.io.options import LAYOUT_OPTIONS
from mofin.market.io.quotes import Quotes, join_quotes
from mofin.market.io.side_files import read_by_date, read_column, read_numbers
from mofin.market.io.side_labels import SideFile
from mofin.market.io.spelling import by_own_tickers
from mofin.market.io.tables import as_tickers, tidy_table
from mofin.market.market import Market
from mofin.market.moments import Moments
from mofin.market.panels import PANELS, Panel, PanelKind
from mofin.market.quality import summarise_oddities
from mofin.market.rates import CashFund, rates_on
from mofin.market.signals.panels import Signals
from mofin.market.staleness import Unfit
from mofin.market.universe.benchmark import Benchmark
from mofin.market.universe.members import Membership

# Only a download needs the Yahoo client and its cache.
if TYPE_CHECKING:
    from mofin.market.yahoo import download
else:
    __getattr__, __dir__ = lazy_exports(__name__, {"yahoo": ["download"]})

__all__ = [
    "LAYOUT_OPTIONS",
    "MISSING_POLICIES",
    "PANELS",
    "TOLERATED_LOSS",
    "TRADING_DAYS",
    "Benchmark",
    "CashFund",
    "DateLike",
    "Holdings",
    "Market",
    "MarketLike",
    "Membership",
    "Moments",
    "Panel",
    "PanelKind",
    "Quotes",
    "SideFile",
    "Signals",
    "TooFewDatesError",
    "Unfit",
    "as_dates",
    "as_holdings",
    "as_market",
    "as_tickers",
    "bars_before",
    "bars_since_price",
    "by_own_tickers",
    "closing_bars",
    "complete_prices",
    "date_label",
    "default_delist_after",
    "download",
    "in_timezone_of",
    "infer_periods_per_year",
    "is_delisted",
    "is_holdout_fraction",
    "is_listed",
    "is_priced",
    "join_quotes",
    "last_priced_bar",
    "listed_at_end",
    "load",
    "local_days",
    "long_gaps",
    "missing_policy",
    "opening_bars",
    "period_label",
    "positions_between",
    "rates_on",
    "read_by_date",
    "read_column",
    "read_groupings",
    "read_groups",
    "read_holdings",
    "read_numbers",
    "returns_before_holdout",
    "rows_known_at",
    "shared_returns",
    "span_of",
    "split_holdout",
    "summarise_oddities",
    "tidy_table",
    "times_known",
    "usual_periods_per_year",
    "well_covered",
]
