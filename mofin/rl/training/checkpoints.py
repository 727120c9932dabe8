"""Saving an agent along the way, which must never cost the training."""

from mofin.core import MofinError, Note, NoteKind, PathLike
from mofin.rl.agent.agent import Agent

AGENT_FILES = ("agent.json", "history.csv")


def try_to_save(agent: Agent, folder: PathLike) -> list[str]:
    """Return a note if an agent could not be saved, as on a full disk, and otherwise none.

    Args:
        agent: What to save.
        folder: Where to save it.
    """
    try:
        agent.save(folder)
    except (OSError, MofinError) as error:
        return [Note(f"The agent could not be saved in {folder}: {error}", NoteKind.EVENT)]
    return []
