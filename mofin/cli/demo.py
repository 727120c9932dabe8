"""`mofin demo`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import mofin
from mofin.cli import options, output
from mofin.cli.runs import save_run
from mofin.core import extras

if TYPE_CHECKING:
    from mofin.market import Market
    from mofin.reporting import Page

_SOURCE = "sample:stocks"
_TRADED = ["AAPL", "KO", "XOM"]


def demo(
    start: Annotated[str, typer.Option(metavar="DATE", help="The first date to use.")] = "2015",
    end: Annotated[str, typer.Option(metavar="DATE", help="The last date to use.")] = "2022",
    seed: options.Seed = 0,
    out: options.Out = Path("mofin-demo"),
    json: options.Json = False,
) -> None:
    """Show a frontier, a pairs backtest and an agent on one page. Needs no network."""
    from mofin.reporting import Notes, Page

    market, chapters, findings = mofin.load(_SOURCE, start=start, end=end), [], []
    has_rl = extras.installed("rl")
    for title, command, flags, job in _JOBS[: 2 + has_rl]:
        line = f"mofin {command} {_SOURCE} --start {start} --end {end} {flags} --seed {seed}"
        if not json:
            output.say(f"$ {line}", "bold")
        with output.working(f"{title}. The first run compiles, and later ones are quicker."):
            page, finding = job(market, seed)
        chapters.append(replace(page, title=title, subtitle=line))
        findings.append({"job": title, "command": line, "finding": finding})
        if not json:
            output.say(finding + "\n")
    hints = [] if has_rl else [extras.hint("rl", "The third part, a trained agent,")]
    summary = Notes([*(f"{x['job']}: {x['finding']}" for x in findings), *hints])
    page = Page("A tour of mofin", "Each part names the command for it.", [summary, *chapters])
    path = out and save_run(
        out, "demo", {"start": start, "end": end, "seed": seed}, market, page, {}
    )
    if json:
        output.say_json({"jobs": findings, "page": str(path)})
    else:
        output.say_facts({"Page": str(path)}, [*market.notes, *hints])


def _frontier(market: "Market", seed: int) -> "tuple[Page, str]":
    from mofin.pareto import front_page, solution_parts

    limits = mofin.Constraints(max_weight=0.25)
    front = mofin.frontier(market, "return,cvar", constraints=limits, holdout=0.25, seed=seed)
    knee = front.choose()
    held = solution_parts(front, front.position_of(knee), len(knee))
    weights = ", ".join(f"{name} {text}" for name, _, text in held)
    return front_page(front, knee), f"The knee of {len(front)} portfolios holds {weights}."


def _pairs(market: "Market", seed: int) -> "tuple[Page, str]":
    return _judged(mofin.backtest(market, mofin.pairs.Trader(count=5, seed=seed)), seed)


def _agent(market: "Market", seed: int) -> "tuple[Page, str]":
    market = market.select(_TRADED)
    return _judged(mofin.rl.train(market, method="direct", seed=seed).test(market), seed)


def _judged(result: "mofin.Backtest", seed: int) -> "tuple[Page, str]":
    from mofin.backtesting import compare_with_baselines, tear_sheet, verdict

    beside = compare_with_baselines(result, seed)
    cagr, fall = result.summary()[["cagr", "max_drawdown"]]
    finding = f"After costs it made {cagr:.2%} a year, with a drawdown of {fall:.2%}."
    return tear_sheet(result, seed, beside), f"{finding} {verdict(beside)}"


_JOBS = (
    (
        "An efficient frontier",
        "frontier",
        "--objectives return,cvar --max-weight 25% --holdout 0.25",
        _frontier,
    ),
    ("Pairs and baskets", "pairs backtest", "--count 5", _pairs),
    ("A trading agent", "train", f"--tickers {','.join(_TRADED)} --method direct", _agent),
)
