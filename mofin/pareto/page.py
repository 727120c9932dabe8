"""A Front as a figure, a table and a page."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mofin.core import InfeasibleError, counted, evenly_spaced
from mofin.pareto.front import Front
from mofin.reporting import (
    Chart,
    Dimension,
    Explorer,
    Facts,
    Figure,
    Notes,
    Page,
    Table,
    Tradeoffs,
    format_value,
    largest_weights,
    series,
    style,
    table_of,
    unit_label,
)

_MOST_CURVE_VALUES = 100_000
_UNSTABLE = 0.25
_WORTH_SHOWING = 0.005  # the range of an asset that is not held
_TESTS = ("q_value", "search_p_value", "significant", "deflated_sharpe")
_SETTINGS = {"agent": "preference"}
_WEIGHTED_KINDS = ("portfolio", "basket")


def front_figure(front: Front) -> Figure:
    """The trade-offs, with the knee marked."""
    return _tradeoffs(front).figure(_position(front, None))


def front_page(front: Front, chosen: pd.Series | None = None) -> Page:
    """The page, opened on the chosen solution or else on the knee."""
    definitions = Table(
        "Objectives",
        ["objective", "aim", "unit", "definition"],
        [[a.name, a.direction, unit_label(a.unit), a.definition] for a in front.objectives],
        words=range(4),
    )
    size = counted(len(front), front.kind)
    explorer = [_explorer(front, chosen)] if len(front) else []
    return Page(
        f"Selection of {size}"
        if "significant" in front.details
        else f"{'Front' if front.kind == 'setting' else 'Efficient frontier'} of {size}",
        " · ".join(front.directions),
        [Facts(front.facts), Notes(front.notes), *explorer, *extra_tables(front), definitions],
    )


def extra_tables(front: Front) -> list[Table]:
    """Those that its producer added."""
    return [
        table_of(part["table"], name.capitalize(), part["units"], part["caption"])
        for name, part in front.tables.items()
    ]


def evenly_spaced_rows(front: Front, most: int) -> list[int]:
    """The positions of at most this many rows, evenly spaced."""
    return evenly_spaced(len(front), most)


def front_table(
    front: Front, rows: Sequence[int], title: str = "", most_parts: int = 4, holdout: bool = True
) -> Table:
    """The scores of the solutions at these positions, any test of them, and their main parts."""
    later = front.holdout if holdout else None
    tests = {name: front.details[name].tolist() for name in _TESTS if name in front.details}
    cells = [
        [
            str(front.scores.index[row]),
            *scores_text(front, front.scores.iloc[row]),
            *([] if later is None else scores_text(front, later.iloc[row])),
            *(
                format_value(x[row], "fraction" * (name == "deflated_sharpe"))
                for name, x in tests.items()
            ),
            ", ".join(f"{name} {text}" for name, _, text in solution_parts(front, row, most_parts)),
        ]
        for row in rows
    ]
    header = [
        "#",
        *front.directions,
        *(f"{front.stretches[1]} {name}" for name in front.directions if later is not None),
    ]
    header += [
        *tests,
        "largest weights" if _weighted(front) else _SETTINGS.get(front.kind, front.kind),
    ]
    return Table(title, header, cells, words=(0, len(header) - 1))


def baseline_rows(front: Front) -> list[list[str]]:
    """The baselines, as further rows of `front_table`."""
    rows, tests = [], ["" for name in _TESTS if name in front.details]
    for name, scores in _or_empty(front, front.baselines).iterrows():
        later = (
            []
            if front.holdout_baselines is None
            else scores_text(front, front.holdout_baselines.loc[[name]].iloc[0])
        )
        rows.append(["", *scores_text(front, scores), *later, *tests, str(name)])
    return rows


def scores_text(front: Front, scores: pd.Series) -> list[str]:
    """One row of scores, each in its unit."""
    return [
        format_value(x, axis.unit)
        for axis, x in zip(front.objectives, scores.tolist(), strict=True)
    ]


def solution_parts(front: Front, row: int, most: int) -> list[tuple[str, float | None, str]]:
    """The name, size and text of what one solution is made of."""
    solution = front.solutions.iloc[row]
    if front.kind == "agent":
        shares = [(str(name), x, f"{x:.0%}") for name, x in solution.to_dict().items()]
        seeds = front.details["seed"]
        return [*shares, *([("seed", None, str(seeds.iloc[row]))] if front.tables else [])]
    if not _weighted(front):
        return [
            (str(name), None, format_value(x)) for name, x in solution.iloc[:most].to_dict().items()
        ]
    return [
        (str(name), x, f"{x:.2%}") for name, x in largest_weights(solution, most).to_dict().items()
    ]


def stability_text(front: Front, row: int) -> str:
    """What resampling does to the solution at this position, if that is known."""
    if not (ranges := front.ranges):
        return ""
    tried = ranges["resamples"] + ranges["failed"]
    failures = f"{ranges['failed']} of {tried} resamples of the returns gave no frontier."
    if "moved" not in ranges:
        return f"Stability is unknown: {failures}"
    moved = ranges["moved"].loc[front.scores.index[row], "moved"]
    return (
        f"Refitted on {ranges['resamples']} resamples of the same returns, on average {moved:.0%} "
        f"of this {front.kind} is held differently."
        + (" Its weights owe much to chance." if moved >= _UNSTABLE else "")
        + (f" {failures}" if ranges["failed"] else "")
    )


def ranged_parts(front: Front, row: int) -> list[tuple[Any, ...]]:
    """Its `parts`, each followed by its low, its high and their text, if those are known."""
    if "low" not in front.ranges:
        return list(solution_parts(front, row, len(front.solutions.columns)))
    table = front.stability(front.scores.index[row])
    return [
        (str(name), x, f"{x:z.2%}", round(low, 4), round(high, 4), f"{low:z.0%} to {high:z.0%}")
        for name, (x, low, high) in zip(table.index, table.to_numpy().tolist(), strict=True)
        if f"{x:z.2%}" != "0.00%" or max(-low, high) >= _WORTH_SHOWING
    ]


def _weighted(front: Front) -> bool:
    return front.kind in _WEIGHTED_KINDS


def _name(front: Front, label: Hashable) -> str:
    return f"{front.kind.capitalize()} {label}"


def _position(front: Front, chosen: pd.Series | None) -> int:
    if not len(front):
        raise InfeasibleError("This front is empty, so there is nothing to show.")
    if not (chosen is None or isinstance(chosen, pd.Series)):
        raise TypeError("chosen must be a row of solutions, such as front.choose() gives.")
    return front.position_of(front.choose() if chosen is None else chosen)


def _or_empty(front: Front, table: pd.DataFrame | None) -> pd.DataFrame:
    return front.scores.iloc[:0] if table is None else table


def _tradeoffs(front: Front) -> Tradeoffs:
    def named(scores: pd.DataFrame) -> pd.DataFrame:
        return scores.rename(index=lambda label: _name(front, label))

    return Tradeoffs(
        [Dimension(axis.name, axis.direction, axis.unit) for axis in front.objectives],
        named(front.scores),
        _or_empty(front, front.baselines),
        _or_empty(front, front.components),
        joined=front.exact,
        later=None
        if front.holdout is None
        else (named(front.holdout), _or_empty(front, front.holdout_baselines)),
        others=(front.others, front.holdout_others),
        stretches=front.stretches,
    )


def _explorer(front: Front, chosen: pd.Series | None) -> Explorer:
    selected, tradeoffs = _position(front, chosen), _tradeoffs(front)
    table = front_table(front, range(len(front)), f"All {front.kind}s", most_parts=6)
    points: list[dict[str, Any]] = [
        {
            "name": _name(front, label),
            "highlight": tradeoffs.highlight(row),
            "scores": cells[1:-1],
            "parts": ranged_parts(front, row),
            "remark": stability_text(front, row),
        }
        for row, (label, cells) in enumerate(zip(front.scores.index, table.rows, strict=True))
    ]
    baselines = baseline_rows(front)
    title = "Weights" if _weighted(front) else _SETTINGS.get(front.kind, "settings").capitalize()
    return Explorer(
        Chart(
            "Trade-offs",
            tradeoffs.figure(selected),
            f"Click a point, or a row of the table below, to see that {front.kind}.",
        ),
        # Too many columns would push the weights off the page.
        front_table(front, range(len(front)), table.title, 6, holdout=False)
        if len(table.header) > 11
        else table,
        Table(
            "",
            ["", "selected", *(row[-1] for row in baselines)],
            [[name, "", *rest] for name, *rest in zip(table.header, *baselines, strict=True)][1:-1],
        ),
        points,
        selected,
        title + (", and the middle 80% of resamples" if "low" in front.ranges else ""),
        _history(front, points, selected),
    )


def _history(front: Front, points: list[dict[str, Any]], selected: int) -> Chart | None:
    """The chart of wealth, or of a basket's spread. Each point is given its own curve."""
    if front.returns is None:
        return None
    dates = int(np.clip(_MOST_CURVE_VALUES // len(front), 100, 1000))

    returns = pd.concat([front.returns, front.baseline_returns], axis=1)
    if front.holdout_returns is not None:
        returns = pd.concat([returns, front.holdout_returns.set_axis(returns.columns, axis=1)])
    if front.kind == "basket":
        curves = returns.cumsum()
        fitted = curves.iloc[: len(front.returns)]
        curves = series.evenly_thinned((curves - fitted.mean()) / fitted.std(), dates)
        title, figure = (
            "Spread",
            series.z_scores(curves.iloc[:, [selected]].set_axis(["selected"], axis=1), [2], dates),
        )
    else:
        curves = series.evenly_thinned((returns + 1).clip(lower=0).cumprod(), dates)
        others = curves.iloc[:, len(front) :]
        colours = [*style.OTHERS[: others.shape[1]], style.HIGHLIGHT]
        table = others.assign(selected=curves.iloc[:, selected])
        title, figure = (
            "Wealth",
            series.lines(table, colours, "growth of 1 (log scale)", **style.LOG_SCALE),
        )
    for point, (_, curve) in zip(points, curves.items(), strict=False):
        point["curve"] = style.numbers(curve, 5)
    if front.holdout_returns is None:
        return Chart(title, figure, "On the same bars as the scores.")
    series.shade(figure, front.returns.index[-1], returns.index[-1], front.stretches[1])
    return Chart(
        title, figure, f"The unshaded bars chose the {front.kind}s, and the shaded ones judge them."
    )
