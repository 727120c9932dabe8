"""From what a trader's policies kept to the plain tables of `PairsRecords`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mofin.pairs.baskets import NO_LEG
from mofin.pairs.records import PairsRecords
from mofin.pairs.trading.cohort import Cohort, TradedBasket
from mofin.pairs.trading.policy import TradingLog
from mofin.pairs.trading.rules import Rule
from mofin.pareto import Axis


def records_of(log: TradingLog, rule: Rule, axes: Sequence[Axis]) -> PairsRecords:
    """Return the records of a run that has just ended.

    Args:
        log: What its policies kept.
        rule: The rule that it traded by.
        axes: The objectives of any fronts that its baskets were chosen from.
    """
    cohorts = log.cohorts
    traded = [basket for cohort in cohorts for basket in cohort.baskets]
    windows = [(cohort.formation_dates[-1], cohort.places) for cohort in cohorts]
    legs = [
        (entry.tag, ticker, weight)
        for entry in traded
        for ticker, weight in zip(entry.basket.tickers, entry.basket.weights.tolist(), strict=True)
    ]
    levels = [
        (row, float(level))
        for row, entry in enumerate(traded)
        for level in rule.chart_levels(entry.state)
    ]
    z_scores = [part for entry in traded for part in (entry.formation_z, entry.trading_z)]
    return PairsRecords(
        windows=pd.DataFrame(windows, columns=["formed", "places"]),
        window_dates=_window_dates(cohorts),
        baskets=_baskets(cohorts),
        legs=pd.DataFrame(legs, columns=["basket", "ticker", "weight"]),
        z_scores=pd.DataFrame({"z": np.concatenate([[], *z_scores], dtype=np.float32)}),
        levels=pd.DataFrame(levels, columns=["row", "level"]),
        fronts=_fronts(traded, log.columns, len(axes)),
        history=pd.DataFrame() if log.history is None else log.history,
        notes=pd.DataFrame({"note": [str(note) for note in dict.fromkeys(log.notes)]}),
        axes=list(axes),
    )


def _baskets(cohorts: Sequence[Cohort]) -> pd.DataFrame:
    rows = [
        (
            entry.tag,
            cohort.formation_dates[-1],
            entry.basket.p_value,
            entry.basket.significant,
            window,
            len(cohort.formation_dates) - len(entry.formation_z),
            len(entry.formation_z) + len(entry.trading_z),
        )
        for window, cohort in enumerate(cohorts)
        for entry in cohort.baskets
    ]
    columns = ["basket", "formed", "p_value", "significant", "window", "first_bar", "bars"]
    return pd.DataFrame(rows, columns=columns)


def _window_dates(cohorts: Sequence[Cohort]) -> pd.DataFrame:
    tables = []
    for window, cohort in enumerate(cohorts):
        later = pd.DatetimeIndex(cohort.trading_dates, dtype=cohort.formation_dates.dtype)
        tables.append(
            pd.DataFrame({"window": window, "date": cohort.formation_dates.append(later)})
        )
    return (
        pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=["window", "date"])
    )


def _fronts(
    traded: Sequence[TradedBasket], columns: dict[str, int], objectives: int
) -> pd.DataFrame:
    fronts = {row: entry.basket.front for row, entry in enumerate(traded) if entry.basket.front}
    if not fronts:
        return pd.DataFrame(columns=["row", "is_traded"])
    slots = max(front.baskets.legs.shape[1] for front in fronts.values())
    sizes = [len(front.scores) for front in fronts.values()]
    legs = np.full((sum(sizes), slots), NO_LEG, np.int32)
    weights = np.zeros(legs.shape)
    is_traded = np.zeros(len(legs), bool)
    first = 0
    tickers: list[str] = []
    for front in fronts.values():
        if front.tickers is not tickers:  # a formation's fronts share them
            tickers = front.tickers
            in_market = np.array([*(columns[ticker] for ticker in tickers), NO_LEG])
        points, used = front.baskets.legs.shape
        legs[first : first + points, :used] = in_market[front.baskets.legs]
        weights[first : first + points, :used] = front.baskets.weights
        is_traded[first + front.chosen] = True
        first += points
    scores = np.concatenate([front.scores for front in fronts.values()])
    return pd.DataFrame(
        {
            "row": np.repeat(list(fronts), sizes),
            "is_traded": is_traded,
            **{f"score_{column}": scores[:, column] for column in range(objectives)},
            **{f"leg_{slot}": legs[:, slot] for slot in range(slots)},
            **{f"weight_{slot}": weights[:, slot] for slot in range(slots)},
        }
    )
