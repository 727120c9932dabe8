"""The result of a backtest."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from mofin.backtesting.analysis import metrics, significance
from mofin.backtesting.analysis.trades import list_trades
from mofin.backtesting.costs import Costs
from mofin.core import PathLike, store, write_files
from mofin.market import period_label
from mofin.reporting import Block, format_value

_FORMAT = store.Format("backtest", version=1)
_RECORD = "record:"


@dataclass(eq=False, repr=False)
class Backtest:
    """What the ledger recorded at each bar's close, from the first decision on.

    Attributes:
        accounts: Equity, cash, long and short value, and each bar's traded value and carry.
        shares: Holdings after each bar, in the units of `prices`.
        prices: Adjusted closes.
        fills: Each leg of each share order, before netting, with its tag.
        events: Holds, cancelled orders, unfilled targets, margin calls and ruin, with reasons.
        pending: The legs of share orders that were still waiting after the last bar.
        records: Tables that the strategy added.
        settings: The costs, delay and capital, and the strategy if it can be written down.
        facts, notes: How the run was made, and what to know before trusting it.
    """

    accounts: pd.DataFrame
    shares: pd.DataFrame
    prices: pd.DataFrame
    fills: pd.DataFrame
    events: pd.DataFrame
    pending: pd.DataFrame
    _: KW_ONLY
    name: str
    settings: dict[str, Any]
    facts: dict[str, str]
    notes: list[str]
    make_baselines: Callable[[], pd.DataFrame]
    records: dict[str, pd.DataFrame] = field(default_factory=dict)

    @classmethod
    def like(cls, result: "Backtest") -> Self:
        """The same records, as a kind of backtest that has more to say about them."""
        return cls(**{part.name: getattr(result, part.name) for part in fields(result)})

    @property
    def rates(self) -> Costs:
        """The rates that it was charged at."""
        return Costs(**self.settings["costs"])

    @property
    def equity(self) -> pd.Series:
        """The account's value after each bar's trades and costs."""
        return self.accounts["equity"]

    @cached_property
    def returns(self) -> pd.Series:
        """Net simple returns. They compound from the capital to the final equity."""
        return self.returns_of(self.equity).rename("return")

    def returns_of(self, equity: pd.Series) -> pd.Series:
        """Returns of a curve that starts from the capital. The first includes any cost of entry."""
        before = np.append(self.settings["capital"], equity.to_numpy()[1:-1])
        later = equity.iloc[1:] if len(equity) > 1 else equity
        return later / before - 1

    @cached_property
    def weights(self) -> pd.DataFrame:
        """Each position as a fraction of equity, after each bar's trades."""
        values = (self.shares * self.prices.ffill()).fillna(0)
        return values.div(self.equity.where(self.equity > 0, 1), axis=0)

    @cached_property
    def trades(self) -> pd.DataFrame:
        """A row per date and ticker traded: shares, price, value, cost, tag and reason."""
        return list_trades(self.shares, self.prices, self.fills, self.events, self.rates.rate)

    @cached_property
    def costs(self) -> pd.DataFrame:
        """What each bar cost, in money, by kind."""
        costs, traded = self.rates, self.accounts["traded"]
        trading = {"commission": costs.commission_bps, "slippage": costs.slippage_bps}
        table = pd.DataFrame({kind: traded * bps / 1e4 for kind, bps in trading.items()})
        return table.join(self.accounts[["short_fee", "financing"]])

    @property
    def ruined(self) -> bool:
        """Whether equity reached zero, which ended the run."""
        return bool(self.equity.iloc[-1] <= 0)

    @cached_property
    def baselines(self) -> pd.DataFrame:
        """The equity of monthly equal weight under the same rules, and of any benchmark."""
        return self.make_baselines()

    @cached_property
    def metrics(self) -> metrics.PerformanceMetrics:
        """The calendar and the risk-free rate that its returns are measured by."""
        rates = self.accounts["risk_free"].reindex(self.returns.index)
        periods = self.settings["periods_per_year"]
        return metrics.PerformanceMetrics(periods, float(rates.mean()) * periods)

    def summary(self) -> pd.Series:
        """Return, risk, exposure and costs, by name. Costs and interest are totals, in money."""
        returns, accounts = self.returns.to_numpy(), self.accounts
        solvent = accounts[accounts["equity"] > 0]
        # Traded value is set against the equity before the bar's costs.
        rate, years = self.rates.rate, self.metrics.years(len(returns))
        turnover = (solvent["traded"] / (solvent["equity"] + rate * solvent["traded"])).sum() / 2
        figures = self.metrics.measure(returns[None]).iloc[0].to_dict() | {
            "probabilistic_sharpe": significance.probabilistic_sharpe(self.metrics.excess(returns)),
            "turnover": turnover / years,
            "gross_exposure": ((solvent["long"] + solvent["short"]) / solvent["equity"]).mean(),
            "net_exposure": ((solvent["long"] - solvent["short"]) / solvent["equity"]).mean(),
            **self.costs.sum().to_dict(),
            "interest": accounts["interest"].sum(),
        }
        return pd.Series(figures, dtype=float, name=self.name)

    def intervals(self, level: float = 0.95, resamples: int = 1000, seed: int = 0) -> pd.DataFrame:
        """The main measures with block-bootstrap intervals: `estimate`, `low` and `high`."""
        returns = self.returns.to_numpy()[None]
        draws = significance.bootstrap(returns, self.metrics, resamples, seed)
        return significance.interval_table(self.metrics.main(returns)[0], draws[0], level)

    def report(self, path: PathLike) -> Path:
        """Write the tear sheet, one offline HTML page."""
        from mofin.backtesting.report.tear_sheet import tear_sheet
        from mofin.reporting import write_page

        return write_page(path, tear_sheet(self))

    def own_blocks(self) -> list[Block]:
        """What a kind of strategy adds to the tear sheet."""
        return []

    def save(self, folder: PathLike) -> None:
        """Save as JSON and arrays, with CSV copies of the main tables for other programs."""
        write_files(folder, _FORMAT.name, self.files())

    def files(self) -> dict[str, bytes]:
        """What `save` writes, by file name."""
        exports = {
            "equity": self.accounts.join(self.returns).join(self.baselines),
            "weights": self.weights.loc[self.accounts["traded"] > 0],
            "trades": self.trades,
            "summary": self.summary().to_frame("value").rename_axis("measure"),
        }
        content = {part.name: getattr(self, part.name) for part in fields(self)}
        content["baselines"] = self.baselines
        content |= {_RECORD + name: table for name, table in content.pop("records").items()}
        del content["make_baselines"]
        return store.csv_files(exports) | _FORMAT.encode(content)

    @classmethod
    def load(cls, folder: PathLike) -> Self:
        """Open a saved backtest. Loading runs no code."""
        return _FORMAT.load(folder, lambda saved: cls._from_saved(**saved))

    @classmethod
    def _from_saved(cls, baselines: pd.DataFrame, **content: Any) -> Self:
        added = [name for name in content if name.startswith(_RECORD)]
        records = {name.removeprefix(_RECORD): content.pop(name) for name in added}
        return cls(**content, records=records, make_baselines=baselines.copy)

    def __repr__(self) -> str:
        figures = self.metrics.measure(self.returns.to_numpy()[None]).iloc[0]
        shown = [
            f"{n} {format_value(figures[n], metrics.METRIC_UNITS[n])}"
            for n in ("cagr", "sharpe", "max_drawdown")
        ]
        return f"Backtest({self.name}, {period_label(self.equity.index)}: {', '.join(shown)})"
