"""A front in plain sentences: which row was chosen and why, and how it did beside a baseline."""

from mofin.core import and_listing, capitalised, counted
from mofin.pareto.data import FrontData
from mofin.pareto.reasons import Reason
from mofin.pareto.report.choice_words import rule_meaning
from mofin.pareto.report.figures import solution_name
from mofin.pareto.report.score_sets import score_sets
from mofin.reporting import format_value, weights_in_words

_SIGNIFICANT = "significant"
_MOST_WITH_FIGURES = 3  # objectives


def finding_of(front: FrontData, row: int) -> str:
    """Return what a front found, in a sentence or two.

    Args:
        front: The front.
        row: The position of the chosen solution.
    """
    if _SIGNIFICANT in front.details:
        passed = int(front.details[_SIGNIFICANT].sum())
        return (
            f"{passed or 'None'} of {counted(len(front), front.kind.noun)} passed the test on "
            "later prices, allowing for how many were tested."
        )
    with_figures = len(front.objectives) <= _MOST_WITH_FIGURES
    sentences = [_why_chosen(front, row), Verdicts(front).of(row, with_figures)]
    if front.holdout is None and front.promised is None and front.returns is not None:
        sentences.append("No later data has tested it.")
    return " ".join(filter(None, sentences))


class Verdicts:
    """Each row beside the first baseline, on the scores that say most about the future.

    Args:
        front: The front.
    """

    def __init__(self, front: FrontData) -> None:
        judged = score_sets(front)[-1]
        self._axes = front.objectives
        self._terms = list(front.terms.values())
        self._scores = judged.rows.to_numpy(float)
        self._baseline = None
        if judged.baselines is not None and len(judged.baselines):
            self._baseline = judged.baselines.iloc[0]
        self._beat, self._did_not = "beat", "did not beat"
        if front.holdout is not None:
            self._opening = f"On later data (the {judged.name}) it"
        elif front.promised is not None:
            self._opening = "Traded through time, after costs, it"
        elif judged.prefix:
            self._opening = "On forward estimates it"
            self._beat, self._did_not = "beats", "does not beat"
        else:
            self._opening = f"{capitalised(judged.name)}, it"

    def of(self, row: int, with_figures: bool = False) -> str:
        """Return one row's verdict in a sentence, or "" if there is no baseline.

        Args:
            row: The solution's position.
            with_figures: Whether to give both sides' scores.
        """
        if self._baseline is None:
            return ""
        won: list[str] = []
        lost: list[str] = []
        scores = zip(self._scores[row].tolist(), self._baseline.tolist(), strict=True)
        for axis, term, (own, other) in zip(self._axes, self._terms, scores, strict=True):
            figures = f" ({term.amount(own)}, against {format_value(other, term.unit)})"
            is_shown_alike = format_value(own, term.unit) == format_value(other, term.unit)
            is_better = axis.sign * own < axis.sign * other and not is_shown_alike
            (won if is_better else lost).append(term.noun + figures if with_figures else term.noun)
        name = self._baseline.name
        if not won:
            return f"{self._opening} {self._did_not} {name} on {_any_of(lost)}."
        but = f", but not on {_any_of(lost)}" if lost else ""
        return f"{self._opening} {self._beat} {name} on {and_listing(won)}{but}."


def _any_of(items: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _why_chosen(front: FrontData, row: int) -> str:
    if len(front) == 1 and front.kind.holds_weights:  # there was no choice
        return f"This portfolio holds {weights_in_words(front.solutions.iloc[row])}."
    label = front.scores.index[row]
    name = solution_name(front, label)
    if len(front) == 1:
        return f"{name} is the only one."
    reason = front.reasons.get(label)
    if reason is None:
        return f"{name} is the one that was chosen."
    how = f'by the rule "{reason.rule}"'
    if meaning := rule_meaning(reason.rule, front.objectives):
        how = f"as {meaning}"
    return f"{name} is chosen {how}{_conditions(front, reason)}."


def _conditions(front: FrontData, reason: Reason) -> str:
    terms = front.terms
    text = ""
    if reason.preference:
        shares = [f"{terms[name].noun} {share:.0%}" for name, share in reason.preference.items()]
        text += f", weighing {and_listing(shares)}"
    limits = [
        f"{terms[name].noun} {side} {terms[name].amount(bound)}"
        for name, bounds in reason.limits.items()
        for side, bound in zip(("at least", "at most"), bounds, strict=True)
        if bound is not None
    ]
    return f"{text}, among those with {and_listing(limits)}" if limits else text
