"""Rules that pick one point of a front."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from mofin.core import Floats, InfeasibleError, checks, listing
from mofin.objectives import as_unit
from mofin.pareto import scalarisers
from mofin.pareto.axis import Axis, axis_position, matching_axes
from mofin.pareto.goals import Goal, Goals
from mofin.pareto.indicators import MinMaxScale, has_all_scores

RULES = ("knee", "weighted", "tchebycheff", "gini", "goals")
Limits = Mapping[str, float | tuple[float | None, float | None]]


class Choice:
    """A checked rule for choosing on these axes. `Front.choose` describes the arguments."""

    def __init__(
        self,
        axes: Sequence[Axis],
        rule: str | None = None,
        limits: Limits | None = None,
        preference: Mapping[str, float] | None = None,
        goals: Goals | None = None,
    ) -> None:
        self._axes = axes
        if goals is not None and not hasattr(goals, "keys"):
            raise TypeError("goals must give a target by objective, as in {'return': 0.1}.")
        goals = dict({} if goals is None else goals)
        self.rule = rule or ("goals" if goals else "knee" if preference is None else "tchebycheff")
        if (self.rule == "goals") != bool(goals):
            raise ValueError('The rule "goals" and goals={objective: target} go together.')
        self._goals = {axis_position(x, axes): Goal.checked(x, y) for x, y in goals.items()}
        for column, goal in self._goals.items():
            check_not_percentage(axes[column], goal.target)
        self._segment = _segment(self.rule, axes)
        if not (self._segment or matching_axes(self.rule, axes)):
            checks.one_of("rule", self.rule, [*RULES, *(axis.name for axis in axes)])
        is_rule = self._segment or self.rule in RULES
        self.objective = None if is_rule else axis_position(self.rule, axes)
        if self.objective is not None and preference is not None:
            raise ValueError(f"Choosing the best {self.rule} leaves no room for a preference.")
        self._weights = self._preference_weights(preference)
        if goals and not self._weights[[*self._goals]].any():
            raise ValueError("preference must give some goal a weight above zero.")
        self.limits = [
            (axis_position(name, axes), *limit_bounds(axes[axis_position(name, axes)], limit))
            for name, limit in (limits or {}).items()
        ]

    def pick(self, scores: Floats) -> int:
        """The position of the chosen row."""
        allowed = has_all_scores(scores)
        if not allowed.any():
            raise InfeasibleError("This front has no point with all its scores.")
        costs = scores * [axis.sign for axis in self._axes]
        scaled = MinMaxScale.of(costs[allowed])(costs)
        for column, low, high in self.limits:
            values, slack = scores[:, column], 1e-12 * np.abs(scores[allowed, column]).max()
            within = allowed & (values >= low - slack) & (values <= high + slack)
            if not within.any():
                raise InfeasibleError(self._out_of_reach(column, low, high, values[allowed]))
            allowed = within
        if self._segment:
            risk, part, parts = self._segment
            allowed &= np.clip(np.ceil(scaled[:, risk] * parts), 1, parts) == part
            if not allowed.any():
                raise InfeasibleError(
                    f"No point lies in segment {part} of {parts} of {self._axes[risk].name}."
                )
            scaled = MinMaxScale.of(costs[allowed])(costs)
        (rows,) = allowed.nonzero()
        merit = self._dissatisfaction(costs[rows]) if self._goals else self._merit(scaled[rows])
        # Ties go to the point that misses its goals least, and then to the better one overall.
        misses = np.zeros(len(rows))
        for column, goal in self._goals.items():
            miss = costs[rows, column] - self._axes[column].sign * goal.target - goal.indifference
            misses += (miss > 0) * scaled[rows, column]
        return int(rows[np.lexsort([scaled[rows].sum(axis=1), misses, merit])[0]])

    def _dissatisfaction(self, costs: Floats) -> Floats:
        """Minus the weighted satisfaction, and NaN, which sorts last, where a goal vetoes."""
        total, vetoes = np.zeros(len(costs)), []
        for column, goal in self._goals.items():
            degrees = goal.satisfaction(costs[:, column] - self._axes[column].sign * goal.target)
            total -= self._weights[column] * degrees
            vetoes.append(f"{self._axes[column].name} rules out {np.isnan(degrees).sum():,}")
        if np.isnan(total).all():
            raise InfeasibleError(
                f"Every one of {len(total):,} points is vetoed: {listing(vetoes)}."
            )
        return total

    def _merit(self, scaled: Floats) -> Floats:
        if self.objective is not None:
            return scaled[:, self.objective]
        if self._segment:  # it is often straight, and then a plain sum would pick either end
            return scalarisers.weighted_sum(scaled**2, self._weights)
        if self.rule == "gini":
            return scalarisers.generalized_gini(scaled * self._weights)
        if self.rule == "tchebycheff":
            return scalarisers.tchebycheff(scaled, self._weights)
        return scalarisers.weighted_sum(scaled, self._weights)

    def _preference_weights(self, preference: Mapping[str, float] | None) -> Floats:
        if preference is None:
            return np.ones(len(self._axes))
        if not hasattr(preference, "keys"):
            raise TypeError("preference must give a weight by objective, as in {'return': 2}.")
        weights = np.zeros(len(self._axes))
        for name, weight in preference.items():
            weights[axis_position(name, self._axes)] = checks.number(
                f"preference {name}", weight, 0
            )
        if not weights.any():
            raise ValueError("preference must give some objective a weight above zero.")
        return weights

    def _out_of_reach(self, column: int, low: float, high: float, reachable: Floats) -> str:
        sides = (("at least", low), ("at most", high))
        wanted = " and ".join(f"{side} {bound:g}" for side, bound in sides if np.isfinite(bound))
        among = "on this front" if column == self.limits[0][0] else "within the other limits"
        return (
            f"No point has {self._axes[column].name} {wanted}: {among} it runs from "
            f"{reachable.min():.6g} to {reachable.max():.6g}."
        )


def _segment(rule: str, axes: Sequence[Axis]) -> tuple[int, int, int] | None:
    """Read "knee:2/3": the knee of the second third of the last objective that is minimised."""
    if not (found := re.fullmatch(r"knee:(\d+)/(\d+)", str(rule))):
        return None
    risks = [place for place, axis in enumerate(axes) if axis.sign > 0]
    if not (risks and 1 <= int(found[1]) <= int(found[2])):
        raise ValueError(f"{rule!r} needs a risk among the objectives, and a segment such as 2/3.")
    return risks[-1], int(found[1]), int(found[2])


def limit_bounds(
    axis: Axis, limit: float | tuple[float | None, float | None]
) -> tuple[float, float]:
    """The least and the most, from a pair of them or from the worst acceptable score."""
    if not isinstance(limit, tuple | list):
        limit = (None, limit) if axis.direction == "min" else (limit, None)
    if len(limit) != 2:
        raise ValueError(f"The limit on {axis.name} must be a number or a pair (least, most).")
    low, high = (
        open_side if side is None else checks.number(f"The limit on {axis.name}", side)
        for side, open_side in zip(limit, (-np.inf, np.inf), strict=True)
    )
    check_not_percentage(axis, high)
    return low, high


def check_not_percentage(axis: Axis, level: float) -> None:
    """Refuse a level of risk that can only be a percentage without its sign."""
    if (axis.name, axis.unit) == ("turnover", "fraction a year"):  # TRANSITIONAL
        return
    if axis.sign > 0 and as_unit(axis.unit).risk_ceiling <= level < np.inf:
        raise ValueError(f"The limit on {axis.name} is {level:g}. Write 0.05 for 5%.")
