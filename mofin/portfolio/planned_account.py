"""The costs and the margin that a frontier was made with, which its orders keep to."""

from typing import Any

from mofin.backtesting import BacktestConfig
from mofin.core import NotSavableError, from_saved, store
from mofin.pareto import Front

_CONFIG_KEY = "backtest config"
_VERSION = 1


def config_attachment(config: BacktestConfig) -> dict[str, Any]:
    """Return a configuration as part of a front's `attachments`.

    Args:
        config: The frontier's costs and margin.
    """
    try:
        return {_CONFIG_KEY: {"version": _VERSION, "config": config.to_saved()}}
    except NotSavableError:  # a user's own class of costs, which no saved front can give back
        return {}


def config_of(front: Front) -> BacktestConfig:
    """Return the costs and the margin that a frontier was made with.

    They are the defaults for a front that kept none.

    Args:
        front: What `mofin.frontier` returned, or the same loaded from a folder.
    """
    if _CONFIG_KEY not in front.attachments:
        return BacktestConfig()
    attached = front.attachments[_CONFIG_KEY]
    store.check_version("This front's record of its costs", attached["version"], _VERSION)
    config: BacktestConfig = from_saved(attached["config"])
    return config
