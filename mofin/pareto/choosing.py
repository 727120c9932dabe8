"""Rules that pick one point of a front."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mofin.core import (
    Floats,
    Indices,
    InfeasibleError,
    Mask,
    UnknownNameError,
    checks,
    listing,
    suggestion,
)
from mofin.objectives import (
    DIRECTIONS,
    VOCABULARY,
    BaseObjective,
    Need,
    ObjectiveLike,
    get_objective,
    portfolio_objective,
)
from mofin.pareto import scalarisers
from mofin.pareto.axis import Axis, axis_position, matching_axes
from mofin.pareto.goals import Goal, Goals
from mofin.pareto.indicators import MinMaxScale, has_all_scores
from mofin.pareto.limits import ColumnLimit, Limits, check_not_percentage, limit_bounds
from mofin.pareto.merits import in_units_of
from mofin.pareto.preferences import preference_weights


def _weighted_gini(scaled: Floats, weights: Floats) -> Floats:
    return scalarisers.generalized_gini(scaled * weights)


# Each takes scaled losses, (points, objectives), and a preference. The least result wins.
_SCALARISERS: Mapping[str, Callable[[Floats, Floats], Floats]] = {
    "knee": scalarisers.weighted_sum,
    "weighted": scalarisers.weighted_sum,
    "tchebycheff": scalarisers.tchebycheff,
    "gini": _weighted_gini,
}
_BY_GOALS = "goals"
BALANCED = "balanced"
RULES = (*_SCALARISERS, _BY_GOALS)
ROW_OR_RULE = "Give a row, or a rule, limits, a preference or goals, but not both."
_LIMIT_SLACK = 1e-12  # of the largest score, so that rounding breaks no limit


class Segment(NamedTuple):
    """The rule "knee:2/3": the second of three equal segments of the last risk.

    Attributes:
        column: The position of that risk among the objectives.
        number: Which segment, counted from 1 at the least risk.
        segments: How many there are.
    """

    column: int
    number: int
    segments: int


class Choice:
    """A checked rule for choosing among points.

    Args:
        axes: The objectives, in the order of the columns of scores.
        rule: An objective's name, "knee:2/3" or one of RULES, as `Front.choose` explains. An
            objective that has a rule's name is meant by it, unless there is a preference or a goal.
        limits: The worst acceptable score by objective, or a pair (least, most).
        preference: Each objective's share. Those that are not named split what is left of 1.
        goals: A target or a `Goal` by objective.
        default_rule: The rule to take if none is given, and no goals. BALANCED yields to a
            preference, which it cannot weigh.
        of_portfolios: Whether the points are portfolios, which can be scored again. The rule may
            then also be BALANCED, or an objective that is no axis, or a signal such as "max:value".

    Attributes:
        rule: The rule, with the default filled in.
        objective: The column whose best is chosen, if the rule is an objective's name.
        other_objective: The objective whose best is chosen, if the rule names one that is no axis.
        is_balanced: Whether the point of greatest utility is chosen.
        limits: The limits, by column.
        preference: Each objective's share, (objectives,), if one was given.
        segment: The stretch of the front to choose from, if the rule names one.
    """

    def __init__(
        self,
        axes: Sequence[Axis],
        rule: ObjectiveLike | None = None,
        limits: Limits | None = None,
        preference: Mapping[str, float] | None = None,
        goals: Goals | None = None,
        default_rule: str | None = None,
        of_portfolios: bool = False,
    ) -> None:
        if goals is not None and not hasattr(goals, "keys"):
            raise TypeError("goals must give a target by objective, as in {'return': 0.1}.")
        goals = {} if goals is None else dict(goals)
        name = rule.name if isinstance(rule, BaseObjective) else rule
        self.rule: str = name or _default_rule(preference, goals, default_rule)
        may_be_objective = bool(rule) and preference is None and not goals
        is_rule = self.rule in RULES and not (may_be_objective and matching_axes(self.rule, axes))
        if (is_rule and self.rule == _BY_GOALS) != bool(goals):
            raise ValueError('The rule "goals" and goals={objective: target} go together.')

        self._axes = axes
        self._goals = _goals_by_column(goals, axes)
        self.segment = _segment_of(self.rule, axes)
        self.objective: int | None = None
        self.other_objective: BaseObjective | None = None
        self.is_balanced = False
        if isinstance(rule, BaseObjective) or not (is_rule or self.segment):
            self._name_what_is_best(rule, of_portfolios)
            if preference is not None:
                best = "balanced portfolio" if self.is_balanced else f"best {self.rule}"
                raise ValueError(f"Choosing the {best} leaves no room for a preference.")
        self.preference: Floats | None = None
        if preference is not None:
            self.preference = preference_weights(preference, [axis.name for axis in axes])
        self._weights = np.ones(len(axes)) if self.preference is None else self.preference
        if goals and not self._weights[list(self._goals)].any():
            raise ValueError("preference must give some goal a weight above zero.")
        self.limits = []
        for name, limit in (limits or {}).items():
            column = _limited_column(name, axes, of_portfolios)
            self.limits.append(ColumnLimit(column, *limit_bounds(axes[column], limit)))

    def _name_what_is_best(self, given: ObjectiveLike | None, of_portfolios: bool) -> None:
        """The rule is the best of one thing: an axis, the utility or another objective."""
        if given and matching_axes(self.rule, self._axes):
            self.objective = axis_position(self.rule, self._axes)
        elif not of_portfolios:
            checks.one_of("rule", self.rule, [*RULES, *(axis.name for axis in self._axes)])
        elif isinstance(given, BaseObjective):
            self.other_objective = given
        elif self.rule == BALANCED:
            self.is_balanced = True
        else:
            named = _other_objective(self.rule, self._axes)
            known = [(axis.name, axis.direction) for axis in self._axes]
            if named.signals and (named.name, named.direction) in known:
                self.objective = known.index((named.name, named.direction))
            else:
                self.other_objective = named

    def pick(
        self,
        scores: Floats,
        merits: Floats | None = None,
        *,
        utilities: Floats | None = None,
        other_scores: Floats | None = None,
    ) -> int:
        """Return the position of the chosen point.

        Args:
            scores: (points, objectives), in natural sign and unit.
            merits: What ranks the points in place of their scores, where that differs. Limits and
                vetoes always read the scores.
            utilities: Each point's utility, if the choice `is_balanced`. (points,)
            other_scores: Each point's value of `other_objective.for_ranking()`, in its natural
                sign, if there is such an objective. (points,)

        Raises:
            InfeasibleError: If the limits, the segment or the goals' vetoes leave no point.
        """
        allowed = has_all_scores(scores)
        if not allowed.any():
            raise InfeasibleError("This front has no point with all its scores.")
        signs = [axis.sign for axis in self._axes]
        losses = losses_of(self._axes, scores, merits)
        scaled = MinMaxScale.of(losses[allowed])(losses)
        for limit in self.limits:
            allowed = self._within_limit(limit, scores[:, limit.column], allowed)
        if self.segment:
            allowed = self._within_segment(self.segment, scaled, allowed)
            scaled = MinMaxScale.of(losses[allowed])(losses)
        rows: Indices = np.flatnonzero(allowed)
        other_losses = self._other_losses(utilities, other_scores)
        if other_losses is None:
            return int(rows[self._best(losses[rows], scaled[rows], scores[rows] * signs)])
        if np.isnan(other_losses[rows]).all():
            raise InfeasibleError(f"{self.rule} is undefined at every point that may be chosen.")
        return int(rows[np.lexsort([scaled[rows].sum(axis=1), other_losses[rows]])[0]])

    def _other_losses(self, utilities: Floats | None, other_scores: Floats | None) -> Floats | None:
        """What the rule minimises, if that is not among the scores. (points,)"""
        if self.is_balanced:
            if utilities is None:
                raise TypeError(f"The rule {BALANCED!r} needs each point's utility.")
            return -utilities
        if self.other_objective is None:
            return None
        if other_scores is None:
            raise TypeError(f"The rule {self.rule!r} needs each point's score on it.")
        return self.other_objective.sign * other_scores

    def _within_limit(self, limit: ColumnLimit, scores: Floats, allowed: Mask) -> Mask:
        slack = _LIMIT_SLACK * np.abs(scores[allowed]).max()
        within: Mask = allowed & (scores >= limit.low - slack) & (scores <= limit.high + slack)
        if within.any():
            return within
        sides = (("at least", limit.low), ("at most", limit.high))
        wanted = " and ".join(f"{side} {bound:g}" for side, bound in sides if np.isfinite(bound))
        is_first = limit.column == self.limits[0].column
        among = "on this front" if is_first else "within the other limits"
        raise InfeasibleError(
            f"No point has {self._axes[limit.column].name} {wanted}: {among} it runs from "
            f"{scores[allowed].min():.6g} to {scores[allowed].max():.6g}."
        )

    def _within_segment(self, segment: Segment, scaled: Floats, allowed: Mask) -> Mask:
        numbers = np.ceil(scaled[:, segment.column] * segment.segments).clip(1, segment.segments)
        within: Mask = allowed & (numbers == segment.number)
        if not within.any():
            raise InfeasibleError(
                f"No point lies in segment {segment.number} of {segment.segments} of "
                f"{self._axes[segment.column].name}."
            )
        return within

    def _best(self, losses: Floats, scaled: Floats, reported_losses: Floats) -> int:
        """Ties go to the point that misses its goals least, and then to the better one overall."""
        if self._goals:
            by_rule = self._dissatisfaction(losses, reported_losses)
        else:
            by_rule = self._scalarised(scaled)
        by_misses = np.zeros(len(losses))
        for column, goal in self._goals.items():
            is_missed = self._misses(losses, column) - goal.indifference > 0
            by_misses += np.where(is_missed, scaled[:, column], 0)
        overall = scaled.sum(axis=1)
        return int(np.lexsort([overall, by_misses, by_rule])[0])

    def _misses(self, losses: Floats, column: int) -> Floats:
        """How far each point falls short of the target of this column's goal."""
        return losses[:, column] - self._axes[column].sign * self._goals[column].target

    def _dissatisfaction(self, losses: Floats, reported_losses: Floats) -> Floats:
        """Minus the weighted satisfaction, and NaN, which sorts last, where a goal vetoes."""
        total = np.zeros(len(losses))
        vetoes = []
        for column, goal in self._goals.items():
            satisfaction = goal.satisfaction(self._misses(losses, column))
            is_vetoed = goal.vetoes(self._misses(reported_losses, column))
            total -= self._weights[column] * np.where(is_vetoed, np.nan, satisfaction)
            vetoes.append(f"{self._axes[column].name} rules out {is_vetoed.sum():,}")
        if np.isnan(total).all():
            raise InfeasibleError(
                f"Every one of {len(total):,} points is vetoed: {listing(vetoes)}."
            )
        return total

    def _scalarised(self, scaled: Floats) -> Floats:
        if self.objective is not None:
            return scaled[:, self.objective]
        if self.segment:  # it is often straight, and then a plain sum would pick either end
            return scalarisers.weighted_sum(scaled**2, self._weights)
        return _SCALARISERS[self.rule](scaled, self._weights)


