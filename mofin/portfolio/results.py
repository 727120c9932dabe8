"""Turn solved weights into a Front, with the baselines and facts that its page shows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, Indices, counted, listing
from mofin.market import period_label
from mofin.objectives import BaseObjective, Batch, OverHorizon, Sample, get_objective, score
from mofin.pareto import Front, axes_of, non_dominated
from mofin.portfolio.mandate import Mandate, Problem
from mofin.portfolio.optimizers.dispatch import Solved
from mofin.reporting import SMALLEST_SHOWN

EQUAL_WEIGHT, HOLDINGS = "equal weight", "current holdings"


def portfolio_front(
    mandate: Mandate, problem: Problem, solved: Solved, later: Sample | None = None
) -> Front:
    """Score the weights, and order them by the first objective."""
    objectives, sample, region, limits = problem
    size = len(sample.tickers)
    baselines = {EQUAL_WEIGHT: np.full(size, (1 if region.spare else region.budget) / size)}
    if sample.holdings is not None:
        baselines[HOLDINGS] = sample.holdings
    count = len(solved.weights)
    batch = Batch(sample, np.vstack([solved.weights, *baselines.values()]))
    scores, assets = score(objectives, batch), score(objectives, _SingleAssets(sample))
    if not count:  # the baselines' scores show which objective is undefined
        raise DataError(_undefined(objectives, scores))
    rows = best_rows(objectives, scores[:count])
    weights, names = solved.weights[rows], pd.Index([objective.name for objective in objectives])
    given, details = sample.history is None, details_of(weights)
    extras = [limit.objective for limit in limits] + [get_objective("turnover")] * (
        HOLDINGS in baselines
    )

    def returns(part: Floats, columns: list[str] | None = None) -> pd.DataFrame:
        return pd.DataFrame(part.T, index=sample.dates, columns=columns, copy=False)

    front = Front(
        pd.DataFrame(scores[rows], columns=names),
        pd.DataFrame(weights, columns=sample.tickers, copy=False),
        [axis._replace(unit="as given") if given else axis for axis in axes_of(objectives)],
        details=pd.DataFrame(
            {x.name: x.value(batch)[rows] for x in extras if x.name not in names} | details
        ),
        exact=solved.exact,
        baselines=pd.DataFrame(scores[count:], index=list(baselines), columns=names),
        components=pd.DataFrame(assets, index=sample.tickers, columns=names),
        returns=None if given else returns(batch.series.take(rows, axis=0)),
        baseline_returns=None if given else returns(batch.series[count:], list(baselines)),
        kind="portfolio",
        facts=facts_of(mandate, sample, solved),
        notes=[*sample.notes, *([] if given else _cautions(sample, later))],
    )
    front.notes += mandate.estimates.cautions(mandate.measured, given)
    if mandate.horizon > 1:
        front.notes += _on_horizon(mandate, sample)
    if HOLDINGS in baselines and abs((held := baselines[HOLDINGS].sum()) - 1) > 0.005:
        front.notes.append(
            f"The current holdings among these assets sum to {held:.1%}. The rest is scored as "
            f"cash{'' if sample.cash_rate else ' that earns nothing'}."
        )
    if loose := mandate.constraints.ungrouped(sample.tickers):
        front.notes.append(f"In no group, and so under no group limit: {listing(loose)}.")
    if (gross := details["gross_exposure"].max()) > 1 + 1e-6:
        front.notes.append(f"Long plus short positions reach {gross:.2f} times the capital.")
    if not given and (ruined := int((batch.series.min(axis=1)[rows] <= -1).sum())):
        front.notes.append(f"{ruined} of these portfolios would have lost everything in one bar.")
    if region.spare:
        front.tables["knees"] = _knees(front)
        front.notes.append("Rebalancing every bar hides margin calls, which a backtest would show.")
    if later is not None:
        _score_holdout(front, objectives, later, baselines)
    return front


def best_rows(objectives: Sequence[BaseObjective], scores: Floats) -> Indices:
    """The undominated rows, in order of the first objective."""
    (rows,) = non_dominated(_rounded(scores) * [o.sign for o in objectives]).nonzero()
    if not len(rows):
        raise DataError(_undefined(objectives, scores))
    return rows[np.argsort(scores[rows, 0], kind="stable")]


def details_of(weights: Floats) -> dict[str, np.ndarray]:
    """What every front of portfolios says of each."""
    return {
        "assets": (np.abs(weights) >= SMALLEST_SHOWN).sum(axis=1),
        "largest_weight": weights.max(axis=1),
        "gross_exposure": np.abs(weights).sum(axis=1),
    }


def facts_of(mandate: Mandate, sample: Sample, solved: Solved) -> dict[str, str]:
    """How a front was made."""
    facts = {"Data": _describe(sample), "Constraints": mandate.describe()}
    if mandate.forecast is None:
        facts["Estimates"] = mandate.estimates.describe(sample.history is None)
    else:
        facts["Forecast"] = mandate.forecast.describe()
    if mandate.forecast or mandate.constraints.margin:
        facts["Costs"] = mandate.costs.describe()
    if mandate.horizon > 1:
        facts["Horizon"] = counted(mandate.horizon, "bar")
    if "risk_free" in mandate.needs:
        facts["Risk-free rate"] = f"{sample.risk_free:.2%}"
    if "benchmark" in mandate.needs:
        facts["Benchmark"] = sample.benchmark_name
    proof = "every point is a proven optimum" if solved.exact else "not proven optimal"
    return facts | {"Method": f"{solved.method}; {proof}"}


def _knees(front: Front) -> dict[str, Any]:
    has_risk = "min" in front.directions.values()
    rows = front.knees().index if has_risk else pd.Index([front.choose().name])
    table = front.scores.join(front.details[["gross_exposure", "margin_use"]]).loc[rows]
    return {
        "table": table.reset_index(names="#"),
        "units": {axis.name: axis.unit for axis in front.objectives} | {"margin_use": "fraction"},
        "caption": "One for each third of the last risk. Choose one as knee:1/3, and so on.",
    }


def _score_holdout(
    front: Front, objectives: Sequence[BaseObjective], later: Sample, baselines: dict[str, Floats]
) -> None:
    batch = Batch(later, np.vstack([front.solutions.to_numpy(), *baselines.values()]))
    scores = pd.DataFrame(score(objectives, batch), columns=front.scores.columns)
    returns, count = pd.DataFrame(batch.series.T, later.dates), len(front)
    front.holdout = scores.iloc[:count]
    front.holdout_baselines = scores.iloc[count:].set_axis(list(baselines))
    front.holdout_returns = returns.set_axis([*map(str, range(count)), *baselines], axis=1)
    front.facts["Holdout"] = _describe(later).partition(", ")[2]
    front.notes += [f"Holdout: {note}" for note in later.notes]


class _SingleAssets(Batch):
    """Each asset alone, without multiplying the returns by an identity matrix."""

    def __init__(self, sample: Sample) -> None:
        super().__init__(sample, np.eye(len(sample.tickers)))
        self.mean = sample.mean
        if sample.history is None:
            self.covariances = sample.covariance
        else:
            self.series, self.centred = sample.history.T, sample.centred.T

    def _on(self, sample: Sample) -> Batch:
        return _SingleAssets(sample)


def _rounded(scores: Floats) -> Floats:
    """Scores to twelve digits, so that rounding error is not taken for a trade-off."""
    mantissas, exponents = np.frexp(scores)
    return np.asarray(np.ldexp(np.round(mantissas * 2.0**40), exponents - 40))


def _describe(sample: Sample) -> str:
    assets = counted(len(sample.tickers), "asset")
    if sample.dates is None:
        return f"{assets}, with means and covariance as given"
    return (
        f"{assets}, {counted(len(sample.dates), 'return')} from {period_label(sample.dates)}, "
        f"{round(sample.periods_per_year, 1):,.10g} bars a year"
    )


def _cautions(sample: Sample, later: Sample | None) -> list[str]:
    cautions = [
        "In sample: the same bars chose these portfolios and scored them, rebalanced every bar at "
        "no trading cost. "
        + (
            "Expect worse on later bars, above all for return."
            if later is None
            else "Only the holdout scores come from later bars, which the fit never saw."
        )
    ]
    bars, assets = sample.returns.shape
    if bars < 2 * assets:
        cautions.append(f"{bars} returns are too few for {assets} assets: risk is far understated.")
    return cautions


def _on_horizon(mandate: Mandate, sample: Sample) -> list[str]:
    if not any(isinstance(objective, OverHorizon) for objective in mandate.measured):
        return ["None of these objectives depends on the horizon."]
    overlap = (
        f"Returns over {mandate.horizon} bars overlap: there are only "
        f"{len(sample.returns) // mandate.horizon:,} separate ones, so tails rest on few events."
    )
    stated = "The estimates give one bar's covariance, so variance does not depend on the horizon."
    return [overlap] + [stated] * (sample.stated_covariance is not None)


def _undefined(objectives: Sequence[BaseObjective], scores: Floats) -> str:
    never = [o.name for o, x in zip(objectives, scores.T, strict=True) if not np.isfinite(x).all()]
    return (
        f"No allowed portfolio has a finite {listing(never or (o.name for o in objectives))}. "
        "Your own function may give NaN; ratios and shape are undefined where there is no risk."
    )
