"""From the command line's RUN and choosing options to a SavedRun."""

from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from mofin.cli.options.agent import read_features
from mofin.cli.options.choice import ChoiceOptions
from mofin.cli.options.data import DataOptions, is_file_name
from mofin.core import DataError

if TYPE_CHECKING:
    from mofin.market import Market
    from mofin.workflows import SavedRun


@contextmanager
def opened_run(
    folder: Path, choice: ChoiceOptions, row: int | None, features: Path | None, data: DataOptions
) -> "Iterator[SavedRun]":
    """Yield a saved run. Within the block, a choice that it cannot take is named by its flags.

    Args:
        folder: Where it was saved.
        choice: The rule that picks a row of a front, or the preference of an agent.
        row: That row itself, in place of a rule.
        features: A file of an agent's features, up to date.
        data: It says how that file writes its dates.
    """
    from mofin.workflows import NotAFrontError, SavedRun

    try:
        yield SavedRun.open(
            folder,
            row=row,
            features=read_features(features, data.date_format),
            **choice.row_choice().keywords(),
        )
    except NotAFrontError as error:
        raise ValueError(
            "--row, --choose, --limit, --prefer and --goal are for a frontier, which this run is "
            "not."
        ) from error


def later_prices(
    run: "SavedRun", sources: list[str], data: DataOptions, typed: Container[str]
) -> "tuple[SavedRun, DataOptions, Market]":
    """Return the run as the flags change it, the options that read the prices, and the prices.

    They are read as the run read its own, wherever no flag says otherwise.

    Args:
        run: What is followed.
        sources: Tickers, files, a folder or a sample.
        data: The data options.
        typed: The names of the options that were typed.
    """
    settings = run.data_settings
    if "risk_free" in typed:  # even a rate of 0 is meant
        settings = replace(settings.without_history(), risk_free=None)
    run = run.with_data_settings(settings)
    if "adjust" in typed:  # even "auto" is meant
        kept = {k: v for k, v in (settings.file_options or {}).items() if k != "adjust"}
        settings = replace(settings, file_options=kept)
    from_files = any(map(is_file_name, sources))
    if from_files:
        settings = replace(settings, interval=None, currency=None, repair=None)  # for downloads
    elif "repair" in typed:
        settings = replace(settings, repair=None)
    # The sources may be laid out in another way than the run's, or lack its benchmark or the ticker
    # of its rate. The run knows whether it can do without those.
    rate = None if isinstance(settings.risk_free, str) else settings.risk_free
    without_tickers = replace(settings, benchmark=None, risk_free=rate)
    other_layouts = [replace(known, file_options=None) for known in (settings, without_tickers)]
    errors: dict[str, DataError] = {}
    for known in (settings, without_tickers, *other_layouts):
        options = data.inheriting(known, from_files)
        if repr(options) not in errors:
            try:
                return run, options, options.market(sources)
            except DataError as error:
                errors[repr(options)] = error
    raise errors[repr(data.inheriting(without_tickers, from_files))]
