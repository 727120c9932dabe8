"""A Front of the agents that no other beats before the test bars."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.backtesting import EQUAL_WEIGHT
from mofin.core import DataError, Floats, Indices, Note, NoteKind, bar_size, counted, listing
from mofin.objectives import NO_UNIT, Unit
from mofin.pareto import AGENT, Axis, ExtraTable, Front, non_dominated
from mofin.reporting import risk_free_fact
from mofin.rl.agent.agent import Agent
from mofin.rl.agent.outcome import IDLE_EXPOSURE
from mofin.rl.fronts.batch_backtest import BatchResult
from mofin.rl.history import TEST, unused_label
from mofin.rl.preferences import preference_terms


class Candidate(NamedTuple):
    """An agent that may join a front.

    Attributes:
        training: The position of the training that it comes from.
        preference: The position of its preference.
    """

    training: int
    preference: int


@dataclass(frozen=True, eq=False)
class Candidates:
    """An agent for each seed and preference that was trained. The preference varies fastest.

    Attributes:
        trainings: What `train` gave: one for each seed, or one for each seed and preference.
        preferences: (preferences, objectives).
        members: Where each agent comes from.
    """

    trainings: list[Agent]
    preferences: Floats
    members: list[Candidate]

    def __len__(self) -> int:
        return len(self.members)

    @property
    def seeds(self) -> list[int]:
        """Each candidate's seed."""
        return [self.trainings[member.training].config.seed for member in self.members]

    @property
    def preference_positions(self) -> list[int]:
        """Each candidate's row of `preferences`."""
        return [member.preference for member in self.members]

    def agents(self) -> list[Agent]:
        """Return every candidate."""
        if not self.trainings[0].config.conditioned:
            return self.trainings
        return [
            self.trainings[member.training].with_preference(self.preferences[member.preference])
            for member in self.members
        ]

    def origins(self) -> pd.DataFrame:
        """Return each candidate's `seed`, and the position of its `training`."""
        trainings = [member.training for member in self.members]
        return pd.DataFrame({"seed": self.seeds, "training": trainings})

    def preference_table(self) -> pd.DataFrame:
        """Return each candidate's preference, with a column for each objective."""
        names = list(self.trainings[0].config.objectives)
        return pd.DataFrame(self.preferences[self.preference_positions], columns=names)

    def preference_labels(self) -> list[str]:
        """Return each of `preferences` in words."""
        names = self.trainings[0].config.objectives
        return [", ".join(preference_terms(names, row)) for row in self.preferences.tolist()]

    def labels(self) -> list[str]:
        """Return each candidate's seed and preference in words."""
        preferences = self.preference_labels()
        origins = zip(self.seeds, self.preference_positions, strict=True)
        return [f"seed {seed}: {preferences[position]}" for seed, position in origins]


def select_front(
    candidates: Candidates,
    axes: list[Axis],
    seen: BatchResult,
    test: BatchResult,
    events: Sequence[str] = (),
) -> Front:
    """Return the front, with what it needs to give each row's agent again.

    Args:
        candidates: The agents.
        axes: The columns of the scores.
        seen: The backtests that choose. Their accounts are the candidates, then equal
            weight, and then any static portfolios.
        test: The same accounts on the test bars.
        events: Notes on what Ctrl-C cut short.
    """
    count = len(candidates)
    equal_weight = count  # its account
    names = [axis.name for axis in axes]
    scores = pd.DataFrame(seen.scores, columns=names)
    holdout = pd.DataFrame(test.scores, columns=names)
    kept = _non_dominated_rows(scores[:count], seen.merits[:count], axes)

    def kept_rows(table: pd.DataFrame) -> pd.DataFrame:
        return table.iloc[kept].reset_index(drop=True)

    details = kept_rows(candidates.origins().join(test.details.add_prefix("test ")))
    used_trainings, positions = np.unique(details["training"], return_inverse=True)
    holdout_labels = [*map(str, range(len(kept))), EQUAL_WEIGHT]
    has_portfolios = len(scores) > count + 1
    has_several_seeds = len(set(candidates.seeds)) > 1
    exposures = seen.details["gross_exposure"].iloc[kept]
    tables = {}
    if has_several_seeds:
        tables["seeds"] = _seeds_table(candidates, axes, holdout[:count], test.details[:count])
    front = Front(
        kept_rows(scores),
        kept_rows(candidates.preference_table()),
        axes,
        details=details.assign(training=positions),
        part_details=("seed",) if has_several_seeds else (),
        holdings=kept_rows(test.holdings),
        baselines=scores.iloc[[equal_weight]].set_axis([EQUAL_WEIGHT]),
        returns=seen.returns.iloc[:, kept].set_axis(range(len(kept)), axis=1),
        baseline_returns=seen.returns[[equal_weight]].set_axis([EQUAL_WEIGHT], axis=1),
        holdout=kept_rows(holdout),
        holdout_baselines=holdout.iloc[[equal_weight]].set_axis([EQUAL_WEIGHT]),
        holdout_returns=test.returns[[*kept, equal_weight]].set_axis(holdout_labels, axis=1),
        others=_other_points(scores, candidates, kept),
        holdout_others=_other_points(holdout, candidates, kept),
        stretches=(candidates.trainings[0].config.chosen_on, TEST),
        kind=AGENT,
        facts=_facts(candidates) | risk_free_fact(seen.risk_free, is_given=seen.has_risk_free),
        notes=[*events, *_notes(candidates, exposures, has_portfolios)],
        tables=tables,
        attachments=Agent.attachments([candidates.trainings[used] for used in used_trainings]),
    )
    front.rank_by(seen.merits[kept])
    return front


