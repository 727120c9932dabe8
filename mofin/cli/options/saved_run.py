"""From the command line's RUN and choosing options to a SavedRun."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from mofin.cli.options.agent import read_features
from mofin.cli.options.choice import ChoiceOptions
from mofin.cli.options.data import DataOptions

if TYPE_CHECKING:
    from mofin.workflows import SavedRun


@contextmanager
def opened_run(
    folder: Path, choice: ChoiceOptions, features: Path | None, data: DataOptions
) -> "Iterator[SavedRun]":
    """Yield a saved run. Within the block, a choice that it cannot take is named by its flags.

    Args:
        folder: Where it was saved.
        choice: The row of a front, or the preference of an agent.
        features: A file of an agent's features, up to date.
        data: It says how that file writes its dates.
    """
    from mofin.workflows import NotAFrontError, SavedRun

    try:
        yield SavedRun.open(
            folder,
            features=read_features(features, data.date_format),
            **choice.row_choice().keywords(),
        )
    except NotAFrontError as error:
        raise ValueError(
            "--choose, --limit, --prefer and --goal are for a frontier, which this run is not."
        ) from error
