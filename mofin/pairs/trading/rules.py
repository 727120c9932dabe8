"""Trading rules: when a spread is bought, sold and closed.

To add one, subclass `TradingRule` here, and give its settings keywords in `Trader` and flags in
cli/options/pair_rules.py. `Trader._trading_rule` then returns it when they are given.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import IntEnum

from mofin.core import checks


class Side(IntEnum):
    """The sign of a position in a spread."""

    SHORT = -1
    FLAT = 0
    LONG = 1


@dataclass(frozen=True)
class Enter:
    """A signal to open a position.

    Attributes:
        side: Long or short the spread.
    """

    side: Side


@dataclass(frozen=True)
class Exit:
    """A signal to close a position.

    Attributes:
        reason: Why, as the round trip will show it.
        armed: Whether the basket may enter again at once.
    """

    reason: str
    armed: bool = True


Signal = Enter | Exit


@dataclass
class PositionState:
    """Where one basket stands. It follows the signals, whether or not their orders have filled.

    Attributes:
        side: Long the spread, short it, or flat.
        bars_held: Bars since the signal to enter, while it is not flat.
        armed: Whether it may enter. It is for the rule to arm it again.
    """

    side: Side = Side.FLAT
    bars_held: int = 0
    armed: bool = True

    def follow(self, signal: Signal) -> None:
        """Change as a signal says.

        Args:
            signal: From the trading rule.
        """
        if isinstance(signal, Enter):
            self.side = signal.side
            self.bars_held = 0
        else:
            self.side = Side.FLAT
            self.armed = signal.armed

    def stand_down(self) -> None:
        """Go flat and disarm, as when the position was lost without a signal."""
        self.side = Side.FLAT
        self.armed = False


class TradingRule(ABC):
    """Turns a basket's z-scores into signals. One rule serves all baskets, so it keeps no state."""

    @abstractmethod
    def signal(self, z: float, position: PositionState) -> Signal | None:
        """Return what to do at this bar: `Enter` if flat, `Exit` if not, or None for nothing.

        Args:
            z: The spread's z-score, or NaN if a leg has no price.
            position: Where the basket stands. A rule may set `armed`, and only reads the rest.
        """

    @abstractmethod
    def describe(self) -> str:
        """Return the rule in a line, for a page."""

    def chart_levels(self) -> list[float]:
        """Return the levels of |z| to draw on a chart of a spread."""
        return []


@dataclass(frozen=True)
class Bands(TradingRule):
    """Bet on reversion once |z| passes one level, until it is back at another.

    Nothing opens beyond the stop. After a stop or a time limit, a basket is armed again only
    inside the entry band. A NaN triggers no band.

    Attributes:
        entry: Open a position when |z| reaches this.
        exit: Close it when z is back within this of the mean. A negative level lies past the mean.
        stop: Close it when |z| reaches this, or never if None.
        max_hold: Close it after this many bars, or never if None.
    """

    entry: float
    exit: float
    stop: float | None
    max_hold: int | None

    def __post_init__(self) -> None:
        entry = checks.positive("entry", self.entry)
        if checks.number("exit", self.exit, -entry) >= entry:
            raise ValueError(f"exit ({self.exit:g}) must be below entry ({self.entry:g}).")
        if self.stop is not None and checks.number("stop", self.stop) <= entry:
            raise ValueError(f"stop ({self.stop:g}) must be above entry ({self.entry:g}).")
        if self.max_hold is not None:
            checks.whole_number("max_hold", self.max_hold, 1)

    def signal(self, z: float, position: PositionState) -> Signal | None:
        is_stopped = self.stop is not None and abs(z) >= self.stop
        if position.side is Side.FLAT:
            if abs(z) < self.entry:
                position.armed = True
            elif is_stopped:
                position.armed = False
            if position.armed and abs(z) >= self.entry:
                return Enter(Side.SHORT if z > 0 else Side.LONG)
            return None
        if position.side * z >= -self.exit:
            # One jump may carry the spread through the mean and past the opposite stop.
            return Exit("exit", armed=not is_stopped)
        if is_stopped:
            return Exit("stop", armed=False)
        if self.max_hold is not None and position.bars_held >= self.max_hold:
            return Exit("time limit", armed=False)
        return None

    def describe(self) -> str:
        parts = [f"enter at |z| = {self.entry:g}", f"exit at {self.exit:g}"]
        if self.stop is not None:
            parts.append(f"stop at {self.stop:g}")
        if self.max_hold is not None:
            parts.append(f"at most {self.max_hold} bars")
        return ", ".join(parts)

    def chart_levels(self) -> list[float]:
        return [self.entry] if self.stop is None else [self.entry, self.stop]
