"""`mofin pairs select`."""

from typing import Annotated

import typer

import mofin
from mofin.cli.invocation import Invocation, command
from mofin.cli.options.baskets import (
    DEFAULT_OBJECTIVES,
    BasketOptions,
    CostBps,
    Count,
    MaxNet,
    MinWeight,
    Objectives,
)
from mofin.cli.options.common import Cluster, Seed, Sources, fraction_option
from mofin.cli.options.data import DataOptions
from mofin.cli.options.parsing import parse_holdout
from mofin.cli.output.fronts import report_baskets
from mofin.cli.output.terminal import shows_progress


@command
def select(
    sources: Sources,
    invocation: Invocation,
    data: DataOptions,
    baskets: BasketOptions,
    objectives: Objectives = DEFAULT_OBJECTIVES,
    count: Count = 10,
    min_weight: MinWeight = 0.05,
    max_net: MaxNet = 0.5,
    holdout: Annotated[
        str, typer.Option(metavar="SHARE|DATE", help="The last dates, kept for the test.")
    ] = "1/3",
    cost_bps: CostBps = 5.0,
    fdr: Annotated[float, fraction_option(None, "The false discovery rate.")] = 0.05,
    resamples: Annotated[int, typer.Option(help="Rerun the search on sign-flipped markets.")] = 0,
    jobs: Annotated[int, typer.Option(help="Processes for the reruns; -1 is every core.")] = 1,
    cluster: Cluster = None,
    seed: Seed = 0,
) -> None:
    """Pick baskets on the earlier dates, and test them on the later ones."""
    kept_out = parse_holdout(holdout)
    costs = mofin.Costs(0, cost_bps)
    basket_rules = baskets.keywords()
    market = data.market(sources)
    front = mofin.pairs.select(
        market,
        objectives=objectives,
        count=count,
        min_weight=min_weight,
        max_net=max_net,
        holdout=kept_out,
        costs=costs,
        fdr=fdr,
        resamples=resamples,
        seed=seed,
        n_jobs=jobs,
        progress=shows_progress(),
        **basket_rules,
    )
    report_baskets(invocation, market, front)
