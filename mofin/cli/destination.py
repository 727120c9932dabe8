"""Where a command saves: checked before any work, and replaced if it fails after the work."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from mofin.core import MofinError, OverwriteError, check_can_save, written_by_mofin

_RESCUE_PREFIX = "mofin-unsaved-"
_EVERY_RUN = ("report.html", "run.json")
_DOCUMENTS = ("front.json", "backtest.json", "agent.json")
_STORAGE = "storage"
# None of the portfolios of `optimize` can take these.
_FLAGS_WITHOUT_LANDMARKS = (
    *("forecast", "margin", "debt_margin"),
    *("min_position", "min_assets", "max_assets"),
)


class _Result(NamedTuple):
    """A result that a command saves: its kind, its CSV tables, and where under --out it goes."""

    kind: str
    tables: tuple[str, ...]
    subfolder: str = ""

    @property
    def names(self) -> list[str]:
        document = f"{self.kind}.json"
        documents = [document] if document in _DOCUMENTS else []
        return [*documents, *(f"{table}.csv" for table in self.tables), *_EVERY_RUN]


def _front(*more_tables: str) -> _Result:
    return _Result("front", ("scores", "solutions", "details", *more_tables))


def _backtest(*more_tables: str, subfolder: str = "") -> _Result:
    return _Result("backtest", ("equity", "weights", "trades", "summary", *more_tables), subfolder)


def _of_frontier(arguments: Mapping[str, Any]) -> list[_Result]:
    flags_by_table = {
        "holdout": ["holdout"],
        "forecasts": ["forecast"],
        "knees": ["margin", "debt_margin"],
    }
    more = [table for table, flags in flags_by_table.items() if any(map(arguments.get, flags))]
    if not any(map(arguments.get, _FLAGS_WITHOUT_LANDMARKS)):
        more.append("landmarks")
    return [_front("chosen", "expected", *more)]


def _of_backtest(arguments: Mapping[str, Any]) -> list[_Result]:
    if arguments["frontier"]:
        return [_front("chosen", "average_weights", "expected", "promised")]
    return [_backtest()]


def _of_train(arguments: Mapping[str, Any]) -> list[_Result]:
    if arguments["frontier"]:
        more = ["seeds"] if arguments["seeds"] > 1 else []
        return [_front("chosen", "holdout", "average_weights", *more)]
    if arguments["retrain"]:
        return [_backtest()]
    return [_backtest(), _Result("agent", ("history",))]


def _of_tune(arguments: Mapping[str, Any]) -> list[_Result]:
    more = _PAIRS_TABLES if arguments["strategy"] == "pairs" else ()
    return [
        _front("chosen", "holdout", "average_weights", "trials"),
        _backtest(*more, subfolder="chosen"),
    ]


def _always(result: _Result) -> Callable[[Mapping[str, Any]], list[_Result]]:
    return lambda arguments: [result]


_PAIRS_TABLES = ("baskets", "round_trips", "open_positions", "pending")
_RESULTS = {
    "allocate": _always(_backtest()),
    "attribute": _always(_Result("attribute", ("attribution",))),
    "backtest": _of_backtest,
    "data": _always(_Result("data", ("prices", "read", "coverage", "oddities"))),
    "demo": _always(_Result("demo", ())),
    "evaluate": _always(_backtest()),
    "frontier": _of_frontier,
    "optimize": _of_frontier,
    "orders": _always(_Result("orders", ("orders",))),
    "pairs backtest": _always(_backtest(*_PAIRS_TABLES)),
    "pairs scan": _always(_Result("pairs scan", ("pairs",))),
    "pairs search": _always(_front()),
    "pairs select": _always(_front("holdout")),
    "stress": _always(_Result("stress", ("stress", "contributions"))),
    "train": _of_train,
    "tune": _of_tune,
}


def files_of(command: str, arguments: Mapping[str, Any]) -> set[Path]:
    """Return the files that a command saves, relative to --out. Arrays are named by their hash.

    Args:
        command: Its name, such as "pairs scan".
        arguments: Each argument and flag, by name.
    """
    results = _RESULTS[command](arguments)
    return {Path(result.subfolder, name) for result in results for name in result.names}


def check_destinations(command: str, arguments: Mapping[str, Any], out: Path | None) -> None:
    """Refuse an --out or a --storage that cannot be written, or that would harm an input.

    Args:
        command: Its name, such as "pairs scan".
        arguments: Each other argument and flag, by name.
        out: The folder to save the run in, if any.
    """
    storage = arguments.get(_STORAGE)
    if storage is not None:
        storage = Path(storage).expanduser()
        _check_storage(storage)
    if out is None:
        return
    out = out.expanduser()
    if storage is not None:
        saved = [(out / name).resolve() for name in files_of(command, arguments)]
        if any(path.is_relative_to(storage.resolve()) for path in saved):
            raise OverwriteError(f"--out would replace the study {storage}. Name another file.")
    inputs = list(_files_among(arguments))
    runs = list(_runs_read(command, arguments))
    for result in _RESULTS[command](arguments):
        folder = out / result.subfolder
        if folder.is_dir():
            _check_spares_runs(folder, runs)
            _check_spares_files(folder, result, inputs)
        check_can_save(folder, result.names)


def _check_storage(path: Path) -> None:
    if not path.exists():
        check_can_save(path.parent)
    elif not (path.is_file() and os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)):
        raise OverwriteError(f"--storage needs a file that can be written, and {path} is not one.")


def _files_among(arguments: Mapping[str, Any]) -> Iterator[Path]:
    """Every file that an argument names. Some flags take either a word or a file."""
    for name, typed in arguments.items():
        for value in typed if isinstance(typed, list | tuple) else [typed]:
            if name == _STORAGE or not isinstance(value, str | Path):
                continue
            named = str(value).partition("::")[0]  # its columns may be named after it
            for text in (named, named.partition("=")[2]):  # it may be NAME=FILE
                with suppress(OSError, RuntimeError):  # text that is no path
                    if (path := Path(text).expanduser()).is_file():
                        yield path


def _runs_read(command: str, arguments: Mapping[str, Any]) -> Iterator[Path]:
    """The folders that a command reads as saved runs, and not for their files of prices."""
    for name in ("run", "agent"):
        if name in arguments:
            yield Path(arguments[name]).expanduser()
    if command == "allocate":
        folders = (Path(source).expanduser() for source in arguments["sources"])
        yield from (folder for folder in folders if (folder / "backtest.json").is_file())


def _check_spares_runs(folder: Path, runs: list[Path]) -> None:
    for run in runs:
        if run.is_dir() and run.samefile(folder):
            raise OverwriteError(
                f"--out would replace the page and the record of {run}, a run that this command "
                "reads. Choose another folder."
            )


def _check_spares_files(folder: Path, result: _Result, inputs: list[Path]) -> None:
    """Saving replaces files that mofin wrote, and removes those of an earlier such result."""
    at_risk = [folder / name for name in {*result.names, *written_by_mofin(folder, result.kind)}]
    for path in inputs:
        if any(other.is_file() and path.samefile(other) for other in at_risk):
            raise OverwriteError(
                f"--out would replace or remove {path}, which this command reads. Choose another "
                "folder."
            )


def save_elsewhere(write: Callable[[Path], Path], beside: Path | None = None) -> Path | None:
    """Return the page of a run that is saved in a new folder, or None if nowhere will take it.

    Args:
        write: Saves the run in a folder, and returns the path of its page.
        beside: The folder that failed. The new one goes next to it if it can.
    """
    # A lasting place is better than the system's temporary folder, which is None.
    places = [Path(), None] if beside is None else [beside.expanduser().parent, Path(), None]
    for place in places:
        with suppress(OSError):
            folder = Path(tempfile.mkdtemp(prefix=_RESCUE_PREFIX, dir=place))
            with suppress(OSError, MofinError):
                return write(folder)
            shutil.rmtree(folder)
    return None
