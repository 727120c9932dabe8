"""The options that say how baskets are traded."""

from dataclasses import dataclass
from typing import Annotated, Any

from mofin.cli.options.common import fraction_option, option

_PANEL = "Trading rules"


@dataclass(frozen=True)
class RuleOptions:
    """How baskets are traded."""

    formation: Annotated[
        int | None, option(_PANEL, "BARS", "The window that baskets are formed on; 504 if daily.")
    ] = None
    trading: Annotated[
        int | None, option(_PANEL, "BARS", "How long they are then traded; 126 if daily.")
    ] = None
    entry: Annotated[float, option(_PANEL, "Z", "Open at this distance from the mean.")] = 2.0
    exit: Annotated[float, option(_PANEL, "Z", "Close at this one.")] = 0.0
    stop: Annotated[float, option(_PANEL, "Z", "Give up at this one; 0 never does.")] = 4.0
    max_hold: Annotated[int | None, option(_PANEL, "BARS", "Close after this long.")] = None
    hedge: Annotated[str | None, option(_PANEL, "NAME", "ols, tls, johansen or kalman.")] = None
    significant_only: Annotated[
        bool, option(_PANEL, None, "Trade only baskets that pass their test.", "--significant-only")
    ] = False
    leverage: Annotated[float, fraction_option(_PANEL, "Gross exposure when all are open.")] = 1.0

    def keywords(self) -> dict[str, Any]:
        """Return the keywords of `Trader`."""
        windows = {"formation": self.formation, "trading": self.trading}
        return {
            **{name: bars for name, bars in windows.items() if bars is not None},
            "entry": self.entry,
            "exit": self.exit,
            "stop": self.stop or None,
            "max_hold": self.max_hold,
            "hedge": self.hedge,
            "significant_only": self.significant_only,
            "leverage": self.leverage,
        }
