"""The names of an agent's periods, and of the columns of its training history."""

from collections.abc import Container

import pandas as pd

TRAINING = "training"
VALIDATION = "validation"
TEST = "test"
IN_SAMPLE = "in sample"  # the training and validation bars together
Periods = dict[str, tuple[pd.Timestamp, pd.Timestamp]]  # the first and last date of each

CONFLICT_COLUMN = "conflict"
_UTILITY = "utility"


def utility_column(period: str) -> str:
    """Return the column of the preference's mix of the objectives.

    Args:
        period: TRAINING or VALIDATION.
    """
    return f"{period} {_UTILITY}"


def score_column(period: str, objective: str) -> str:
    """Return the column of one objective's score.

    Args:
        period: TRAINING or VALIDATION.
        objective: Its name.
    """
    return f"{period} {objective_label(objective)}"


def weight_column(objective: str) -> str:
    """Return the column of the weight that the balancer gave to one objective's gradient.

    Args:
        objective: Its name.
    """
    return f"weight {objective}"


def objective_label(objective: str) -> str:
    """Return an objective's name, set apart from that of the utility if the two are the same.

    Args:
        objective: Its name.
    """
    return unused_label(objective, [_UTILITY], "objective")


def unused_label(label: str, taken: Container[str], role: str) -> str:
    """Return a label, with its role added if it is taken. Users name their objectives freely.

    Args:
        label: The usual one.
        taken: The labels of the other columns.
        role: What tells this column from its namesake.
    """
    return f"{label} ({role})" if label in taken else label


def best_round(history: pd.DataFrame) -> int:
    """Return the position of the round that was kept.

    Args:
        history: An agent's.
    """
    return int(history[utility_column(VALIDATION)].argmax())
