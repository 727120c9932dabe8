"""`mofin pairs search`."""

from typing import Annotated

import mofin
from mofin.cli.invocation import Invocation, command
from mofin.cli.options.baskets import (
    DEFAULT_OBJECTIVES,
    PANEL,
    BasketOptions,
    CostBps,
    MaxNet,
    MinWeight,
    Objectives,
)
from mofin.cli.options.common import Seed, Sources, option
from mofin.cli.options.data import DataOptions
from mofin.cli.output.fronts import report_baskets
from mofin.cli.output.terminal import working


@command
def search(
    sources: Sources,
    invocation: Invocation,
    data: DataOptions,
    baskets: BasketOptions,
    objectives: Objectives = DEFAULT_OBJECTIVES,
    min_weight: MinWeight = 0.05,
    max_net: MaxNet = 0.5,
    cointegrated: Annotated[bool, option(PANEL, None, "Require an adf_margin below 0.")] = True,
    cost_bps: CostBps = 5.0,
    points: Annotated[int, option(PANEL, "N", "The most baskets to find.")] = 100,
    seed: Seed = 0,
) -> None:
    """Find the best trade-offs among baskets, in sample."""
    costs = mofin.Costs(0, cost_bps)
    basket_rules = baskets.keywords()
    market = data.market(sources)
    with working("Searching"):
        front = mofin.pairs.search(
            market,
            objectives=objectives,
            points=points,
            min_weight=min_weight,
            max_net=max_net,
            cointegrated=cointegrated,
            costs=costs,
            seed=seed,
            **basket_rules,
        )
    report_baskets(invocation, market, front)