def _non_dominated_rows(scores: pd.DataFrame, merits: Floats, axes: list[Axis]) -> Indices:
    """Their positions, in order of the first objective."""
    values = scores.to_numpy()
    (kept,) = non_dominated(merits * [axis.sign for axis in axes]).nonzero()
    if not len(kept):
        undefined = listing(scores.columns[scores.isna().any()])
        raise DataError(
            f"Every agent stayed in cash, where {undefined} is undefined: nothing that they learnt "
            "held on the validation dates."
        )
    return np.asarray(kept[np.argsort(values[kept, 0], kind="stable")])


def _other_points(
    scores: pd.DataFrame, candidates: Candidates, kept: Indices
) -> dict[str, pd.DataFrame]:
    """What is drawn beside the front."""
    others = {}
    portfolios = scores.iloc[len(candidates) + 1 :]
    if len(portfolios):
        labels = [f"Portfolio {number}" for number in range(len(portfolios))]
        others["static portfolios"] = portfolios.set_axis(labels)
    beaten = np.setdiff1d(np.arange(len(candidates)), kept)
    if len(beaten):
        labels = candidates.labels()
        others["agents left out"] = scores.iloc[beaten].set_axis([labels[row] for row in beaten])
    return others


def _facts(candidates: Candidates) -> dict[str, str]:
    first = candidates.trainings[0]
    agents = counted(len(candidates), "agent")
    trainings = counted(len(candidates.trainings), "training")
    facts = {
        "Assets": listing(first.tickers),
        "Method": f"{first.training_label}: {agents} from {trainings}",
    }
    return facts | first.facts


def _notes(candidates: Candidates, exposures: pd.Series, has_portfolios: bool) -> list[str]:
    first, *others = candidates.trainings
    baselines = "Equal weight is"
    if has_portfolios:
        baselines = "Equal weight and the static portfolios, fitted in the training period, are"
    bar = bar_size(first.env_spec.periods_per_year).noun
    rules = "costs and delay"
    if first.config.flat_at_close:
        rules += ", flat at each close"
    stretch = first.config.chosen_on.replace(" ", "-")
    flattered = (
        f"The {stretch} scores come from prices that shaped these agents, and so "
        "flatter them. Only the test scores come from prices that took no part."
    )
    notes: list[str] = [
        *first.data_notes,
        Note(flattered, NoteKind.HINDSIGHT),
        Note(f"{baselines} restored every {bar}, under the agents' {rules}.", NoteKind.METHOD),
    ]
    if exposures.max() < IDLE_EXPOSURE:
        text = "These agents hold next to nothing: larger positions lost to cash before the test."
        notes.append(Note(text, NoteKind.METHOD))

    # What is true of only some of the agents does not describe the front.
    for note in first.training_notes:
        if all(note in other.training_notes for other in others):
            notes.append(note)
    if all(other.outcome is first.outcome for other in others):
        notes += first.outcome.notes("Each agent")
    return notes


def _seeds_table(
    candidates: Candidates, axes: list[Axis], scores: pd.DataFrame, details: pd.DataFrame
) -> ExtraTable:
    """Each preference's test scores over all the seeds, kept on the front or not."""
    units = {axis.name: axis.unit for axis in axes}
    if "sharpe" not in units:
        scores = scores.assign(sharpe=details["sharpe"])
        units["sharpe"] = NO_UNIT
    by_preference = scores.groupby(np.array(candidates.preference_positions))
    medians = by_preference.median()
    ranges = by_preference.max() - by_preference.min()

    label_column = unused_label("preference", units, "weights")
    table = pd.DataFrame({label_column: candidates.preference_labels()}).loc[medians.index]
    column_units: dict[str, Unit] = {}
    for name, unit in units.items():
        range_column = unused_label(f"{name} spread", units, "over seeds")
        table[name] = medians[name]
        table[range_column] = ranges[name]
        column_units |= {name: unit, range_column: unit}
    seeds = len(set(candidates.seeds))
    caption = (
        f"In the test period: the median of all {seeds} seeds, on the front or not, "
        "and the gap between the highest and the lowest."
    )
    return ExtraTable(table.reset_index(drop=True), column_units, caption)
