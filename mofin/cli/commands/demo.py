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
    from mofin.backtesting import Backtest
    from mofin.market import Market
    from mofin.reporting import Page

_SOURCE = "sample:stocks"
_AGENT_TICKERS = ["AAPL", "KO", "XOM"]
_WEIGHTS_NAMED = 4


class _Chapter(NamedTuple):
    """A job's part of the page, and what it found, in a sentence or two."""

    page: "Page"
    finding: str


class _Job(NamedTuple):
    """A part of the tour: `run(market, seed)` does what the command does with these flags."""

    title: str
    command: str
    flags: str
    run: "Callable[[Market, int], _Chapter]"


@command
def demo(
    invocation: Invocation,
    start: Annotated[str, typer.Option(metavar="DATE", help="The first date to use.")] = "2015",
    end: Annotated[str, typer.Option(metavar="DATE", help="The last date to use.")] = "2022",
    seed: Seed = 0,
    out: Out = Path("mofin-demo"),
) -> None:
    """Show a frontier, a pairs backtest and an agent on one page. Needs no network."""
    from mofin.reporting import Notes, Page
    from mofin.workflows import save_tables

    market = mofin.load(_SOURCE, start=start, end=end)
    jobs = [_FRONTIER, _PAIRS]
    hints = []
    if extras.installed("rl"):
        jobs.append(_AGENT)
    else:
        hints.append(extras.hint("rl", "The third part, a trained agent,"))

    pages = []
    findings = []
    for job in jobs:
        line = (
            f"mofin {job.command} {_SOURCE} --start {start} --end {end} {job.flags} --seed {seed}"
        )
        if not invocation.json:
            print_line(f"$ {line}", "bold")
        with working(f"{job.title}. The first run compiles, and later ones are quicker."):
            chapter = job.run(market, seed)
        pages.append(replace(chapter.page, title=job.title, subtitle=line))
        findings.append({"job": job.title, "command": line, "finding": chapter.finding})
        if not invocation.json:
            print_prose(chapter.finding + "\n")

    summary = Notes([f"{found['job']}: {found['finding']}" for found in findings] + hints)
    page = Page("A tour of mofin", "Each part names the command for it.", [summary, *pages])
    page_path = invocation.save(
        lambda folder: save_tables(folder, {}, page, invocation.record(market))
    )
    if invocation.json:
        print_json({"jobs": findings, "page": str(page_path)})
    else:
        print_facts({"Page": str(page_path)}, [*market.notes, *hints])


def _find_frontier(market: "Market", seed: int) -> _Chapter:
    from mofin.pareto import parts_text

    constraints = mofin.Constraints(max_weight=0.25)
    front = mofin.frontier(market, "return,cvar", constraints=constraints, holdout=0.25, seed=seed)
    chosen = front.choose()
    weights = parts_text(front, front.position_of(chosen), _WEIGHTS_NAMED)
    finding = f"The balanced one of {len(front)} portfolios holds most in {weights}."
    return _Chapter(front.page(chosen), finding)


def _trade_pairs(market: "Market", seed: int) -> _Chapter:
    result = mofin.backtest(market, mofin.pairs.Trader(count=5, seed=seed))
    return _backtest_chapter(result, seed)


def _train_agent(market: "Market", seed: int) -> _Chapter:
    market = market.select(_AGENT_TICKERS)
    agent = mofin.rl.train(market, method="direct", seed=seed)
    return _backtest_chapter(agent.test(market), seed)


def _backtest_chapter(result: "Backtest", seed: int) -> _Chapter:
    from mofin.backtesting import compare_with_baselines, tear_sheet, verdict

    comparison = compare_with_baselines(result, seed)
    return _Chapter(tear_sheet(result, seed, comparison), verdict(result, comparison))


_FRONTIER = _Job(
    title="An efficient frontier",
    command="frontier",
    flags="--objectives return,cvar --max-weight 25% --holdout 0.25",
    run=_find_frontier,
)
_PAIRS = _Job(
    title="Pairs and baskets",
    command="pairs backtest",
    flags="--count 5",
    run=_trade_pairs,
)
_AGENT = _Job(
    title="A trading agent",
    command="train",
    flags=f"--tickers {','.join(_AGENT_TICKERS)} --method direct",
    run=_train_agent,
)
