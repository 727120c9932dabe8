"""One fit of a trader: from a window of prices to a cohort of baskets that are ready to trade."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from mofin.backtesting import Costs
from mofin.core import Note, NoteKind, kind_of
from mofin.market import Market, date_label
from mofin.pairs.baskets import Formation
from mofin.pairs.formation.base import FormationMethod
from mofin.pairs.trading.cohort import Cohort, TradedBasket
from mofin.pairs.trading.policy import BookPolicy, TradingConfig
from mofin.pairs.trading.preparation import (
    Preparation,
    UntradableBasketError,
    lack_of_prices,
    market_betas,
)
from mofin.pairs.universe import TooFewTickersError, Universe

_MOST_LEGS_IN_A_TAG = 6
# Past this many baskets, only the last z-scores of their formation are kept, for their charts.
_MOST_WITH_WHOLE_FORMATIONS = 50
_FORMATION_BARS_KEPT = 100


class _Formed(NamedTuple):
    universe: Universe
    formation: Formation


@dataclass(frozen=True, eq=False)
class Fitting:
    """How a window of prices becomes a policy.

    Attributes:
        method: Picks the baskets.
        trading: How they are traded.
        hedge: The name of a hedge that refits their weights, or None.
        costs: What trading is expected to cost.
        leverage: The gross value of all baskets of all formations together, over equity.
    """

    method: FormationMethod
    trading: TradingConfig
    hedge: str | None
    costs: Costs
    leverage: float

    def policy(self, past: Market, resumed: Formation | None) -> BookPolicy:
        """Return the policy that adds a window's baskets to the book.

        Args:
            past: The formation window.
            resumed: What an earlier run formed on it, which is then kept.
        """
        config = self.method.config
        try:
            universe, formation = self._formed(past) if resumed is None else _again(past, resumed)
        except TooFewTickersError as error:
            return BookPolicy(None, self.trading, hold_reason=str(error))
        notes = _exclusions(universe, past)
        traded = self._prepared(past, universe, formation, notes)
        for legs in self.method.required:
            if absent := [ticker for ticker in legs if ticker not in past.close.columns]:
                notes.append(_skipped(legs, lack_of_prices(absent)))
        if not traded:
            wanted = "significant" if config.significant_only else "fit to trade"
            return BookPolicy(None, self.trading, notes, hold_reason=f"No basket was {wanted}.")

        places = formation.places or config.count or len(universe.tickers)
        sizes = self.trading.sizing.sizes([basket.state for basket in traded])
        for basket, size in zip(traded, sizes.tolist(), strict=True):
            basket.size = size * self.leverage / places / self.trading.overlap
            if len(traded) > _MOST_WITH_WHOLE_FORMATIONS:
                basket.formation_z = basket.formation_z[-_FORMATION_BARS_KEPT:].copy()
        return BookPolicy(Cohort(traded, universe.dates, places), self.trading, notes)

    def _formed(self, past: Market) -> _Formed:
        universe = self.method.universe(past)
        baskets = self.method.form(universe)
        if self.method.config.significant_only:
            baskets = [basket for basket in baskets if basket.significant]
        return _Formed(universe, Formation(universe.dates, baskets, None))

    def _prepared(
        self, past: Market, universe: Universe, formation: Formation, notes: list[str]
    ) -> list[TradedBasket]:
        """Return the baskets that can be traded, and add a note on each of the others."""
        betas = market_betas(past, universe)
        spread = self.method.config.spread
        quote = None if self.costs.is_flat else self.costs.quote(past)
        preparation = Preparation(
            universe, betas, self.hedge, spread, self.costs, quote, self.trading.bars
        )
        date = date_label(past.dates[-1])
        traded: list[TradedBasket] = []
        for basket in formation.baskets:
            tag = f"{date} #{len(traded) + 1} {_legs_label(basket.tickers)}"
            try:
                traded.append(
                    preparation.traded(basket, tag, self.method.has_users_weights(basket))
                )
            except UntradableBasketError as error:
                notes.append(_skipped(basket.tickers, str(error)))
        return traded


def _again(past: Market, resumed: Formation) -> _Formed:
    universe = Universe.of_legs(past, [basket.tickers for basket in resumed.baskets])
    # The run left out the bars that any of its tickers lacked, and not only these legs.
    return _Formed(universe.on_dates(resumed.dates), resumed)


def _legs_label(tickers: list[str]) -> str:
    if len(tickers) <= _MOST_LEGS_IN_A_TAG:
        return "/".join(tickers)
    return f"{tickers[0]}/{len(tickers) - 1} others"


def _exclusions(universe: Universe, past: Market) -> list[str]:
    """Return what a window left out. The market's own notes are in the backtest already."""
    own_notes = [note for note in universe.notes if note not in past.notes]
    return [note for note in own_notes if kind_of(note) is NoteKind.EXCLUSION]


def _skipped(tickers: Iterable[str], reason: str) -> Note:
    return Note(f"Skipped {_legs_label(list(tickers))}: {reason}.", NoteKind.EXCLUSION)
