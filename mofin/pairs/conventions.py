"""How each kind of formation is usually traded: the defaults that depend on a trader's method."""

from dataclasses import dataclass

from mofin.pairs.trading.exposure import ExposureLimits


@dataclass(frozen=True)
class Conventions:
    """What a `Trader` takes for the keywords that it is not given. Its help explains each.

    Attributes:
        count: None is one basket for each ticker.
        leverage_without_count: The default of `leverage` then. With a count it is 1.
        overlap: How many formations trade at once.
        close_at_end: Whether positions are closed when their window ends.
        spread: Its name.
        exit: Of the bands.
        stop: Of the bands.
        sizing: Its name.
        dollar_neutral: Whether baskets hold as much short as long.
        limits: On the netted book.
    """

    count: int | None
    leverage_without_count: float
    overlap: int
    close_at_end: bool
    spread: str
    exit: float
    stop: float | None
    sizing: str
    dollar_neutral: bool
    limits: ExposureLimits


# The textbook's: a few cointegrated spreads, each around a fixed mean.
FEW_BASKETS = Conventions(
    count=10,
    leverage_without_count=1.0,
    overlap=1,
    close_at_end=True,
    spread="fixed",
    exit=0.0,
    stop=4.0,
    sizing="equal",
    dollar_neutral=False,
    limits=ExposureLimits(),
)

# About one basket in six is open at a time. A spread that forgets needs no stop to come back.
BROAD_BOOK = Conventions(
    count=None,
    leverage_without_count=4.0,
    overlap=2,
    close_at_end=False,
    spread="forgetting",
    exit=0.25,
    stop=None,
    sizing="volatility",
    dollar_neutral=True,
    limits=ExposureLimits(max_gross=2.0, max_net=0.2, max_weight=0.2),
)
