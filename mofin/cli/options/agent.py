"""The options that say how an agent learns."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import mofin
from mofin.cli.options.common import flag_of, fraction_option, option
from mofin.cli.options.parsing import parse_fraction, parse_named_fractions

if TYPE_CHECKING:
    import pandas as pd

    from mofin.portfolio import Constraints

_PANEL = "Agent"
Features = Annotated[Path | None, option(_PANEL, "FILE", "Your own columns, by date.")]
AnyTickers = Annotated[
    bool,
    option(_PANEL, None, "Trade the data's tickers, and not the agent's own.", "--any-tickers"),
]
_LIMITS_PANEL = "Constraints (with any of these, the budget is 1 unless given)"


@dataclass(frozen=True)
class AgentOptions:
    """What an agent sees, may do and is trained for."""

    objectives: Annotated[
        str, option(_PANEL, "A,B", "Rewards, or for direct any objectives, joined by commas.")
    ] = "log_return,variance"
    method: Annotated[
        str | None,
        option(_PANEL, "NAME", "ppo, direct or dqn. ppo for one agent, and direct for many."),
    ] = None
    network: Annotated[
        str | None,
        option(_PANEL, "NAME", "shared unless given; mlp; for direct, lstm or autoencoder."),
    ] = None
    balance: Annotated[
        str, option(_PANEL, "NAME", "A gradient balancer, or population to search fixed weights.")
    ] = "cagrad"
    population: Annotated[int | None, option(_PANEL, "N", "The learners in that search: 6.")] = None
    prefer: Annotated[
        list[str] | None, option(_PANEL, "OBJECTIVE=SHARE", "Such as log_return=1,variance=3.")
    ] = None
    anchored: Annotated[
        bool, option(_PANEL, None, "Follow the preference, not only the balancer.")
    ] = True
    short: Annotated[bool, option(_PANEL, None, "Allow short positions.", "--short")] = False
    discrete: Annotated[bool, option(_PANEL, None, "One asset: all or nothing.", "--discrete")] = (
        False
    )
    flat_at_close: Annotated[
        bool, option(_PANEL, None, "Hold nothing overnight.", "--flat-at-close")
    ] = False
    window: Annotated[int, option(_PANEL, "DAYS", "How many single past returns it sees.")] = 10
    features: Features = None
    validation: Annotated[
        float, fraction_option(_PANEL, "The dates that judge what it learns.")
    ] = 0.2
    steps: Annotated[int | None, option(_PANEL, "N", "The most steps to learn from.")] = None
    budget: Annotated[
        str | None, option(_LIMITS_PANEL, "WEIGHT", "What the weights sum to: 1, or 0 if neutral.")
    ] = None
    min_weight: Annotated[
        str | None,
        option(_LIMITS_PANEL, "WEIGHT", "The least in any asset; below 0 allows shorts."),
    ] = None
    max_weight: Annotated[
        str | None, option(_LIMITS_PANEL, "WEIGHT", "The most in any asset, such as 20%.")
    ] = None
    max_leverage: Annotated[
        str | None, option(_LIMITS_PANEL, "WEIGHT", "The most for long plus short, such as 1.6.")
    ] = None

    def keywords(self, date_format: str | None) -> dict[str, Any]:
        """Return the keywords of `mofin.rl.train`, less those that keep its defaults.

        Args:
            date_format: How the file of features writes its dates, if that is unusual.
        """
        keywords = {
            "objectives": self.objectives,
            "method": self.method,
            "network": self.network,
            "balance": self.balance,
            "population": self.population,
            "preference": parse_named_fractions(self.prefer, "--prefer") or None,
            "anchored": self.anchored,
            "short": self.short,
            "constraints": self._constraints(),
            "discrete": self.discrete,
            "flat_at_close": self.flat_at_close,
            "window": self.window,
            "features": read_features(self.features, date_format),
            "validation": self.validation,
            "steps": self.steps,
        }
        return {name: value for name, value in keywords.items() if value is not None}

    def _constraints(self) -> "Constraints | None":
        limits: dict[str, Any] = {
            name: parse_fraction(text, flag_of(name))
            for name in ("budget", "min_weight", "max_weight", "max_leverage")
            if (text := getattr(self, name)) is not None
        }
        return mofin.Constraints(**limits) if limits else None


def read_features(path: Path | None, date_format: str | None) -> "pd.DataFrame | None":
    """Return an agent's features, (dates, features), or None without a file.

    Args:
        path: What --features names.
        date_format: How the file writes its dates, if that is unusual.
    """
    from mofin.market import read_by_date

    return None if path is None else read_by_date(path, date_format)
