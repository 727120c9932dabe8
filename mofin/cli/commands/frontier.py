"""`mofin frontier`."""

from typing import Annotated

import typer

import mofin
from mofin.cli.invocation import Invocation, command
from mofin.cli.options.choice import ChoiceOptions, Row
from mofin.cli.options.common import CurrentWeights, Holdout, Seed, Sources, option
from mofin.cli.options.constraints import ConstraintOptions
from mofin.cli.options.costs import PANEL, CostOptions
from mofin.cli.options.data import DataOptions
from mofin.cli.options.estimates import EstimateOptions
from mofin.cli.options.forecast import ForecastOptions
from mofin.cli.options.parsing import parse_holdout
from mofin.cli.options.search import SearchOptions
from mofin.cli.options.side_files import read_side_file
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
    costs: CostOptions,
    row: Row = None,
    cost_bps: Annotated[
        float, typer.Option(help="All of the cost of trading, for net_return or a forecast.")
    ] = _COST_BPS,
    capital: Annotated[
        float, option(PANEL, "MONEY", "The account's value, on which --impact depends.")
    ] = 1e6,
    holdings: CurrentWeights = None,
    holdout: Holdout = None,
    stability: Annotated[
        bool,
        typer.Option("--stability", help="Refit on resampled returns, for ranges of the weights."),
    ] = False,
    seed: Seed = 0,
) -> None:
    """Find the best trade-offs between objectives, and choose one portfolio."""
    from mofin.market import read_column
    from mofin.pareto import PORTFOLIO, axes_of
    from mofin.portfolio import Mandate

    # Mistakes in the arguments are reported before anything is downloaded or searched.
    checks.number("--cost-bps", cost_bps, 0)
    has_own_rates = costs.commission_bps or costs.slippage_bps or costs.no_costs
    if "cost_bps" in invocation.typed and has_own_rates:
        raise ValueError(
            "--cost-bps is all of the cost, so it takes no --commission-bps, --slippage-bps or "
            "--no-costs."
        )
    if "capital" in invocation.typed and not costs.impact:
        raise ValueError("A frontier is of weights, so --capital needs --impact.")
    is_flat = cost_bps != _COST_BPS or costs == CostOptions()
    planned = costs.costs(mofin.Costs(0, cost_bps) if is_flat else None)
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
    if cost_bps != _COST_BPS and not mandate.reads_trade_costs:
        raise ValueError("--cost-bps needs --forecast, or net_return with no rate of its own.")
    if stability and mandate.forecast is not None:
        raise ValueError("--stability resamples past returns, so it cannot judge a --forecast.")
    row_choice.rule_on(axes_of(mandate.objectives), PORTFOLIO)
    if mandate.needs_holdings and holdings is None:
        raise ValueError("Turnover and net_return start from current weights: give --holdings.")
    keywords["holdings"] = None if holdings is None else read_side_file(read_column, holdings)
    keywords["holdout"] = None if holdout is None else parse_holdout(holdout)

    market = data.market(sources)
    with working("Finding the frontier"):
        front = mofin.frontier(market, costs=planned, capital=capital, seed=seed, **keywords)
    if stability:
        with working("Refitting on resampled returns"):
            _ = front.ranges
    report_front(invocation, market, front, row_choice, row_choice.rule_for(front))
