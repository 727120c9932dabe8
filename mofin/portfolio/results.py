"""Solved weights as a Front, with the baselines and the details that its page shows."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from mofin.backtesting import EQUAL_WEIGHT
from mofin.core import DataError, Floats, Indices, groupings, listing
from mofin.objectives import FRACTION, BaseObjective, Batch, Sample, Turnover, Unit, score
from mofin.pareto import PORTFOLIO, ExtraTable, Front, Groupings, axes_of, non_dominated
from mofin.portfolio.constraints.feasible_set import FeasibleSet
from mofin.portfolio.constraints.margin_use import MarginUse
from mofin.portfolio.default_choice import default_rule
from mofin.portfolio.holdout import add_holdout
from mofin.portfolio.mandate import Mandate
from mofin.portfolio.problem import Problem, Solution
from mofin.portfolio.report import facts_of, notes_of
from mofin.reporting import SMALLEST_SHOWN

HOLDINGS = "current holdings"
BENCHMARK = "benchmark"
_PART_OF_BENCHMARK = "benchmark among these assets"
_WHOLE = 1 - 1e-9
_GROSS_EXPOSURE = "gross_exposure"
_UNIT_OF_MOMENTS = Unit("as given")
_COMPARED_BITS = 40  # about twelve digits


def portfolio_front(
    mandate: Mandate, problem: Problem, solution: Solution, holdout: Sample | None = None
) -> Front:
    """Return the solved portfolios with their scores, in order of the first objective.

    Args:
        mandate: What was asked for.
        problem: What was solved.
        solution: What was found.
        holdout: Later bars to score the same portfolios on.
    """
    objectives = problem.objectives
    sample = problem.sample
    names = _labels(objective.name for objective in objectives)
    baselines = baseline_weights(sample, problem.feasible_set)

    # One batch holds the solved portfolios, and after them the baselines.
    solved = len(solution.weights)
    batch = _SolvedAndBaselines(sample, solution.weights, list(baselines.values()))
    all_series = None
    if sample.scenarios is not None:  # a page shows what really happened
        real = _SolvedAndBaselines(sample.observed, solution.weights, list(baselines.values()))
        all_series = real.series
    elif sample.history is not None:
        all_series = batch.series  # which the scores reuse
    scores = score(objectives, batch)
    if not solved:  # the baselines' scores show which objective is undefined
        raise _undefined_error(objectives, scores)
    merits = problem.merits(solution.weights, scores[:solved])
    rows = efficient_rows(objectives, scores[:solved], merits)
    weights = solution.weights[rows]
    of_weights = weight_details(weights)
    details = _further_scores(problem, batch, rows)
    for name, column in of_weights.items():  # a user's limited objective keeps its own name
        details[f"portfolio_{name}" if name in details else name] = column

    axes = axes_of(objectives)
    returns = None
    baseline_returns = None
    worst_returns = None
    if all_series is None:
        axes = [axis._replace(unit=_UNIT_OF_MOMENTS) for axis in axes]
    else:
        series = all_series.take(rows, axis=0)
        returns = pd.DataFrame(series.T, sample.dates, copy=False)
        baseline_series = all_series[solved:]
        baseline_returns = pd.DataFrame(
            baseline_series.T, sample.dates, _labels(baselines), copy=False
        )
        worst_returns = series.min(axis=1)

    single_assets = score(objectives, _SingleAssets(sample))
    has_holdout = holdout is not None
    front = Front(
        pd.DataFrame(scores[rows], columns=names, copy=False),
        pd.DataFrame(weights, columns=sample.tickers, copy=False),
        axes,
        details=_table_of(details),
        exact=solution.exact,
        baselines=pd.DataFrame(
            scores[solved:], index=_labels(baselines), columns=names, copy=False
        ),
        components=pd.DataFrame(single_assets, index=sample.tickers, columns=names, copy=False),
        returns=returns,
        baseline_returns=baseline_returns,
        kind=PORTFOLIO,
        groups=groupings_of(mandate, sample.tickers),
        default_rule=default_rule(mandate),
        facts=facts_of(mandate, sample, solution),
        notes=notes_of(mandate, sample, of_weights[_GROSS_EXPOSURE], worst_returns, has_holdout),
    )
    front.rank_by(merits[rows])
    if mandate.constraints.margin is not None:
        front.tables["knees"] = _knees_table(front)
    if holdout is not None:
        add_holdout(front, objectives, holdout, baselines)
    return front


def efficient_rows(objectives: Sequence[BaseObjective], scores: Floats, merits: Floats) -> Indices:
    """Return the rows that no other dominates, in order of the first objective.

    Args:
        objectives: Those of the columns.
        scores: (portfolios, objectives)
        merits: What ranks the portfolios, from `Problem.merits`.

    Raises:
        DataError: If no row has all of its scores.
    """
    losses = _rounded(merits) * [objective.sign for objective in objectives]
    (rows,) = non_dominated(losses).nonzero()
    if not len(rows):
        raise _undefined_error(objectives, scores)
    return rows[np.argsort(scores[rows, 0], kind="stable")]


def weight_details(weights: Floats) -> dict[str, np.ndarray]:
    """Return the columns of details that every front of portfolios has.

    Args:
        weights: (portfolios, assets)
    """
    return {
        "assets": (np.abs(weights) >= SMALLEST_SHOWN).sum(axis=1),
        "largest_weight": weights.max(axis=1),
        _GROSS_EXPOSURE: np.abs(weights).sum(axis=1),
    }


def baseline_weights(sample: Sample, feasible_set: FeasibleSet) -> dict[str, Floats]:
    """Return equal weight, any benchmark weights and any holdings, by name. Each is (assets,).

    Args:
        sample: The assets, with the benchmark and the account.
        feasible_set: Equal weight invests its budget.
    """
    assets = len(sample.tickers)
    invested = feasible_set.budget if feasible_set.has_fixed_budget else 1
    baselines = {EQUAL_WEIGHT: np.full(assets, invested / assets)}
    weights = sample.benchmark_weights
    if weights is not None and (share := weights.sum()) > 0:
        baselines[BENCHMARK if share > _WHOLE else _PART_OF_BENCHMARK] = weights / share
    if sample.holdings is not None:
        baselines[HOLDINGS] = sample.holdings
    return baselines


def groupings_of(mandate: Mandate, tickers: pd.Index) -> Groupings:
    """Return each ticker's group by grouping, as the constraints give them.

    Args:
        mandate: What was asked for.
        tickers: The assets of a front.
    """
    groups = mandate.constraints.for_tickers(tickers).groups
    return {} if groups is None else groupings(groups)


def _labels(names: Iterable[str]) -> pd.Index:
    """Return an index of names. Building one of text takes as long as solving several points."""
    return _shared_labels(tuple(names)).view()


@lru_cache
def _shared_labels(names: tuple[str, ...]) -> pd.Index:
    return pd.Index(names)


def _table_of(columns: dict[str, np.ndarray]) -> pd.DataFrame:
    table = pd.DataFrame(dict(enumerate(columns.values())), copy=False)
    table.columns = _labels(columns)
    return table


def _further_scores(problem: Problem, batch: Batch, rows: Indices) -> dict[str, np.ndarray]:
    """Return the scores of limited objectives, and turnover, unless a column has that name."""
    further = [limit.objective for limit in problem.limits]
    if problem.sample.holdings is not None:
        further.append(Turnover())
    columns = {objective.name for objective in problem.objectives}
    return {each.name: each.value(batch)[rows] for each in further if each.name not in columns}


def _knees_table(front: Front) -> ExtraTable:
    has_risk = "min" in front.directions.values()
    rows = front.knees().index if has_risk else pd.Index([front.choose("knee").name])
    borrowing = [name for name in (_GROSS_EXPOSURE, MarginUse.name) if name not in front.scores]
    units = {axis.name: axis.unit for axis in front.objectives}
    units.setdefault(MarginUse.name, FRACTION)
    return ExtraTable(
        front.scores.join(front.details[borrowing]).loc[rows].reset_index(names="#"),
        units=units,
        caption="One for each third of the last risk. Choose one as knee:1/3, and so on.",
    )


class _SolvedAndBaselines(Batch):
    """A front's portfolios, which together hold few of the assets, and then its baselines."""

    def __init__(self, sample: Sample, solved: Floats, baselines: list[Floats]) -> None:
        super().__init__(sample, np.vstack([solved, *baselines]))
        self._solved = solved

    def _weighted_returns(self) -> Floats:
        returns = self.sample.returns.T
        count = len(self._solved)
        held = np.flatnonzero(self._solved.any(axis=0))
        series = np.empty((len(self.weights), returns.shape[1]))
        np.matmul(self._solved[:, held], returns[held], out=series[:count])
        np.matmul(self.weights[count:], returns, out=series[count:])
        return series


