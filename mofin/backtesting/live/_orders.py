"""`orders`: what to trade next, in whole shares."""

import numpy as np
import pandas as pd

from mofin.backtesting._backtest import StrategyLike
from mofin.backtesting.costs import DEFAULT_COSTS, Costs
from mofin.backtesting.engine.walk_forward import rules_for
from mofin.backtesting.live.reconciliation import Account, intent
from mofin.backtesting.live.whole_shares import shares_for_weights, whole_trades
from mofin.backtesting.strategy.baselines import as_strategy
from mofin.backtesting.strategy.decisions import ByTicker, aligned
from mofin.core import DataError, Floats, checks, listing
from mofin.market import DateLike, Market, MarketLike, as_market

_MOST_EXPOSURE = 10
_NOTABLE_MISS = 0.05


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
    if isinstance(strategy, pd.Series | dict) and start is None:
        start = market.dates[-1]
    account = Account(held * units, cash, equity, units)
    weights, shares, reasons, notes = intent(
        market, as_strategy(strategy), account, rules, start, n_jobs, progress
    )
    if weights is None:
        wanted, floor = shares / units, min(cash, 0.0)
        _check_priced(wanted, quoted, tickers)
    else:
        _check_priced(weights, quoted, tickers)
        wanted = shares_for_weights(weights, held, quoted, equity, costs.rate) - held
        floor = min(1 - weights.sum(), 0.0) * (equity - costs.rate * float(np.abs(wanted) @ quoted))
    trades = whole_trades(wanted, quoted, cash - floor, costs.rate, held, together=weights is None)
    values = trades * quoted
    left = cash - values.sum() - costs.rate * np.abs(values).sum()
    after = held + trades
    notes += _cautions(market, (held + wanted) * quoted, after * quoted, left, trades)
    table = pd.DataFrame(
        {
            "shares": trades.astype(int),
            "price": quoted,
            "value": values,
            "held": held,
            "after": after,
            "weight": after * quoted / (left + after @ quoted),
            "reason": reasons,
        },
        tickers,
    )
    table = table.iloc[np.flatnonzero(trades)].sort_values("value", kind="stable")
    table.attrs = {"date": market.dates[-1], "cash": float(left), "notes": [*market.notes, *notes]}
    return table


def _last_prices(market: Market, patience: int) -> tuple[Floats, Floats]:
    """Adjusted and quoted last prices, and 0 for an asset that has stopped trading."""
    recent = market.bars(-patience, None)
    adjusted, real = (
        x.ffill().iloc[-1].fillna(0).to_numpy() for x in (recent.close, recent.quoted)
    )
    return adjusted, real


def _check_priced(amounts: Floats, prices: Floats, tickers: pd.Index) -> None:
    if (unpriced := (amounts != 0) & (prices == 0)).any():
        raise DataError(f"There is no recent price for {listing(tickers[unpriced])}.")


def _cautions(
    market: Market, ideal: Floats, after: Floats, cash: float, traded: Floats
) -> list[str]:
    """What would surprise someone who sent these orders. Positions are in money."""
    tickers, equity, notes = market.close.columns, cash + after.sum(), []
    gross = np.abs(after).sum() / equity if equity > 0 else np.inf
    if gross > _MOST_EXPOSURE and traded.any():
        raise DataError(
            f"These orders would hold {gross:,.1f} times the account's value, and the limit is "
            f"{_MOST_EXPOSURE}. Weights are fractions: 0.2 means 20%."
        )
    if gross > 1.001:
        borrowed = f", with {-cash:,.0f} borrowed" if cash < 0 else ""
        notes.append(f"Positions will be {gross:.2f} times the account's value{borrowed}.")
    if (missed := np.abs(ideal - after) / equity).sum() > _NOTABLE_MISS:
        worst = tickers[np.argsort(-missed)[: np.count_nonzero(missed > missed.max() / 10)]]
        notes.append(
            f"Whole shares and cash leave {missed.sum():.0%} of the account off target, most in "
            f"{listing(worst, most=4)}."
        )
    if (stale := (traded != 0) & market.close.iloc[-1].isna().to_numpy()).any():
        notes.append(f"The last price of {listing(tickers[stale])} is from an earlier bar.")
    if market.unadjusted is None:
        notes.append("The data has no quoted prices, so its last closes are taken to be those.")
    return notes
