"""`mofin pairs scan`, `search`, `select` and `backtest`."""

import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import mofin
from mofin.cli import options, output
from mofin.cli.finishing import finish_backtest
from mofin.cli.options import option
from mofin.cli.runs import save_run
from mofin.cli.sources import DataOptions
from mofin.cli.trading import TradingOptions

if TYPE_CHECKING:
    import pandas as pd

    from mofin.market import Market
    from mofin.pareto import Front

_BASKETS, _RULES = "Baskets", "Trading rules"
_ROWS_SHOWN = 15
Groups = Annotated[
    Path | None, option(_BASKETS, "FILE", "Stay within groups: a table of ticker and group.")
]
Count = Annotated[int, option(_BASKETS, "N", "The most baskets to pick.")]
Objectives = Annotated[str, option(_BASKETS, "A,B", "Spread objectives; see `mofin objectives`.")]
MinWeight = Annotated[float, options.share(_BASKETS, "The least size of a leg.")]
MaxNet = Annotated[float, options.share(_BASKETS, "The most net exposure.")]
CostBps = Annotated[
    float, option(_BASKETS, "BP", "The cost of a trade, which sets what is narrow.")
]
_OBJECTIVES = "spread_volatility,zero_crossings,adf_margin,spread_magnitude"


@dataclass(frozen=True)
class BasketOptions:
    """What baskets may be, and how hard to look for them."""

    max_legs: Annotated[int, option(_BASKETS, "N", "From 2 to 6.")] = 4
    dollar_neutral: Annotated[
        bool, option(_BASKETS, None, "As much short as long.", "--dollar-neutral")
    ] = False
    groups: Groups = None
    effort: Annotated[float, option(_BASKETS, "N", "Scales the search's work and time.")] = 1.0

    def arguments(self) -> dict[str, Any]:
        """The same, for the library."""
        return asdict(self) | {"groups": _read_groups(self.groups)}


@dataclass(frozen=True)
class RuleOptions:
    """How baskets are traded."""

    formation: Annotated[int, option(_RULES, "BARS", "The window that baskets are formed on.")] = (
        504
    )
    trading: Annotated[int, option(_RULES, "BARS", "How long they are then traded.")] = 126
    entry: Annotated[float, option(_RULES, "Z", "Open at this distance from the mean.")] = 2.0
    exit: Annotated[float, option(_RULES, "Z", "Close at this one.")] = 0.0
    stop: Annotated[float, option(_RULES, "Z", "Give up at this one; 0 never does.")] = 4.0
    max_hold: Annotated[int | None, option(_RULES, "BARS", "Close after this long.")] = None
    hedge: Annotated[str | None, option(_RULES, "NAME", "ols, tls, johansen or kalman.")] = None
    significant_only: Annotated[
        bool, option(_RULES, None, "Trade only baskets that pass their test.", "--significant-only")
    ] = False
    leverage: Annotated[float, options.share(_RULES, "Gross exposure when all are open.")] = 1.0

    def arguments(self) -> dict[str, Any]:
        """The same, for the library."""
        return asdict(self) | {"stop": self.stop or None}


