"""Run the same strategies on today's members of an index, and on its members at the time."""

import numpy as np
import pandas as pd

import mofin
from mofin.portfolio import EqualWeight, Rebalance
from mofin.reporting import Notes, Table
from studies.harness import Setup, main, span


def study(setup: Setup) -> list:
    """How much of a result comes from holding stocks before they joined?"""
    everyone = setup.everyone
    is_made_up = setup.market is everyone
    members = (
        mofin.load(everyone, members=made_up_members(everyone)) if is_made_up else setup.market
    )
    rules = {"every": "year"} if setup.quick else {}
    tried = {
        "default": Rebalance(**rules),
        "knee of history": Rebalance(choose="knee", estimates="historical", **rules),
    }
    cases = [(market, strategy) for strategy in tried.values() for market in (everyone, members)]
    results = setup.map(mofin.backtest, cases)
    start = results[0].equity.index[0]
    results += [
        mofin.backtest(market, EqualWeight(), start=start) for market in (everyone, members)
    ]

    rows = []
    for name, early, timely in zip(
        [*tried, "equal weight"], results[::2], results[1::2], strict=True
    ):
        comparison = mofin.compare({"early": early, "timely": timely})
        gaps = comparison.less_baseline("early")
        figures = comparison.summary
        before_joining = early.weights.where(~members.members.loc[start:], 0).sum(axis=1).mean()
        rows.append(
            [
                name,
                f"{before_joining:.0%}",
                *(f"{value:.1%}" for value in figures.loc[["early", "timely"], "return"]),
                span(*gaps.loc["return"], "z.1%"),
                *(f"{value:.2f}" for value in figures.loc[["early", "timely"], "sharpe"]),
                span(*gaps.loc["sharpe"]),
            ]
        )
    header = ["", "held in non-members"]
    for measure in ("return", "sharpe"):
        header += [f"{measure}, all", f"{measure}, members", "difference"]
    caption = f"From {start.date()}, after costs, with 95% intervals from a paired block bootstrap."
    notes = [note for note in members.notes if note not in everyone.notes]
    if is_made_up:
        notes.append("These members are made up. Give real ones with --members FILE.")
    return [Table("With and without members", header, rows, caption), Notes(notes)]


def made_up_members(market: mofin.Market) -> pd.DataFrame:
    """Half are members throughout, and the others join on dates that are drawn at random."""
    bars = np.random.default_rng(0).integers(len(market), size=len(market.tickers))
    bars[::2] = 0
    return pd.DataFrame({"ticker": market.tickers, "start": market.dates[bars], "end": pd.NaT})


if __name__ == "__main__":
    main(study)
