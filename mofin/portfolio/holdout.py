"""Scores on later bars, which a frontier's fit never saw."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from mofin.core import Floats, Note, NoteKind, listing, prefixed
from mofin.market import Market, default_delist_after, is_priced, listed_at_end
from mofin.objectives import BaseObjective, Batch, Need, Sample, score
from mofin.pareto import Front
from mofin.portfolio.report import describe_bars


def holdout_sample(later: Market, fitted: Sample, needs: Collection[Need]) -> Sample:
    """Return the fit's assets on the later bars.

    None can be dropped now: knowing that it would stop trading would have been look-ahead. As in
    the ledger, it is sold at its last price, and the proceeds earn nothing.

    Args:
        later: The bars that were held out.
        fitted: The sample of the bars before them.
        needs: What the objectives read from a sample.
    """
    close = later.close[fitted.tickers].dropna(how="all")
    prices = close.to_numpy()
    delist_after = default_delist_after(fitted.periods_per_year)
    is_delisted = is_priced(prices).any(axis=0) & ~listed_at_end(prices, delist_after)
    after_last_price = close.bfill().isna() & is_delisted
    notes = []
    if is_delisted.any():
        text = f"Held as cash after the last price: {listing(close.columns[is_delisted])}."
        notes.append(Note(text, NoteKind.EVENT))
    held = later.replace(close=close.mask(after_last_price, close.ffill()), notes=notes)
    return Sample.of_market(held, needs, missing="trim")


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
