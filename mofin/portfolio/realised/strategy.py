"""The strategy that holds one place on the frontier, and the one that fits every place at once."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from mofin.backtesting import (
    Book,
    CostQuote,
    Costs,
    Decision,
    Hold,
    Policy,
    Variants,
    weights_to_trade_from,
)
from mofin.core import checks
from mofin.market import Market, TooFewDatesError
from mofin.objectives import ObjectiveLike, sample_of
from mofin.portfolio.constraints.constraints import Constraints
from mofin.portfolio.default_choice import looking_forward
from mofin.portfolio.estimation.estimates import Estimates
from mofin.portfolio.fit_remarks import FitRemarks, remarked
from mofin.portfolio.mandate import DEFAULT_OBJECTIVES, Mandate
from mofin.portfolio.realised.fitting import PointFinder, Targets
from mofin.portfolio.realised.places import Places
from mofin.portfolio.rebalance import LOOKBACK, Rebalance
from mofin.portfolio.trade_costs import trade_costs_of

DEFAULT_POINTS = 9
_MOST_POINTS = 100


class FrontierPoint(Rebalance):
    """At each date, find the frontier of the recent past and trade to the same place on it.

    It is one row of `walk_forward`, whose docstring says what a place is.

    Args:
        objectives: Two to ten names, such as "cvar:0.99", or Objectives of your own.
        point: Which of the points to hold, from 0 for the least risk.
        points: How many points are spread over the frontier.
        constraints: Limits on weights and on objectives.
        estimates: "forward", "historical" or `Estimates`, applied afresh at each fit.
        horizon: Measure risk, tails and moments over a holding period of this many bars.
        costs: What it plans to pay in `net_return` and on margin. The run's unless given.
        lookback: The returns that each fit uses, or None for all so far. 756 on daily bars.
        min_history: The returns that an asset needs. It is `lookback` unless given.
        every: "day", "week", "month", "quarter", "year", "never" or a number of bars.
        band: Trade then only if some weight is further than this from its target.
        method: "exact", "nsga2", "auto" for exact where possible, or a pymoo algorithm.
        effort: Scales the work of a search, and its time. Exact frontiers need none.
        seed: The same seed gives the same weights.
    """

    saved_as = "frontier_point"

    def __init__(
        self,
        objectives: ObjectiveLike | Iterable[ObjectiveLike] = DEFAULT_OBJECTIVES,
        *,
        point: int = 0,
        points: int = DEFAULT_POINTS,
        constraints: Constraints | None = None,
        estimates: Estimates | str | None = None,
        horizon: int = 1,
        costs: Costs | None = None,
        lookback: int | None = LOOKBACK,
        min_history: int | None = None,
        every: str | int = "month",
        band: float | None = None,
        method: Any = "auto",
        effort: float = 1.0,
        seed: int = 0,
    ) -> None:
        super().__init__(
            objectives,
            choose="knee",  # never applied, and it asks for no more data
            points=checks.whole_number("points", points, 2, _MOST_POINTS),
            constraints=constraints,
            estimates=estimates,
            horizon=horizon,
            costs=costs,
            lookback=lookback,
            min_history=min_history,
            every=every,
            band=band,
            method=method,
            effort=effort,
            seed=seed,
        )
        self.point = checks.whole_number("point", point, 0, self.points - 1)
        self.places = Places(self._mandate.given, self.points)

    @property
    def mandate(self) -> Mandate:
        """Its objectives, constraints and estimates."""
        return self._mandate

    def fit(self, past: Market) -> Policy | Decision:
        fitted = self.fit_every_point(past)
        return fitted.fitted[self.point] if isinstance(fitted, Variants) else fitted

    def fit_every_point(self, past: Market) -> "FrontierFit | Hold":
        """Return what `fit` would give at each of the points, for the work of one.

        Args:
            past: The last `lookback` returns of the assets that have `min_history` of them.
        """
        forward = looking_forward(self.estimates)
        try:
            sample = sample_of(past, self.needs | forward.needs, missing="trim")
        except TooFewDatesError as error:
            return Hold(str(error))
        mandate = self._mandate.on_bars_of(sample.periods_per_year)
        finder = PointFinder(
            mandate,
            sample,
            self._universe,
            self.places,
            self._method,
            self._settings,
            None if forward is self.estimates else forward.on_bars_of(sample.periods_per_year),
        )
        remarks = FitRemarks.of(sample, mandate.signals)
        if not self.reads_holdings:
            assert finder.regardless is not None
            decisions = [remarked(decision, remarks) for decision in finder.regardless.decisions]
            return FrontierFit(decisions, [finder.regardless] * self.points)
        quote = None
        if mandate.reads_trade_costs:
            quote = mandate.costs.quote(past).select(sample.tickers)
        targets = [Targets([])] * self.points
        policies = [
            remarked(_PointFromHoldings(finder, targets, point, quote), remarks)
            for point in range(self.points)
        ]
        return FrontierFit(policies, targets)

    def describe(self) -> str:
        return f"point {self.point} of {self.points}, {self.places.describe(self.point)}"


class _PointFromHoldings(Policy):
    """Decides at its first bar, and leaves among the targets those that it decided by."""

    def __init__(
        self, finder: PointFinder, targets: list[Targets], point: int, quote: CostQuote | None
    ) -> None:
        self._quote = quote
        self._finder: PointFinder | None = finder
        self._targets = targets
        self._point = point

    def decide(self, past: Market, book: Book) -> Decision:
        if self._finder is None:
            return None
        quote = self._quote
        costs = None if quote is None else trade_costs_of(quote, quote.tickers, book.equity)
        own = self._finder.from_holdings(weights_to_trade_from(book), costs)
        self._finder = None
        self._targets[self._point] = own
        return own.decisions[self._point]


class EveryPoint(FrontierPoint):
    """Stands in for all the points of a frontier while they are fitted."""

    def fit(self, past: Market) -> Policy | Decision:
        return self.fit_every_point(past)


@dataclass(frozen=True, eq=False)
class FrontierFit(Variants):
    """One date's fit of every point.

    Attributes:
        targets: What each point took its decision from. One that reads its holdings puts its own
            there when it decides.
    """

    targets: list[Targets]
