"""Where a portfolio's risk comes from, as tables of text."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.core import Floats, and_listing, counted
from mofin.objectives import NO_RISK, Sample
from mofin.pareto.data import FrontData
from mofin.pareto.risk.contributions import SPECIFIC, asset_variances, factor_variances
from mofin.pareto.risk.lines import REST_OF_BENCHMARK, group_members, percent_text, totalled_table
from mofin.reporting import Table

_MOST_LINES = 12
_MOST_IN_A_SENTENCE = 3
_MEANINGS = {
    "Exposure": "How far the portfolio moves when the factor moves by 1.",
    "Share of tracking error": "Its part of the risk of straying from the benchmark.",
    "Adds to volatility": "Its part of the yearly volatility. The parts add up to the whole.",
    "Share of risk": "That part as a share of the whole. A hedge has a share below zero.",
}


class _Split(NamedTuple):
    """All of a front's portfolios, split one way. The arrays are (portfolios, names)."""

    by: str
    names: list[str]
    sizes: Floats
    variances: Floats
    active_variances: Floats | None


def risk_table(contributions: pd.DataFrame, most: int = _MOST_LINES) -> Table:
    """Return the largest parts of a portfolio's risk, with the others added up, and the total.

    Args:
        contributions: What `Front.risk_contributions` gave.
        most: How many assets, groups or factors to show.
    """
    caption = "Contributions add up to the annual volatility"
    if "active_contribution" in contributions:
        caption += ", and active ones to the tracking error"
    title = f"Risk of portfolio {contributions.attrs['row']} by {contributions.attrs['by']}"
    always_shown = contributions.index[contributions.index.isin([SPECIFIC, REST_OF_BENCHMARK])]
    sizes = [name for name in ("exposure", "active_exposure") if name in contributions]
    return totalled_table(contributions, title, f"{caption}.", most, always_shown, plain=sizes)


def risk_finding(contributions: pd.DataFrame) -> str:
    """Return a portfolio's volatility and what adds most to it, in a sentence or two.

    Args:
        contributions: What `Front.risk_contributions` gave.
    """
    parts = contributions["contribution"]
    volatility = parts.sum()
    text = f"Portfolio {contributions.attrs['row']} has a volatility of {volatility:.1%} a year."
    if volatility <= NO_RISK:
        return text
    shares = (parts / volatility).nlargest(_MOST_IN_A_SENTENCE)
    largest = [f"{name} ({share:.0%})" for name, share in shares.items() if share > 0]
    return f"{text} The most comes from {and_listing(largest)}."


def risk_breakdowns(front: FrontData) -> list[list[Table]]:
    """Return a table for each portfolio, for each way to split risk: by asset, group and factor.

    Args:
        front: Any front. Only portfolios that keep their covariance have any.
    """
    if not front.kind.holds_weights or front.rescoring is None:
        return []
    sample = front.rescoring.risk_sample
    weights = front.solutions.to_numpy(float)
    gaps = None
    if sample.active_risk is not None and sample.benchmark_weights is not None:
        gaps = weights - sample.active_risk.centre

    variances = asset_variances(sample, weights)
    active = None if gaps is None else asset_variances(sample, gaps)
    splits = [_Split("asset", sample.tickers.tolist(), weights, variances, active)]
    for by, group_of in front.groups.items():
        if sample.tickers.isin(list(group_of)).any():
            members = group_members(sample.tickers, group_of)
            cells = members.to_numpy()
            of_groups = None if active is None else active @ cells
            names = members.columns.tolist()
            splits.append(_Split(by, names, weights @ cells, variances @ cells, of_groups))
    if (model := sample.factor_model) is not None:
        of_factors = None if gaps is None else factor_variances(model, gaps)[1]
        names = [*model.names, SPECIFIC]
        splits.append(_Split("factor", names, *factor_variances(model, weights), of_factors))
    return [[_breakdown(sample, split, row) for row in range(len(front))] for split in splits]


def _breakdown(sample: Sample, split: _Split, row: int) -> Table:
    is_by_factor = split.by == "factor"
    variances = split.variances[row]
    shares = _shares(variances)
    volatility = np.sqrt(max(variances.sum(), 0) * sample.periods_per_year)
    columns = {"Exposure" if is_by_factor else "Weight": split.sizes[row]}
    importance = np.abs(shares)
    if split.active_variances is not None and sample.active_risk is not None:
        active = split.active_variances[row]
        columns["Share of tracking error"] = _shares(active, sample.active_risk.unexplained)
        importance += np.abs(columns["Share of tracking error"])
    columns |= {"Adds to volatility": shares * volatility, "Share of risk": shares}

    values = np.column_stack(list(columns.values()))
    order = np.argsort(-importance, kind="stable")
    order = order[importance[order] > 0]
    named = _MOST_LINES if len(order) > _MOST_LINES + 1 else len(order)
    lines = [(split.names[line], values[line]) for line in order[:named]]
    if len(rest := order[named:]):
        lines.append((counted(len(rest), "other"), values[rest].sum(axis=0)))
    lines.append(("total", values.sum(axis=0)))
    cells = []
    for name, line in lines:
        size, *parts = line.tolist()
        size_text = f"{size:z.2f}" if is_by_factor and not np.isnan(size) else percent_text(size)
        cells.append([str(name), size_text, *map(percent_text, parts)])
    return Table(
        f"Where its risk comes from, by {split.by}",
        ["", *columns],
        cells,
        "Of the portfolio that is picked, under the covariance that the frontier was found with.",
        terms={label: _MEANINGS[label] for label in columns if label in _MEANINGS},
    )


def _shares(variances: Floats, unexplained: float = 0.0) -> Floats:
    total = variances.sum() + unexplained
    return np.asarray(variances / total if total > NO_RISK**2 else variances * 0)
