"""`mofin tune`."""

import ast
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mofin.cli.invocation import Invocation, command
from mofin.cli.options.choice import ChoiceOptions
from mofin.cli.options.common import Seed, Sources, option
from mofin.cli.options.data import DataOptions
from mofin.cli.options.parsing import (
    parse_assignments,
    parse_fraction,
    parse_holdout,
    parse_named_fractions,
)
from mofin.cli.options.trading import TradingOptions
from mofin.cli.output.fronts import report_front
from mofin.cli.output.terminal import print_line, shows_progress

if TYPE_CHECKING:
    import pandas as pd

_PANEL = "Tuning"


@command
def tune(
    strategy: Annotated[str, typer.Argument(metavar="pairs|portfolio|agent", help="What to tune.")],
    sources: Sources,
    invocation: Invocation,
    data: DataOptions,
    trading: TradingOptions,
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
        str, option(_PANEL, "SHARE|DATE", "The last dates, which only judge.")
    ] = "0.3",
    storage: Annotated[Path | None, option(_PANEL, "FILE", "Keep trials here, and resume.")] = None,
    seed: Seed = 0,
) -> None:
    """Tune a strategy on the earlier dates, and score its best settings once on the later ones.

    Example: mofin tune portfolio sample:stocks --start 2015 --out run
    """
    from mofin.core import checks
    from mofin.tuning import TuningObjectives
    from mofin.workflows import (
        CHOSEN_FOLDER,
        STRATEGY_KINDS,
        holdout_backtest,
        save_backtest,
        tune_strategy,
    )

    if trading.trade_from:
        raise ValueError(
            "Trials start after the longest window. --start and --holdout set the dates."
        )
    kind = STRATEGY_KINDS[checks.one_of("strategy", strategy, STRATEGY_KINDS)]
    objectives = objectives or kind.default_objectives
    axes = TuningObjectives(objectives, None).axes
    row_choice = choice.row_choice()
    rule = row_choice.rule_on(axes)
    costs = trading.costs()
    ranges = parse_assignments(param, "--param")
    space = {name: _parse_range(name, text) for name, text in ranges.items()}
    search: dict[str, Any] = {
        "holdout": parse_holdout(holdout),
        "worst": parse_named_fractions(worst, "--worst") or None,
        "method": method,
        "trials": trials,
        "batch": batch,
        "storage": storage,
        "seed": seed,
    }

    market = data.market(sources)
    tunable = kind.tunable(market, costs, trading.delay, seed, market.periods_per_year)
    for name, values in space.items():
        # Typed as 1:3, such a range is still not one of whole numbers.
        if isinstance(values, tuple) and tunable.is_fractional(name):
            space[name] = _as_fractions(values)
    backtesting: dict[str, Any] = {
        "costs": costs,
        "delay": trading.delay,
        "capital": trading.capital,
        "n_jobs": trading.jobs,
        "progress": shows_progress(),
    }
    front = tune_strategy(market, strategy, objectives, space=space, **search, **backtesting)

    def save_chosen(folder: Path, chosen: "pd.Series") -> None:
        if front.holdout_returns is not None:
            result = holdout_backtest(market, front, chosen, **backtesting)
            save_backtest(folder / CHOSEN_FOLDER, result, invocation.record(market))

    page_path = report_front(invocation, market, front, row_choice, rule, save_chosen)
    if page_path is not None and front.holdout_returns is not None and not invocation.json:
        folder = page_path.parent / CHOSEN_FOLDER
        print_line(f"Its holdout backtest: {folder}")


def _as_fractions(ends: tuple[Any, ...]) -> tuple[Any, ...]:
    low, high, *scale = ends
    return (float(low), float(high), *scale)


def _parse_range(name: str, text: str) -> tuple[Any, ...] | list[Any]:
    """Read LOW:HIGH or LOW:HIGH:log as a tuple, and values joined by commas as a list."""
    if ":" not in text:
        return [_parse_value(name, word) for word in text.split(",")]
    low, high, *scale = (_parse_value(name, word) for word in text.split(":"))
    has_numbers = all(type(end) in (int, float) for end in (low, high))
    if not has_numbers or scale not in ([], ["log"]):
        raise ValueError(
            f"--param {name} needs LOW:HIGH, LOW:HIGH:log or values joined by commas, not {text!r}."
        )
    ends = (low, high, *scale)
    return ends if isinstance(low, int) and isinstance(high, int) else _as_fractions(ends)


def _parse_value(name: str, word: str) -> Any:
    """Read a number, a percentage, true, false or none. Anything else stays text."""
    try:
        return ast.literal_eval(word.strip().capitalize())
    except (ValueError, SyntaxError):
        return parse_fraction(word, f"--param {name}") if word.endswith("%") else word.strip()
