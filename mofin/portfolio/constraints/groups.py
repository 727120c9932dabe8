"""The groups of one or more groupings, and which of them a limit's key names."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.core import Note, NoteKind, group_key, groupings, listing, suggestion
from mofin.portfolio.constraints.general_rows import Row
from mofin.portfolio.constraints.ranges import THE_REST, Interval

_QUALIFIER = ":"
_UNGROUPED_LISTED = 40


class Group(NamedTuple):
    """Some tickers under a name.

    Attributes:
        name: As `groups` spells it, or as "country:Other" if several groupings have that name.
        grouping: The grouping that it is part of, such as "sector".
        tickers: Its members.
    """

    name: str
    grouping: str
    tickers: frozenset[str]


class GroupLimit(NamedTuple):
    """A range for one group.

    Attributes:
        group: The group.
        interval: The range.
        is_named: Whether the user named this very group, and not its grouping or THE_REST.
    """

    group: Group
    interval: Interval
    is_named: bool

    def row(self, positions: Mapping[str, int]) -> Row:
        """Return the range as a limit on the sum of the members' weights.

        Args:
            positions: Each asset's place among the weights, by ticker.
        """
        membership = np.zeros(len(positions))
        membership[[positions[each] for each in self.group.tickers if each in positions]] = 1
        return Row(self.group.name, membership, *self.interval, self.group.grouping)


class Groups:
    """A user's groups.

    Args:
        groups: A group or a list of groups by ticker, or a table with a column for each grouping.
    """

    def __init__(self, groups: object) -> None:
        self._groupings = {} if groups is None else groupings(groups)
        self._has_columns = isinstance(groups, pd.DataFrame)
        # A table's columns may each have an "Other". In lists a name is one group at any place.
        found: dict[tuple[str, str], tuple[str, str, set[str]]] = {}
        for grouping, group_of in self._groupings.items():
            column = group_key(grouping) if self._has_columns else ""
            keys = {name: group_key(name) for name in set(group_of.values())}
            for ticker, name in group_of.items():
                found.setdefault((column, keys[name]), (name, grouping, set()))[2].add(ticker)

        self._by_key: dict[str, list[Group]] = {}
        for (_, key), (name, grouping, tickers) in found.items():
            self._by_key.setdefault(key, []).append(Group(name, grouping, frozenset(tickers)))
        for namesakes in self._by_key.values():
            if len(namesakes) > 1:
                namesakes[:] = [
                    group._replace(name=f"{group.grouping}{_QUALIFIER}{group.name}")
                    for group in namesakes
                ]
        self._all = [group for namesakes in self._by_key.values() for group in namesakes]
        self._tickers = frozenset[str]().union(*(group.tickers for group in self._all))

    def limits(self, keyword: str, intervals: Mapping[str, Interval]) -> list[GroupLimit]:
        """Return each limited group's range: its own, or else its grouping's, or THE_REST's.

        Args:
            keyword: What an error calls the limits.
            intervals: Ranges by the user's keys.
        """
        if intervals and not self._all:
            if list(intervals) == [THE_REST]:
                raise ValueError(f"{keyword} needs groups.")
            raise ValueError(
                f"{keyword} names {listing(intervals)}, which no ticker is in. Pass groups too."
            )
        typed: dict[Group | str, str] = {}
        for key in intervals:
            if (other := typed.setdefault(self._called(keyword, key), key)) != key:
                raise ValueError(f"{keyword} names one group twice: {other!r} and {key!r}.")
        limits = [
            GroupLimit(group, intervals[key], is_named=True)
            for group, key in typed.items()
            if isinstance(group, Group)
        ]
        for group in self._all:
            shared_key = typed.get(group.grouping, typed.get(THE_REST))
            if group not in typed and shared_key is not None:
                limits.append(GroupLimit(group, intervals[shared_key], is_named=False))
        return limits

    def describe(self, intervals: Mapping[str, Interval], prefix: str = "") -> list[str]:
        """Return phrases such as "Tech at most 30%" and "each sector within ±5%".

        Args:
            intervals: Ranges by keys that `limits` has taken.
            prefix: Words to go before each, such as "active weight of ".
        """
        phrases = []
        for key, interval in intervals.items():
            called = self._called("", key)
            if isinstance(called, Group):
                subject = called.name
            elif called != THE_REST:
                subject = f"each {called}"
            else:
                subject = "each group" if len(intervals) == 1 else "each other group"
                if self._has_columns:
                    subject += f" ({listing(self._groupings)})"
            phrases += interval.describe(prefix + subject)
        return phrases

    def check_tickers(self, universe: pd.Index) -> None:
        """Raise if a ticker is misspelt. A list of sectors may name far more than the data.

        Args:
            universe: All of the market's tickers.
        """
        if self._tickers.isdisjoint(universe.tolist()):
            raise ValueError(f"groups names none of the tickers ({listing(universe)}).")
        ungrouped = [ticker for ticker in universe.tolist() if ticker not in self._tickers]
        if not ungrouped:
            return
        spellings = {_letters_and_digits(ticker): ticker for ticker in self._tickers}
        for ticker in ungrouped:
            if typed := spellings.get(_letters_and_digits(ticker)):
                raise ValueError(f"groups names {typed!r}, and the data calls it {ticker!r}.")

    def notes(self, limits: list[GroupLimit], tickers: list[str]) -> list[str]:
        """Return notes on the assets that no limit can reach, and the limits that reach none.

        Args:
            limits: Those in force.
            tickers: The assets that may be held.
        """
        if not limits:
            return []
        texts = []
        if ungrouped := [ticker for ticker in tickers if ticker not in self._tickers]:
            named = listing(ungrouped, _UNGROUPED_LISTED)
            texts.append(f"In no group, and so under no group limit: {named}.")
        limited = dict.fromkeys(limit.group.grouping for limit in limits)
        for grouping in limited if self._has_columns else ():
            blank = self._tickers.difference(self._groupings[grouping])
            if lacking := [ticker for ticker in tickers if ticker in blank]:
                named = listing(lacking, _UNGROUPED_LISTED)
                texts.append(f"In no {grouping}, and so under no limit on one: {named}.")
        named_groups = dict.fromkeys(limit.group for limit in limits if limit.is_named)
        if empty := [group.name for group in named_groups if group.tickers.isdisjoint(tickers)]:
            texts.append(f"None of these assets is in {listing(empty)}, whose limit caps nothing.")
        return [Note(text, NoteKind.METHOD) for text in texts]

    def _called(self, keyword: str, key: str) -> Group | str:
        """Return the group that a key means, or else the name of a grouping, or THE_REST."""
        if key == THE_REST:
            return THE_REST
        column, _, name = str(key).partition(_QUALIFIER)
        for group in self._by_key.get(group_key(name), []) if self._has_columns else ():
            if group_key(group.grouping) == group_key(column):
                return group
        if namesakes := self._by_key.get(group_key(key)):
            if len({group.tickers for group in namesakes}) > 1:
                choices = " or ".join(repr(group.name) for group in namesakes)
                raise ValueError(f"{keyword} names {key!r}, which could be {choices}. Say which.")
            return namesakes[0]
        columns = list(self._groupings) if self._has_columns else []
        for grouping in columns:
            if group_key(grouping) == group_key(key):
                return grouping
        hint = suggestion(str(key), sorted(group.name for group in self._all) + columns)
        raise ValueError(f"{keyword} names {key!r}, which no ticker is in. {hint}")


def _letters_and_digits(ticker: str) -> str:
    return re.sub(r"[\W_]", "", ticker).upper()
