"""The options that say what baskets may be."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from mofin.cli.options.common import fraction_option, option
from mofin.cli.options.side_files import read_side_file

if TYPE_CHECKING:
    import pandas as pd

PANEL = "Baskets"
DEFAULT_OBJECTIVES = "spread_volatility,zero_crossings,adf_margin,spread_magnitude"

Groups = Annotated[
    str | None,
    option(PANEL, "FILE", "Stay within groups: a table of ticker and group, or clusters[:N]."),
]
Count = Annotated[int, option(PANEL, "N", "The most baskets to pick.")]
Objectives = Annotated[str, option(PANEL, "A,B", "Spread objectives; see `mofin objectives`.")]
MinWeight = Annotated[float, fraction_option(PANEL, "The least size of a leg.")]
MaxNet = Annotated[float, fraction_option(PANEL, "The most net exposure.")]
CostBps = Annotated[float, option(PANEL, "BP", "The cost of a trade, which sets what is narrow.")]


@dataclass(frozen=True)
class BasketOptions:
    """What baskets may be, and how hard to look for them."""

    max_legs: Annotated[int, option(PANEL, "N", "From 2 to 6.")] = 4
    dollar_neutral: Annotated[
        bool | None,
        option(
            PANEL,
            None,
            "As much short as long. Only a backtest by nsga2 is, unless told.",
            "--dollar-neutral/--no-dollar-neutral",
        ),
    ] = None
    groups: Groups = None
    effort: Annotated[float, option(PANEL, "N", "Scales the search's work and time.")] = 1.0

    def keywords(self) -> dict[str, Any]:
        """Return the keywords that `search`, `select` and `Trader` share."""
        given = {"max_legs": self.max_legs, "groups": groups_in(self.groups), "effort": self.effort}
        if self.dollar_neutral is not None:
            given["dollar_neutral"] = self.dollar_neutral
        return given


def groups_in(typed: str | None) -> "pd.Series | str | None":
    """Return each ticker's group from a file, or what was typed if it names none.

    Args:
        typed: What --groups names.
    """
    from mofin.market import read_groups

    if typed is None or re.fullmatch(r"clusters(:\w*)?", typed):
        return typed
    return read_side_file(read_groups, typed)
