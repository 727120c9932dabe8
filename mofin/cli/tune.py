"""`mofin tune`."""

import ast
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from mofin.cli import options, output
from mofin.cli.finishing import finish_front
from mofin.cli.mandate import ChoiceOptions
from mofin.cli.options import option
from mofin.cli.runs import save_run
from mofin.cli.sources import DataOptions
from mofin.cli.trading import TradingOptions

_PANEL = "Tuning"
# A range of these typed as 1:3 is still not one of whole numbers.
_FRACTIONAL = ("entry", "exit", "stop", "leverage", "caution", "max_weight", "effort")


@options.grouped
def tune(
    strategy: Annotated[str, typer.Argument(metavar="pairs|portfolio|agent", help="What to tune.")],
    sources: options.Sources,
    data: DataOptions,
    account: TradingOptions,
    choice: ChoiceOptions,
    objectives: Annotated[
        str | None, option(_PANEL, "A,B", "sharpe,max_drawdown unless given; cagr for agents.")
    ] = None,
    param: Annotated[
        list[str] | None,
        option(
            _PANEL, "NAME=RANGE", "Such as entry=1.5:2.5, hedge=ols,kalman or count=5. Repeatable."
        ),
    ] = None,
    method: Annotated[str, option(_PANEL, "NAME", "ehvi, parego, motpe or nsga2.")] = "ehvi",
    trials: Annotated[int, option(_PANEL, "N", "How many backtests in all.")] = 40,
    batch: Annotated[int, option(_PANEL, "N", "The most trials that run at once.")] = 4,
    worst: Annotated[
        list[str] | None, option(_PANEL, "OBJECTIVE=WORST", "Such as sharpe=0,max_drawdown=30%.")
    ] = None,
    holdout: Annotated[
        str, option(_PANEL, "SHARE|DATE", "The last bars, which only judge.")
    ] = "0.3",
    storage: Annotated[Path | None, option(_PANEL, "FILE", "Keep trials here, and resume.")] = None,
    seed: options.Seed = 0,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Tune a strategy on the earlier bars, and score its best settings once on the later ones."""
    from mofin.backtesting import tear_sheet
    from mofin.core import checks
    from mofin.pareto import Choice
    from mofin.tuning import TuningObjectives
    from mofin.workflows import KINDS, default_objectives, strategy_of, tune_strategy

    if account.trade_from:
        raise ValueError(
            "Trials start after the longest window. --start and --holdout set the dates."
        )
    objectives = objectives or default_objectives(checks.one_of("strategy", strategy, KINDS))
    rule = Choice(TuningObjectives(objectives, None).axes, **choice.arguments()).rule
    settings: dict[str, Any] = {
        "space": {
            name: _range(name, text) for name, text in options.assignments(param, "--param").items()
        },
        "holdout": options.share_or_date(holdout),
        "worst": options.named_fractions(worst, "--worst") or None,
        "method": method,
        "trials": trials,
        "batch": batch,
        "storage": storage,
        "seed": seed,
    }
    market = data.market(sources)
    front = tune_strategy(
        market,
        strategy,
        objectives,
        costs=account.costs(),
        delay=account.delay,
        capital=account.capital,
        n_jobs=account.jobs,
        progress=sys.stderr.isatty(),
        **settings,
    )
    arguments = {"strategy": strategy, "sources": sources, "objectives": objectives} | settings
    arguments |= asdict(data) | asdict(account) | asdict(choice)
    chosen = finish_front("tune", front, choice, rule, market, arguments, out, json)
    if out is not None and front.holdout_returns is not None:
        tuned_until = market.dates[market.dates < front.holdout_returns.index[0]][-1]
        account = replace(account, trade_from=str(tuned_until))
        result = account.backtest(market, strategy_of(front, chosen))
        page = tear_sheet(result, seed)
        save_run(out / "chosen", "backtest", arguments, market, page, result.files())
        if not json:
            output.say(f"Its holdout backtest, which mofin orders can follow: {out / 'chosen'}")


def _range(name: str, text: str) -> tuple[Any, ...] | list[Any]:
    """Read LOW:HIGH, LOW:HIGH:log, or values joined by commas."""

    def value(word: str) -> Any:
        try:
            return ast.literal_eval(word.strip().capitalize())
        except (ValueError, SyntaxError):
            return options.fraction(word, f"--param {name}") if word.endswith("%") else word.strip()

    if ":" not in text:
        return [*map(value, text.split(","))]
    low, high, *log = map(value, text.split(":"))
    is_whole = all(isinstance(end, int) for end in (low, high)) and name not in _FRACTIONAL
    if not all(type(end) in (int, float) for end in (low, high)) or log not in ([], ["log"]):
        raise ValueError(
            f"--param {name} needs LOW:HIGH, LOW:HIGH:log or values joined by commas, not {text!r}."
        )
    return (low, high, *log) if is_whole else (float(low), float(high), *log)
