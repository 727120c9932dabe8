"""`mofin demo`."""

from pathlib import Path

from mofin.cli import options
from mofin.cli.frontier import frontier
from mofin.cli.output import say

_OBJECTIVES = "return,cvar"
_MAX_WEIGHT = "25%"


def demo(
    start: str = "2018",
    end: str = "2022",
    seed: options.Seed = 0,
    out: options.Out = Path("mofin-demo"),
    json: options.Json = False,
) -> None:
    """Find a frontier of the sample stocks and write its page. Needs no network."""
    if not json:
        flags = f"--start {start} --end {end} --objectives {_OBJECTIVES} --max-weight {_MAX_WEIGHT}"
        say(f"$ mofin frontier sample:stocks {flags} --out {out}\n", "bold")
    example = {"objectives": _OBJECTIVES, "max_weight": _MAX_WEIGHT, "start": start, "end": end}
    frontier(sources=["sample:stocks"], **example, seed=seed, out=out, json=json)
