"""The optimizers by name."""

from collections.abc import Mapping

from mofin.core import checks, listing
from mofin.portfolio.optimizers.named.base import Optimizer
from mofin.portfolio.optimizers.named.hierarchical import HierarchicalRiskParity
from mofin.portfolio.optimizers.named.mean_variance import (
    MaxDiversification,
    MaxSharpe,
    MinVolatility,
)
from mofin.portfolio.optimizers.named.own import OptimizerFunction, OwnOptimizer
from mofin.portfolio.optimizers.named.risk_parity import RiskParity

OptimizerLike = str | Optimizer | OptimizerFunction

OPTIMIZERS: Mapping[str, Optimizer] = {
    optimizer.name: optimizer
    for optimizer in (
        MaxSharpe(),
        MinVolatility(),
        RiskParity(),
        HierarchicalRiskParity(),
        MaxDiversification(),
    )
}


def get_optimizer(given: OptimizerLike, **settings: object) -> Optimizer:
    """Return the optimizer that a user asked for.

    Args:
        given: A name in `OPTIMIZERS`; an `Optimizer`, such as `RiskParity(budgets)`; or a function
            from `OptimizerInputs` to weights.
        settings: Keywords of a named one, such as `linkage`. None stands for its default.
    """
    settings = {keyword: value for keyword, value in settings.items() if value is not None}
    if isinstance(given, str):
        named = OPTIMIZERS[checks.one_of("optimizer", given, OPTIMIZERS)]
        if unknown := [keyword for keyword in settings if keyword not in named.get_params()]:
            raise ValueError(f"{named.name} takes no {listing(unknown)}.")
        return type(named)(**settings)
    if settings:
        raise ValueError(f"{listing(settings)} goes with an optimizer's name, not with an object.")
    if isinstance(given, Optimizer):
        return given
    if isinstance(given, type) or not callable(given):
        raise TypeError(
            f"The optimizer must be {listing(OPTIMIZERS)}, an object such as RiskParity(), or a "
            f"function, not {given!r}."
        )
    return OwnOptimizer(given)
