"""What a trading rule and a sizing know of one basket."""

from dataclasses import dataclass

from mofin.core import Floats


@dataclass(eq=False, slots=True)
class BasketState:
    """One basket: what its formation showed, and where it stands now.

    Money is a fraction of the basket's gross value.

    Attributes:
        tickers: Its legs.
        volatility: The standard deviation of its return in one bar.
        half_life: The bars in which its z-score halved, on average. Infinite if it did not revert.
        gain_per_z: What it earned as its z-score came back by 1. For a fixed spread that is the
            spread's deviation. For one whose mean moves it is less, and may be below zero.
        cost: Of a round trip, with the fee on its short legs for two half-lives, and any
            market impact at full size.
        betas: Of each leg, to the market's benchmark or else to equal weight: (legs,).
        position: In full sizes: 1 is long the spread, −1 is short and 0 is flat. It follows the
            orders, whether or not they have filled.
        bars_held: Bars since the order to enter, while it is not flat.
        armed: Whether it may enter. A stop or a lost position unsets it, and a rule sets it again.
    """

    tickers: list[str]
    volatility: float
    half_life: float
    gain_per_z: float
    cost: float
    betas: Floats
    position: float = 0.0
    bars_held: int = 0
    armed: bool = True
