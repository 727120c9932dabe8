"""`orders`: what to trade next, in whole shares."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mofin.backtesting.config import BacktestConfig, LedgerParams
from mofin.backtesting.cost_notes import notes_on_named_tickers, notes_on_order_sizes
from mofin.backtesting.costs import DEFAULT_COSTS, Costs
from mofin.backtesting.engine.simulation import periods_per_year_of
from mofin.backtesting.engine.walk_forward import resolved_config
from mofin.backtesting.live.order_table import Orders
from mofin.backtesting.live.reconciliation import TradeToWeights, reconcile
from mofin.backtesting.live.share_orders import Account
from mofin.backtesting.live.whole_shares import cost_of, shares_for_weights, whole_trades
from mofin.backtesting.margin import MarginRule
from mofin.backtesting.strategy.baselines import StrategyLike, as_strategy
from mofin.backtesting.strategy.decisions import in_market_order
from mofin.core import DataError, Floats, Mask, Note, NoteKind, checks, listing
from mofin.market import (
    TRADING_DAYS,
    DateLike,
    Holdings,
    Market,
    MarketLike,
    as_holdings,
    as_market,
    date_label,
    is_priced,
    listed_at_end,
)

_MOST_EXPOSURE = 10
_NOTABLE_EXPOSURE = 1.001
_NOTABLE_MISS = 0.05


def orders(
    market: MarketLike,
    strategy: StrategyLike,
    *,
    holdings: Holdings | None = None,
    cash: float = 0.0,
    costs: Costs = DEFAULT_COSTS,
    margin: MarginRule | None = None,
    delist_after: int | None = None,
    start: DateLike | None = None,
    n_jobs: int = 1,
    progress: bool = False,
) -> Orders:
    """Say which whole shares to trade next, sized at the last quoted prices.

    The strategy is walked forward to the last bar and decides there on your account. Between its
    rebalancing dates, the orders bring you to the positions that it holds.

    Args:
        market: A Market or a DataFrame of prices, up to the latest close.
        strategy: A Strategy, a DataFrame of target weights by date, or weights by ticker, such as
            `front.choose()`, which are then the target.
        holdings: The shares you hold, by ticker and negative if short, or a file of positions.
        cash: The cash you hold, proceeds of short sales included.
        costs: Money is set aside for them. Impact is that of your account's size.
        margin: The broker's limits on borrowing, which the orders keep within. The strategy's own
            unless given.
        delist_after: An asset counts as gone after this many bars without a price. Two weeks'
            worth unless given.
        start: When you began to follow the strategy. It decides nothing before this date.
        n_jobs: Processes for the fits; −1 means every core.
        progress: Show a bar on stderr.

    Returns:
        A DataFrame with a row per ticker to trade, sales first: `shares` (negative to sell),
        `price`, `value`, `held`, `after`, `weight` afterwards and `reason`. `attrs` has `date`,
        `cash` and `notes`.
    """
    market = as_market(market)
    _check_real_prices(market)
    cash = checks.number("cash", cash)
    if isinstance(strategy, pd.Series | dict) and start is None:
        start = market.dates[-1]
    periods_per_year = periods_per_year_of(market)
    followed = as_strategy(strategy).for_run(periods_per_year, delist_after)
    config = BacktestConfig(costs, margin=margin, delist_after=delist_after)
    config = resolved_config(config, market, followed)
    tickers = market.close.columns
    last_bar = len(market) - 1
    params = config.ledger_params(market, periods_per_year, last_bar).on_bars([last_bar])

    columns = {ticker: column for column, ticker in enumerate(market.tickers)}
    holdings = as_holdings(holdings, tickers)
    held = in_market_order(holdings, columns, "holdings")
    is_listed = listed_at_end(market.close.to_numpy(), config.bars_to_delist(periods_per_year))
    prices = _last_prices(market.quoted, is_listed)
    is_worthless = (market.close == 0).any().to_numpy()
    # As in a backtest, a holding that has stopped trading is worth its last price, if it had one.
    is_stuck = (held != 0) & (prices == 0) & ~is_worthless
    stuck = (market.quoted.ffill().iloc[-1].fillna(0.0) * held)[is_stuck]
    held = np.where(is_stuck, 0.0, held)
    account = _account(held, cash + stuck.sum(), prices, _last_prices(market.close, is_listed))
    to_spend = cash + stuck.clip(upper=0).sum()  # a short one has yet to be paid for

    followed = followed.planning_for(replace(config, capital=account.equity))
    signal_notes = market.signals.order_notes(market.close)
    intent, notes = reconcile(market, followed, account, config, start, n_jobs, progress)
    reasons: str | list[str]
    if isinstance(intent, TradeToWeights):
        weights = np.where(prices > 0, intent.weights, 0.0)
        notes += _on_unpriced_targets(intent.weights - weights, tickers)
        wanted = shares_for_weights(weights, held, prices, account.equity, params) - held
        wanted[is_worthless] = 0  # there is no market to sell them in
        budget = to_spend + _borrowing(weights, wanted, prices, account.equity, params)
        trades = whole_trades(wanted, held, prices, budget, params, keep_hedged=False)
        reasons = intent.reason
    else:
        wanted = intent.shares / account.units
        _check_priced(wanted, prices, tickers)
        trades = whole_trades(wanted, held, prices, max(to_spend, 0.0), params, keep_hedged=True)
        reasons = intent.reasons

    values = trades * prices
    cash_after = cash - values.sum() - cost_of(trades, prices, params)
    after = held + trades
    equity = cash_after + stuck.sum() + after @ prices
    notes += _on_stuck_holdings(stuck)
    notes += _cautions(market, (held + wanted) * prices, after * prices, cash_after, equity, trades)
    if (held * is_worthless).any():
        text = f"Counted as worthless: {listing(tickers[held * is_worthless != 0])}."
        notes.append(Note(text, NoteKind.DATA))
    notes += notes_on_named_tickers(tickers, costs)
    notes += notes_on_order_sizes(market, costs, values)
    notes += _on_old_prices(market.dates[-1], periods_per_year)
    notes += [note for note in signal_notes if note not in market.notes]
    table = pd.DataFrame(
        {
            "shares": trades.astype(int),
            "price": prices,
            "value": values,
            "held": held,
            "after": after,
            "weight": after * prices / equity,
            "reason": reasons,
        },
        tickers,
    )
    table = Orders(table.iloc[np.flatnonzero(trades)].sort_values("value", kind="stable"))
    table.attrs = {
        "date": market.dates[-1],
        "cash": float(cash_after),
        "notes": [*market.notes, *holdings.attrs.get("notes", []), *notes],
    }
    return table


def _check_real_prices(market: Market) -> None:
    if market.unadjusted is None and any(reading.from_returns for reading in market.readings):
        raise DataError(
            "Shares are counted from real prices, and these were compounded from returns. "
            "Give prices of the same tickers."
        )


def _last_prices(table: pd.DataFrame, is_listed: Mask) -> Floats:
    """Each asset's last price, and 0 for one that has stopped trading."""
    return np.where(is_listed, table.ffill().iloc[-1], 0.0)


