"""Groups that are found in the returns themselves, for tickers whose sectors are not known."""

import re

import numpy as np

from mofin.core import Floats, Indices

_TICKERS_PER_CLUSTER = 10
_FEWEST_CLUSTERS = 2
# The count of clusters that stands for "as many as suit the tickers".
USUAL_COUNT = 0


def clusters_asked(groups: object) -> int | None:
    """Return how many clusters `groups` asks for, or USUAL_COUNT, or None if it asks for none.

    Args:
        groups: "clusters", "clusters:8", or anything that is not text.
    """
    if not isinstance(groups, str):
        return None
    found = re.fullmatch(r"clusters(?::([1-9]\d*))?", groups.strip().lower())
    if found is None:
        raise ValueError(
            f"groups is the group of each ticker, or 'clusters' or 'clusters:8', not {groups!r}."
        )
    return int(found[1] or USUAL_COUNT)


def cluster_numbers(returns: Floats, count: int) -> Indices:
    """Return each ticker's cluster, by Ward's linkage on returns less the market's: (assets,).

    Args:
        returns: (assets, bars).
        count: How many clusters, or USUAL_COUNT for one in every ten tickers, and two at least.
    """
    from scipy.cluster.hierarchy import fcluster, ward

    assets = len(returns)
    if count == USUAL_COUNT:
        count = min(max(assets // _TICKERS_PER_CLUSTER, _FEWEST_CLUSTERS), assets // 2)
    if count < _FEWEST_CLUSTERS or assets <= _FEWEST_CLUSTERS:
        return np.zeros(assets, np.intp)
    standardised = _of_unit_length(returns - returns.mean(axis=1, keepdims=True))
    market = _of_unit_length(standardised.mean(axis=0))
    own = _of_unit_length(standardised - np.outer(standardised @ market, market))
    return np.asarray(fcluster(ward(own), count, "maxclust") - 1, np.intp)


def _of_unit_length(rows: Floats) -> Floats:
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    return np.asarray(rows / np.where(lengths > 0, lengths, 1))
