"""The order of a tree's leaves that scipy's `optimal_leaf_ordering` gives, many times sooner.

As in Bar-Joseph, Gifford and Jaakkola, lengths[u, w] is the shortest line through a cluster that
starts at leaf u and ends at leaf w, among those that the tree allows. Each cluster is turned round
if the shortest line through its parent enters it from the other side.
"""

import numpy as np

from mofin.core import Floats, Indices, compiled

# scipy sums in single precision, so only it can say which way it takes lines as near as this.
_TIED = 2e-7


@compiled()
def ordered_leaves(children: Indices, distances: Floats, given_order: Indices) -> Indices:
    """Return the leaves in their new order, (leaves,), or none if that hangs on a near tie.

    Args:
        children: The first two columns of a linkage matrix. (leaves − 1, 2)
        distances: Between the leaves, with rows and columns in `given_order`. (leaves, leaves)
        given_order: The leaves as the tree lists them, so that each cluster is one stretch.
    """
    leaves = len(given_order)
    # Each node is the stretch from its start to its end. Its children meet at its middle.
    spans = np.empty((2 * leaves - 1, 3), np.int64)
    for position, leaf in enumerate(given_order):
        spans[leaf, 0] = position
        spans[leaf, 1] = position
        spans[leaf, 2] = position + 1

    lengths = np.zeros((leaves, leaves))
    is_turned = np.zeros(len(spans), np.bool_)
    for merge in range(leaves - 1):
        left, right = children[merge]
        spans[leaves + merge, 0] = spans[left, 0]
        spans[leaves + merge, 1] = spans[left, 2]
        spans[leaves + merge, 2] = spans[right, 2]
        shortest = _shortest_by_turn(lengths, distances, spans[left], spans[right]).ravel()
        if (shortest <= shortest.min() * (1 + _TIED)).sum() > 1:
            return np.empty(0, np.int64)
        is_turned[left], is_turned[right] = divmod(shortest.argmin(), 2)
        if merge < leaves - 2:  # nothing reads the root's lengths
            _join(lengths, distances, spans[left], spans[right])

    # From the root down, since turning a cluster round turns all within it.
    starts = np.zeros(len(spans), np.int64)
    for merge in range(leaves - 2, -1, -1):
        node = leaves + merge
        first, second = children[merge]
        if is_turned[node]:
            first, second = second, first
        is_turned[first] ^= is_turned[node]
        is_turned[second] ^= is_turned[node]
        starts[first] = starts[node]
        starts[second] = starts[node] + spans[first, 2] - spans[first, 0]
    order = np.empty(leaves, np.int64)
    for leaf in range(leaves):
        order[starts[leaf]] = leaf
    return order


@compiled()
def _other_ends(span: Indices, leaf: int) -> tuple[int, int]:
    """Return the stretch in which a line through a cluster ends, if it starts at this leaf."""
    start, middle, end = span
    if end - start == 1:
        return start, end
    return (middle, end) if leaf < middle else (start, middle)


@compiled()
def _shortest_from_each(lengths: Floats, span: Indices) -> Floats:
    shortest = np.full(span[2] - span[0], np.inf)
    for leaf in range(span[0], span[2]):
        first, last = _other_ends(span, leaf)
        for other in range(first, last):
            shortest[leaf - span[0]] = min(shortest[leaf - span[0]], lengths[leaf, other])
    return shortest


@compiled()
def _shortest_by_turn(lengths: Floats, distances: Floats, left: Indices, right: Indices) -> Floats:
    """Return the shortest line through two clusters, by whether each is turned round: (2, 2)."""
    through_left = _shortest_from_each(lengths, left)
    through_right = _shortest_from_each(lengths, right)
    shortest = np.full((2, 2), np.inf)
    for one in range(left[0], left[2]):
        for other in range(right[0], right[2]):
            within = through_left[one - left[0]] + through_right[other - right[0]]
            turns = (int(one < left[1]), int(other >= right[1]))
            shortest[turns] = min(shortest[turns], within + distances[one, other])
    return shortest


@compiled()
def _join(lengths: Floats, distances: Floats, left: Indices, right: Indices) -> None:
    """Fill in the lengths from each leaf of one cluster to each of its sibling's."""
    to_right = _extended(lengths, left, distances[left[0] : left[2], right[0] : right[2]].copy())
    whole = _extended(lengths, right, to_right.T.copy())
    for one in range(left[0], left[2]):
        for other in range(right[0], right[2]):
            lengths[one, other] = whole[other - right[0], one - left[0]]
            lengths[other, one] = lengths[one, other]


@compiled()
def _extended(lengths: Floats, span: Indices, onward: Floats) -> Floats:
    """Return the shortest ways from each leaf, through all of its cluster, to some targets.

    `onward` is the length from each leaf straight to each target. (cluster's leaves, targets)
    """
    extended = np.full(onward.shape, np.inf)
    for leaf in range(span[0], span[2]):
        best = extended[leaf - span[0]]
        first, last = _other_ends(span, leaf)
        for other in range(first, last):
            within = lengths[leaf, other]
            beyond = onward[other - span[0]]
            for target in range(len(best)):
                best[target] = min(best[target], within + beyond[target])
    return extended
