"""The command that turns a saved run into orders, for its page to show."""

from pathlib import Path

from mofin.core import PathLike
from mofin.reporting import Command, orders_command_for
from mofin.workflows.runs.record import RunRecord


def orders_command(folder: PathLike, record: RunRecord) -> Command:
    """Return the `mofin orders` command that follows a run, on prices that are read as its own.

    Args:
        folder: Where the run is saved.
        record: How it was made.
    """
    return orders_command_for(str(Path(folder).expanduser()), record.price_arguments)
