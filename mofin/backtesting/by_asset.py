"""A cost that is one number for every asset, or a number for each."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from mofin.core import Floats, checks

OTHERS = "*"

ByAsset = float | Mapping[str, float]


class AssetLevels(Mapping[str, float]):
    """Numbers by ticker that cannot change, with "*" for every asset that is not named.

    Args:
        levels: By ticker, with "*" among them.
    """

    def __init__(self, levels: Mapping[str, float]) -> None:
        self._levels = dict(sorted(levels.items()))

    def __getitem__(self, ticker: str) -> float:
        return self._levels[ticker]

    def __iter__(self) -> Iterator[str]:
        return iter(self._levels)

    def __len__(self) -> int:
        return len(self._levels)

    def __hash__(self) -> int:
        return hash(tuple(self._levels.items()))

    def __repr__(self) -> str:
        return repr(self._levels)


def checked_levels(name: str, given: object, usual: float, most: float) -> ByAsset:
    """Return a user's argument as a number, or as numbers by ticker if they differ.

    Args:
        name: The argument's name, for errors.
        given: A number, or a dict or Series by ticker.
        usual: For the assets that are not named, unless "*" is.
        most: The largest that is allowed.
    """
    if not isinstance(given, Mapping | pd.Series):
        return checks.number(name, given, 0, most)
    levels: dict[str, float] = {}
    for ticker, level in given.items():
        if str(ticker) in levels:
            raise ValueError(f"{name} names {ticker} twice.")
        levels[str(ticker)] = checks.number(f"{name} of {ticker}", level, 0, most)
    levels.setdefault(OTHERS, usual)
    return AssetLevels(levels) if len(levels) > 1 else levels[OTHERS]


def levels_of(levels: ByAsset, tickers: pd.Index) -> Floats:
    """Return each asset's number: (assets,).

    Args:
        levels: As `checked_levels` gave them.
        tickers: The assets.
    """
    if not isinstance(levels, Mapping):
        return np.full(len(tickers), levels)
    others = levels[OTHERS]
    return np.array([levels.get(ticker, others) for ticker in tickers.tolist()], float)


def level_of_others(levels: ByAsset) -> float:
    """Return the number of an asset that is not named.

    Args:
        levels: As `checked_levels` gave them.
    """
    return levels[OTHERS] if isinstance(levels, Mapping) else levels


def highest_level(levels: ByAsset) -> float:
    """Return the largest number that any asset has.

    Args:
        levels: As `checked_levels` gave them.
    """
    return max(levels.values()) if isinstance(levels, Mapping) else levels


def describe_levels(levels: ByAsset, style: str) -> str:
    """Return the number, or the range of the numbers, as text.

    Args:
        levels: As `checked_levels` gave them.
        style: The format of a number, such as "g".
    """
    if not isinstance(levels, Mapping):
        return format(levels, style)
    return f"{min(levels.values()):{style}} to {max(levels.values()):{style}}"
