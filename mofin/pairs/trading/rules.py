"""Trading rules: what position to hold in a spread, given its z-score."""

import math
from collections.abc import Callable
from typing import NamedTuple

from mofin.core import Parameterised, checks
from mofin.pairs.trading.state import BasketState
from mofin.pairs.trading.thresholds import optimal_threshold


class Exit(NamedTuple):
    """A position of zero, with a reason.

    Attributes:
        reason: Why, as the round trip will show it.
        armed: Whether the basket may enter again at once.
    """

    reason: str
    armed: bool = True


class Rule(Parameterised):
    """Turns z-scores into positions. Subclass it with `target`.

    One rule serves all baskets, so it keeps no state of its own.
    """

    def target(self, z: float, basket: BasketState) -> float | Exit:
        """Return the position to hold, in full sizes: 1 is long the spread, and −1 is short.

        Return `basket.position` to leave it as it is, and 0 or an `Exit` to close it.

        Args:
            z: The spread's z-score at the bar just closed.
            basket: Its statistics and its position. A rule may set `armed`, and reads the rest.
        """
        raise TypeError(f"{type(self).__name__} must define target(z, basket).")

    def target_without_z(self, basket: BasketState) -> float | Exit:
        """Return the position to hold at a bar with no z-score, as when a leg has no price.

        Args:
            basket: Its statistics and its position.
        """
        return basket.position

    def expected_move(self, z: float, basket: BasketState) -> float:
        """Return how far z should move before a position opened now is closed: to 0, by default.

        Args:
            z: The spread's z-score at the bar just closed.
            basket: Its statistics.
        """
        return abs(z)

    def describe(self) -> str:
        """Return the rule in a line, for a page."""
        return type(self).__name__

    def chart_levels(self, basket: BasketState) -> list[float]:
        """Return the levels of |z| to draw on a chart of a spread.

        Args:
            basket: Its statistics.
        """
        return []


class _RuleWithStops(Rule):
    """After a stop or a time limit, a basket is armed again only inside the entry level."""

    def __init__(self, stop: float | None, max_hold: int | None) -> None:
        if stop is not None:
            checks.positive("stop", stop)
        if max_hold is not None:
            checks.whole_number("max_hold", max_hold, 1)
        self.stop = stop
        self.max_hold = max_hold

    def target_without_z(self, basket: BasketState) -> float | Exit:
        if basket.position and self.max_hold is not None and basket.bars_held >= self.max_hold:
            return Exit("time limit", armed=False)
        return basket.position

    def _entry(self, z: float, level: float, basket: BasketState) -> float:
        if -level < z < level:
            basket.armed = True
            return 0.0
        if self._is_stopped(z):
            basket.armed = False
        return -math.copysign(1.0, z) if basket.armed else 0.0

    def _held(self, z: float, basket: BasketState) -> float | Exit:
        return Exit("stop", armed=False) if self._is_stopped(z) else self.target_without_z(basket)

    def _is_stopped(self, z: float) -> bool:
        return self.stop is not None and abs(z) >= self.stop

    def _with_stops(self, text: str) -> str:
        if self.stop is not None:
            text += f", stop at {self.stop:g}"
        if self.max_hold is not None:
            text += f", at most {self.max_hold} bars"
        return text

    def _with_stop_level(self, level: float) -> list[float]:
        return [level] if self.stop is None else [level, self.stop]


class Bands(_RuleWithStops):
    """Bet on reversion once |z| passes one level, until it is back at another.

    Nothing opens beyond the stop. After a stop or a time limit, a basket may enter again only once
    it has been inside the entry band.

    Args:
        entry: Open a position when |z| reaches this.
        exit: Close it when z is back within this of the mean. A negative level lies past the mean.
        stop: Close it when |z| reaches this, or never if None.
        max_hold: Close it after this many bars, or never if None.
    """

    saved_as = "bands"

    def __init__(
        self,
        entry: float = 2.0,
        exit: float = 0.0,
        stop: float | None = None,
        max_hold: int | None = None,
    ) -> None:
        self.entry = checks.positive("entry", entry)
        self.exit = checks.number("exit", exit, -entry)
        if exit >= entry:
            raise ValueError(f"exit ({exit:g}) must be below entry ({entry:g}).")
        if stop is not None and checks.number("stop", stop) <= entry:
            raise ValueError(f"stop ({stop:g}) must be above entry ({entry:g}).")
        super().__init__(stop, max_hold)

    def target(self, z: float, basket: BasketState) -> float | Exit:
        if not basket.position:
            return self._entry(z, self.entry, basket)
        if basket.position * z >= -self.exit:
            # One jump may carry the spread through the mean and past the opposite stop.
            return Exit("exit", armed=not self._is_stopped(z))
        return self._held(z, basket)

    def expected_move(self, z: float, basket: BasketState) -> float:
        return abs(z) - self.exit

    def describe(self) -> str:
        return self._with_stops(f"enter at |z| = {self.entry:g}, exit at {self.exit:g}")

    def chart_levels(self, basket: BasketState) -> list[float]:
        return self._with_stop_level(self.entry)


class OptimalBands(_RuleWithStops):
    """Buy at −a and turn round at +a, where a earns most from an Ornstein-Uhlenbeck spread.

    Each basket has its own a, which grows with its costs over what it gains from a unit of z.

    Args:
        stop: Close a position when |z| reaches this, or never if None.
        max_hold: Close it after this many bars, or never if None.
    """

    saved_as = "optimal_bands"

    def __init__(self, stop: float | None = None, max_hold: int | None = None) -> None:
        super().__init__(stop, max_hold)

    def target(self, z: float, basket: BasketState) -> float | Exit:
        level = self._level(basket)
        if not basket.position:
            return self._entry(z, level, basket)
        if basket.position * z >= level:
            return Exit("exit", armed=False) if self._is_stopped(z) else -basket.position
        return self._held(z, basket)

    def expected_move(self, z: float, basket: BasketState) -> float:
        return abs(z) + self._level(basket)

    def describe(self) -> str:
        return self._with_stops("turn round at each spread's optimal Ornstein-Uhlenbeck level")

    def chart_levels(self, basket: BasketState) -> list[float]:
        level = self._level(basket)
        return self._with_stop_level(level) if math.isfinite(level) else []

    def _level(self, basket: BasketState) -> float:
        if basket.gain_per_z <= 0:
            return math.inf
        return optimal_threshold(basket.cost / basket.gain_per_z)


class LinearRule(Rule):
    """Hold a position in proportion to −z, changed in steps so that small moves cost nothing.

    Args:
        full: The |z| at which the position reaches its full size, and stays there.
        step: The least change of position, as a fraction of the full size.
    """

    saved_as = "linear_rule"

    def __init__(self, full: float = 3.0, step: float = 0.25) -> None:
        self.full = checks.positive("full", full)
        self.step = checks.positive("step", step, 1)

    def target(self, z: float, basket: BasketState) -> float | Exit:
        wanted = min(max(-z / self.full, -1.0), 1.0)
        if abs(wanted - basket.position) >= self.step and abs(wanted) >= self.step:
            return wanted
        return 0.0 if wanted * basket.position <= 0 else basket.position

    def describe(self) -> str:
        return f"in proportion to z, full at {self.full:g}, in steps of {self.step:.0%}"

    def chart_levels(self, basket: BasketState) -> list[float]:
        return [self.full]


RULES: dict[str, Callable[..., Rule]] = {
    "bands": Bands,
    "linear": LinearRule,
    "optimal": OptimalBands,
}
