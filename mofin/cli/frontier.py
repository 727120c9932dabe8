"""`mofin frontier`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import mofin
from mofin.cli import options, output
from mofin.cli.estimating import EstimateOptions
from mofin.cli.finishing import finish_front
from mofin.cli.forecasting import ForecastOptions
from mofin.cli.mandate import ChoiceOptions, ConstraintOptions, SearchOptions
from mofin.cli.sources import DataOptions
from mofin.core import checks

_COST_BPS = 5.0


@options.grouped
def frontier(
    sources: options.Sources,
    data: DataOptions,
    search: SearchOptions,
    limits: ConstraintOptions,
    estimating: EstimateOptions,
    ahead: ForecastOptions,
    choice: ChoiceOptions,
    cost_bps: Annotated[
        float, typer.Option(help="The cost of trading along a forecast's path.")
    ] = _COST_BPS,
    holdings: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your current weights, by ticker.")
    ] = None,
    holdout: Annotated[
        str | None,
        typer.Option(
            metavar="SHARE|DATE", help="Also score on these last bars, kept out of the fit."
        ),
    ] = None,
    seed: options.Seed = 0,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Find the best trade-offs between objectives, and choose one portfolio."""
    from mofin.market import read_column
    from mofin.pareto import Choice, axes_of
    from mofin.portfolio import Mandate

    # Mistakes in the arguments are reported before anything is downloaded or searched.
    if checks.number("--cost-bps", cost_bps, 0) != _COST_BPS and not ahead.forecast:
        raise ValueError("--cost-bps needs --forecast. Otherwise write net_return:20 for 20 bp.")
    chosen_by, given = choice.arguments(), search.arguments()
    given |= {"constraints": limits.constraints(search), "estimates": estimating.estimates()}
    given |= {"forecast": ahead.model(), "costs": mofin.Costs(0, cost_bps)}
    mandate = Mandate(
        *(given[x] for x in ("objectives", "constraints", "estimates", "horizon", "forecast"))
    )
    rule = Choice(axes_of(mandate.objectives), **chosen_by).rule
    if "holdings" in mandate.needs and holdings is None and not ahead.forecast:
        raise ValueError("Turnover and net_return start from current weights: give --holdings.")
    given["holdings"] = holdings and read_column(holdings)
    kept_out = None if holdout is None else options.share_or_date(holdout)
    market = data.market(sources)
    with output.working("Finding the frontier"):
        front = mofin.frontier(market, holdout=kept_out, seed=seed, **given)
    arguments = {
        "sources": sources,
        "holdout": holdout,
        "holdings": holdings,
        "seed": seed,
        **asdict(search),
    }
    arguments |= asdict(data) | asdict(limits) | asdict(estimating) | asdict(choice)
    arguments |= asdict(ahead) | {"cost_bps": cost_bps}
    finish_front("frontier", front, choice, rule, market, arguments, out, json)
