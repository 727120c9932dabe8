"""mofin: multi-objective finance research."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from mofin import portfolio
    from mofin.core.errors import DataError, InfeasibleError, MofinError
    from mofin.market import Market, Moments, load
    from mofin.market.yahoo import download
    from mofin.objectives import Objective
    from mofin.pareto import Front
    from mofin.portfolio import Constraints, frontier

__all__ = [
    "Constraints",
    "DataError",
    "Front",
    "InfeasibleError",
    "Market",
    "MofinError",
    "Moments",
    "Objective",
    "download",
    "frontier",
    "load",
    "portfolio",
]

# Names load on first use, which keeps `import mofin` and `mofin --help` quick.
_HOMES = {
    "Constraints": "portfolio",
    "DataError": "core.errors",
    "Front": "pareto",
    "InfeasibleError": "core.errors",
    "Market": "market",
    "MofinError": "core.errors",
    "Moments": "market",
    "Objective": "objectives",
    "download": "market.yahoo",
    "frontier": "portfolio",
    "load": "market",
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # hidden, or type checkers would accept any misspelt name

    def __getattr__(name: str) -> Any:
        if name in _HOMES:
            return getattr(import_module(f"mofin.{_HOMES[name]}"), name)
        if name in __all__:
            return import_module(f"mofin.{name}")
        raise AttributeError(f"module 'mofin' has no attribute {name!r}")
