"""`mofin backtest`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import mofin
from mofin.cli import options
from mofin.cli.estimating import EstimateOptions
from mofin.cli.finishing import finish_backtest
from mofin.cli.forecasting import ForecastOptions
from mofin.cli.mandate import ChoiceOptions, ConstraintOptions, SearchOptions
from mofin.cli.sources import DataOptions
from mofin.cli.trading import TradingOptions
from mofin.core import checks

if TYPE_CHECKING:
    from mofin.backtesting import StrategyLike

STRATEGIES = ("frontier", "equal-weight", "inverse-volatility", "buy-and-hold")


@options.grouped
def backtest(
    sources: options.Sources,
    data: DataOptions,
    search: SearchOptions,
    limits: ConstraintOptions,
    estimating: EstimateOptions,
    ahead: ForecastOptions,
    choice: ChoiceOptions,
    trading: TradingOptions,
    strategy: Annotated[str, typer.Option(help=f"{', '.join(STRATEGIES)}.")] = "frontier",
    weights: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Trade these target weights, dates by tickers."),
    ] = None,
    every: Annotated[
        str | None,
        typer.Option(help="day, week, month, quarter, year, never or bars; monthly unless given."),
    ] = None,
    lookback: Annotated[
        int | None, typer.Option(help="Returns per fit: 756 for a frontier, 252 for volatility.")
    ] = None,
    expanding: Annotated[
        bool, typer.Option("--expanding", help="Fit on all earlier bars, and at least --lookback.")
    ] = False,
    seed: options.Seed = 0,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Walk a strategy forward through the prices, with costs, beside equal weight."""
    checks.one_of("strategy", strategy, STRATEGIES)
    schedule: dict[str, Any] = {} if every is None else {"every": options.period(every)}
    schedule |= {} if lookback is None else {"lookback": lookback}
    traded: StrategyLike
    if weights is None and strategy == "frontier":
        choosing = choice.arguments()
        schedule |= {"lookback": None, "min_history": lookback} if expanding else {}
        traded = mofin.portfolio.Rebalance(
            choose=choosing.pop("rule"),
            constraints=limits.constraints(search),
            estimates=estimating.estimates(),
            forecast=ahead.model(),
            costs=trading.costs(),
            seed=seed,
            **choosing,
            **search.arguments(),
            **schedule,
        )
    elif expanding or any(
        group != type(group)() for group in (search, limits, estimating, ahead, choice)
    ):
        raise ValueError(
            "Objectives, constraints, estimates, choosing and --expanding need --strategy frontier."
        )
    else:
        traded = _plain_strategy(strategy, weights, schedule, data.date_format)
    market = data.market(sources)
    arguments = {"sources": sources, "strategy": strategy, "weights": weights, "seed": seed}
    arguments |= {"every": every, "lookback": lookback, "expanding": expanding}
    for group in (data, search, limits, estimating, ahead, choice, trading):
        arguments |= asdict(group)
    finish_backtest("backtest", trading.backtest(market, traded), market, arguments, out, json)


def _plain_strategy(
    name: str, weights: Path | None, schedule: dict[str, Any], date_format: str | None
) -> "StrategyLike":
    from mofin.market import read_by_date

    if weights is not None and name != "frontier":
        raise ValueError("Give --weights or --strategy, not both.")
    if name == "inverse-volatility":
        return mofin.portfolio.InverseVolatility(**schedule)
    if "lookback" in schedule or (name != "equal-weight" and "every" in schedule):
        unused = "--lookback" if "lookback" in schedule else "--every"
        raise ValueError(f"{unused} means nothing to {'--weights' if weights else name}.")
    if weights is not None:
        return read_by_date(weights, date_format)
    return (
        mofin.portfolio.EqualWeight(**schedule)
        if name == "equal-weight"
        else mofin.portfolio.BuyAndHold()
    )
