"""When a spread is bought, sold and closed."""

from dataclasses import dataclass

from mofin.core import checks


@dataclass(frozen=True)
class Bands:
    """Levels of |z|, and a time limit in bars. `Trader` describes them."""

    entry: float
    exit: float
    stop: float | None
    max_hold: int | None

    def __post_init__(self) -> None:
        if checks.number("exit", self.exit, -checks.positive("entry", self.entry)) >= self.entry:
            raise ValueError(f"exit ({self.exit:g}) must be below entry ({self.entry:g}).")
        if self.stop is not None and checks.number("stop", self.stop) <= self.entry:
            raise ValueError(f"stop ({self.stop:g}) must be above entry ({self.entry:g}).")
        if self.max_hold is not None:
            checks.whole_number("max_hold", self.max_hold, 1)

    def describe(self) -> str:
        """The rules in a line, for a page."""
        limits = [] if self.stop is None else [f"stop at {self.stop:g}"]
        limits += [] if self.max_hold is None else [f"at most {self.max_hold} bars"]
        return ", ".join([f"enter at |z| = {self.entry:g}", f"exit at {self.exit:g}", *limits])


class Stance:
    """One basket's side: 1 if long the spread, −1 if short, and 0 if flat."""

    def __init__(self, bands: Bands) -> None:
        self._bands, self.side, self._age, self._armed = bands, 0, 0, True

    def step(self, z: float) -> str | None:
        """Move on one bar, and give the reason if the side changed. A NaN triggers no band."""
        bands, self._age = self._bands, self._age + 1
        stopped = bands.stop is not None and abs(z) >= bands.stop
        if not self.side:
            self._armed = (self._armed and not stopped) or abs(z) < bands.entry
            if self._armed and abs(z) >= bands.entry:
                self.side, self._age = -1 if z > 0 else 1, 0
                return "entry"
        elif self.side * z >= -bands.exit:
            self.side, self._armed = 0, not stopped
            return "exit"
        elif stopped or (bands.max_hold is not None and self._age >= bands.max_hold):
            self.stand_down()
            return "stop" if stopped else "time limit"
        return None

    def stand_down(self) -> None:
        """Go flat, and stay so until the spread has been back inside the entry band."""
        self.side, self._armed = 0, False
