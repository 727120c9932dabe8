"""The formation method for a user's own baskets."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mofin.market import Market, in_timezone_of, returns_before_holdout
from mofin.pairs.baskets import NO_LEG, Baskets, FormedBasket
from mofin.pairs.formation.base import FormationConfig, FormationMethod
from mofin.pairs.formation.given import GivenBasket
from mofin.pairs.formation.holdout import DEFAULT_HOLDOUT, MIN_BARS_TO_TEST
from mofin.pairs.trading.hedges import ols_weights
from mofin.pairs.universe import MIN_BARS, Universe


class GivenBaskets(FormationMethod):
    """A user's own baskets, with weights fitted by regression where none were given.

    Args:
        config: The trader's settings.
        baskets: Weights by ticker, or lists of tickers. The first `count` are formed.
        chosen_until: The last bar that helped to choose them, if that is known.
    """

    settings = frozenset()

    def __init__(
        self,
        config: FormationConfig,
        baskets: Sequence[GivenBasket],
        chosen_until: pd.Timestamp | None = None,
    ) -> None:
        super().__init__(config)
        self._baskets = baskets[: config.count]
        self._chosen_until = chosen_until

    @property
    def min_bars(self) -> int:
        # They can be traded untested on a window too short to split.
        return MIN_BARS_TO_TEST if self.config.significant_only else MIN_BARS

    def universe(self, past: Market) -> Universe:
        return Universe.of_legs(past, self._baskets, self.config.cost_rate)

    def pick(self, universe: Universe) -> Baskets:
        available = [basket for basket in self._baskets if universe.has(basket)]
        shape = (len(available), max(len(basket) for basket in self._baskets))
        legs = np.full(shape, NO_LEG)
        weights = np.zeros(shape)
        for row, basket in enumerate(available):
            if isinstance(basket, dict):
                unscaled = np.array(list(basket.values()))
            else:
                unscaled = ols_weights(universe.log_prices_of(basket))
            legs[row, : len(basket)] = [universe.rows[ticker] for ticker in basket]
            weights[row, : len(basket)] = unscaled / np.abs(unscaled).sum()
        return Baskets(legs, weights)

    def form(self, universe: Universe) -> list[FormedBasket]:
        if len(universe.dates) < MIN_BARS_TO_TEST:
            return self._pick_untested(universe)
        # Such a test proves nothing, though it can still serve to filter.
        if self._was_chosen_on_the_test_bars(universe) and not self.config.significant_only:
            return self._pick_untested(universe)
        return super().form(universe)

    def has_users_weights(self, basket: FormedBasket) -> bool:
        weighted = [list(given) for given in self._baskets if isinstance(given, dict)]
        return basket.tickers in weighted

    @property
    def required(self) -> Sequence[GivenBasket]:
        return self._baskets

    def _was_chosen_on_the_test_bars(self, universe: Universe) -> bool:
        if self._chosen_until is None:
            return False
        boundary = returns_before_holdout(universe.dates, DEFAULT_HOLDOUT, MIN_BARS)
        return bool(universe.dates[boundary] < in_timezone_of(universe.dates, self._chosen_until))
