"""The commands that pages offer, quoted for this system's shell."""

import os
import shlex
import subprocess
from collections.abc import Sequence

from mofin.reporting.blocks import Command

_OF_THE_ACCOUNT = "Put in your own cash, and add --holdings FILE for what you hold already."


def orders_command_for(run: str | None = None, prices: Sequence[str] = ()) -> Command:
    """Return the command that says what to trade next.

    Args:
        run: The folder of a saved run. Without it, the reader fills it in.
        prices: The sources and flags that give its prices. Without them, likewise.
    """
    words = ["mofin", "orders", run or "RUN", *(prices or ["PRICES"]), "--cash", "100000"]
    hints = []
    if run is None:
        hints.append("RUN is the folder in which you save this result.")
    else:  # its prices may have been named from there, even if its folder was not
        hints.append("Type it where you made this run.")
    if not prices:
        hints.append("PRICES is a file, or tickers.")
    text = subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
    return Command("Orders to place", text, " ".join([*hints, _OF_THE_ACCOUNT]))
