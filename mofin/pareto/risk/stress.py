"""What a portfolio would have lost in past periods, or would lose under shocks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from mofin.core import DataError, Note, NoteKind, PathLike, checks, listing
from mofin.market import Market, date_label
from mofin.objectives import FRACTION, Sample
from mofin.pareto.risk.lines import percent_text
from mofin.pareto.risk.scenarios import (
    ERROR,
    ESTIMATE,
    UNPRICED_RULES,
    Period,
    Shock,
    bars_of,
    replayed,
    replayed_with_estimates,
    shocked,
)
from mofin.reporting import (
    Block,
    Brief,
    Briefed,
    Notes,
    Page,
    SortableTable,
    Table,
    bars,
    plotted,
    sheet_of,
    write_report,
)

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Periods = Mapping[str, Period] | list[Period] | Period
Shocks = Mapping[str, Shock] | Shock

_WORST_SHOWN = 3
_LABELS = {
    "start": "Start",
    "end": "End",
    "return": "Total return",
    "max_drawdown": "Max drawdown",
    "benchmark": "Benchmark's return",
    "unpriced_weight": "Weight with no price",
}


@dataclass(frozen=True, eq=False, repr=False)
class Stress(Briefed):
    """What one portfolio makes in each scenario. A loss is a negative return.

    Attributes:
        table: A row per scenario, with its `return`. Past periods have their `start` and `end`,
            their `max_drawdown`, and the `unpriced_weight` that lacked a price in them. `benchmark`
            is the benchmark's return, where that is known.
        contributions: Scenarios by the tickers held. Each row adds up to that `return`.
        notes: What was assumed.
    """

    table: pd.DataFrame
    contributions: pd.DataFrame
    notes: list[str]

    def shown_table(self) -> Table:
        """Return the table as text, with the assets that lost most in each scenario."""
        shown = self.table.dropna(axis=1, how="all")
        if not self.table["unpriced_weight"].any():
            shown = shown.drop(columns="unpriced_weight", errors="ignore")
        rows = []
        for place, (name, *values) in enumerate(shown.itertuples()):
            parts = self.contributions.iloc[place]
            worst = parts[parts < 0].nsmallest(_WORST_SHOWN)
            losers = listing(f"{ticker} {percent_text(loss)}" for ticker, loss in worst.items())
            rows.append([str(name), *map(_cell, values), losers])
        header = ["", *(_LABELS[name] for name in shown.columns), "Largest losses"]
        caption = "Of the whole portfolio, before costs. Cash earns nothing."
        return Table("Stress", header, rows, caption, words=(0, len(header) - 1))

    def page(self) -> Page:
        """Return the page that `report` writes, as blocks."""
        blocks: list[Block] = [Notes(self.notes), self.shown_table()]
        return Page("Stress", listing(self.table.index), blocks, self._finding())

    def _finding(self) -> str:
        worst = self.table.iloc[self.table["return"].argmin()]
        scenario = f"In the scenario {worst.name}"
        if len(self.table) > 1:
            scenario = f"In the worst of {len(self.table)} scenarios, {worst.name},"
        outcome = "loses" if worst["return"] < 0 else "gains"
        text = f"{scenario} the portfolio {outcome} {abs(worst['return']):.1%}."
        if pd.notna(worst["benchmark"]):
            text += f" The benchmark returns {worst['benchmark']:z.1%}."
        return text

    def report(self, path: PathLike) -> Path:
        """Write one offline HTML page, or a workbook of its main tables.

        Args:
            path: An .html or .xlsx file. It may replace an earlier report, and nothing else.

        Returns:
            Its path.
        """
        return write_report(path, self.page, self._brief, self._sheets)

    def plot(self) -> "Figure":
        """Return a plotly figure of its return in each scenario, beside any benchmark's."""
        returns = self.table[["return", "benchmark"]].set_axis(["portfolio", "benchmark"], axis=1)
        return plotted(bars(returns.dropna(axis=1, how="all"), _LABELS["return"], FRACTION))

    def _brief(self) -> Brief:
        table = replace(self.shown_table(), title="")
        return Brief("Stress test", tables=[table], notes=self.notes)

    def _sheets(self) -> list[SortableTable]:
        table = self.table.dropna(axis=1, how="all").rename(columns=_LABELS)
        return [
            sheet_of("Scenarios", table, "Scenario", FRACTION),
            sheet_of("Contributions", self.contributions, "Scenario", FRACTION),
        ]


class _Outcome(NamedTuple):
    figures: dict[str, Any]
    returns: np.ndarray  # of each asset held
    notes: list[str]