def losses_of(axes: Sequence[Axis], scores: Floats, merits: Floats | None) -> Floats:
    """Return what rules rank points by, in which smaller is better: (points, objectives).

    Args:
        axes: The objectives.
        scores: (points, objectives), in natural sign and unit.
        merits: What ranks the points in place of their scores, where that differs.
    """
    signs = [axis.sign for axis in axes]
    losses = scores * signs
    if merits is not None:
        is_scored = has_all_scores(scores)
        losses[is_scored] = in_units_of(scores[is_scored], merits[is_scored]) * signs
    return losses


def _default_rule(preference: Mapping[str, float] | None, goals: Goals, usual: str | None) -> str:
    if goals:
        return _BY_GOALS
    yields_to_preference = usual == BALANCED and preference is not None
    if usual is not None and not yields_to_preference:
        return usual
    return "knee" if preference is None else "tchebycheff"


def _limited_column(name: str, axes: Sequence[Axis], of_portfolios: bool) -> int:
    try:
        return axis_position(name, axes)
    except ValueError as error:
        if not of_portfolios or matching_axes(name, axes):
            raise
        raise ValueError(
            f"{error} To limit anything else, find the front with Constraints(limits=...), or "
            "--require."
        ) from None


def _goals_by_column(goals: Goals, axes: Sequence[Axis]) -> dict[int, Goal]:
    checked = {axis_position(name, axes): Goal.checked(name, goal) for name, goal in goals.items()}
    for column, goal in checked.items():
        check_not_percentage(axes[column], goal.target)
    return checked


def _segment_of(rule: str, axes: Sequence[Axis]) -> Segment | None:
    found = re.fullmatch(r"knee:(\d+)/(\d+)", str(rule))
    if found is None:
        return None
    number, segments = map(int, found.groups())
    risks = [column for column, axis in enumerate(axes) if axis.direction == "min"]
    if not risks or not 1 <= number <= segments:
        raise ValueError(f"{rule!r} needs a risk among the objectives, and a segment such as 2/3.")
    return Segment(risks[-1], number, segments)


def _other_objective(rule: str, axes: Sequence[Axis]) -> BaseObjective:
    usable = [name for name, kind in VOCABULARY.items() if Need.SPREAD not in kind.needs]
    first, colon, _ = (part.strip() for part in str(rule).lower().partition(":"))
    if first in usable:
        return get_objective(rule)
    if colon and first in DIRECTIONS:
        named = portfolio_objective(rule)
        if isinstance(named, BaseObjective):
            return named
    names = dict.fromkeys([BALANCED, *RULES, *(axis.name for axis in axes), *usable])
    raise UnknownNameError(
        f"Unknown rule {rule!r}. {suggestion(str(rule), list(names))} A signal of the market "
        'needs a direction, as in "max:value".'
    )
