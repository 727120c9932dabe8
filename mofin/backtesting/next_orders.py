"""`orders`: what to trade next, in whole shares."""

import numpy as np
import pandas as pd

from mofin.backtesting.baselines import ConstantMix, as_strategy
from mofin.backtesting.costs import Costs
from mofin.backtesting.decisions import ByTicker, Hold, aligned
from mofin.backtesting.running import DEFAULT_COSTS, StrategyLike
from mofin.backtesting.schedule import Schedule, fit_all
from mofin.backtesting.simulation import Simulation
from mofin.backtesting.strategy import Strategy
from mofin.backtesting.walking import rules_for, walk
from mofin.backtesting.whole_shares import shares_for_weights, whole_trades
from mofin.core import checks
from mofin.core.arrays import Floats
from mofin.core.errors import DataError
from mofin.core.text import listing
from mofin.market import Market, MarketLike, as_market
from mofin.market.calendar import DateLike, date_label


def orders(
    market: MarketLike,
    strategy: StrategyLike,
    *,
    holdings: ByTicker | None = None,
    cash: float = 0.0,
    costs: Costs = DEFAULT_COSTS,
    start: DateLike | None = None,
    n_jobs: int = 1,
    progress: bool = False,
) -> pd.DataFrame:
    """The whole shares to trade next, sized at the last quoted prices.

    The strategy is walked forward to the last bar and decides there on your account. Between its
    rebalancing dates, the orders bring you to the positions that it holds.

    Args:
        market: A Market or a DataFrame of prices, up to the latest close.
        strategy: As in `backtest`. Weights by ticker, such as `front.choose()`, are the target.
        holdings: The shares you hold, by ticker; negative if short.
        cash: The cash you hold, proceeds of short sales included.
        costs: Money is set aside for them.
        start: When you began to follow the strategy, as in `backtest`.
        n_jobs, progress: As in `backtest`.

    Returns:
        A row per ticker to trade, sales first: `shares` (negative to sell), `price`, `value`,
        `held`, `after`, `weight` afterwards and `reason`. `attrs` has `date`, `cash` and `notes`.
    """
    market = as_market(market)
    cash, tickers = checks.number("cash", cash), market.close.columns
    places = {ticker: place for place, ticker in enumerate(market.tickers)}
    held = aligned({} if holdings is None else holdings, places, "holdings")
    rules = rules_for(market, costs, 1, 1e6)
    adjusted, quoted = _last_prices(market, rules.terms.patience)
    _check_priced(held, quoted, tickers)
    equity = cash + float(held @ quoted)
    if equity <= 0:
        raise DataError(
            f"The account is worth {equity:,.2f}. Give the cash and holdings to invest."
        )
    # A real share is this many of the adjusted shares that strategies count in.
    units = np.divide(quoted, adjusted, out=np.ones(len(held)), where=adjusted > 0)

    def adopt(run: Simulation) -> None:
        run.adopt(held * units, cash)

    if isinstance(strategy, pd.Series | dict):
        start = market.dates[-1]
    strategy, start = _shortcut(market, as_strategy(strategy), start, rules.terms.patience)
    run = walk(market, strategy, rules, start, before_last=adopt, n_jobs=n_jobs, progress=progress)
    if run.ruined:
        raise DataError(f"The strategy was ruined on {date_label(run.dates[run.done - 1])}.")
    adopt(run)
    notes = [
        e.decision.reason
        for e in run.entries
        if isinstance(e.decision, Hold) and e.bar + 1 == run.done
    ]
    weights, reason = (None, "") if notes else _target(run)
    if weights is None:
        wanted, reasons = _share_orders(run, held * units)
        wanted, floor = wanted / units, min(cash, 0.0)
        _check_priced(wanted, quoted, tickers)
    else:
        _check_priced(weights, quoted, tickers)
        wanted, reasons = shares_for_weights(weights, held, quoted, equity, costs.rate) - held, {}
        floor = min(1 - weights.sum(), 0.0) * (equity - costs.rate * float(np.abs(wanted) @ quoted))
    trades = whole_trades(wanted, quoted, cash - floor, costs.rate, held, together=weights is None)
    values = trades * quoted
    left = cash - values.sum() - costs.rate * np.abs(values).sum()
    after = held + trades
    table = pd.DataFrame(
        {
            "shares": trades.astype(int),
            "price": quoted,
            "value": values,
            "held": held,
            "after": after,
            "weight": after * quoted / (left + after @ quoted),
            "reason": [reasons.get(asset, reason) for asset in range(len(held))],
        },
        tickers,
    )
    table = table.iloc[np.flatnonzero(trades)].sort_values("value", kind="stable")
    if market.unadjusted is None:
        notes.append("The data has no quoted prices, so its last closes are taken to be those.")
    table.attrs = {"date": market.dates[-1], "cash": float(left), "notes": [*market.notes, *notes]}
    return table


def _shortcut(
    market: Market, strategy: Strategy, start: DateLike | None, patience: int
) -> tuple[Strategy, DateLike | None]:
    """If the latest fit is plain weights, nothing before it matters, so start there."""
    schedule = Schedule.of(strategy)
    bars = schedule.fit_bars(market, schedule.first_bar(market, start))
    if len(bars) > 1:
        (latest,) = fit_all(strategy, market, bars[-1:], patience)
        if isinstance(latest, pd.Series | dict):
            return ConstantMix(latest, every="never"), market.dates[int(bars[-1])]
    return strategy, start


def _last_prices(market: Market, patience: int) -> tuple[Floats, Floats]:
    """Adjusted and quoted last prices, and 0 for an asset that has stopped trading."""
    recent = market.bars(-patience, None)
    quoted = recent.close if recent.unadjusted is None else recent.unadjusted.fillna(recent.close)
    adjusted, real = (x.ffill().iloc[-1].fillna(0).to_numpy() for x in (recent.close, quoted))
    return adjusted, real


def _check_priced(amounts: Floats, prices: Floats, tickers: pd.Index) -> None:
    if (unpriced := (amounts != 0) & (prices == 0)).any():
        raise DataError(f"There is no recent price for {listing(tickers[unpriced])}.")


def _target(run: Simulation) -> tuple[Floats | None, str]:
    """The weights to hold next, if the strategy's latest decision was weights."""
    ordered = [entry.bar for entry in run.entries if not isinstance(entry.decision, Hold)]
    if not run.targets or (ordered and ordered[-1] > run.targets[-1].bars[-1]):
        return None, ""
    latest, decided = run.targets[-1].weights[:, -1], run.targets[-1].bars[-1]
    if decided + 1 == run.done or run.awaits_prices:
        return latest, "rebalance"
    drifted = run.shares[-1] * run.book().prices.fillna(0).to_numpy() / run.accounts[-1, 0]
    return drifted, f"as held since {date_label(run.dates[decided])}"


def _share_orders(run: Simulation, held: Floats) -> tuple[Floats, dict[int, str]]:
    """The net of the orders that are due. A close ends as much of the position as you hold."""
    wanted = np.zeros(len(held))
    reasons: dict[int, str] = {}
    for _, order, known in run.desk.queue:
        shares = run.desk.closing(order.tag, held + wanted) if known is None else known
        wanted += shares
        reasons |= dict.fromkeys(
            np.flatnonzero(shares).tolist(), f"{order.reason} {order.tag}".strip()
        )
    return wanted, reasons
