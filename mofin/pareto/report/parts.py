"""What one solution is made of, and how firmly."""

import numpy as np

from mofin.core import counted
from mofin.pareto.data import FrontData
from mofin.pareto.kinds import PORTFOLIO
from mofin.pareto.ranges import NOT_ASKED_FOR, WeightBands, largest_first
from mofin.reporting import SMALLEST_SHOWN, Part, PartList, PartRange, term_for

_HOLDINGS_SUMMARY = "holding"  # a column of details
_UNSTABLE = 0.25  # the share of a portfolio that resamples hold differently
_WORTH_SHOWING = 0.02  # the range of an asset that is not held


def solution_parts(front: FrontData, row: int, most: int | None = None) -> list[Part]:
    """Return what one solution is made of.

    Args:
        front: The front.
        row: The solution's position.
        most: How many of its own parts are wanted at most. All unless given.
    """
    if most is None:
        most = len(front.solutions.columns)
    parts = front.kind.parts(front.solutions.iloc[row], most)
    if front.kind.holds_agents:  # a preference, whose parts are objectives
        terms = front.terms
        nouns = [(terms.get(part.name) or term_for(part.name)).noun for part in parts]
        parts = [part._replace(name=noun) for part, noun in zip(parts, nouns, strict=True)]
    for name in front.part_details:
        parts.append(Part(name, None, str(front.details[name].iloc[row])))
    return parts


def parts_text(front: FrontData, row: int, most: int | None = None) -> str:
    """Return what one solution is made of in a line, such as "KO 60.00%, PEP 40.00%".

    Args:
        front: The front.
        row: The solution's position.
        most: How many of its own parts to show at most. All unless given.
    """
    return joined_parts(solution_parts(front, row, most))


def joined_parts(parts: list[Part]) -> str:
    """Return some parts in a line.

    Args:
        parts: Those of one solution.
    """
    # "CVaR 95% 20%" could not be read.
    gap = ": " if any(part.name.endswith("%") for part in parts) else " "
    return ", ".join(f"{part.name}{gap}{part.text}" for part in parts)


def page_parts(front: FrontData, row: int, most: int | None = None) -> list[Part]:
    """Return `solution_parts`, without a summary of the holdings that a page shows in full.

    Args:
        front: The front.
        row: The solution's position.
        most: How many of its own parts are wanted at most. All unless given.
    """
    parts = solution_parts(front, row, most)
    if front.holdings is not None and _HOLDINGS_SUMMARY in front.part_details:
        return [part for part in parts if part.name != _HOLDINGS_SUMMARY]
    return parts


def holdings_text(front: FrontData, row: int, most: int) -> str:
    """Return what an agent or a setting held on average, in a line.

    Args:
        front: One with `holdings`.
        row: The solution's position.
        most: How many holdings to show at most.
    """
    return joined_parts(_holdings(front, row, most)) or "cash"


def part_lists(front: FrontData, row: int) -> list[PartList]:
    """Return all of a solution's parts, and what it held if those are not its weights.

    Args:
        front: The front.
        row: The solution's position.
    """
    title = front.kind.parts_title
    ranges = front.shown_ranges
    if ranges is None or ranges.bands is None:
        parts = page_parts(front, row)
        remark = ""
    else:
        parts = _ranged_weights(front, ranges.bands, row)
        remark = "A whisker spans the middle 80% of the weights that resampled returns give. "
    if front.kind.is_weighted:
        holdings = sum(abs(part.size or 0) >= SMALLEST_SHOWN for part in parts)
        title += f": {counted(holdings, 'holding')}"
    lists = [PartList(title, parts, remark + stability_text(front, row))]
    if front.holdings is not None:
        held = _holdings(front, row, len(front.holdings.columns))
        stretch = front.stretches[0 if front.holdout is None else 1]
        cash = 1 - front.holdings.iloc[row].sum()
        lists.append(PartList(f"Average holdings, {stretch}", held, f"Cash: {cash:z.0%}."))
    return lists


def _holdings(front: FrontData, row: int, most: int) -> list[Part]:
    assert front.holdings is not None
    return PORTFOLIO.parts(front.holdings.iloc[row], most)


def _ranged_weights(front: FrontData, bands: WeightBands, row: int) -> list[Part]:
    """From the largest weight down, and then the assets that only resamples hold."""
    sides = np.array([side.to_numpy()[row] for side in (front.solutions, bands.low, bands.high)])
    is_shown = (np.abs(sides[0]) >= SMALLEST_SHOWN) | (np.abs(sides).max(axis=0) >= _WORTH_SHOWING)
    order = largest_first(sides.T)
    order = order[is_shown[order]]
    tickers = front.solutions.columns[order].tolist()
    return [
        Part(
            str(ticker),
            weight,
            f"{weight:z.2%}",
            PartRange(round(low, 4), round(high, 4), f"{low:z.0%} to {high:z.0%}"),
        )
        for ticker, (weight, low, high) in zip(tickers, sides.T[order].tolist(), strict=True)
    ]


def stability_text(front: FrontData, row: int) -> str:
    """Return what resampling does to one solution, or "" if that cannot be measured.

    Args:
        front: The front.
        row: The solution's position.
    """
    ranges = front.shown_ranges
    if ranges is None:
        return NOT_ASKED_FOR if front.defers_ranges else ""
    tried = ranges.resamples + ranges.failed
    failures = f"{ranges.failed} of {tried} resamples of the returns gave no frontier."
    if ranges.bands is None:
        return f"Stability is unknown: {failures}"
    moved = ranges.bands.moved.loc[front.scores.index[row]]
    sentences = [
        f"Refitted on {ranges.resamples} resamples of the same returns, on average {moved:.0%} "
        f"of this {front.kind.noun} is held differently."
    ]
    if moved >= _UNSTABLE:
        sentences.append("Its weights owe much to chance.")
    if ranges.failed:
        sentences.append(failures)
    return " ".join(sentences)