def _account(held: Floats, cash: float, quoted: Floats, adjusted: Floats) -> Account:
    equity = cash + float(held @ quoted)
    if equity <= 0:
        raise DataError(
            f"The account is worth {equity:,.2f}. Give the cash and holdings to invest."
        )
    units = np.divide(quoted, adjusted, out=np.ones(len(held)), where=adjusted > 0)
    return Account(held * units, cash, equity, units)


def _borrowing(
    weights: Floats, trades: Floats, prices: Floats, equity: float, params: LedgerParams
) -> float:
    """The money that a target itself borrows."""
    return max(float(weights.sum()) - 1, 0.0) * (equity - cost_of(trades, prices, params))


def _check_priced(amounts: Floats, prices: Floats, tickers: pd.Index) -> None:
    unpriced = (amounts != 0) & (prices == 0)
    if unpriced.any():
        raise DataError(f"There is no recent price for {listing(tickers[unpriced])}.")


def _on_stuck_holdings(values: pd.Series) -> list[str]:
    """A note on the holdings that cannot be traded, with what each was taken to be worth."""
    parts = [f"{ticker} (counted as {value:,.2f})" for ticker, value in values.items()]
    text = (
        f"You hold {listing(parts)}, with no recent price. It is not traded, and none of that is "
        "spent. Once it is paid out, give that as cash and leave it out of the holdings."
    )
    return [Note(text, NoteKind.EVENT)] if parts else []


def _on_unpriced_targets(weights: Floats, tickers: pd.Index) -> list[str]:
    """A note on the part of a target that cannot be traded. A backtest leaves it in cash too."""
    parts = [f"{name} ({share:.1%})" for name, share in zip(tickers, weights, strict=True) if share]
    text = f"There is no recent price for {listing(parts)}, so that part of the target is in cash."
    return [Note(text, NoteKind.EVENT)] if parts else []


def _on_old_prices(last_bar: pd.Timestamp, periods_per_year: float) -> list[str]:
    """A note if bars must have closed since the last one. One holiday is allowed for."""
    today = pd.Timestamp.now(last_bar.tz).date()
    weekdays_a_bar = max(TRADING_DAYS / periods_per_year, 1)
    if np.busday_count(last_bar.date(), today) <= weekdays_a_bar + 1.5:
        return []
    text = f"The prices are old: the last are of {date_label(last_bar)}. Get new ones to trade on."
    return [Note(text, NoteKind.DATA)]


def _cautions(
    market: Market, ideal: Floats, after: Floats, cash: float, equity: float, trades: Floats
) -> list[str]:
    """What would surprise someone who sent these orders. Positions are in money."""
    tickers = market.close.columns
    gross = np.abs(after).sum() / equity if equity > 0 else np.inf
    if gross > _MOST_EXPOSURE and trades.any():
        raise DataError(
            f"These orders would hold {gross:,.1f} times the account's value, and the limit is "
            f"{_MOST_EXPOSURE}. Weights are fractions: 0.2 means 20%."
        )
    notes: list[str] = []
    if gross > _NOTABLE_EXPOSURE:
        borrowed = f", with {-cash:,.0f} borrowed" if cash < 0 else ""
        text = f"Positions will be {gross:.2f} times the account's value{borrowed}."
        notes.append(Note(text, NoteKind.METHOD))
    missed = np.abs(ideal - after) / equity
    if missed.sum() > _NOTABLE_MISS:
        worst = tickers[np.argsort(-missed)[: np.count_nonzero(missed > missed.max() / 10)]]
        text = (
            f"Whole shares and cash leave {missed.sum():.0%} of the account off target, most in "
            f"{listing(worst, most=4)}."
        )
        notes.append(Note(text, NoteKind.METHOD))
    stale = (trades != 0) & ~is_priced(market.close.to_numpy()[-1])
    if stale.any():
        text = f"The last price of {listing(tickers[stale])} is from an earlier date."
        notes.append(Note(text, NoteKind.DATA))
    if market.unadjusted is None:
        text = "The data has no quoted prices, so its last closes are taken to be those."
        notes.append(Note(text, NoteKind.DATA))
    return notes
