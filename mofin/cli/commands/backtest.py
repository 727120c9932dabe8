"""`mofin backtest`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

import mofin
from mofin.cli.invocation import Invocation, command
from mofin.cli.options.choice import ChoiceOptions, Row
from mofin.cli.options.common import Seed, Sources, flag_of
from mofin.cli.options.constraints import ConstraintOptions
from mofin.cli.options.data import DataOptions
from mofin.cli.options.estimates import EstimateOptions
from mofin.cli.options.forecast import ForecastOptions
from mofin.cli.options.optimizer import OPTIMIZER_NAMES, OptimizerOptions
from mofin.cli.options.parsing import parse_fraction, parse_period
from mofin.cli.options.search import SearchOptions
from mofin.cli.options.trading import BacktestOptions
from mofin.cli.output.backtests import report_backtest
from mofin.cli.output.fronts import report_front
from mofin.core import checks

if TYPE_CHECKING:
    from mofin.backtesting import StrategyLike
    from mofin.market import Market
    from mofin.workflows import RowChoice


class _Baseline(NamedTuple):
    """A plain strategy: its class in `mofin.portfolio`, and the keywords of a schedule it takes."""

    class_name: str
    takes: tuple[str, ...]


_FRONTIER = "frontier"
_BASELINES = {
    "equal-weight": _Baseline("EqualWeight", takes=("every", "band")),
    "inverse-volatility": _Baseline("InverseVolatility", takes=("lookback", "every", "band")),
    "buy-and-hold": _Baseline("BuyAndHold", takes=()),
}
_STRATEGIES = (_FRONTIER, *_BASELINES)
_OF_SEARCH = ("points", "method", "effort")


@command
def backtest(
    sources: Sources,
    invocation: Invocation,
    data: DataOptions,
    search: SearchOptions,
    constraints: ConstraintOptions,
    estimates: EstimateOptions,
    forecast: ForecastOptions,
    choice: ChoiceOptions,
    trading: BacktestOptions,
    optimizer_settings: OptimizerOptions,
    frontier: Annotated[
        bool,
        typer.Option(
            "--frontier",
            help="Walk several points of the frontier, 9 unless --points is given, and set what "
            "they earned beside what was promised.",
        ),
    ] = False,
    row: Row = None,
    optimizer: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"Hold {OPTIMIZER_NAMES}.")
    ] = None,
    strategy: Annotated[str, typer.Option(help=f"{', '.join(_STRATEGIES)}.")] = _FRONTIER,
    weights: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Trade these target weights, dates by tickers."),
    ] = None,
    every: Annotated[
        str | None,
        typer.Option(
            metavar="PERIOD|DAYS",
            help="Rebalance each day, week, month, quarter or year, never, or after so many days. "
            "Monthly unless given.",
        ),
    ] = None,
    band: Annotated[
        str | None,
        typer.Option(
            metavar="SHARE", help="Trade only if a weight is this far from its target, such as 5%."
        ),
    ] = None,
    lookback: Annotated[
        int | None,
        typer.Option(
            metavar="DAYS",
            help="The history behind each fit. If daily, 756 for a frontier and 252 for "
            "inverse-volatility.",
        ),
    ] = None,
    expanding: Annotated[
        bool, typer.Option("--expanding", help="Fit on all earlier dates, and at least --lookback.")
    ] = False,
    seed: Seed = 0,
) -> None:
    """Walk a strategy forward through the prices, with costs, beside equal weight."""
    checks.one_of("strategy", strategy, _STRATEGIES)
    schedule: dict[str, Any] = {}
    if lookback is not None:
        schedule["lookback"] = lookback
    if every is not None:
        schedule["every"] = parse_period(every)
    if band is not None:
        schedule["band"] = parse_fraction(band, "--band")
    named = optimizer_settings.optimizer(optimizer)
    if row is not None and not frontier:
        raise ValueError("--row needs --frontier.")
    if frontier and trading.capacity:
        raise ValueError("--capacity is of one strategy, so it takes no --frontier.")

    traded: StrategyLike
    if weights is None and strategy == _FRONTIER:
        if expanding:
            schedule |= {"lookback": None, "min_history": lookback}
        keywords = {
            name: value for name, value in search.keywords().items() if name in invocation.typed
        }
        keywords |= schedule | {
            "constraints": constraints.constraints(search),
            "estimates": estimates.estimates(),
            "seed": seed,
        }
        row_choice = choice.row_choice(row)
        if named is not None and (unused := [name for name in _OF_SEARCH if name in keywords]):
            raise ValueError(f"{flag_of(unused[0])} means nothing to --optimizer.")
        if frontier:
            if named is not None or _is_given(forecast):
                raise ValueError("--frontier takes neither --optimizer nor --forecast.")
            _walk_frontier(invocation, lambda: data.market(sources), keywords, row_choice, trading)
            return
        traded = mofin.portfolio.Rebalance(
            optimizer=named,
            choose=row_choice.rule,
            limits=row_choice.limits,
            preference=row_choice.preference,
            goals=row_choice.goals,
            forecast=forecast.model(),
            costs=trading.costs(),
            **keywords,
        )
    elif frontier or named is not None:
        raise ValueError(
            "--frontier and --optimizer take neither --weights nor another --strategy."
        )
    elif expanding or any(map(_is_given, (search, constraints, estimates, forecast, choice))):
        raise ValueError(
            "Objectives, constraints, estimates, choosing and --expanding need --strategy frontier."
        )
    elif weights is None:
        traded = _baseline(strategy, schedule)
    elif strategy == _FRONTIER:
        traded = _target_weights(weights, schedule, data.date_format)
    else:
        raise ValueError("Give --weights or --strategy, not both.")

    market = data.market(sources)
    report_backtest(invocation, market, trading.backtest(market, traded))


def _walk_frontier(
    invocation: Invocation,
    read_market: "Callable[[], Market]",
    keywords: dict[str, Any],
    row_choice: "RowChoice",
    trading: BacktestOptions,
) -> None:
    from mofin.pareto import PORTFOLIO, axes_of

    # Mistakes in the arguments are reported before anything is downloaded or fitted.
    any_point = mofin.portfolio.FrontierPoint(**keywords)
    row_choice.rule_on(axes_of(any_point.mandate.objectives), PORTFOLIO)
    if row_choice.row is not None:
        checks.whole_number("--row", row_choice.row, 0, any_point.points - 1)

    market = read_market()
    front = mofin.portfolio.walk_forward(market, **keywords, **trading.keywords())
    report_front(invocation, market, front, row_choice, row_choice.rule_for(front))


def _is_given(group: object) -> bool:
    """Whether any option of a group differs from its default."""
    return group != type(group)()


def _baseline(name: str, schedule: dict[str, Any]) -> "StrategyLike":
    baseline = _BASELINES[name]
    _refuse_unused(schedule, baseline.takes, name)
    strategy: StrategyLike = getattr(mofin.portfolio, baseline.class_name)(**schedule)
    return strategy


def _target_weights(
    path: Path, schedule: dict[str, Any], date_format: str | None
) -> "StrategyLike":
    from mofin.market import read_by_date

    _refuse_unused(schedule, (), "--weights")
    return read_by_date(path, date_format)


def _refuse_unused(schedule: dict[str, Any], takes: tuple[str, ...], strategy: str) -> None:
    for keyword in schedule:
        if keyword not in takes:
            raise ValueError(f"{flag_of(keyword)} means nothing to {strategy}.")
