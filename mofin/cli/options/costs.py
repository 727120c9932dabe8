"""The options that say what trading costs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import mofin
from mofin.cli.options.common import flag_of, option
from mofin.cli.options.parsing import parse_fraction, parse_named_fractions
from mofin.cli.options.side_files import is_file, read_side_file

if TYPE_CHECKING:
    from mofin.backtesting import Costs

PANEL = "Trading"
_OTHERS = "*"
_BY_TICKER = "Also TICKER=VALUE, or a file by ticker."


@dataclass(frozen=True)
class CostOptions:
    """Costs. One that is not given is the library's default, or a saved agent's own."""

    commission_bps: Annotated[
        list[str] | None,
        option(PANEL, "BP", f"On traded value: 1, or a saved agent's own. {_BY_TICKER}"),
    ] = None
    slippage_bps: Annotated[
        list[str] | None,
        option(PANEL, "BP", f"On traded value: 4, or a saved agent's own. {_BY_TICKER}"),
    ] = None
    impact: Annotated[
        list[str] | None,
        option(
            PANEL, "SIZE", f"Square-root market impact, usually 1. It needs volumes. {_BY_TICKER}"
        ),
    ] = None
    short_fee: Annotated[
        list[str] | None,
        option(PANEL, "RATE", f"A year, on shorts: 0.5%, or a saved agent's own. {_BY_TICKER}"),
    ] = None
    financing_spread: Annotated[
        str | None,
        option(PANEL, "RATE", "A year, over the risk-free rate: 1.5%, or a saved agent's own."),
    ] = None
    no_costs: Annotated[bool, option(PANEL, None, "Set them all to zero.", "--no-costs")] = False

    def costs(self, usual: "Costs | None" = None) -> "Costs":
        """Return the same costs, for the library.

        Args:
            usual: They stand where no flag is given. The library's defaults unless given.
        """
        usual = usual or mofin.Costs()
        given: dict[str, Any] = {}
        for name in ("commission_bps", "slippage_bps", "impact", "short_fee"):
            if entries := getattr(self, name):
                given[name] = _by_ticker(entries, name, getattr(usual, name))
        if self.financing_spread is not None:
            given["financing_spread"] = parse_fraction(self.financing_spread, "--financing-spread")
        if not self.no_costs:
            return replace(usual, **given)
        if any(given.values()):
            raise ValueError("Give --no-costs or a cost, not both.")
        return mofin.Costs.none()


def _by_ticker(
    entries: list[str], name: str, usual: float | Mapping[str, float]
) -> float | dict[str, float]:
    """Read each use of a flag: a number for all the others, TICKER=NUMBER pairs, or a file."""
    flag = flag_of(name)
    levels: dict[str, float] = {}
    for entry in entries:
        if is_file(entry):
            levels |= _read_levels(entry, name)
        elif "=" in entry and "::" not in entry:
            levels |= parse_named_fractions([entry], flag)
        elif "::" in entry or Path(entry).suffix[1:].isalpha():
            raise ValueError(f"{flag}: there is no file {entry}.")
        else:
            levels[_OTHERS] = parse_fraction(entry, flag)
        if name.endswith("_bps") and entry.endswith("%"):
            raise ValueError(f"{flag} is in basis points, so 0.05% is 5.")
    if levels.keys() == {_OTHERS}:
        return levels[_OTHERS]
    return {**(usual if isinstance(usual, Mapping) else {_OTHERS: usual}), **levels}


def _read_levels(path: str, name: str) -> dict[str, float]:
    """A file's column of this name, or its only one."""
    from mofin.market import SideFile, read_column, read_numbers

    table = read_side_file(read_numbers, path, expected=[name])
    if name in table:
        column = table[name]
    elif table.shape[1] > 1:
        raise ValueError(
            f"{path} has several columns of numbers, and none is called {name}. "
            f"{SideFile.of(path).advice(name)}"
        )
    elif name.endswith("_bps") and "%" in str(table.columns[0]):
        raise ValueError(f"{flag_of(name)} is in basis points, and {path} is in percent.")
    else:
        column = read_side_file(read_column, path)
    return {str(ticker): level for ticker, level in column.dropna().items()}
