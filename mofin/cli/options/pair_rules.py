"""The options that say how baskets are traded. Where none is given, the method's default holds."""

from dataclasses import dataclass
from typing import Annotated, Any

from mofin.cli.options.common import fraction_option, option

_RULES = "Trading rules"
_SIZES = "Sizes and limits"


@dataclass(frozen=True)
class RuleOptions:
    """How baskets are traded. Two defaults are those of a broad book and of a few baskets."""

    formation: Annotated[
        int | None, option(_RULES, "DAYS", "The window that baskets are formed on; 504 if daily.")
    ] = None
    trading: Annotated[
        int | None, option(_RULES, "DAYS", "How long they are then traded; 126 if daily.")
    ] = None
    overlap: Annotated[
        int | None, option(_RULES, "N", "Formations that trade at once: 2 or 1, by method.")
    ] = None
    close_at_end: Annotated[
        bool | None,
        option(
            _RULES,
            None,
            "Close positions when their window ends. A broad book does not.",
            "--close-at-end/--no-close-at-end",
        ),
    ] = None
    spread: Annotated[
        str | None,
        option(_RULES, "NAME", "forgetting, fixed, rolling, kalman or rebased; or rolling:40."),
    ] = None
    rule: Annotated[
        str | None, option(_RULES, "NAME", "bands (the default), linear or optimal.")
    ] = None
    entry: Annotated[
        float | None, option(_RULES, "Z", "Open at this distance from the mean; 2 unless given.")
    ] = None
    exit: Annotated[
        float | None, option(_RULES, "Z", "Close at this one: 0.25 or 0, by method.")
    ] = None
    stop: Annotated[
        float | None, option(_RULES, "Z", "Give up at this one, or never at 0: 0 or 4, by method.")
    ] = None
    max_hold: Annotated[int | None, option(_RULES, "DAYS", "Close after this long.")] = None
    min_gain: Annotated[
        float | None, option(_RULES, "N", "Enter only to gain this many times the costs; 1.")
    ] = None
    hedge: Annotated[str | None, option(_RULES, "NAME", "ols, tls, johansen or kalman.")] = None
    significant_only: Annotated[
        bool, option(_RULES, None, "Trade only baskets that pass their test.", "--significant-only")
    ] = False
    sizing: Annotated[
        str | None, option(_SIZES, "NAME", "volatility or equal; add :dollar or :beta for neutral.")
    ] = None
    leverage: Annotated[
        float | None,
        fraction_option(_SIZES, "Gross exposure if all were open: 1, or 4 for a whole broad book."),
    ] = None
    max_gross: Annotated[
        float | None, fraction_option(_SIZES, "The most gross exposure: 2 in a broad book.")
    ] = None
    max_net: Annotated[
        float | None, fraction_option(_SIZES, "The most net exposure: 20% in a broad book.")
    ] = None
    max_weight: Annotated[
        float | None, fraction_option(_SIZES, "The most in one ticker: 20% in a broad book.")
    ] = None
    no_limits: Annotated[
        bool, option(_SIZES, None, "Drop those of these three that are not given.", "--no-limits")
    ] = False

    def keywords(self) -> dict[str, Any]:
        """Return the keywords of `Trader` that were given."""
        given = {name: value for name, value in vars(self).items() if value is not None}
        if self.stop == 0:
            given["stop"] = None
        if given.pop("no_limits"):
            return {"max_gross": None, "max_net": None, "max_weight": None} | given
        return given
