"""`mofin demo`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

import mofin
from mofin.cli.invocation import Invocation, command
from mofin.cli.options.common import Out, Seed
from mofin.cli.output.documents import print_json
from mofin.cli.output.terminal import print_facts, print_line, print_prose, working
from mofin.core import extras

if TYPE_CHECKING:
    from mofin.market import Market
    from mofin.reporting import Page

_SOURCE = "sample:stocks"
_ABOUT = (
    "mofin finds the best trade-offs between things that you want at once, such as return and "
    "safety, and tests them on prices that they were not fitted to. This tour runs each of its "
    "jobs with the default settings, on 20 large US stocks."
)
_HOW_TO_READ = (
    "Most parts are judged against equal weight: the same amount in every stock. It is hard to "
    "beat, and mofin says so when a result could be luck."
)


class _Job(NamedTuple):
    """A part of the tour.

    Attributes:
        title: Its heading.
        about: What a newcomer is looking at.
        command: The command that does the same.
        flags: That command's own flags.
        run: Given the market and the seed, returns the command's page.
    """

    title: str
    about: str
    command: str
    flags: str
    run: "Callable[[Market, int], Page]"


@command
def demo(
    invocation: Invocation,
    start: Annotated[str, typer.Option(metavar="DATE", help="The first date to use.")] = "2010",
    end: Annotated[str, typer.Option(metavar="DATE", help="The last date to use.")] = "2022",
    seed: Seed = 0,
    out: Out = Path("mofin-demo"),
) -> None:
    """Take a tour of a frontier, its backtest, pairs and an agent. Needs no network."""
    from mofin.reporting import Command, Notes, Page, Table
    from mofin.workflows import save_tables

    market = mofin.load(_SOURCE, start=start, end=end)
    jobs = [_FRONTIER, _PORTFOLIO, _PAIRS]
    hints = []
    if extras.installed("rl"):
        jobs.append(_AGENT)
    else:
        hints.append(extras.hint("rl", "The last part, a trained agent,"))

    def say(text: str, style: str = "") -> None:
        if not invocation.json:
            print_prose(text, style)

    say(f"{_ABOUT} {_HOW_TO_READ}")
    chapters = []
    findings = []
    for job in jobs:
        flags = f"--start {start} --end {end} --seed {seed} {job.flags}".strip()
        line = f"mofin {job.command} {_SOURCE} {flags}"
        say(f"\n{job.title}\n$ {line}", "bold")
        with working(job.title):
            page = job.run(market, seed)
        say(page.finding)
        again = Command("Run this part yourself", f"{line} --out run")
        blocks = [again, *page.blocks]
        chapters.append(replace(page, title=job.title, subtitle=job.about, blocks=blocks))
        findings.append({"job": job.title, "command": line, "finding": page.finding})

    rows = [[found["job"], found["finding"]] for found in findings]
    summary = Table("What it found", ["Part", "Finding"], rows, _HOW_TO_READ, words=(0, 1))
    tour = Page("A tour of mofin", "", [summary, Notes([*market.notes, *hints]), *chapters], _ABOUT)
    record = invocation.record(market)
    page_path = invocation.save(lambda folder: save_tables(folder, {}, tour, record))
    if invocation.json:
        print_json({"jobs": findings, "page": str(page_path)})
    else:
        print_line()
        print_facts({"Open this page in a browser": str(page_path)}, [*market.notes, *hints])


def _find_frontier(market: "Market", seed: int) -> "Page":
    return mofin.frontier(market, holdout=0.25, seed=seed).page()


def _hold_portfolio(market: "Market", seed: int) -> "Page":
    result = mofin.backtest(market, mofin.portfolio.Rebalance(seed=seed))
    return mofin.backtesting.tear_sheet(result, seed)


def _trade_pairs(market: "Market", seed: int) -> "Page":
    result = mofin.backtest(market, mofin.pairs.Trader(seed=seed))
    return mofin.backtesting.tear_sheet(result, seed)


def _train_agent(market: "Market", seed: int) -> "Page":
    return mofin.backtesting.tear_sheet(mofin.rl.train(market, seed=seed).test(market), seed)


_FRONTIER = _Job(
    title="An efficient frontier",
    about=(
        "Each blue point is the portfolio that had the least risk for its return. The purple "
        "squares are the same portfolios on the last quarter of the dates, which the fit never "
        "saw. Click a point to see its weights, and how far it moved."
    ),
    command="frontier",
    flags="--holdout 0.25",
    run=_find_frontier,
)
_PORTFOLIO = _Job(
    title="Holding its chosen portfolio",
    about=(
        "Each month the frontier is found again from the three years before, and its balanced "
        "portfolio is traded, with costs. No decision sees a later price."
    ),
    command="backtest",
    flags="",
    run=_hold_portfolio,
)
_PAIRS = _Job(
    title="Pairs and baskets",
    about=(
        "Each stock is hedged with a small basket of others, and the spread between them is "
        "traded back to its mean. Click a basket in the table to see its spread and its trades."
    ),
    command="pairs backtest",
    flags="",
    run=_trade_pairs,
)
_AGENT = _Job(
    title="A trading agent",
    about=(
        "An agent learns on the earlier dates to grow its account while keeping its variance "
        "low, and is tested here on the later ones. Where it finds nothing that forecasts "
        "returns, it holds about equal weights and keeps part of its money in cash."
    ),
    command="train",
    flags="",
    run=_train_agent,
)
