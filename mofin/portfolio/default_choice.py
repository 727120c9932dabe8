"""How a frontier of portfolios is chosen from when no rule is given."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mofin.core import Floats, Note, NoteKind, listing
from mofin.objectives import BaseObjective, Batch, Need, Sample
from mofin.pareto import BALANCED
from mofin.portfolio.estimation.estimates import ESTIMATES, Estimates
from mofin.portfolio.estimation.prior import balanced_aversion
from mofin.portfolio.mandate import Mandate

_OF_RETURNS_ALONE = frozenset({Need.HISTORY, Need.RISK_FREE})


def default_rule(mandate: Mandate) -> str:
    """Return "balanced", or "knee" for a front on which that would ignore what was asked for.

    Balanced guards against a bet on past winners. A front of an ESG score against volatility makes
    no such bet, and the rule would only ignore the score. A path on a forecast makes none either,
    and the rule would ignore its later steps and the cost of its trades.

    Args:
        mandate: What the frontier is for.
    """
    objectives = mandate.objectives
    is_about_return_and_risk = any(map(_rewards_return, objectives)) or not _unweighed(objectives)
    return BALANCED if is_about_return_and_risk and mandate.forecast is None else "knee"


def notes_on_choice(mandate: Mandate) -> list[str]:
    """Return a note that names any objectives which the default rule does not weigh.

    Args:
        mandate: What the frontier is for.
    """
    names = _unweighed(mandate.objectives)
    if not names or default_rule(mandate) != BALANCED:
        return []
    text = (
        f"The default rule, {BALANCED}, weighs expected return against variance. For "
        f"{listing(names)} to count in the choice, give a limit, a preference or another rule."
    )
    return [Note(text, NoteKind.METHOD)]


def looking_forward(estimates: Estimates) -> Estimates:
    """Return estimates in which whatever was left to plain history is forward-looking.

    They are the same object if nothing was. Means, views and a covariance that the user stated, and
    estimators that they picked, stay as they are.

    Args:
        estimates: A frontier's own.
    """
    plain = Estimates()
    changes = {
        keyword: forward
        for keyword, forward in ESTIMATES["forward"].items()
        if _is_named(getattr(estimates, keyword), getattr(plain, keyword))
    }
    if estimates.mean is None and (estimates.views or estimates.market_weights is not None):
        del changes["mean"]  # these imply an equilibrium
    elif _is_named(estimates.mean, "sample"):
        changes["mean"] = ESTIMATES["forward"]["mean"]
    return replace(estimates, **changes) if changes else estimates


def balanced_utilities(sample: Sample, weights: Floats) -> Floats:
    """Return μᵀw − δ·wᵀΣw for a year, after interest on cash and debt: (portfolios,).

    Args:
        sample: The data, with forward estimates applied.
        weights: (portfolios, assets)
    """
    batch = Batch(sample, weights)
    utilities = batch.mean - balanced_aversion(sample) * batch.variance
    return np.asarray(utilities * sample.periods_per_year)


def _is_named(setting: object, name: str | None) -> bool:
    """A setting may be a table, which `==` would compare cell by cell."""
    return isinstance(setting, str | None) and setting == name


def _rewards_return(objective: BaseObjective) -> bool:
    reads_return = objective.reads_means or objective.reads_past_growth or objective.reads_assets
    is_liquidity = Need.TRADED_VALUE in objective.needs
    return reads_return and objective.direction == "max" and not is_liquidity


def _unweighed(objectives: Sequence[BaseObjective]) -> list[str]:
    """The names of the objectives that are neither a return nor a risk of the returns."""

    def is_weighed(objective: BaseObjective) -> bool:
        if objective.is_own_code or Need.TRADED_VALUE in objective.needs:
            return False
        is_of_returns = objective.needs <= _OF_RETURNS_ALONE or objective.reads_assets
        return is_of_returns or _rewards_return(objective)

    return [objective.name for objective in objectives if not is_weighed(objective)]
