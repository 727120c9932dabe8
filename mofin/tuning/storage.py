"""Finished trials, kept in an Optuna study on SQLite.

Each is added whole in one transaction, so a kill leaves no lock, torn record or running trial.
"""

import json
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import optuna
import pandas as pd
from optuna.storages import RDBStorage
from optuna.trial import FrozenTrial
from sqlalchemy import URL
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.pool import NullPool

from mofin.core import DataError, OverwriteError, PathLike, listing, store, write_atomically
from mofin.tuning.goals import TuningObjectives
from mofin.tuning.optuna_bridge import Translator, quiet
from mofin.tuning.space import Space
from mofin.tuning.trial import Trial

FORMAT_VERSION = 1
_NAME = "mofin"
# SQLite's application id. It tells our files from others without opening them as databases.
_SIGNATURE, _SIGNATURE_AT = b"mofi", 68
_SUBJECTS = {
    "space": "another space",
    "objectives": "other objectives",
    "about": "other data or settings",
}


class StoredStudy:
    """The file of one search. `trials` are those that it held when opened."""

    def __init__(self, path: PathLike, space: Space, goals: TuningObjectives, about: Any) -> None:
        if "://" in str(path):
            raise ValueError(f"storage is the path of a file, such as 'study.db', not {path!r}.")
        self.path, self.translator = Path(path).expanduser().absolute(), Translator(space, goals)
        objectives = [[axis.name, axis.direction] for axis in goals.axes]
        subject = {"space": space.written(), "objectives": objectives, "about": about}
        if not self.path.exists():
            self._create({"format_version": FORMAT_VERSION, **subject})
        if not self._is_ours():
            raise OverwriteError(f"{self.path} is not a study that mofin wrote. Name another file.")
        with self._guarded():
            self.study = optuna.load_study(study_name=_NAME, storage=_database(self.path))
            self._check(self.study.user_attrs, subject)
            self.trials = [self._read(trial) for trial in self.study.get_trials(deepcopy=False)]

    def add(self, trial: Trial) -> None:
        """Keep a finished trial."""
        record = {n: x for n, x in trial._asdict().items() if n not in ("point", "scores")}
        if trial.returns is not None:
            dates = pd.DatetimeIndex(trial.returns.index)
            record["returns"] = {
                "dates": dates.astype("int64").tolist(),
                "dtype": str(dates.dtype),
                "name": dates.name,
                "values": trial.returns.tolist(),
            }
        with self._guarded():
            self.study.add_trial(self.translator.frozen(trial, record))

    def _read(self, stored: FrozenTrial) -> Trial:
        record = dict(stored.user_attrs)
        if returns := record["returns"]:
            dates = pd.DatetimeIndex(returns["dates"], dtype=returns["dtype"], name=returns["name"])
            record["returns"] = pd.Series(returns["values"], dates)
        return Trial(self.translator.point(stored.params), tuple(stored.values or ()), **record)

    def _create(self, attributes: dict[str, Any]) -> None:
        """Build it elsewhere, so that a kill never leaves half a study."""
        with tempfile.TemporaryDirectory() as folder, quiet():
            draft = Path(folder) / "study.db"
            study = optuna.create_study(
                storage=_database(draft), study_name=_NAME, directions=self.translator.directions
            )
            for name, value in attributes.items():
                study.set_user_attr(name, value)
            with closing(sqlite3.connect(draft)) as connection:
                connection.execute(f"PRAGMA application_id = {int.from_bytes(_SIGNATURE)}")
            write_atomically(self.path, draft.read_bytes())

    def _is_ours(self) -> bool:
        if not self.path.is_file():
            return False
        with self.path.open("rb") as file:
            return file.read(_SIGNATURE_AT + len(_SIGNATURE))[_SIGNATURE_AT:] == _SIGNATURE

    def _check(self, stored: dict[str, Any], subject: dict[str, Any]) -> None:
        store.check_version(self.path, stored["format_version"], FORMAT_VERSION)
        for name, other in _SUBJECTS.items():
            if _text(stored[name]) != _text(subject[name]):
                if isinstance(old := stored[name], dict) and isinstance(new := subject[name], dict):
                    changed = [x for x in old | new if _text(old.get(x)) != _text(new.get(x))]
                    other += f" ({listing(changed)})"
                raise DataError(
                    f"{self.path} holds a study of {other}, so it cannot be resumed. Name another "
                    "file, or repeat the call that made it."
                )

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with quiet():
                yield
        except (SQLAlchemyError, optuna.exceptions.OptunaError, KeyError, RuntimeError) as error:
            reason = str(error.__cause__ or error).partition("\n")[0]
            raise DataError(f"The study in {self.path} cannot be used: {reason}") from error


def _database(path: Path) -> RDBStorage:
    """With no pool, the file is open only during a transaction."""
    url = URL.create("sqlite", database=str(path)).render_as_string()
    return RDBStorage(url, engine_kwargs={"poolclass": NullPool})


def _text(value: Any) -> str:
    """JSON as text, in which True is not 1 and the order of keys does not count."""
    return json.dumps(json.loads(json.dumps(value)), sort_keys=True)
