import argparse
from importlib import import_module

from benchmarks.harness import read_prices

SUITES = (
    "exact",
    "optimizers",
    "mandates",
    "equity",
    "search",
    "uncertain",
    "process",
    "commands",
    "loading",
    "backtests",
    "walk_forward",
    "pairs",
    "pairs_evidence",
    "agents",
    "agents_evidence",
    "many_assets",
    "agent_fronts",
    "dqn_evidence",
    "tuning",
    "bandits",
)

parser = argparse.ArgumentParser(
    prog="python -m benchmarks", description="Time mofin beside peers."
)
parser.add_argument("prices", nargs="?", help="a wide table of daily closes; else the sample")
parser.add_argument("--only", nargs="+", choices=SUITES, default=SUITES)
parser.add_argument("--sizes", nargs="+", type=int, default=[20, 100, 500], help="how many stocks")
arguments = parser.parse_args()

prices = read_prices(arguments.prices)
for suite in arguments.only:
    import_module(f"benchmarks.{suite}").run(prices, arguments.sizes)
