"""The options that say what trading costs."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

import mofin
from mofin.cli.options.common import option
from mofin.cli.options.parsing import parse_fraction

if TYPE_CHECKING:
    from mofin.backtesting import Costs

PANEL = "Trading"


@dataclass(frozen=True)
class CostOptions:
    """Costs. One that is not given is the library's default, or a saved agent's own."""

    commission_bps: Annotated[
        float | None, option(PANEL, "BP", "On traded value: 1, or a saved agent's own.")
    ] = None
    slippage_bps: Annotated[
        float | None, option(PANEL, "BP", "On traded value: 4, or a saved agent's own.")
    ] = None
    short_fee: Annotated[
        str | None, option(PANEL, "RATE", "A year, on shorts: 0.5%, or a saved agent's own.")
    ] = None
    financing_spread: Annotated[
        str | None,
        option(PANEL, "RATE", "A year, over the risk-free rate: 1.5%, or a saved agent's own."),
    ] = None
    no_costs: Annotated[bool, option(PANEL, None, "Set all four to zero.", "--no-costs")] = False

    def costs(self, usual: "Costs | None" = None) -> "Costs":
        """Return the same costs, for the library.

        Args:
            usual: They stand where no flag is given. The library's defaults unless given.
        """
        typed = {
            "commission_bps": self.commission_bps,
            "slippage_bps": self.slippage_bps,
            "short_fee": _rate(self.short_fee, "--short-fee"),
            "financing_spread": _rate(self.financing_spread, "--financing-spread"),
        }
        given = {name: value for name, value in typed.items() if value is not None}
        if not self.no_costs:
            return replace(usual or mofin.Costs(), **given)
        if any(given.values()):
            raise ValueError("Give --no-costs or a cost, not both.")
        return mofin.Costs.none()


def _rate(text: str | None, flag: str) -> float | None:
    return None if text is None else parse_fraction(text, flag)
