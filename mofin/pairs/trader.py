"""`Trader`: form baskets on one window, trade them through the next, and repeat."""

import copy
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Self, TypeVar

import pandas as pd

from mofin.backtesting import (
    DEFAULT_COSTS,
    Backtest,
    BacktestConfig,
    Costs,
    DailyBars,
    Policy,
    Strategy,
)
from mofin.core import (
    DataError,
    Note,
    NoteKind,
    checks,
    counted,
    groups_by_ticker,
    in_calendar_words,
    limits,
    listing,
    names_in,
    suggestion,
)
from mofin.market import DateLike, Market, date_label, in_timezone_of
from mofin.objectives import ObjectiveLike
from mofin.pairs.baskets import DEFAULT_MAX_NET
from mofin.pairs.clusters import clusters_asked
from mofin.pairs.fitting import Fitting
from mofin.pairs.formation.base import FormationConfig, FormationMethod
from mofin.pairs.formation.constraints import DEFAULT_MAX_LEGS, BasketConstraints
from mofin.pairs.formation.factors import MOST_COMPONENTS
from mofin.pairs.formation.fronts import DEFAULT_OBJECTIVES, basket_objectives
from mofin.pairs.formation.given import read_baskets
from mofin.pairs.formation.holdout import MIN_BARS_TO_TEST
from mofin.pairs.formation.methods import FORMATION_METHODS
from mofin.pairs.formation.own import GivenBaskets
from mofin.pairs.formation.ranking import MAX_BASKETS
from mofin.pairs.records import PairsRecords
from mofin.pairs.results import PairsBacktest
from mofin.pairs.resuming import EarlierFormations
from mofin.pairs.review import reviewed
from mofin.pairs.trading.exposure import ExposureLimits
from mofin.pairs.trading.hedges import STATIC_HEDGES
from mofin.pairs.trading.named import part_named
from mofin.pairs.trading.policy import BookPolicy, TradingConfig, TradingLog
from mofin.pairs.trading.rules import RULES, Bands, Rule
from mofin.pairs.trading.sizing import SIZINGS, Sizing
from mofin.pairs.trading.spreads import SPREADS, KalmanSpread, Spread
from mofin.pairs.universe import Groups
from mofin.pareto import Choice, axes_of, choice_in_words

# For the keywords whose None means "no limit".
Auto = Literal["auto"]
_Value = TypeVar("_Value")

_TWO_YEARS = DailyBars(504, fewest=MIN_BARS_TO_TEST)
_SIX_MONTHS = DailyBars(126, fewest=6)
_ENTRY = 2.0
_KALMAN = "kalman"
_GIVEN = Note(
    "The baskets were given. If these dates helped to choose them, all results are in sample.",
    NoteKind.HINDSIGHT,
)


