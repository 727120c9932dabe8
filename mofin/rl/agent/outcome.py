"""What came of a training."""

from enum import StrEnum

from mofin.core import Note, NoteKind

IDLE_EXPOSURE = 0.01  # a mean gross exposure below this is doing nothing


class Outcome(StrEnum):
    """What did best on the validation bars. The values are stored in saved agents.

    Attributes:
        LEARNT: A trained network.
        PLAIN: A shared policy that manages risk, and forecasts no return.
        CONSTANT: A constant mix.
        IDLE: Cash, or next to it.
    """

    LEARNT = "learnt"
    PLAIN = "plain"
    CONSTANT = "constant"
    IDLE = "idle"

    def notes(self, subject: str) -> list[str]:
        """Return what a user should be told of it, if anything.

        Args:
            subject: How the sentence begins, such as "The agent".
        """
        if self is Outcome.LEARNT:
            return []
        return [Note(f"{subject} {_PREDICATES[self]}", NoteKind.METHOD)]


_PREDICATES = {
    Outcome.PLAIN: "forecasts no return: no input did so in both training and validation.",
    Outcome.CONSTANT: "holds a constant mix: nothing that it learnt beat that in validation.",
    Outcome.IDLE: "has learnt to do nothing: nothing that it tried beat cash in validation.",
}
