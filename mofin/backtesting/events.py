"""The things other than trades that a backtest records."""

from enum import StrEnum


class EventKind(StrEnum):
    """The `kind` of a row of `Backtest.events`. Those that force a sale are also its `reason`.

    Attributes:
        HOLD: The strategy chose to trade nothing, and said why.
        COMPROMISE: Its target weights fell short of what was asked of it, and it said why.
        CANCELLED: A share order waited too long for a price.
        UNFILLED: A target named an asset that had no price.
        DELISTED: An asset was closed after too long without a price, or at a price of zero.
        LEFT: An asset was sold because it was no longer among the market's members.
        HALT: An asset was held through that long a silence, and its price resumed.
        MARGIN_CALL: The maintenance margin was breached, and everything was sold.
        RUIN: Equity reached zero.
    """

    HOLD = "hold"
    COMPROMISE = "compromise"
    CANCELLED = "cancelled"
    UNFILLED = "unfilled"
    DELISTED = "delisted"
    LEFT = "left the universe"
    HALT = "halt"
    MARGIN_CALL = "margin call"
    RUIN = "ruin"
