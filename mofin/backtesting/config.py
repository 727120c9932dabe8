"""The rules that a backtest runs under, which are saved with it and followed by its orders."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mofin.backtesting.costs import DEFAULT_COSTS, Costs
from mofin.backtesting.margin import MarginRule, Requirement
from mofin.core import Floats, Indices, Parameterised, checks
from mofin.market import Market, default_delist_after


class LedgerParams(NamedTuple):
    """A configuration as the compiled ledger takes it: plain numbers, for one bar.

    Attributes:
        cost_rates: The fraction of traded value that a trade in each asset costs: (assets,).
        short_fee: The fraction of short value that is paid each bar, unless `short_fees` is set.
        financing: The fraction of long value beyond equity that is paid each bar.
        keep_long: The equity that must be kept, as a fraction of long value.
        keep_debt: The same, of long value beyond equity.
        keep_short: The same, of short value.
        short_fees: Each asset's own fee, if they differ: (assets,).
        impact: What |q|^1.5 is multiplied by in the cost of trading a value q: (bars, assets).
            With None the ledger is compiled without it, and likewise for `short_fees`.
    """

    cost_rates: Floats
    short_fee: float
    financing: float
    keep_long: float = 0.0
    keep_debt: float = 0.0
    keep_short: float = 0.0
    short_fees: Floats | None = None
    impact: Floats | None = None

    def on_bars(self, bars: Indices | list[int]) -> "LedgerParams":
        """Return the same for some bars alone, which are then counted from 0.

        Args:
            bars: Their positions.
        """
        return self if self.impact is None else self._replace(impact=self.impact[bars])

    def in_units_of(self, capital: float) -> "LedgerParams":
        """Return the same for an account in which 1 stands for some amount of money.

        Args:
            capital: That amount.
        """
        return self if self.impact is None else self._replace(impact=self.impact * capital**0.5)


@dataclass(frozen=True)
class BacktestConfig(Parameterised):
    """Everything about a backtest other than its market and its strategy.

    Args:
        costs: What trading and carrying positions cost.
        delay: A decision at one bar's close trades at the close this many bars later.
        capital: The cash to start with.
        margin: The broker's limits on borrowing, or None for no limits.
        delist_after: An asset is closed at its last price after this many bars without one. None
            means two weeks' worth.
    """

    saved_as = "backtest_config"

    costs: Costs = DEFAULT_COSTS
    delay: int = 1
    capital: float = 1e6
    margin: MarginRule | None = None
    delist_after: int | None = None

    def __post_init__(self) -> None:
        Costs.checked(self.costs)
        if not isinstance(self.margin, MarginRule | None):
            raise TypeError("margin must be a mofin.Margin(...).")
        object.__setattr__(self, "delay", checks.whole_number("delay", self.delay, 0))
        object.__setattr__(self, "capital", checks.positive("capital", self.capital))
        if self.delist_after is not None:
            checks.whole_number("delist_after", self.delist_after, 1)

    def bars_to_delist(self, periods_per_year: float) -> int:
        """Return `delist_after`, or its default for this size of bar.

        Args:
            periods_per_year: Bars in a year.
        """
        return int(self.delist_after or default_delist_after(periods_per_year))

    def ledger_params(
        self, market: Market, periods_per_year: float, first: int = 0
    ) -> LedgerParams:
        """Return the costs and the margin as the ledger takes them.

        Args:
            market: The assets, and the bars that impact is measured on.
            periods_per_year: Bars in a year.
            first: Nothing trades before this bar.
        """
        tickers = market.close.columns
        short_fees = self.costs.short_fees(tickers) / periods_per_year
        impact = None
        if self.costs.has_impact:
            impact = np.zeros(market.close.shape)
            impact[first:] = self.costs.impact_by_bar(market, first)
        to_keep = Requirement() if self.margin is None else self.margin.to_keep
        return LedgerParams(
            cost_rates=self.costs.rates(tickers),
            short_fee=float(short_fees.max()),
            financing=self.costs.financing_spread / periods_per_year,
            keep_long=to_keep.on_long,
            keep_debt=to_keep.on_debt,
            keep_short=to_keep.on_short,
            short_fees=short_fees if np.ptp(short_fees) else None,
            impact=impact,
        )