class Trader(Strategy):
    """A walk-forward book of pairs or baskets, netted in one account.

    The methods "nsga2" and "factors" hold a broad book, with a basket for each ticker. The others,
    and your own baskets, hold a few around fixed means. Where the two kinds have different
    defaults, both are given below as (broad book; few baskets).

    Args:
        method: "nsga2", the default, searches a front of hedges for each ticker and trades the one
            that `choose` picks. "factors" hedges each ticker against `factors`. "select" trades
            what `select` finds, "disjoint" the most stationary baskets with no ticker in common,
            "cointegration" the best pairs of a `scan`, and "distance" the nearest pairs.
        objectives: Two to ten spread objectives, or Objectives of your own, for a method that
            searches. They are those of `search` unless given.
        choose: The rule that picks from each front, as in `Front.choose`: "knee" unless given.
        preference: How much each objective counts in that choice, by name.
        factors: The tickers of funds, or a number of principal components. Unless given, "factors"
            takes the components that stand out from noise.
        baskets: Your own, in place of a method: weights by ticker, lists of tickers to fit weights
            to, rows of a scan, or a Front or rows of it.
        chosen_until: The last bar that helped to choose `baskets`. A backtest starts there, and
            refuses earlier bars unless `in_sample`. Scans and fronts bring their own.
        count: How many baskets each formation trades (one for each ticker; 10). Of your own it
            takes the first, and all unless given.
        formation: The bars that baskets are formed on: 504 if they are daily, and fitted to other
            sizes of bar, unless given.
        trading: The bars that they are then traded for: 126 if they are daily, and so on.
        overlap: How many formations trade at once, with equal capital (2; 1). A new one starts
            every `trading` / `overlap` bars.
        close_at_end: Close positions when their window ends (no; yes). Otherwise they run to their
            exit, for one more window at most.
        spread: "forgetting", "fixed", "rolling", "kalman", "rebased" or a `Spread` (forgetting;
            fixed, or rebased for "distance"). A setting may follow a colon, as in "rolling:40".
        rule: "bands", the default, "linear", "optimal" or a `Rule`.
        entry: For bands: open a position when |z| reaches this, 2 unless given.
        exit: For bands: close it when z is back within this of the mean (0.25; 0). A negative
            level lies past the mean.
        stop: For bands: close it when |z| reaches this (None, which never stops; 4).
        max_hold: For bands: close it after this many bars.
        min_gain: An entry must expect to gain this many times its costs. 0 takes every signal.
        sizing: "volatility", "equal" or a `Sizing` (volatility; equal). Add ":dollar" or ":beta"
            to make each position neutral.
        leverage: A position of average size opens at `leverage` / `count` of equity, gross, shared
            among the formations that overlap. It is 1, or 4 for a broad book with no `count`.
        max_gross: The most long plus short value, after netting, over equity (2; None).
        max_net: The most that long less short value may be, either way (0.2; None).
        max_weight: The most in any one ticker, either way (0.2; None).
        hedge: Refit the weights on the whole window's prices by "ols", "tls" or "johansen", or let
            them adapt by "kalman". Unless given, the method's own weights are traded.
        significant_only: Form on the window's first two thirds, and trade only baskets that pass
            the test on its last.
        max_legs: The most tickers in a basket that is searched or hedged by funds, from 2 to 6.
            Pairs, hedges by principal components and your own baskets ignore it.
        dollar_neutral: Hold as much short as long in each basket. Only "nsga2" does unless given.
        groups: The group of each ticker, such as its sector, or "clusters" to find groups in each
            window ("clusters:8" for eight). A basket stays within one.
        costs: What it expects to pay, which decides what is worth trading. The run's unless given.
        effort: Scales the work, and the time, of each search. Only "nsga2", "select" and
            "disjoint" search, and the other methods ignore it.
        seed: Of the search and the test. The same seed gives the same baskets.
    """

    saved_as = "trader"
    forgets = True

    def __init__(
        self,
        method: str | None = None,
        *,
        objectives: ObjectiveLike | Iterable[ObjectiveLike] | None = None,
        choose: str | None = None,
        preference: Mapping[str, float] | None = None,
        factors: Sequence[str] | int | None = None,
        baskets: Any = None,
        chosen_until: DateLike | None = None,
        count: int | None = None,
        formation: int = _TWO_YEARS,
        trading: int = _SIX_MONTHS,
        overlap: int | None = None,
        close_at_end: bool | None = None,
        spread: str | Spread | None = None,
        rule: str | Rule | None = None,
        entry: float | None = None,
        exit: float | None = None,
        stop: float | Auto | None = "auto",
        max_hold: int | None = None,
        min_gain: float = 1.0,
        sizing: str | Sizing | None = None,
        leverage: float | None = None,
        max_gross: float | Auto | None = "auto",
        max_net: float | Auto | None = "auto",
        max_weight: float | Auto | None = "auto",
        hedge: str | None = None,
        significant_only: bool = False,
        max_legs: int = DEFAULT_MAX_LEGS,
        dollar_neutral: bool | None = None,
        groups: Groups | None = None,
        costs: Costs | None = None,
        effort: float = 1.0,
        seed: int = 0,
    ) -> None:
        # Every default is filled in here, so that a saved trader never depends on one.
        self._set_source(method, factors, baskets, chosen_until, groups)
        usual = self._method_type.conventions
        self._set_choice(objectives, choose, preference)
        self._set_count(count, leverage)
        self.significant_only = significant_only
        self.max_legs = max_legs
        self.costs = None if costs is None else Costs.checked(costs)
        self.effort = checks.positive("effort", effort, limits.MAX_EFFORT)
        self.seed = checks.whole_number("seed", seed, 0)

        self._set_spread(spread, hedge)
        self._set_rule(rule, entry, exit, stop, max_hold)
        self.min_gain = checks.number("min_gain", min_gain, 0)
        self._set_sizing(sizing, dollar_neutral)
        self.max_gross = usual.limits.max_gross if max_gross == "auto" else max_gross
        self.max_net = usual.limits.max_net if max_net == "auto" else max_net
        self.max_weight = usual.limits.max_weight if max_weight == "auto" else max_weight

        checks.whole_number("formation", formation, self._formation_method().min_bars)
        checks.whole_number("trading", trading, 2)
        self.formation = formation
        self.trading = trading
        self.overlap = checks.whole_number("overlap", _or(overlap, usual.overlap), 1, trading)
        self.close_at_end = _or(close_at_end, usual.close_at_end)
        self._set_schedule()
        self._earlier: EarlierFormations | None = None

    def _set_source(
        self,
        method: str | None,
        factors: Sequence[str] | int | None,
        baskets: Any,
        chosen_until: DateLike | None,
        groups: Groups | None,
    ) -> None:
        self.baskets = None
        self.method = None
        self._chosen_until = None
        if baskets is None:
            if chosen_until is not None:
                raise ValueError("chosen_until is the date of your own baskets. Give those too.")
            method = method or ("nsga2" if factors is None else "factors")
            self.method = checks.one_of("method", method, FORMATION_METHODS)
        elif method is None and groups is None:
            self.baskets, self._chosen_until = read_baskets(baskets, chosen_until)
        else:
            raise ValueError("Give baskets, or a method and groups to find them by, not both.")
        self.learnt_until = self._chosen_until
        self._refuse_unheeded(factors=factors, groups=groups)
        self.factors = _checked_factors(factors)
        clusters_asked(groups)
        self.groups = groups

    def _set_choice(
        self,
        objectives: ObjectiveLike | Iterable[ObjectiveLike] | None,
        choose: str | None,
        preference: Mapping[str, float] | None,
    ) -> None:
        self._refuse_unheeded(objectives=objectives, choose=choose, preference=preference)
        self._objectives = basket_objectives(
            DEFAULT_OBJECTIVES if objectives is None else objectives
        )
        self._choice = Choice(axes_of(self._objectives), choose, preference=preference)
        self.objectives = self._objectives if self.heeds("objectives") else None
        self.choose = self._choice.rule if self.heeds("choose") else None
        self.preference = preference

    def _set_count(self, count: int | None, leverage: float | None) -> None:
        usual = self._method_type.conventions
        self.count = _or(count, usual.count if self.baskets is None else len(self.baskets))
        if self.count is not None:
            is_limited = self.baskets is None and usual.count is not None
            checks.whole_number("count", self.count, 1, MAX_BASKETS if is_limited else math.inf)
        leverage = _or(leverage, 1.0 if self.count else usual.leverage_without_count)
        self.leverage = checks.positive("leverage", leverage, limits.MAX_LEVERAGE)

    def _set_spread(self, spread: str | Spread | None, hedge: str | None) -> None:
        hedges = [*STATIC_HEDGES, _KALMAN]
        self.hedge = None if hedge is None else checks.one_of("hedge", hedge, hedges)
        usual = self._method_type.conventions.spread
        if hedge == _KALMAN:
            usual = _KALMAN
        elif hedge and usual == "rebased":
            usual = "fixed"  # a hedge is fitted to log prices
        self.spread = part_named("spread", _or(spread, usual), Spread, SPREADS)
        if hedge and (hedge == _KALMAN) != isinstance(self.spread, KalmanSpread):
            raise ValueError("A Kalman spread is its own hedge. Give one of hedge and spread.")

    def _set_rule(
        self,
        rule: str | Rule | None,
        entry: float | None,
        exit: float | None,
        stop: float | Auto | None,
        max_hold: int | None,
    ) -> None:
        self.rule: Rule | None = None
        self.entry = entry
        self.exit = exit
        self.stop = stop
        self.max_hold = max_hold
        if rule is None or rule == "bands":
            usual = self._method_type.conventions
            self.entry = _or(entry, _ENTRY)
            # The usual exit must not refuse a narrow entry.
            self.exit = _or(exit, usual.exit if usual.exit < self.entry else 0.0)
            self.stop = usual.stop if stop == "auto" else stop
            self._rule: Rule = Bands(self.entry, self.exit, self.stop, max_hold)
        elif (entry, exit, stop, max_hold) == (None, None, "auto", None):
            self._rule = self.rule = part_named("rule", rule, Rule, RULES)
        else:
            raise ValueError(
                "entry, exit, stop and max_hold set the default bands. Another rule takes its own "
                "settings, as in rule=mofin.pairs.OptimalBands(stop=4)."
            )

    def _set_sizing(self, sizing: str | Sizing | None, dollar_neutral: bool | None) -> None:
        usual = self._method_type.conventions
        self.sizing = part_named("sizing", _or(sizing, usual.sizing), Sizing, SIZINGS)
        is_beta_neutral = self.sizing.neutral == "beta"
        if dollar_neutral and is_beta_neutral:
            raise ValueError("A position can be neutral in dollars or in beta, but not in both.")
        refits_weights = bool(self.hedge) or isinstance(self.spread, KalmanSpread)
        is_usual = usual.dollar_neutral and not (is_beta_neutral or refits_weights)
        self.dollar_neutral = _or(dollar_neutral, is_usual)
        if self.dollar_neutral and (refits_weights or not self._method_type.can_be_dollar_neutral):
            self.sizing = copy.copy(self.sizing)
            self.sizing.neutral = "dollar"

    def _refuse_unheeded(self, **given: object) -> None:
        for name, value in given.items():
            if value is not None and not self.heeds(name):
                takers = [key for key, kind in FORMATION_METHODS.items() if name in kind.settings]
                raise ValueError(f"{name} is for the method {' or '.join(takers)}.")

    def heeds(self, keyword: str) -> bool:
        """Return whether its method reads a keyword that only some methods do.

        Args:
            keyword: Such as "objectives", "max_legs" or "effort".
        """
        if keyword == "max_legs" and self.method == "factors":
            return isinstance(self.factors, list)  # components need more legs than funds do
        return keyword in self._method_type.settings

    @property
    def chosen_until(self) -> str | None:
        """The last bar that helped to choose its given baskets, as it is saved."""
        return None if self._chosen_until is None else self._chosen_until.isoformat()

    def for_run(self, periods_per_year: float, delist_after: int | None = None) -> Self:
        bound = super().for_run(periods_per_year, delist_after)
        bound.spread = self.spread.on_bars_of(periods_per_year)
        bound._set_schedule()
        return bound

    def planning_for(self, config: BacktestConfig) -> Self:
        planned = copy.copy(self)
        planned.costs = self.costs or config.costs
        return planned

    def prepare(self, tickers: pd.Index) -> None:
        named = {
            "The baskets name": [ticker for basket in self.baskets or [] for ticker in basket],
            "factors names": self.factors if isinstance(self.factors, list) else [],
        }
        for subject, wanted in named.items():
            if unknown := [ticker for ticker in wanted if ticker not in tickers]:
                hint = suggestion(unknown[0], tickers)
                raise DataError(f"{subject} {listing(unknown)}, not in the market. {hint}")
        if self.groups is None or isinstance(self.groups, str):
            return
        if tickers.isin([*groups_by_ticker(self.groups)]).sum() < 2:
            raise DataError(f"groups names fewer than two of the tickers ({listing(tickers)}).")

    def resuming(self, result: Backtest) -> Self:
        """Return a trader that keeps an earlier run's baskets, in the windows that it formed.

        A search can change its picks when the same prices are rounded or adjusted afresh. If that
        run began in sample, this trader may too.

        Args:
            result: That run's backtest, fresh or loaded.
        """
        resumed = copy.copy(self)
        resumed._earlier = EarlierFormations(PairsRecords.read(result))
        resumed.costs = self.costs or result.config.costs
        dates = pd.DatetimeIndex(result.equity.index)
        if self.learnt_until is not None and dates[0] < in_timezone_of(dates, self.learnt_until):
            # Its positions follow from those bars, though its next orders use no hindsight.
            resumed.learnt_until = None
        return resumed

    def fit(self, past: Market) -> Policy:
        hedge = None if self.hedge == _KALMAN else self.hedge
        costs = self.costs or DEFAULT_COSTS
        fitting = Fitting(self._formation_method(), self._trading, hedge, costs, self.leverage)
        if self._earlier is None:
            return fitting.policy(past, None)
        return fitting.policy(past, self._earlier.of_window(past, self._bars_between_formations))

    def without_assets(self, reason: str) -> Policy:
        return BookPolicy(None, self._trading, hold_reason=reason)

    def review(self, result: Backtest, memory: dict[str, Any]) -> PairsBacktest:
        if self.choose is not None:
            chosen = choice_in_words(self._choice, axes_of(self._objectives))
            result.facts["Choice"] = f"for each ticker, the {chosen}"
        result.facts["Spread"] = in_calendar_words(self.spread.describe(), result.periods_per_year)
        log = TradingLog.kept_in(memory)
        return reviewed(result, log, self._trading, axes_of(self._objectives))

    def describe(self) -> str:
        noun = self._method_type.noun
        amount = f"a {noun} for each ticker" if self.count is None else counted(self.count, noun)
        if self.baskets is not None:
            amount = counted(len(self.baskets[: self.count]), noun)
        parts = [
            f"{amount} given" if self.method is None else f"{amount}, {self._method_type.origin}"
        ]
        if self.hedge:
            parts.append(f"{self.hedge} hedge")
        if self.significant_only:
            parts.append("significant only")
        return f"Pairs trading of {', '.join(parts)}"

    def cautions(self) -> list[str]:
        if not self.baskets:
            return []
        if self._chosen_until is None:
            return [_GIVEN]
        when = date_label(self._chosen_until)
        notes: list[str] = []
        if self.learnt_until is None:
            text = f"The run that this follows traded dates up to {when} that chose its baskets."
            notes.append(Note(text, NoteKind.HINDSIGHT))
        if self.significant_only:
            text = f"Prices up to {when} chose these baskets, so a test on them passes too often."
            notes.append(Note(text, NoteKind.METHOD))
        return notes

    @property
    def _method_type(self) -> type[FormationMethod]:
        return GivenBaskets if self.method is None else FORMATION_METHODS[self.method]

    def _set_schedule(self) -> None:
        self._bars_between_formations = math.ceil(self.trading / self.overlap)
        self.lookback = self.formation - 1
        self.every = self._bars_between_formations
        self._trading = TradingConfig(
            rule=self._rule,
            sizing=self.sizing,
            limits=ExposureLimits(self.max_gross, self.max_net, self.max_weight),
            min_gain=self.min_gain,
            bars=self._bars_between_formations * self.overlap,
            overlap=self.overlap,
            close_at_end=self.close_at_end,
        )
        # Unless each formation starts flat, every position depends on all the earlier ones.
        starts_flat = self.close_at_end and self.overlap == 1
        self.replayed_fits = Strategy.replayed_fits if starts_flat else None

    def _formation_method(self) -> FormationMethod:
        max_net = 0.0 if self.dollar_neutral else DEFAULT_MAX_NET
        config = FormationConfig(
            count=self.count,
            significant_only=self.significant_only,
            constraints=BasketConstraints(self.max_legs, max_net=max_net),
            groups=self.groups,
            objectives=self._objectives,
            choice=self._choice,
            spread=self.spread,
            factors=self.factors,
            cost_rate=(self.costs or DEFAULT_COSTS).lowest_rate,
            effort=self.effort,
            seed=self.seed,
        )
        if self.method is None:
            return GivenBaskets(config, self.baskets or [], self._chosen_until)
        return FORMATION_METHODS[self.method](config)


def _or(given: _Value | None, usual: _Value) -> _Value:
    return usual if given is None else given


def _checked_factors(factors: Sequence[str] | int | None) -> list[str] | int | None:
    if factors is None:
        return None
    if not isinstance(factors, Iterable):
        return checks.whole_number("factors", factors, 1, MOST_COMPONENTS)
    funds = names_in(factors) if isinstance(factors, str) else [str(fund) for fund in factors]
    if not funds:
        raise ValueError("factors is empty. Give tickers, or a number of principal components.")
    return list(dict.fromkeys(funds))
