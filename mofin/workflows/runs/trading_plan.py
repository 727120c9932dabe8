"""A saved run's trading plan: all that is needed to continue it on later prices."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from mofin.backtesting import BacktestConfig, Schedule, Strategy
from mofin.core import DataError, Note, NoteKind, listing
from mofin.market import Market, date_label


@dataclass(frozen=True)
class TradingPlan:
    """A strategy, the rules that it trades under, and what its run knew.

    Attributes:
        description: What it is, in a line.
        strategy: A strategy, or target weights by ticker.
        config: The costs, margin and delisting rule that its orders keep to.
        cautions: The notes of its run that its orders repeat.
        tickers: Those that it chose among. None for weights, which name their own.
        start: The date of its first decision, if later decisions depend on that.
        first_bar: The date of the first price that it saw, if known.
    """

    description: str
    strategy: Strategy | pd.Series
    config: BacktestConfig
    cautions: Sequence[str]
    tickers: list[str] | None = None
    start: pd.Timestamp | None = None
    first_bar: pd.Timestamp | None = None

    def market_as_known(self, market: Market, held: Iterable[str] = ()) -> Market:
        """Return later prices, cut to the tickers and the history that the run knew.

        Args:
            market: Prices up to the latest close.
            held: The tickers in the account.

        Raises:
            DataError: If on these prices and holdings the strategy would not be the same.
        """
        if market.missing == "drop":
            named = self.strategy.index if isinstance(self.strategy, pd.Series) else self.tickers
            market = _with_unpriced(market, [] if named is None else list(named))
        if self.tickers is not None:
            tickers = self.tickers
            if market.members is not None:  # which takes in those that have joined since
                members = market.members.columns[market.members.any()]
                tickers = list(dict.fromkeys([*tickers, *members]))
            _check_tickers(tickers, market, held)
            market = market.select(tickers)
        if self.start is None or not isinstance(self.strategy, Strategy):
            return market
        # Earlier bars than the run saw would change what it learns.
        first_bar = market.dates[0] if self.first_bar is None else self.first_bar
        market = market.between(first_bar)
        if not _decides_alike(Schedule.of(self.strategy), market, first_bar, self.start):
            raise DataError(
                f"What this run holds depends on its start, {date_label(self.start)}. Give data "
                "that covers that date and the history before it."
            )
        return market


def _with_unpriced(market: Market, tickers: list[str]) -> Market:
    """With an empty column for each ticker that it lacks, as after a delisting. None can trade."""
    lacking = [ticker for ticker in tickers if ticker not in market.close.columns]
    if len(lacking) in (0, len(tickers)):  # with none of them, it is other data
        return market
    text = f"This data lacks {listing(lacking)}. The run is followed on its other tickers."
    return market.replace(
        **{
            name: panel.reindex(columns=[*market.tickers, *lacking])
            for name, panel in market.panels.items()
        },
        notes=[*market.notes, Note(text, NoteKind.EXCLUSION)],
    )


def _check_tickers(tickers: list[str], market: Market, held: Iterable[str]) -> None:
    if lacking := [ticker for ticker in tickers if ticker not in market.close.columns]:
        raise DataError(
            f"The run chose among tickers that this data lacks: {listing(lacking)}. If they are "
            'delisted, read the prices with missing="drop".'
        )
    if unknown := [ticker for ticker in held if ticker not in tickers]:
        raise DataError(
            f"The run knows nothing of {listing(unknown)}. List only this strategy's holdings."
        )


def _decides_alike(
    schedule: Schedule, market: Market, first_bar: pd.Timestamp, start: pd.Timestamp
) -> bool:
    """Whether a strategy would fit on the same bars of this market as in its run."""
    fits_on_all_history = schedule.lookback is None and schedule.min_history > 0
    if fits_on_all_history and market.dates[0] != first_bar:
        return False
    follows_the_calendar = isinstance(schedule.every, str) and schedule.every != "never"
    return follows_the_calendar or market.dates[schedule.first_bar(market, start)] == start
