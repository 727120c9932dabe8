"""The arguments, intervals and output that the studies share."""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from scipy import stats

import mofin
from mofin.reporting import Facts, Notes, Page, Table, write_page

PAID_BPS = mofin.Costs().commission_bps + mofin.Costs().slippage_bps


@dataclass(frozen=True)
class Setup:
    """What a study runs on, and how hard. With members, `everyone` is the market without them."""

    market: mofin.Market
    quick: bool
    jobs: int
    everyone: mofin.Market

    @property
    def seeds(self) -> range:
        return range(2 if self.quick else 5)

    def map(self, function, cases) -> list:
        """Call a function with each tuple of arguments, in parallel."""
        return Parallel(self.jobs)(delayed(function)(*case) for case in cases)


def main(study, arguments=None) -> Path:
    """Run `study(setup)`, print the tables that it gives, and write them to a page."""
    name = Path(study.__code__.co_filename).stem
    parser = argparse.ArgumentParser(f"python -m studies.{name}", description=study.__doc__)
    parser.add_argument("prices", nargs="?", default="sample:stocks", help="a file or a folder")
    parser.add_argument("--start", help="the first date: 2010 unless given, and 2017 if quick")
    parser.add_argument("--stocks", type=int, help="use a seeded draw of this many tickers")
    parser.add_argument("--members", help="a file of when each ticker was in the index")
    parser.add_argument("--risk-free", type=float, help="a yearly rate, such as 0.02; else 0")
    parser.add_argument("--quick", action="store_true", help="only check that it runs")
    parser.add_argument("--jobs", type=int, default=-1, help="processes; every core unless given")
    parser.add_argument("--out", default=f"study-{name}.html", help="the page to write")
    given = parser.parse_args(arguments)
    try:
        start = given.start or ("2017" if given.quick else "2010")
        market = mofin.load(given.prices, start=start, risk_free=given.risk_free)
        everyone = drawn(market, given.stocks or (8 if given.quick else len(market.tickers)))
        market = mofin.load(everyone, members=given.members) if given.members else everyone
        blocks = study(Setup(market, given.quick, given.jobs, everyone))
        cautions = ["This quick run is too small to conclude anything from."] * given.quick
        first, last = market.dates[[0, -1]].date
        facts = Facts({"Prices": f"{len(market.tickers)} tickers, {first} to {last}"})
        page = Page(study.__doc__, "A study", [facts, Notes([*cautions, *market.notes]), *blocks])
        path = write_page(given.out, page)
    except (mofin.MofinError, ValueError) as error:
        parser.error(str(error))
    for table in blocks:
        if isinstance(table, Table):
            print(f"\n{table.title}. {table.caption}\n")
            for cells in (table.header, ["---"] * len(table.header), *table.rows):
                print(f"| {' | '.join(cells)} |")
    print(f"\nPage: {path}")
    return path


def drawn(market: mofin.Market, count: int) -> mofin.Market:
    """A seeded draw of tickers, those with the longest history first."""
    if count >= len(market.tickers):
        return market
    prices = market.close.sample(frac=1, axis=1, random_state=0).count()
    return market.select(sorted(prices.sort_values(ascending=False, kind="stable").index[:count]))


def span(estimate: float, low: float, high: float, form: str = "z.2f") -> str:
    """An estimate and its interval."""
    return "n/a" if np.isnan(estimate) else f"{estimate:{form}} ({low:{form}} to {high:{form}})"


def mean_span(values, form: str = "z.2f") -> str:
    """The mean of independent runs, with its 95% Student interval."""
    values = np.asarray(values, float)
    values = values[np.isfinite(values)]
    if len(values) < 2:
        return "n/a"
    half = stats.t.ppf(0.975, len(values) - 1) * values.std(ddof=1) / len(values) ** 0.5
    return span(values.mean(), values.mean() - half, values.mean() + half, form)


def erasing_cost(result: mofin.Backtest, baseline: mofin.Backtest) -> str:
    """The cost of a trade, in basis points, at which a Sharpe ratio falls to the baseline's."""
    own, other = result.summary(), baseline.summary()
    lead = own["sharpe"] - other["sharpe"]
    # Turnover is one-way, so twice as much is traded.
    own_drag, other_drag = (2 * x["turnover"] / x["volatility"] for x in (own, other))
    if lead <= 0:
        return "no lead"
    if own_drag <= other_drag:
        return "none"
    return f"{PAID_BPS + 1e4 * lead / (own_drag - other_drag):,.0f}"


def against_last(comparison, title: str, measures: dict[str, str]) -> Table:
    """Each backtest's measures, in the given formats, and its Sharpe ratio less the baseline's."""
    rows = []
    for name, figures in comparison.summary.iterrows():
        is_baseline = name == comparison.against
        gap = "" if is_baseline else span(*comparison.less_baseline(name).loc["sharpe"])
        rows.append([name, *(f"{figures[x]:{form}}" for x, form in measures.items()), gap])
    caption = "Out of sample and after costs, with 95% intervals from a paired block bootstrap."
    return Table(title, ["", *measures, f"sharpe less {comparison.against}'s"], rows, caption)
