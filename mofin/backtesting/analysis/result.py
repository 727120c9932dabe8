"""The result of a backtest."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from mofin.backtesting.analysis import significance
from mofin.backtesting.analysis.attribution import Lines
from mofin.backtesting.analysis.benchmark import BacktestBenchmark, active_figures
from mofin.backtesting.analysis.metrics import PerformanceMetrics
from mofin.backtesting.analysis.migrations import backtest_from_version_1
from mofin.backtesting.analysis.trades import list_trades
from mofin.backtesting.capacity_curve import CapacityCurve
from mofin.backtesting.config import BacktestConfig
from mofin.backtesting.data_settings import DataSettings
from mofin.backtesting.report.notebook import backtest_brief, backtest_sheets
from mofin.backtesting.report.tear_sheet import equity_chart_of, tear_sheet
from mofin.core import PathLike, from_saved, notes_from_saved, notes_to_saved, store, write_files
from mofin.pareto import Groupings, GroupsLike, check_groups_fit, grouping_for
from mofin.reporting import (
    Block,
    Brief,
    Briefed,
    Command,
    SortableTable,
    orders_command_for,
    plotted,
    write_report,
)

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_BASIS_POINTS = 10_000
_FORMAT = store.Format("backtest", version=2, migrations={1: backtest_from_version_1})


@dataclass(eq=False, repr=False, kw_only=True)
class Backtest(Briefed):
    """What the ledger recorded at each bar's close, from the first decision on.

    Attributes:
        accounts: Equity, cash, long and short value, and each bar's traded value and carry.
        shares: Holdings after each bar, dates by tickers, in the units of `prices`.
        prices: Adjusted closes, dates by tickers.
        paid: The trading costs that the ledger charged, in money, dates by tickers.
        fills: Each leg of each share order before netting, with its tag, and the cost that it
            would have had alone.
        events: Holds, cancelled orders, unfilled targets, halts, delistings, margin calls and ruin,
            with reasons.
        pending: The legs of share orders that were still waiting after the last bar.
        name: The strategy in a line.
        config: The costs, delay, capital, margin and delisting rule that it ran under.
        periods_per_year: Bars in a year.
        history_start: The market's first date, which may be well before the first decision.
        data_settings: Its market's risk-free rate, benchmark and size of bar, for later orders.
        saved_strategy: The strategy as JSON, or None if it cannot be saved.
        why_not_saved: The reason, in that case.
        facts: How the run was made.
        notes: What to know before trusting it.
        make_baselines: Computes `baselines`, on first need.
        benchmark: The market's benchmark, if it has one for all these dates.
        groups: Each ticker's group by grouping, as the strategy's constraints gave them.
        records: Tables that the strategy added.
        metadata: JSON that the strategy added.
    """

    accounts: pd.DataFrame
    shares: pd.DataFrame
    prices: pd.DataFrame
    paid: pd.DataFrame
    fills: pd.DataFrame
    events: pd.DataFrame
    pending: pd.DataFrame
    name: str
    config: BacktestConfig
    periods_per_year: float
    history_start: pd.Timestamp | None
    data_settings: DataSettings
    saved_strategy: dict[str, Any] | None
    why_not_saved: str
    facts: dict[str, str]
    notes: list[str]
    make_baselines: Callable[[], pd.DataFrame]
    benchmark: BacktestBenchmark | None = None
    groups: Groupings = field(default_factory=dict)
    records: dict[str, pd.DataFrame] = field(default_factory=dict)
    metadata: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def like(cls, result: "Backtest") -> Self:
        """Return the same records, as a kind of backtest that has more to say about them.

        Args:
            result: Any backtest.
        """
        return cls(**{part.name: getattr(result, part.name) for part in fields(Backtest)})

    @property
    def equity(self) -> pd.Series:
        """The account's value after each bar's trades and costs."""
        return self.accounts["equity"]

    @cached_property
    def returns(self) -> pd.Series:
        """Net simple returns. They compound from the capital to the final equity."""
        return self.returns_of(self.equity).rename("return")

    def returns_of(self, equity: pd.Series) -> pd.Series:
        """Return the returns of a curve of equity. The first includes any cost of entry.

        Args:
            equity: A curve that starts from this backtest's capital, such as a baseline.
        """
        before = np.append(self.config.capital, equity.to_numpy()[1:-1])
        after = equity.iloc[1:] if len(equity) > 1 else equity
        return after / before - 1

    @cached_property
    def weights(self) -> pd.DataFrame:
        """Each position as a fraction of equity, after each bar's trades."""
        values = (self.shares * self.prices.ffill()).fillna(0)
        return values.div(self.equity.where(self.equity > 0, 1), axis=0)

    @property
    def average_weights(self) -> pd.Series:
        """The mean of `weights` over the run, by ticker. After a ruin nothing is held."""
        equity = self.equity.to_numpy()
        per_equity = np.divide(1, equity, out=np.zeros(len(equity)), where=equity > 0)
        values = np.nan_to_num(self.shares.to_numpy() * self.prices.ffill().to_numpy(), copy=False)
        return pd.Series(per_equity @ values / len(equity), self.prices.columns)

    @cached_property
    def trades(self) -> pd.DataFrame:
        """A row per date and ticker traded: shares, price, value, cost, tag and reason."""
        return list_trades(self.shares, self.prices, self.paid, self.fills, self.events)

    @cached_property
    def costs(self) -> pd.DataFrame:
        """What each bar cost, in money, by kind."""
        of_trades = self.config.costs.itemise(self.paid, self.shares, self.prices)
        return of_trades.join(self.accounts[["short_fee", "financing"]])

    @property
    def capacity(self) -> CapacityCurve | None:
        """Its excess return by capital, if `backtesting.capacity` made it."""
        return CapacityCurve.kept_in(self.records, self.metadata)

    @property
    def ruined(self) -> bool:
        """Whether equity reached zero, which ended the run."""
        return bool(self.equity.iloc[-1] <= 0)

    @cached_property
    def baselines(self) -> pd.DataFrame:
        """The equity of monthly equal weight under the same rules, and of any benchmark."""
        return self.make_baselines()

    @cached_property
    def metrics(self) -> PerformanceMetrics:
        """The calendar and the risk-free rate that its returns are measured by."""
        rates = self.accounts["risk_free"].reindex(self.returns.index)
        annual_rate = float(rates.mean()) * self.periods_per_year
        return PerformanceMetrics(self.periods_per_year, annual_rate)

    @property
    def turnover(self) -> float:
        """Half of the value traded in a year, over equity."""
        is_solvent = self.equity > 0
        solvent = self.accounts[is_solvent]
        equity_before_costs = solvent["equity"] + self.paid.to_numpy().sum(axis=1)[is_solvent]
        turnover = (solvent["traded"] / equity_before_costs).sum() / 2
        return float(turnover / self.metrics.years(len(self.returns)))

    def summary(self) -> pd.Series:
        """Return its return, risk, exposure and costs. Costs and interest are totals, in money.

        With a benchmark it also has `beta`, and the annual `alpha`, `active_return`,
        `tracking_error` and `information_ratio`; with the benchmark's weights, `active_share`.
        """
        returns = self.returns.to_numpy()
        solvent = self.accounts[self.equity > 0]
        figures: dict[Any, float] = {
            **self.metrics.measure(returns[None]).iloc[0].to_dict(),
            "probabilistic_sharpe": significance.probabilistic_sharpe(self.metrics.excess(returns)),
            "turnover": self.turnover,
            "gross_exposure": ((solvent["long"] + solvent["short"]) / solvent["equity"]).mean(),
            "net_exposure": ((solvent["long"] - solvent["short"]) / solvent["equity"]).mean(),
            **self.costs.sum().to_dict(),
            "interest": self.accounts["interest"].sum(),
            **self._active_figures(),
        }
        return pd.Series(figures, dtype=float, name=self.name)

    def _active_figures(self) -> dict[str, float]:
        if self.benchmark is None:
            return {}
        theirs = self.returns_of(self.benchmark.equity(self.config.capital))
        figures = active_figures(self.returns.to_numpy(), theirs.to_numpy(), self.metrics)
        if (active_share := self.benchmark.active_share(self.weights)) is not None:
            figures["active_share"] = active_share
        return figures

    def attribution(
        self, by: str | None = None, *, groups: GroupsLike | None = None, against: str | None = None
    ) -> pd.DataFrame:
        """Return where its total return came from: a row per asset or group that either side held.

        Cash, trading costs and carry have rows of their own, in brackets. `contribution` adds up
        exactly to its return, `benchmark_contribution` to the benchmark's, and `active` to their
        difference. By group, `active` is `allocation` plus `selection`. Weights are averages, and
        `attrs["against"]` names the benchmark.

        Args:
            by: "asset", "group", or the name of one of several groupings. It is "group" if groups
                are given, and otherwise "asset".
            groups: Each ticker's group, in place of those of the strategy's constraints.
            against: "benchmark"; "equal_weight", of all that has a price, restored at every bar
                for free; or "zero". The benchmark if there is one, and otherwise zero.
        """
        by, group_of = grouping_for(by, groups, self.groups)
        lines = Lines.of(self, against)
        if group_of is not None:
            check_groups_fit(self.prices.columns, group_of)
            lines = lines.grouped(group_of)
        table = lines.table(splits_effects=group_of is not None)
        table.attrs["by"] = by
        return table

    @property
    def break_even_bps(self) -> float:
        """The cost of trading, one way, at which the same trades would only have matched cash.

        It is in basis points of the value traded, and is below zero if they lost before costs.
        """
        is_solvent = self.equity.to_numpy() > 0
        equity = self.equity.to_numpy()[is_solvent]
        traded = (self.accounts["traded"].to_numpy()[is_solvent] / equity).sum()
        paid = (self.paid.to_numpy().sum(axis=1)[is_solvent] / equity).sum()
        earned = self.metrics.excess(self.returns.to_numpy()).sum()
        return float(_BASIS_POINTS * (earned + paid) / traded) if traded else np.nan

    def intervals(self, level: float = 0.95, resamples: int = 1000, seed: int = 0) -> pd.DataFrame:
        """Return the main metrics with block-bootstrap intervals: `estimate`, `low` and `high`.

        Args:
            level: The confidence of each interval.
            resamples: How many times the bars are resampled.
            seed: The same seed gives the same intervals.
        """
        returns = self.returns.to_numpy()[None]
        draws = significance.bootstrap(returns, self.metrics, resamples, seed)
        return significance.interval_table(self.metrics.main(returns)[0], draws[0], level)

    def plot(self) -> "Figure":
        """Return a plotly figure of its equity, beside its baselines' and any benchmark's."""
        return plotted(equity_chart_of(self).figure)

    def report(self, path: PathLike) -> Path:
        """Write the tear sheet, one offline HTML page, or a workbook of its main tables.

        Args:
            path: An .html or .xlsx file. It may replace an earlier report, and nothing else.

        Returns:
            Its path.
        """
        about = Brief(f"Backtest: {self.name}", self.facts, notes=self.notes)
        return write_report(path, lambda: tear_sheet(self), lambda: about, self._sheets)

    def _sheets(self) -> list[SortableTable]:
        return backtest_sheets(self)

    @property
    def trades_spreads(self) -> bool:
        """Whether it bets on spreads, and so is judged against cash even when they are lopsided."""
        return False

    def finding(self, verdict: str) -> str:
        """Return the sentences that open its tear sheet, to which a kind of strategy may add.

        Args:
            verdict: What it made, and whether that beat its baseline.
        """
        return verdict

    def orders_command(self) -> Command | None:
        """Return the command that gives its next orders once it is saved, if any can."""
        return None if self.saved_strategy is None else orders_command_for()

    def own_blocks(self) -> list[Block]:
        """Return what a kind of strategy adds to the tear sheet."""
        return []

    def save(self, folder: PathLike) -> None:
        """Save as JSON and arrays, with CSV copies of the main tables for other programs.

        Args:
            folder: Where to save. No file that mofin did not write is replaced.
        """
        write_files(folder, _FORMAT.name, self.files())

    def files(self) -> dict[str, bytes]:
        """Return what `save` writes, by file name."""
        exports = {
            "equity": self.accounts.join(self.returns).join(self.baselines),
            "weights": self.weights.loc[self.accounts["traded"] > 0],
            "trades": self.trades,
            "summary": self.summary().to_frame("value").rename_axis("measure"),
        }
        return store.csv_files(exports) | _FORMAT.encode(self.to_saved())

    @classmethod
    def load(cls, folder: PathLike) -> Self:
        """Return a saved backtest. Loading runs no code.

        Args:
            folder: Where it was saved.
        """
        return _FORMAT.load(folder, cls.from_saved)

    def to_saved(self) -> store.Content:
        """Return its JSON and tables, under the keys of its saved format."""
        return {
            "accounts": self.accounts,
            "shares": self.shares,
            "prices": self.prices,
            "paid": self.paid,
            "fills": self.fills,
            "events": self.events,
            "pending": self.pending,
            "baselines": self.baselines,
            "benchmark": self.benchmark and self.benchmark.to_saved(),
            "groups": self.groups,
            "name": self.name,
            "config": self.config.to_saved(),
            "periods_per_year": self.periods_per_year,
            "history_start": self.history_start and self.history_start.isoformat(),
            "data_settings": self.data_settings.to_saved(),
            "strategy": self.saved_strategy,
            "why_not_saved": self.why_not_saved,
            "facts": self.facts,
            "notes": notes_to_saved(self.notes),
            "records": self.records,
            "metadata": self.metadata,
        }

    @classmethod
    def from_saved(cls, saved: store.Content) -> Self:
        """Return the backtest that `to_saved` described.

        Args:
            saved: What that gave.
        """
        history_start: str | None = saved["history_start"]
        config = from_saved(saved["config"])
        if not isinstance(config, BacktestConfig):
            raise TypeError("its config is not one")
        benchmark = saved["benchmark"]
        return cls(
            accounts=saved["accounts"],
            shares=saved["shares"],
            prices=saved["prices"],
            paid=saved["paid"],
            fills=saved["fills"],
            events=saved["events"],
            pending=saved["pending"],
            make_baselines=saved["baselines"].copy,
            benchmark=benchmark and BacktestBenchmark.from_saved(benchmark, len(saved["prices"])),
            groups=saved["groups"],
            name=saved["name"],
            config=config,
            periods_per_year=saved["periods_per_year"],
            history_start=None if history_start is None else pd.Timestamp(history_start),
            data_settings=DataSettings.from_saved(saved["data_settings"]),
            saved_strategy=saved["strategy"],
            why_not_saved=saved["why_not_saved"],
            facts=saved["facts"],
            notes=notes_from_saved(saved["notes"]),
            records=saved["records"],
            metadata=saved["metadata"],
        )

    def _brief(self) -> Brief:
        return backtest_brief(self)
