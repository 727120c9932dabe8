"""The options that say how an agent learns."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from mofin.cli.options import named_fractions, option, share

_PANEL = "Agent"
Features = Annotated[Path | None, option(_PANEL, "FILE", "Your own columns, by date.")]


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
    network: Annotated[str, option(_PANEL, "NAME", "For direct: mlp, lstm or autoencoder.")] = "mlp"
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
    window: Annotated[int, option(_PANEL, "BARS", "How many past returns it sees.")] = 10
    features: Features = None
    validation: Annotated[float, share(_PANEL, "Bars that pick the best agent.")] = 0.2
    steps: Annotated[int | None, option(_PANEL, "N", "The most steps to learn from.")] = None

    def arguments(self, date_format: str | None) -> dict[str, Any]:
        """Those of `mofin.rl.train`."""
        from mofin.market import read_by_date

        given = asdict(self) | {
            "preference": named_fractions(self.prefer, "--prefer") or None,
            "features": self.features and read_by_date(self.features, date_format),
        }
        return {name: x for name, x in given.items() if x is not None and name != "prefer"}
