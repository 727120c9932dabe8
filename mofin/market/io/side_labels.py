"""What the columns of side files are called, and how a user names others."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from mofin.core import DataError, PathLike, listing, suggestion
from mofin.market.io.headers import Field, fields_in, plain

Columns = Mapping[str, str]

_MARK = "::"
_MOST_LISTED = 30
ACCOUNT_LABELS = "(client|sub)?(account|acct|portfolio|broker|depot)(name|number|no|id|type)?"
NAME_LABELS = "(security|investment|holding)?(name|description)|company|product"
# Patterns for a label as `plain` gives it. The first that some column matches wins.
_LABELS = {
    "ticker": (
        "ticker",
        "symbol",
        "(?!fund|etf|under).*(ticker|symbol|symbool)(isin|cusip)?",
        "slice|(stock|security|instrument)code|financialinstrument",
    ),
    "shares": (
        "shares",
        "quantity|qty|units",
        # Any other word may mark a part of the holding, as "frozen" and "pledged" do.
        "(current|total|net|owned|held|end|ending|closing|position|holding|share|stock|"
        "(no|num|number)?(of)?)(shares|quantity|qty|units)(held|owned|total|par|parvalue)?",
        "position|pos|sharecount",
        "anzahl|stuck(e|zahl|nom|nominale)?|aantal|quantite|cantidad|quantidade|quantita",
        "(持有|持仓|保有|보유)?(数量|수량)",
    ),
    "weight": (
        "weights?",
        "(?!.*(min|max|active)).*(weight|weighting|gewichtung)|weightin.*",
        "(percent|pct)?of(the)?(funds?|etf|index|netassets|assets|nav|portfolio|account|acct)",
    ),
    "mean": ("(expected|annual)?(mean|return)s?",),
    "budget": ("(risk)?budgets?",),
    "group": ("groups?", ".*(group|sector)(name)?"),
    "price": ("(last|close|closing|share|market|current|unit)?price|last|mark|nav",),
    "value": ("(market|mkt|current|total|position|mark)?(value|val)",),
    "name": (f"{NAME_LABELS}|holdings?",),
    "remark": ("notes?|remarks?|comments?|memo|reasons?|why",),
}


@dataclass(frozen=True)
class SideFile:
    """A file, and any of its columns that the user named.

    Attributes:
        path: Where it is.
        columns: The file's own label for each of mofin's, as in {"ticker": "Code"}.
    """

    path: Path
    columns: Columns

    @classmethod
    def of(cls, source: PathLike, columns: Columns | None = None) -> Self:
        """Return the file that a path stands for.

        Args:
            source: A path, perhaps with columns after it: "held.csv::ticker=Code,shares=Held".
            columns: More columns.
        """
        path = cls.path_in(source)
        names = str(source).partition(_MARK)[2]
        named = {}
        for entry in re.split(r",\s*(?=\w+\s*=)", names) if names else []:
            name, _, label = entry.partition("=")
            if not label.strip():
                raise DataError(f'{source}: Name columns as in "{path}{_MARK}ticker=Code".')
            named[name.strip().lower()] = label.strip()
        return cls(path, {**named, **(columns or {})})

    @staticmethod
    def path_in(source: PathLike) -> Path:
        """Return a path without any columns after it.

        Args:
            source: As `of` takes it.
        """
        return Path(str(source).partition(_MARK)[0]).expanduser()

    def has_named(self, labels: Iterable[object]) -> bool:
        """Return whether a header has every column that the user named.

        Args:
            labels: The header.
        """
        found = set(map(_folded, labels))
        return all(_folded(label) in found for label in self.columns.values())

    def renamed(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return a table with the named columns under mofin's labels, and without their rivals.

        Args:
            table: Cells under the file's header.
        """
        if not self.columns:
            return table
        name_of = {_folded(label): name for name, label in self.columns.items()}
        folded = [_folded(label) for label in table.columns]
        for label in self.columns.values():
            if _folded(label) not in folded:
                hint = suggestion(label, [str(found) for found in table.columns])
                raise DataError(f"There is no column {label!r}. {hint}")
        taken = {plain(name) for name in self.columns}
        labels = [name_of.get(key, label) for key, label in zip(folded, table.columns, strict=True)]
        is_kept = [
            key in name_of or plain(label) not in taken
            for key, label in zip(folded, labels, strict=True)
        ]
        return table.set_axis(labels, axis=1).iloc[:, np.flatnonzero(is_kept)]

    def lacks(self, labels: Iterable[object], need: str, lack: str | None = None) -> DataError:
        """Return the error for a header without some column, which shows how to name it.

        Args:
            labels: The header that was found.
            need: mofin's label for the column that is needed beside the tickers.
            lack: The first sentence, if it is not that the header lacks them.
        """
        lack = lack or f"A header line must name the columns ticker and {need}, once each."
        found = listing([label for label in labels if label != ""], _MOST_LISTED)
        return DataError(f"{lack} It has {found}. {self.advice('ticker', need)}")

    def advice(self, *names: str) -> str:
        """Return a sentence that shows how to name some columns.

        Args:
            names: mofin's labels for them.
        """
        example = ",".join(f"{name}=LABEL" for name in names)
        return f'Name the columns after the file, as in "{self.path.name}{_MARK}{example}".'


def places_of(role: str, labels: Iterable[object]) -> list[int]:
    """Return the positions of the columns whose labels best fit a role. Several are a tie.

    Args:
        role: Such as "shares" or "weight".
        labels: The header.
    """
    names = [plain(label) for label in labels]
    for pattern in map(re.compile, _LABELS[role]):
        if places := [place for place, name in enumerate(names) if pattern.fullmatch(name)]:
            return places
    return []


def ticker_place(labels: Iterable[object]) -> int | None:
    """Return the position of the column of tickers, or None if no label says which it is.

    Args:
        labels: The header.
    """
    labels = list(labels)
    places = places_of("ticker", labels)
    return places[0] if places else fields_in(labels).get(Field.TICKER)


def columns_like(pattern: str, cells: pd.DataFrame) -> pd.DataFrame:
    """Return the columns whose labels match a pattern.

    Args:
        pattern: A regular expression for the whole of a label, as `plain` gives it.
        cells: A table.
    """
    matches = re.compile(pattern).fullmatch
    return cells.iloc[:, [i for i, label in enumerate(cells.columns) if matches(plain(label))]]


def _folded(label: object) -> str:
    return " ".join(str(label).casefold().replace("\\", "/").split())
