"""How much each objective matters."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from mofin.core import Floats, checks

Preference = Mapping[str, float] | Sequence[float] | Floats | None

DISCOUNTS = (0.81, 0.99)  # those that a DQN learns
_PULL_AT_BEST = 0.15  # the best is only an estimate, so passing it must still pay


def preference_weights(preference: Preference, names: Sequence[str]) -> Floats:
    """Shares that sum to 1, in the order of `names`. Those not named split what is left of 1."""
    if preference is None:
        values = [1.0] * len(names)
    elif hasattr(preference, "items"):
        given = {checks.one_of("objective", name, names): x for name, x in preference.items()}
        left = max(1 - sum(checks.number("preference", x, 0) for x in given.values()), 0.0)
        values = [given.get(name, left / max(len(names) - len(given), 1)) for name in names]
    elif np.ndim(preference) != 1:
        raise TypeError(
            f"preference gives a share for each objective, as in {{{names[0]!r}: 0.7}}."
        )
    else:
        values = list(preference)
    shares = np.array([checks.number("preference", value, 0) for value in values])
    if len(shares) != len(names) or not shares.any():
        raise ValueError(f"preference needs {len(names)} shares, at least one above zero.")
    return np.asarray(shares / shares.sum())


def checked_ranges(ranges: Sequence[float] | Floats | None, count: int) -> Floats:
    """What each objective is divided by: 1 unless given."""
    if ranges is not None and len(ranges) != count:
        raise ValueError(f"ranges needs {count} numbers, one for each objective.")
    return (
        np.ones(count)
        if ranges is None
        else np.array([checks.positive("ranges", x) for x in ranges])
    )


def spread(objectives: int, count: int) -> Floats:
    """This many preferences, far apart, with each objective alone among them if there is room."""
    if objectives == 1:
        return np.ones((1, 1))
    if objectives == 2:
        first = np.linspace(0, 1, count)
        return np.column_stack([first, 1 - first])
    drawn = np.random.default_rng(0).dirichlet(np.ones(objectives), 20 * count)
    pool = np.vstack([np.eye(objectives), np.full(objectives, 1 / objectives), drawn])
    chosen = list(range(min(objectives + 1, count)))
    distance = np.square(pool[:, None] - pool[chosen]).sum(axis=2).min(axis=1)
    while len(chosen) < count:
        chosen.append(int(distance.argmax()))
        distance = np.minimum(distance, np.square(pool - pool[chosen[-1]]).sum(axis=1))
    return np.asarray(pool[chosen])


class Compromise(NamedTuple):
    """Utility that falls with the square of each objective's shortfall from its best.

    A plain weighted sum would not do: return and CVaR both grow in step with the position, so every
    preference would choose either cash or the whole stake.
    """

    ideal: Floats
    ranges: Floats  # from the worst to the best: below zero for what is minimised

    @classmethod
    def spanning(cls, scores: Floats, signs: Floats) -> Self:
        """From some policies' scores. A ratio or a skewness counts as 0 in cash."""
        costs = np.where(np.isnan(scores) & (signs < 0), 0, scores * signs)
        known = np.ma.masked_invalid(costs)
        best, spans = known.min(axis=0).filled(0), np.ma.ptp(known, axis=0).filled(0)
        return cls(best * signs, -signs * np.where(spans > 0, spans, 1))

    def settings(self) -> dict[str, list[float]]:
        """As JSON."""
        return {name: values.tolist() for name, values in self._asdict().items()}

    def losses(self, scores: Floats) -> tuple[Floats, Floats]:
        """Each score's loss, and the slope of that by the score."""
        scores = np.where(np.isnan(scores) & (self.ranges > 0), 0, scores)
        shortfalls = np.nan_to_num((self.ideal - scores) / self.ranges, nan=1, posinf=1e3)
        behind = np.maximum(shortfalls, 0)
        return behind**2 / 2 + _PULL_AT_BEST * shortfalls, -(behind + _PULL_AT_BEST) / self.ranges

    def utility(self, scores: Floats, shares: Floats) -> Floats:
        """Of each row of scores, under the same row of shares."""
        return np.asarray(-np.vecdot(self.losses(scores)[0], shares))


def utility_of(scores: Floats, settings: Mapping[str, Any]) -> float:
    """What the training with these settings would make of some scores."""
    shares, ranges = np.array(settings["preference"]), np.array(settings["ranges"])
    if "ideal" in settings:
        return float(Compromise(np.array(settings["ideal"]), ranges).utility(scores, shares))
    return float(shares / ranges @ scores)


def condition_of(settings: Mapping[str, Any]) -> Floats:
    """What an agent's family of networks is steered by: its shares, and any discount."""
    discount = [settings["discount"]] if "discount" in settings else []
    return np.array([*settings["preference"], *discount])