def stress_test(
    weights: pd.Series,
    market: Market | None,
    make_sample: Callable[[], Sample],
    periods: Periods | None,
    shocks: Shocks | None,
    *,
    unpriced: str,
    spread: bool,
) -> Stress:
    """Return what some weights make in past periods and under shocks.

    Args:
        weights: By ticker.
        market: The prices of the periods.
        make_sample: Gives the assets with their covariance. It is called only if that is needed.
        periods: By name, in a list, or one alone.
        shocks: By name, or one alone.
        unpriced: One of UNPRICED_RULES.
        spread: Whether a shock carries to what it does not name.
    """
    unpriced = checks.one_of("unpriced", unpriced, UNPRICED_RULES)
    named_periods = _named_periods(periods)
    named_shocks = _named_shocks(shocks)
    if not named_periods and not named_shocks:
        raise ValueError('Give periods such as "2020-03", shocks such as {"AAPL": -0.2}, or both.')
    if repeated := named_periods.keys() & named_shocks.keys():
        raise ValueError(f"{listing(repeated)} names both a period and a shock.")
    held = weights[weights != 0]
    sample = cache(make_sample)

    outcomes = {}
    notes = []
    if named_periods:
        if market is None:
            raise DataError("Past periods need prices that span them: give a market.")
        notes.append("The weights are bought at a period's first close, and held to its last.")
        for name, period in named_periods.items():
            outcomes[name] = _in_period(
                name, held, market, bars_of(period, market), sample, unpriced
            )
    if named_shocks:
        text = "What a shock does not name stays still, but for loadings on a shocked factor."
        if spread:
            text = (
                "What a shock does not name moves as the estimated covariance expects. In a "
                "crisis, assets tend to move together more than that."
            )
        notes.append(text)
        for name, shock in named_shocks.items():
            outcomes[name] = _under_shock(held, sample(), shock, spread)

    names = pd.Index(list(outcomes), name="scenario")
    returns = pd.DataFrame([each.returns for each in outcomes.values()], names, held.index)
    contributions = returns * held
    table = pd.DataFrame([each.figures for each in outcomes.values()], names, list(_LABELS))
    table["return"] = contributions.sum(axis=1)
    notes += [note for each in outcomes.values() for note in each.notes]
    of_prices = () if market is None else market.notes
    of_method = [Note(text, NoteKind.METHOD) for text in notes]
    return Stress(table, contributions, [*of_prices, *of_method])


def _in_period(
    name: str,
    held: pd.Series,
    market: Market,
    bars: slice,
    sample: Callable[[], Sample],
    unpriced: str,
) -> _Outcome:
    replay = replayed(market, held.index, bars)
    notes = []
    if lacking := held.index[replay.is_filled].tolist():
        problem = f"In {name} there are no prices, or not throughout, for {listing(lacking)}."
        if unpriced == ERROR:
            raise DataError(
                f'{problem} Pass unpriced="estimate" to move them with the other assets, or '
                'unpriced="flat" to hold them still.'
            )
        remedy = "They are held still there."
        if unpriced == ESTIMATE:
            replay = replayed_with_estimates(market, sample(), bars, _positions(held, sample()))
            remedy = "There they move as the covariance expects, with no risk of their own."
        notes.append(f"{problem} {remedy}")
    value = 1 + (replay.growth - 1) @ held.to_numpy()
    if value.min() <= 0:
        notes.append(f"In {name} the portfolio lost everything, whatever came after.")
    figures = {
        "start": market.dates[bars][0],
        "end": market.dates[bars][-1],
        "max_drawdown": (1 - value / np.maximum.accumulate(value)).max(),
        "unpriced_weight": held[replay.is_filled].abs().sum(),
    }
    if market.benchmark is not None:
        levels = market.benchmark.iloc[bars].to_numpy()
        figures["benchmark"] = levels[-1] / levels[0] - 1
    return _Outcome(figures, replay.growth[-1] - 1, notes)


def _under_shock(held: pd.Series, sample: Sample, shock: Shock, spread: bool) -> _Outcome:
    returns = shocked(sample, shock, spread)
    figures = {}
    if sample.active_risk is not None:
        figures["benchmark"] = sample.active_risk.centre @ returns
    return _Outcome(figures, returns[_positions(held, sample)], [])


def _positions(held: pd.Series, sample: Sample) -> np.ndarray:
    positions = sample.tickers.get_indexer(held.index)
    if (positions < 0).any():
        raise DataError(
            f"There is no estimate of the risk of {listing(held.index[positions < 0])}."
        )
    return positions


def _named_periods(periods: Periods | None) -> dict[str, Period]:
    if periods is None or isinstance(periods, Mapping):
        return {str(name): period for name, period in (periods or {}).items()}
    each: Sequence[Any] = periods if isinstance(periods, list) else [periods]
    return {
        " to ".join(map(str, period)) if isinstance(period, list | tuple) else str(period): period
        for period in each
    }


def _named_shocks(shocks: Shocks | None) -> dict[str, Shock]:
    if shocks is None:
        return {}
    if not isinstance(shocks, Mapping):
        raise TypeError('shocks gives returns by ticker or factor, as in {"AAPL": -0.2}.')
    given: Mapping[str, Any] = shocks
    if all(isinstance(shock, Mapping | pd.Series) for shock in given.values()):
        if empty := [name for name, shock in given.items() if not len(shock)]:
            raise ValueError(f"The shock {listing(empty)} moves nothing.")
        return {str(name): dict(shock.items()) for name, shock in given.items()}
    sizes = {name: checks.number(f"The shock to {name}", size) for name, size in given.items()}
    return {listing(f"{name} {100 * size:+g}%" for name, size in sizes.items()): sizes}


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    return date_label(value) if isinstance(value, pd.Timestamp) else percent_text(value)
