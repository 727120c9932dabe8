"""`mofin optimize`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mofin.cli.invocation import Invocation, command
from mofin.cli.options.common import CurrentWeights, Holdout, Sources
from mofin.cli.options.constraints import ConstraintOptions
from mofin.cli.options.data import DataOptions
from mofin.cli.options.estimates import EstimateOptions
from mofin.cli.options.optimizer import OPTIMIZER_NAMES, OptimizerOptions
from mofin.cli.options.parsing import parse_holdout
from mofin.cli.options.search import SearchOptions
from mofin.cli.options.side_files import read_side_file
from mofin.cli.output.documents import json_row, json_rows, print_json
from mofin.cli.output.terminal import print_explanations, print_facts, print_page_path, print_table

if TYPE_CHECKING:
    from mofin.pareto import Front
    from mofin.reporting import Table

_ASSETS_SHOWN = 40


@command
def optimize(
    sources: Sources,
    name: Annotated[str, typer.Argument(metavar="NAME", help=f"{OPTIMIZER_NAMES}.")],
    invocation: Invocation,
    data: DataOptions,
    settings: OptimizerOptions,
    constraints: ConstraintOptions,
    estimates: EstimateOptions,
    scores: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Numbers by ticker, as in --require max:esg=60."),
    ] = None,
    holdings: CurrentWeights = None,
    holdout: Holdout = None,
) -> None:
    """Find one well-known portfolio, such as the best Sharpe ratio or risk parity.

    Example: mofin optimize sample:stocks risk_parity
    """
    from mofin.market import read_column
    from mofin.pareto import explanations, terminal_table
    from mofin.portfolio import DEFAULT_OBJECTIVES, Mandate, optimized_front
    from mofin.workflows import save_front

    # Mistakes in the arguments are reported before anything is downloaded.
    optimizer = settings.optimizer(name)
    assert optimizer is not None
    limits = constraints.constraints(SearchOptions(scores=scores))
    mandate = Mandate(DEFAULT_OBJECTIVES, limits, estimates.estimates())
    optimizer.check(mandate.constraints)
    if mandate.needs_holdings and holdings is None:
        raise ValueError("Turnover and net_return start from current weights: give --holdings.")
    held = None if holdings is None else read_side_file(read_column, holdings)
    held_out = None if holdout is None else parse_holdout(holdout)

    market = data.market(sources)
    front = optimized_front(
        market,
        optimizer,
        constraints=mandate.constraints,
        estimates=mandate.estimates,
        holdings=held,
        holdout=held_out,
    )
    page_path = invocation.save(lambda folder: save_front(folder, front, invocation.record(market)))
    if invocation.json:
        document = {
            "optimizer": optimizer.name,
            "facts": front.facts,
            "notes": front.notes,
            "scores": json_rows(front.scores)[0],
            "details": json_rows(front.details)[0],
            "expected": None if front.expected is None else json_rows(front.expected)[0],
            "holdout": None if front.holdout is None else json_rows(front.holdout)[0],
            "weights": json_row(front.chosen_solution()),
        }
        print_json(document)
        return
    print_facts(front.facts, front.notes)
    scores_table, own_row = terminal_table(front, 0, 1)
    print_table(replace(scores_table, title="Beside the others"), marked=own_row)
    print_explanations(explanations(front))
    print_table(_weights_table(front))
    print_page_path(page_path)


def _weights_table(front: "Front") -> "Table":
    from mofin.reporting import Table, largest_weights

    weights = largest_weights(front.chosen_solution(), len(front.solutions.columns))
    rows = [[str(ticker), f"{weight:.2%}"] for ticker, weight in weights.items()]
    caption = ""
    if len(rows) > _ASSETS_SHOWN:
        caption = f"The largest {_ASSETS_SHOWN} of {len(rows):,}. --json and --out give them all."
    return Table("Weights", ["Ticker", "Weight"], rows[:_ASSETS_SHOWN], caption)
