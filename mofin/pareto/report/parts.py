"""What one solution is made of, and how firmly."""

from mofin.pareto.data import FrontData
from mofin.reporting import Part, PartRange

_UNSTABLE = 0.25  # the share of a portfolio that resamples hold differently
_WORTH_SHOWING = 0.005  # the range of an asset that is not held
_RANGE_DECIMALS = 4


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
    return ", ".join(f"{part.name} {part.text}" for part in parts)


def ranged_parts(front: FrontData, row: int) -> list[Part]:
    """Return all of a solution's parts, with their ranges under resampling if those are known.

    Args:
        front: The front.
        row: The solution's position.
    """
    if front.ranges is None or front.ranges.bands is None:
        return solution_parts(front, row)
    table = front.ranges.bands.around(front.solutions, front.scores.index[row])
    parts = []
    for ticker, (weight, low, high) in zip(table.index, table.to_numpy().tolist(), strict=True):
        is_held = round(100 * weight, 2) != 0
        if is_held or max(-low, high) >= _WORTH_SHOWING:
            spread = PartRange(
                low=round(low, _RANGE_DECIMALS),
                high=round(high, _RANGE_DECIMALS),
                text=f"{low:z.0%} to {high:z.0%}",
            )
            parts.append(Part(str(ticker), weight, f"{weight:z.2%}", spread))
    return parts


def stability_text(front: FrontData, row: int) -> str:
    """Return what resampling does to one solution, or "" if that is not measured.

    Args:
        front: The front.
        row: The solution's position.
    """
    ranges = front.ranges
    if ranges is None:
        return ""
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
