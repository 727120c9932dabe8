"""A run's provenance, which is saved as run.json."""

import json
import platform
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, Self

import numpy as np

from mofin import __version__
from mofin.backtesting import DataSettings
from mofin.core import DataError, PathLike, checks, json_object, store, whole_folder
from mofin.market import MarketLike, as_market

RECORD_FILE = "run.json"

_FORMAT_VERSION = 2
# Those whose versions could change a result. The last three come with the extra `rl`.
_LIBRARIES = (
    "numpy",
    "pandas",
    "scipy",
    "numba",
    "pymoo",
    "moocore",
    "daqp",
    "highspy",
    "statsmodels",
    "torch",
    "stable-baselines3",
    "gymnasium",
)


@dataclass(frozen=True)
class RunRecord:
    """How a run was made. `RunRecord.of` begins one, and saving the run fills in its results.

    Attributes:
        command: The command that made it, such as "pairs scan". None from Python.
        arguments: What it was given: for a command, each flag's value by the flag's name.
        seed: The seed of its random draws.
        versions: The versions of mofin, Python and the numerical libraries, by name.
        data_hash: The `fingerprint()` of its market.
        data_settings: How its prices were read.
        followed_run: The folder of the saved run that it followed or tested, if any.
        chosen_row: The label of the row that it chose, as its front's `chosen` has it too.
        result_hash: The SHA-256 of its front.json or backtest.json, if it has one.
        agent_hash: The SHA-256 of its agent.json, if it trained one agent.
        price_arguments: The sources and flags with which a command reads its prices up to today.
            They are for its page, and are not saved.
    """

    command: str | None
    arguments: Mapping[str, Any]
    seed: int
    versions: Mapping[str, str]
    data_hash: str
    data_settings: DataSettings
    followed_run: Path | None = None
    chosen_row: Hashable | None = None
    result_hash: str | None = None
    agent_hash: str | None = None
    price_arguments: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        market: MarketLike | None,
        arguments: Mapping[str, Any] | None = None,
        *,
        seed: int = 0,
        command: str | None = None,
        data_settings: DataSettings | None = None,
        followed_run: PathLike | None = None,
    ) -> Self:
        """Return the record of a run that is made now, with this installation.

        Args:
            market: The prices that it used, or None if it read only a saved run.
            arguments: Whatever you want kept. A value that JSON cannot hold is saved as its text.
            seed: The seed of its random draws. A backtest's page resamples with it too.
            command: The name of the command, if one made the run.
            data_settings: How the prices were read. Those that the market shows unless given.
            followed_run: The folder of the saved run that it followed or tested.
        """
        data_hash = ""
        if market is not None:
            market = as_market(market)
            data_hash = market.fingerprint()
            data_settings = data_settings or DataSettings.of(market)
        return cls(
            command=command,
            arguments=dict(arguments or {}),
            seed=seed,
            versions=_installed_versions(),
            data_hash=data_hash,
            data_settings=data_settings or DataSettings(),
            followed_run=None if followed_run is None else Path(followed_run),
        )

    @classmethod
    def load(cls, folder: PathLike) -> Self:
        """Return the record that a folder holds.

        Args:
            folder: Where a run was saved.
        """
        path = Path(folder).expanduser() / RECORD_FILE
        with whole_folder(folder), store.reading(path, "record"):
            if not path.is_file():
                raise DataError(f"{path.parent} holds no record of a run: {path.name} is missing.")
            saved = json_object(path)
            found = saved["format_version"]
            return cls._from_saved(store.upgraded(saved, path, found, _FORMAT_VERSION, _MIGRATIONS))

    def encode(self) -> bytes:
        """Return the content of run.json."""
        saved = {
            "format": "mofin run",
            "format_version": _FORMAT_VERSION,
            "command": self.command,
            "arguments": dict(self.arguments),
            "seed": self.seed,
            "versions": dict(self.versions),
            "data_hash": self.data_hash,
            "data_settings": self.data_settings.without_history().to_saved(),
            "followed_run": self.followed_run,
            "chosen": self.chosen_row,
            "result": self.result_hash,
            "agent": self.agent_hash,
        }
        return json.dumps(saved, indent=1, default=_as_json).encode()

    @classmethod
    def _from_saved(cls, saved: Mapping[str, Any]) -> Self:
        for key in ("command", "data_hash", "result", "agent"):
            if not isinstance(saved[key], str | None):
                raise TypeError(f"its {key} is not text")
        followed_run = saved["followed_run"]
        return cls(
            command=saved["command"],
            arguments=dict(saved["arguments"]),
            seed=checks.whole_number("its seed", saved["seed"], 0),
            versions=dict(saved["versions"]),
            data_hash=saved["data_hash"],
            data_settings=DataSettings.from_saved(saved["data_settings"]),
            followed_run=None if followed_run is None else Path(followed_run),
            chosen_row=saved["chosen"],
            result_hash=saved["result"],
            agent_hash=saved["agent"],
        )


def _installed_versions() -> dict[str, str]:
    versions = {"mofin": __version__, "python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[library] = version(library)
    return versions


def _as_json(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else str(value)


def _from_version_1(saved: dict[str, Any]) -> dict[str, Any]:
    """Version 1 had the data's settings and the followed run only among the typed arguments."""
    arguments = saved["arguments"]
    return saved | {
        "data_settings": DataSettings(
            risk_free=_rate_or_ticker(arguments.get("risk_free", "0")),
            benchmark=arguments.get("benchmark"),
            periods_per_year=arguments.get("periods_per_year"),
            interval=arguments.get("interval"),
            currency=arguments.get("currency"),
        ).to_saved(),
        "followed_run": arguments.get("run") or arguments.get("agent"),
        "chosen": saved.get("chosen"),
        "agent": saved.get("agent"),
    }


def _rate_or_ticker(typed: str) -> float | str:
    divisor = 100 if typed.endswith("%") else 1
    try:
        return float(Fraction(typed.removesuffix("%")) / divisor)
    except (ValueError, ZeroDivisionError):
        return typed


_MIGRATIONS = {1: _from_version_1}
