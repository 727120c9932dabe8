"""`mofin pairs backtest`."""

from typing import Annotated

import mofin
from mofin.cli.invocation import Invocation, command
from mofin.cli.options.baskets import PANEL, BasketOptions, Count
from mofin.cli.options.common import Seed, Sources, option
from mofin.cli.options.data import DataOptions
from mofin.cli.options.pair_rules import RuleOptions
from mofin.cli.options.parsing import parse_named_fractions
from mofin.cli.options.trading import TradingOptions
from mofin.cli.output.backtests import report_backtest


@command
def backtest(
    sources: Sources,
    invocation: Invocation,
    data: DataOptions,
    baskets: BasketOptions,
    rules: RuleOptions,
    account: TradingOptions,
    method: Annotated[
        str | None, option(PANEL, "NAME", "nsga2 (the default), cointegration or distance.")
    ] = None,
    basket: Annotated[
        list[str] | None,
        option(PANEL, "LEGS", "Your own: KO,PEP or KO=0.5,PEP=-0.5. Repeatable."),
    ] = None,
    chosen_until: Annotated[
        str | None, option(PANEL, "DATE", "The last bar that chose your own. Trading starts there.")
    ] = None,
    in_sample: Annotated[
        bool, option(PANEL, None, "Trade the bars up to --chosen-until too.", "--in-sample")
    ] = False,
    count: Count = 10,
    seed: Seed = 0,
) -> None:
    """Form baskets, trade them through the next window, and repeat."""
    from mofin.pairs import PairsBacktest, current_tables, significance_table

    trader = mofin.pairs.Trader(
        method,
        baskets=[_parse_legs(text) for text in basket] if basket else None,
        chosen_until=chosen_until,
        count=count,
        costs=account.costs(),
        seed=seed,
        **baskets.keywords(),
        **rules.keywords(),
    )
    steers_search = (
        baskets.max_legs != BasketOptions.max_legs or baskets.effort != BasketOptions.effort
    )
    if steers_search and not trader.searches:
        raise ValueError("--max-legs and --effort are for --method nsga2, which searches.")
    market = data.market(sources)
    result = account.backtest(market, trader, in_sample=in_sample)
    assert isinstance(result, PairsBacktest)

    tables = [significance_table(result)]
    tables += [table for table in current_tables(result) if table.rows]
    json_tables = {
        "open_positions": result.open_positions,
        "pending": result.pending,
        "baskets": result.baskets.reset_index(),
        "by_significance": result.by_significance.reset_index(names="group"),
    }
    report_backtest(invocation, market, result, tables, json_tables)


def _parse_legs(text: str) -> str | dict[str, float]:
    """Read weights by ticker, or leave a list of tickers as it is."""
    has_weights = "=" in text.replace("=X", "").replace("=F", "")  # EURUSD=X and CL=F are tickers
    return parse_named_fractions([text], "--basket") if has_weights else text