class _SingleAssets(Batch):
    """Each asset alone, without multiplying the returns by an identity matrix."""

    def __init__(self, sample: Sample) -> None:
        # An identity matrix that takes no room: each row is a window on the same lone 1.
        assets = len(sample.tickers)
        lone_one = np.zeros(2 * assets - 1)
        lone_one[assets - 1] = 1
        step = lone_one.itemsize
        windows = np.ndarray((assets, assets), float, lone_one, (assets - 1) * step, (-step, step))
        windows.flags.writeable = False
        super().__init__(sample, windows)
        self.mean = sample.mean

    @cached_property
    def variance(self) -> Floats:
        if self.sample.has_stated_risk:
            return self.sample.risk_model.diagonal()
        return super().variance

    @cached_property
    def active_variance(self) -> Floats:
        assert self.sample.active_risk is not None
        centre = self.sample.active_risk.centre
        with_centre = self.sample.risk_model @ centre
        return np.asarray((self.variance - 2 * with_centre + centre @ with_centre).clip(min=0))

    @cached_property
    def covariances(self) -> Floats:
        return self.sample.covariance

    @cached_property
    def series(self) -> Floats:
        return self.sample.returns.T

    @cached_property
    def centred(self) -> Floats:
        return self.sample.centred.T

    def on_sample(self, sample: Sample) -> Batch:
        return _SingleAssets(sample)


def _rounded(scores: Floats) -> Floats:
    """Drop the last bits, so that rounding error is not taken for a trade-off."""
    mantissas, exponents = np.frexp(scores)
    kept = np.round(mantissas * 2.0**_COMPARED_BITS)
    return np.asarray(np.ldexp(kept, exponents - _COMPARED_BITS))


def _undefined_error(objectives: Sequence[BaseObjective], scores: Floats) -> DataError:
    names = [objective.name for objective in objectives]
    columns = zip(names, scores.T, strict=True)
    undefined = [name for name, column in columns if not np.isfinite(column).all()]
    return DataError(
        f"No allowed portfolio has a finite {listing(undefined or names)}. "
        "Your own function may give NaN; ratios and shape are undefined where there is no risk."
    )
