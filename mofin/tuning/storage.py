"""Finished trials, kept in an Optuna study on SQLite.

Each is added whole in one transaction, so a kill leaves no torn record or running trial.
One search at a time holds the study, by a lock that the system frees when its process ends.
"""

import json
import os
import sqlite3
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import optuna
import pandas as pd
from filelock import FileLock, Timeout
from optuna.storages import RDBStorage
from optuna.trial import FrozenTrial
from sqlalchemy import URL
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.pool import NullPool

from mofin.core import (
    DataError,
    OverwriteError,
    PathLike,
    listing,
    notes_from_saved,
    notes_to_saved,
    store,
    write_atomically,
)
from mofin.tuning.objectives import TuningObjectives
from mofin.tuning.optuna_bridge import Translator, quiet
from mofin.tuning.space import Space
from mofin.tuning.trial import Trial

FORMAT_VERSION = 1
_STUDY_NAME = "mofin"
# SQLite's application id. It tells our files from others without opening them as databases.
_APPLICATION_ID = b"mofi"
_APPLICATION_ID_OFFSET = 68
_DATABASE_ERRORS = (SQLAlchemyError, optuna.exceptions.OptunaError, KeyError, RuntimeError)


@contextmanager
def open_study(
    storage: PathLike, space: Space, objectives: TuningObjectives, about: Any
) -> Iterator["StoredStudy"]:
    """Yield a study that no other search can use meanwhile.

    Args:
        storage: Its file.
        space: The parameters to search.
        objectives: What the search aims for.
        about: The user's JSON that identifies the function and its data.
    """
    if "://" in str(storage):
        raise ValueError(f"storage is the path of a file, such as 'study.db', not {storage!r}.")
    path = Path(storage).expanduser().absolute()
    if path.exists() and not _is_ours(path):
        raise OverwriteError(f"{path} is not a study that mofin wrote. Name another file.")
    with _held_alone(path):
        yield StoredStudy(path, space, objectives, about)


@contextmanager
def _held_alone(path: Path) -> Iterator[None]:
    target = path.resolve()
    if target.exists() and not os.access(target.parent, os.W_OK):
        yield  # no trial can be added there
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    lock_path = target.with_name(f".{target.name}.lock")
    try:
        held = FileLock(lock_path).acquire(blocking=False)
    except Timeout:
        raise OverwriteError(
            f"Another tune is using {path}, and both would run the same trials. Wait for it to "
            "end, or name another file. To use more cores, give one tune more jobs."
        ) from None
    with held:
        try:
            yield
        finally:
            # filelock never takes a lock on a deleted file, and on Windows deletes it itself.
            with suppress(OSError):
                lock_path.unlink()


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        file.seek(_APPLICATION_ID_OFFSET)
        return file.read(len(_APPLICATION_ID)) == _APPLICATION_ID