@options.grouped
def scan(
    sources: options.Sources,
    data: DataOptions,
    groups: Groups = None,
    lags: Annotated[int | None, typer.Option(help="Lags in the test; by AIC unless given.")] = None,
    resamples: Annotated[int, typer.Option(help="Sign-flipped markets behind the q-values.")] = 19,
    cost_bps: CostBps = 5.0,
    top: Annotated[int, typer.Option(min=1, help="How many pairs to print.")] = _ROWS_SHOWN,
    seed: options.Seed = 0,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Test every pair for cointegration."""
    from mofin.core import store
    from mofin.pairs import scan_facts, scan_page, scan_table

    named, market, path = _read_groups(groups), data.market(sources), None
    settings: dict[str, Any] = {"lags": lags, "resamples": resamples, "seed": seed}
    settings["costs"] = mofin.Costs(0, cost_bps)
    pairs = mofin.pairs.scan(market, groups=named, progress=sys.stderr.isatty(), **settings)
    facts, notes = scan_facts(pairs)
    if out is not None:
        arguments = {"sources": sources, "groups": groups} | settings | asdict(data)
        path = save_run(
            out,
            "pairs scan",
            arguments,
            market,
            scan_page(pairs, market),
            store.csv_files({"pairs": pairs}),
        )
    if json:
        output.say_json({"facts": facts, "notes": notes, "pairs": output.records(pairs.head(top))})
    else:
        output.say_facts(facts, notes)
        output.say_table(scan_table(pairs, top))
        output.say_page(path)


@options.grouped
def search(
    sources: options.Sources,
    data: DataOptions,
    baskets: BasketOptions,
    objectives: Objectives = _OBJECTIVES,
    min_weight: MinWeight = 0.05,
    max_net: MaxNet = 0.5,
    cointegrated: Annotated[bool, option(_BASKETS, None, "Require an adf_margin below 0.")] = True,
    cost_bps: CostBps = 5.0,
    points: Annotated[int, option(_BASKETS, "N", "The most baskets to find.")] = 100,
    seed: options.Seed = 0,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Find the best trade-offs among baskets, in sample."""
    settings: dict[str, Any] = {"objectives": objectives, "points": points, "seed": seed}
    settings |= {"min_weight": min_weight, "max_net": max_net, "cointegrated": cointegrated}
    settings["costs"] = mofin.Costs(0, cost_bps)
    rules, market = baskets.arguments(), data.market(sources)
    with output.working("Searching"):
        front = mofin.pairs.search(market, **settings, **rules)
    arguments = {"sources": sources} | settings | asdict(baskets) | asdict(data)
    _finish_front("pairs search", front, market, arguments, out, json)


@options.grouped
def select(
    sources: options.Sources,
    data: DataOptions,
    baskets: BasketOptions,
    objectives: Objectives = _OBJECTIVES,
    count: Count = 10,
    min_weight: MinWeight = 0.05,
    max_net: MaxNet = 0.5,
    holdout: Annotated[
        str, typer.Option(metavar="SHARE|DATE", help="The last bars, kept for the test.")
    ] = "1/3",
    cost_bps: CostBps = 5.0,
    fdr: Annotated[float, options.share(None, "The false discovery rate.")] = 0.05,
    resamples: Annotated[int, typer.Option(help="Rerun the search on sign-flipped markets.")] = 0,
    jobs: Annotated[int, typer.Option(help="Processes for the reruns; -1 is every core.")] = 1,
    cluster: options.Cluster = None,
    seed: options.Seed = 0,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Pick baskets on the earlier bars, and test them on the later ones."""
    settings: dict[str, Any] = {"objectives": objectives, "count": count, "fdr": fdr, "seed": seed}
    settings |= {"holdout": options.share_or_date(holdout), "resamples": resamples, "n_jobs": jobs}
    settings |= {"min_weight": min_weight, "max_net": max_net}
    settings["costs"] = mofin.Costs(0, cost_bps)
    rules, market = baskets.arguments(), data.market(sources)
    front = mofin.pairs.select(market, progress=sys.stderr.isatty(), **settings, **rules)
    arguments = {"sources": sources} | settings | asdict(baskets) | asdict(data)
    _finish_front("pairs select", front, market, arguments, out, json)


@options.grouped
def backtest(
    sources: options.Sources,
    data: DataOptions,
    baskets: BasketOptions,
    rules: RuleOptions,
    account: TradingOptions,
    method: Annotated[
        str | None, option(_BASKETS, "NAME", "nsga2 (the default), cointegration or distance.")
    ] = None,
    basket: Annotated[
        list[str] | None,
        option(_BASKETS, "LEGS", "Your own: KO,PEP or KO=0.5,PEP=-0.5. Repeatable."),
    ] = None,
    count: Count = 10,
    seed: options.Seed = 0,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Form baskets, trade them through the next window, and repeat."""
    from mofin.pairs import current_tables, significance_table

    is_searched = method in (None, "nsga2") and not basket
    if not is_searched and (baskets.max_legs, baskets.effort) != (BasketOptions.max_legs, 1):
        raise ValueError("--max-legs and --effort are for --method nsga2, which searches.")
    trader = mofin.pairs.Trader(
        method,
        baskets=basket and [_legs(text) for text in basket],
        count=count,
        costs=account.costs(),
        seed=seed,
        **baskets.arguments(),
        **rules.arguments(),
    )
    market = data.market(sources)
    result = account.backtest(market, trader)
    assert isinstance(result, mofin.pairs.PairsBacktest)
    arguments = {
        "sources": sources,
        "method": method,
        "basket": basket,
        "count": count,
        "seed": seed,
    }
    for group in (data, baskets, rules, account):
        arguments |= asdict(group)
    tables = [significance_table(result), *(x for x in current_tables(result) if x.rows)]
    extras = {name: getattr(result, name) for name in ("open_positions", "pending")}
    extras |= {
        "baskets": result.baskets.reset_index(),
        "by_significance": result.by_significance.reset_index(names="group"),
    }
    finish_backtest("pairs backtest", result, market, arguments, out, json, tables, extras)


def _read_groups(path: Path | None) -> "pd.Series | None":
    from mofin.market import read_groups

    return None if path is None else read_groups(path)


def _legs(text: str) -> str | dict[str, float]:
    if "=" not in text.replace("=X", "").replace("=F", ""):  # EURUSD=X and CL=F are tickers
        return text
    return options.named_fractions([text], "--basket")


def _finish_front(
    command: str,
    front: "Front",
    market: "Market",
    arguments: dict[str, Any],
    out: Path | None,
    json: bool,
) -> None:
    from mofin.pareto import evenly_spaced_rows, front_page, front_table

    path = (
        None
        if out is None
        else save_run(out, command, arguments, market, front_page(front), front.files())
    )
    if json:
        weights = [row[row != 0].to_dict() for _, row in front.solutions.iterrows()]
        output.say_json(output.front_document(front) | {"solutions": weights})
        return
    rows = evenly_spaced_rows(front, len(front) if "significant" in front.details else _ROWS_SHOWN)
    output.say_facts(front.facts, front.notes)
    output.say_table(
        front_table(
            front, rows, f"{len(rows)} of {len(front)} baskets", most_parts=6, holdout=False
        )
    )
    output.say_page(path)
