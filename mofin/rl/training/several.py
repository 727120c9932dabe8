"""Several trainings, of which Ctrl-C keeps those that have finished."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from mofin.core import DataError, Note, NoteKind, cluster, counted, parallel_results
from mofin.rl.agent.agent import Agent
from mofin.rl.envs.rewards import Reward
from mofin.rl.interrupts import finishing, plain_interrupts


@dataclass(frozen=True)
class Trainings:
    """What came of several trainings.

    Attributes:
        agents: By the position of their training, in order. Only Ctrl-C leaves any out.
        planned: How many trainings were asked for.
    """

    agents: dict[int, Agent]
    planned: int

    @property
    def notes(self) -> list[str]:
        """A note if Ctrl-C left some out."""
        if len(self.agents) == self.planned:
            return []
        planned = counted(self.planned, "training")
        if any(agent.interrupted for agent in self.agents.values()):
            text = f"Interrupted before any of {planned} had finished. The best so far is kept."
        else:
            text = f"Interrupted after {len(self.agents)} of {planned}. Those are kept."
        return [Note(text, NoteKind.EVENT)]


def train_several(
    train_one: Callable[[int], Agent],
    count: int,
    objectives: Iterable[object] = (),
    n_jobs: int = 1,
    progress: str | None = None,
) -> Trainings:
    """Return an agent from each training, or after Ctrl-C from each that had finished.

    If none had, the best so far of the one in progress is kept, or else Ctrl-C is raised.

    Args:
        train_one: From a position to what `train` gives.
        count: How many trainings there are.
        objectives: Theirs. An agent that observes a user's own reward is read back with it.
        n_jobs: Processes for the trainings; −1 means every core.
        progress: The label of a bar on stderr, or None for no bar.
    """
    agents: dict[int, Agent] = {}
    # Results arrive in order, so a process leaves its own on disk in case an earlier one is slow.
    # A cluster's workers need not share this machine's disk.
    uses_disk = n_jobs != 1 and count > 1 and cluster.active_client() is None
    with TemporaryDirectory(prefix="mofin-", ignore_cleanup_errors=True) as scratch:

        def train_and_leave(position: int) -> Agent:
            agent = train_one(position)
            if uses_disk:
                agent.save(Path(scratch, str(position)))
            return agent

        results = parallel_results(train_and_leave, range(count), count, n_jobs, progress)
        try:
            with plain_interrupts():
                for position, agent in enumerate(results):
                    agents[position] = agent
                    if agent.interrupted:
                        break
        except KeyboardInterrupt:
            with finishing():
                agents = _left_in(Path(scratch), objectives) | agents
            if not agents:
                raise
    finished = {position: agent for position, agent in agents.items() if not agent.interrupted}
    return Trainings(dict(sorted((finished or agents).items())), count)


def _left_in(scratch: Path, objectives: Iterable[object]) -> dict[int, Agent]:
    rewards = [objective for objective in objectives if isinstance(objective, Reward)]
    agents = {}
    for folder in scratch.iterdir():
        try:
            agents[int(folder.name)] = Agent.load(folder, rewards)
        except (DataError, ValueError):  # its process was stopped as it saved
            continue
    return agents