class StoredStudy:
    """The file of one search. It is created if need be, and refused if it holds another search.

    Args:
        path: The file.
        space: The parameters to search.
        objectives: What the search aims for. Only their names and directions must match.
        about: The user's JSON that identifies the function and its data.

    Attributes:
        trials: Those that it held when it was opened.
    """

    def __init__(self, path: Path, space: Space, objectives: TuningObjectives, about: Any) -> None:
        self._path = path
        self._translator = Translator(space, objectives)
        identity = _StudyIdentity(
            space=space.to_saved(),
            objectives=[[axis.name, axis.direction] for axis in objectives.axes],
            about=about,
        )
        if not self._path.exists():
            self._create(identity)
        with self._database_errors_explained():
            self._study = optuna.load_study(study_name=_STUDY_NAME, storage=_database(self._path))
            self._check_resumable(identity)
            self.trials = [self._read(trial) for trial in self._study.get_trials(deepcopy=False)]

    def add(self, trial: Trial) -> None:
        """Keep a trial.

        Args:
            trial: The trial that has just finished.
        """
        saved = {
            "error": trial.error,
            "trace": trial.traceback,
            "misfit": trial.unscorable,
            "returns": None if trial.returns is None else _returns_to_saved(trial.returns),
            "holdings": trial.holdings,
            "risk_free": trial.risk_free_per_bar,
            "annual_risk_free": trial.risk_free,
            "has_risk_free": trial.has_risk_free,
            "ruined": trial.ruined,
            "stated_risks": dict(trial.stated_risks),
            "notes": notes_to_saved(trial.notes),
        }
        with self._database_errors_explained():
            self._study.add_trial(self._translator.frozen_trial(trial, saved))

    def _read(self, stored: FrozenTrial) -> Trial:
        saved = stored.user_attrs
        return Trial(
            point=self._translator.point_of(stored.params),
            scores=tuple(stored.values or ()),
            error=saved["error"],
            traceback=saved["trace"],
            unscorable=saved["misfit"],
            returns=None if saved["returns"] is None else _returns_from_saved(saved["returns"]),
            risk_free_per_bar=saved["risk_free"],
            ruined=saved["ruined"],
            # Earlier studies lack the rest, and kept the scores of a ruined trial.
            holdings=saved.get("holdings"),
            risk_free=saved.get("annual_risk_free"),
            has_risk_free=saved.get("has_risk_free", False),
            stated_risks=saved.get("stated_risks", {}),
            notes=tuple(notes_from_saved(saved.get("notes", []))),
        ).failed_if_ruined()

    def _create(self, identity: "_StudyIdentity") -> None:
        """Build the file elsewhere, so that a kill never leaves half a study."""
        with tempfile.TemporaryDirectory() as folder, quiet():
            draft = Path(folder) / "study.db"
            study = optuna.create_study(
                storage=_database(draft),
                study_name=_STUDY_NAME,
                directions=self._translator.directions,
            )
            study.set_user_attr("format_version", FORMAT_VERSION)
            for key, value in identity.to_saved().items():
                study.set_user_attr(key, value)
            with closing(sqlite3.connect(draft)) as connection:
                connection.execute(f"PRAGMA application_id = {int.from_bytes(_APPLICATION_ID)}")
            write_atomically(self._path, draft.read_bytes())

    def _check_resumable(self, identity: "_StudyIdentity") -> None:
        saved = self._study.user_attrs
        store.check_version(self._path, saved["format_version"], FORMAT_VERSION)
        difference = _StudyIdentity.from_saved(saved).difference_from(identity)
        if difference is not None:
            raise DataError(
                f"{self._path} holds a study of {difference}, so it cannot be resumed. Name "
                "another file, or repeat the call that made it."
            )

    @contextmanager
    def _database_errors_explained(self) -> Iterator[None]:
        try:
            with quiet():
                yield
        except _DATABASE_ERRORS as error:
            reason = str(error.__cause__ or error).partition("\n")[0]
            raise DataError(f"The study in {self._path} cannot be used: {reason}") from error


def stored_space(path: Path) -> Any:
    """Return a study's space as JSON, or None if the file is no study that can be read.

    Args:
        path: A file that exists.
    """
    if not _is_ours(path):
        return None
    try:
        with quiet():
            study = optuna.load_study(study_name=_STUDY_NAME, storage=_database(path))
            return study.user_attrs["space"]
    except _DATABASE_ERRORS:
        return None


@dataclass(frozen=True)
class _StudyIdentity:
    """The JSON that must match for a study to resume. A change to it orphans users' studies."""

    space: list[dict[str, Any]]
    objectives: list[list[str]]  # each one's name and direction
    about: Any

    def to_saved(self) -> dict[str, Any]:
        return {"space": self.space, "objectives": self.objectives, "about": self.about}

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any]) -> Self:
        return cls(space=saved["space"], objectives=saved["objectives"], about=saved["about"])

    def difference_from(self, other: Self) -> str | None:
        """Return in words what this is a study of and the other is not, or None if they match."""
        if not _same_json(self.space, other.space):
            return "another space"
        if not _same_json(self.objectives, other.objectives):
            return "other objectives"
        if _same_json(self.about, other.about):
            return None
        if not (isinstance(self.about, dict) and isinstance(other.about, dict)):
            return "other data or settings"
        changed = [
            key
            for key in self.about | other.about
            if not _same_json(self.about.get(key), other.about.get(key))
        ]
        return f"other data or settings ({listing(changed)})"


def _same_json(one: Any, other: Any) -> bool:
    """Return whether two values are the same JSON. True is not 1, and keys have no order."""

    def text(value: Any) -> str:
        # The round trip makes every key a string, so that they can be sorted.
        return json.dumps(json.loads(json.dumps(value)), sort_keys=True)

    return text(one) == text(other)


def _returns_to_saved(returns: pd.Series) -> dict[str, Any]:
    dates = pd.DatetimeIndex(returns.index)
    return {
        "dates": dates.astype("int64").tolist(),
        "dtype": str(dates.dtype),
        "name": dates.name,
        "values": returns.tolist(),
    }


def _returns_from_saved(saved: Mapping[str, Any]) -> pd.Series:
    dates = pd.DatetimeIndex(saved["dates"], dtype=saved["dtype"], name=saved["name"])
    return pd.Series(saved["values"], dates)


def _database(path: Path) -> RDBStorage:
    """Return a storage without a pool, so that the file is open only during a transaction."""
    url = URL.create("sqlite", database=str(path)).render_as_string()
    return RDBStorage(url, engine_kwargs={"poolclass": NullPool})
