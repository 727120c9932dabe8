"""The settings of the named optimizers."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from mofin.cli.options.common import option
from mofin.cli.options.side_files import read_side_file

if TYPE_CHECKING:
    from mofin.portfolio import Optimizer

_PANEL = "Optimizer"

OPTIMIZER_NAMES = "max_sharpe, min_volatility, risk_parity, hrp or max_diversification"


@dataclass(frozen=True)
class OptimizerOptions:
    """How a named optimizer is set."""

    risk_budgets: Annotated[
        Path | None,
        option(_PANEL, "FILE", "For risk_parity: shares of risk by ticker, and * for the rest."),
    ] = None
    linkage: Annotated[
        str | None, option(_PANEL, "NAME", "For hrp: such as single or average; ward unless given.")
    ] = None

    def optimizer(self, name: str | None) -> "Optimizer | None":
        """Return the optimizer with these settings, or None if none is named.

        Args:
            name: As it was typed, in any case and with hyphens or underscores.
        """
        from mofin.market import read_column
        from mofin.portfolio import get_optimizer

        if name is None:
            if self.risk_budgets or self.linkage:
                raise ValueError("--risk-budgets and --linkage need --optimizer.")
            return None
        budgets = None
        if self.risk_budgets is not None:
            budgets = read_side_file(read_column, self.risk_budgets, called="budget")
        return get_optimizer(name.lower().replace("-", "_"), budgets=budgets, linkage=self.linkage)
