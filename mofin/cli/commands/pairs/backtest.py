"""`mofin pairs backtest`."""

from typing import Annotated

import mofin
from mofin.cli.invocation import Invocation, command
from mofin.cli.options.baskets import PANEL, BasketOptions
from mofin.cli.options.common import Seed, Sources, flag_of, option
from mofin.cli.options.data import DataOptions
from mofin.cli.options.pair_rules import RuleOptions
from mofin.cli.options.parsing import parse_named_fractions
from mofin.cli.options.trading import BacktestOptions
from mofin.cli.output.backtests import report_backtest


@command
def backtest(
    sources: Sources,
    invocation: Invocation,
    data: DataOptions,
    baskets: BasketOptions,
    rules: RuleOptions,
    account: BacktestOptions,
    method: Annotated[
        str | None,
        option(
            PANEL,
            "NAME",
            "A broad book: nsga2 (the default) or factors. A few baskets: select, disjoint, "
            "cointegration or distance.",
        ),
    ] = None,
    objectives: Annotated[
        str | None, option(PANEL, "A,B", "Spread objectives; see `mofin objectives`.")
    ] = None,
    choose: Annotated[
        str | None,
        option(PANEL, "RULE", "Picks from each front: knee, tchebycheff, gini or an objective."),
    ] = None,
    prefer: Annotated[
        list[str] | None,
        option(PANEL, "OBJECTIVE=SHARE", "Shares in that choice. Others split the rest."),
    ] = None,
    factors: Annotated[
        str | None,
        option(PANEL, "FUNDS", "Hedge each stock by these, as SPY,XLK, or by so many components."),
    ] = None,
    basket: Annotated[
        list[str] | None,
        option(PANEL, "LEGS", "Your own: KO,PEP or KO=0.5,PEP=-0.5. Repeatable."),
    ] = None,
    chosen_until: Annotated[
        str | None,
        option(PANEL, "DATE", "The last date that chose --basket. Trading starts there."),
    ] = None,
    in_sample: Annotated[
        bool, option(PANEL, None, "Trade the dates up to --chosen-until too.", "--in-sample")
    ] = False,
    count: Annotated[
        int | None, option(PANEL, "N", "Baskets in a formation: one a ticker, or 10, by method.")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Form baskets, trade them through the next window, and repeat."""
    from mofin.pairs import PairsBacktest, current_tables, significance_table

    keywords = baskets.keywords() | rules.keywords()
    trader = mofin.pairs.Trader(
        method,
        objectives=objectives,
        choose=choose,
        preference=parse_named_fractions(prefer, "--prefer") or None,
        factors=int(factors) if factors and factors.isdecimal() else factors,
        baskets=[_parse_legs(text) for text in basket] if basket else None,
        chosen_until=chosen_until,
        count=count,
        seed=seed,
        **keywords,
    )
    for name in ("max_legs", "effort"):
        if getattr(baskets, name) != getattr(BasketOptions, name) and not trader.heeds(name):
            raise ValueError(f"{flag_of(name)} is for a method that searches, such as nsga2.")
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
