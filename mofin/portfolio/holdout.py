"""Scores on later bars, which a frontier's fit never saw."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mofin.core import Floats, Mask, Note, NoteKind, listing, prefixed
from mofin.market import Market, last_priced_bar, local_days
from mofin.objectives import BaseObjective, Batch, Need, Sample, sample_of, score
from mofin.pareto import Front
from mofin.portfolio.report import describe_bars

_LONGEST_SHORT_SILENCE = 1  # in weekdays, so that a holiday at the end is not a delisting


def holdout_sample(
    earlier: Market, later: Market, fitted: Sample, needs: Collection[Need]
) -> Sample:
    """Return the fit's assets on the later bars, as their holder stands.

    None can be dropped now: knowing that it would stop trading would have been look-ahead. As in
    the ledger, one that is halted keeps its last price until it reopens, one that is delisted is
    sold at its last price, and one that falls to zero is lost. One that leaves the market's members
    is sold at its next price. The proceeds earn nothing. Signals and costs stay the fit's.

    Args:
        earlier: The bars that were fitted.
        later: The bars that were held out. They begin with the last of those.
        fitted: The sample of the earlier bars.
        needs: What the objectives read from a sample.
    """
    close = later.close[fitted.tickers].copy()
    close.iloc[0] = earlier.close[fitted.tickers].ffill().iloc[-1]  # a halt may span the split
    close = close.dropna(how="all")
    is_sold = _sold_as_leavers(close, later.members)
    close = close.mask(is_sold, close.mask(is_sold).ffill())
    days = local_days(pd.DatetimeIndex(close.index))
    last_days = days[last_priced_bar(close.to_numpy())[-1]]
    is_worthless = (close == 0).any().to_numpy()
    is_delisted = (np.busday_count(last_days, days[-1]) > _LONGEST_SHORT_SILENCE) & ~is_worthless
    after_last_price = close.bfill().isna() & is_delisted
    notes = []
    for is_named, what in (
        (is_worthless, "Lost in full, at a price of zero"),
        (is_sold[-1], "Held as cash after leaving the universe"),
        (is_delisted, "Held as cash after the last price"),
    ):
        if is_named.any():
            notes.append(Note(f"{what}: {listing(close.columns[is_named])}.", NoteKind.EVENT))
    held = later.replace(close=close.mask(after_last_price, close.ffill()), notes=notes)
    if held.benchmark_weights is not None:  # tracking is judged by what the index then earned
        held = held.replace(benchmark_weights=None, benchmark=later.benchmark, notes=notes)
    sample = sample_of(held, needs, missing="trim", keeps_unfit=True)
    return replace(
        sample,
        benchmark_weights=fitted.benchmark_weights,
        signals=fitted.signals,
        trade_costs=fitted.trade_costs,
    )


def _sold_as_leavers(close: pd.DataFrame, members: pd.DataFrame | None) -> Mask:
    """The bars after the first price that follows a ticker's leaving: (bars, assets)."""
    if members is None:
        return np.zeros(close.shape, bool)
    has_left = ~members.reindex_like(close).cummin()
    can_be_sold = has_left.shift(fill_value=False) & close.notna()
    return can_be_sold.cummax().shift(fill_value=False).to_numpy(bool)


def add_holdout(
    front: Front,
    objectives: Sequence[BaseObjective],
    holdout: Sample,
    baselines: Mapping[str, Floats],
) -> None:
    """Score a front's portfolios and baselines on later bars, and keep that in the front.

    Args:
        front: The front, which is changed.
        objectives: Those of its columns.
        holdout: The later bars.
        baselines: The weights of each baseline, by name. (assets,)
    """
    portfolios = len(front)
    batch = Batch(holdout, np.vstack([front.solutions.to_numpy(), *baselines.values()]))
    scores = pd.DataFrame(score(objectives, batch), columns=front.scores.columns)
    labels = [*map(str, range(portfolios)), *baselines]
    front.holdout = scores.iloc[:portfolios]
    front.holdout_baselines = scores.iloc[portfolios:].set_axis(list(baselines))
    front.holdout_returns = pd.DataFrame(batch.series.T, index=holdout.dates, columns=labels)
    front.facts["Holdout"] = describe_bars(holdout)
    front.notes += [prefixed("Holdout: ", note) for note in holdout.notes]
