"""`mofin frontier`."""

from typing import Annotated

import typer

import mofin
from mofin.cli.invocation import Invocation, command
from mofin.cli.options.choice import ChoiceOptions, Row
from mofin.cli.options.common import CurrentWeights, Holdout, Seed, Sources
from mofin.cli.options.constraints import ConstraintOptions
from mofin.cli.options.data import DataOptions
from mofin.cli.options.estimates import EstimateOptions
from mofin.cli.options.forecast import ForecastOptions
from mofin.cli.options.parsing import parse_holdout
from mofin.cli.options.search import SearchOptions
from mofin.cli.output.fronts import report_front
from mofin.cli.output.terminal import working
from mofin.core import checks

_COST_BPS = 5.0


@command
def frontier(
    sources: Sources,
    invocation: Invocation,
    data: DataOptions,
    search: SearchOptions,
    constraints: ConstraintOptions,
    estimates: EstimateOptions,
    forecast: ForecastOptions,
    choice: ChoiceOptions,
    row: Row = None,
    cost_bps: Annotated[
        float, typer.Option(help="The cost of trading along a forecast's path.")
    ] = _COST_BPS,
    holdings: CurrentWeights = None,
    holdout: Holdout = None,
    seed: Seed = 0,
) -> None:
    """Find the best trade-offs between objectives, and choose one portfolio."""
    from mofin.market import read_column
    from mofin.pareto import PORTFOLIO, axes_of
    from mofin.portfolio import Mandate

    # Mistakes in the arguments are reported before anything is downloaded or searched.
    checks.number("--cost-bps", cost_bps, 0)
    if cost_bps != _COST_BPS and not forecast.forecast:
        raise ValueError("--cost-bps needs --forecast. Otherwise write net_return:20 for 20 bp.")
    row_choice = choice.row_choice(row)
    keywords = search.keywords()
    keywords |= {
        "constraints": constraints.constraints(search),
        "estimates": estimates.estimates(),
        "forecast": forecast.model(),
    }
    mandate = Mandate(
        keywords["objectives"],
        keywords["constraints"],
        keywords["estimates"],
        keywords["horizon"],
        keywords["forecast"],
    )
    row_choice.rule_on(axes_of(mandate.objectives), PORTFOLIO)
    if mandate.needs_holdings and holdings is None:
        raise ValueError("Turnover and net_return start from current weights: give --holdings.")
    keywords["holdings"] = None if holdings is None else read_column(holdings)
    keywords["holdout"] = None if holdout is None else parse_holdout(holdout)

    market = data.market(sources)
    with working("Finding the frontier"):
        front = mofin.frontier(market, costs=mofin.Costs(0, cost_bps), seed=seed, **keywords)
    report_front(invocation, market, front, row_choice, row_choice.rule_for(front))
