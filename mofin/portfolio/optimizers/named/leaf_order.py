"""The order of a tree's leaves that scipy's `optimal_leaf_ordering` gives, many times sooner.

As in Bar-Joseph, Gifford and Jaakkola, lengths[u, w] is the shortest line through a cluster that
starts at leaf u and ends at leaf w, among those that the tree allows. Each cluster is turned round
if the shortest line through its parent enters it from the other side.
"""

import numpy as np

from mofin.core import Floats, Indices, Mask, compiled, compiled_part

# scipy sums in single precision, so only it can say which way it takes lines as near as this.
_TIED = 2e-7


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
    spans[given_order] = np.arange(leaves)[:, None] + [0, 0, 1]
    is_turned = np.zeros(len(spans), np.bool_)
    lengths = np.zeros((leaves, leaves))
    one, other = np.empty((2, (leaves // 2 + 1) ** 2))
    if not _turn_clusters(children, distances, spans, lengths, one, other, is_turned):
        return np.empty(0, np.int64)
    starts = np.zeros(len(spans), np.int64)
    _place_clusters(children, spans, is_turned, starts)
    return np.argsort(starts[:leaves])


@compiled()
def _turn_clusters(
    children: Indices,
    distances: Floats,
    spans: Indices,
    lengths: Floats,
    one_scratch: Floats,
    other_scratch: Floats,
    is_turned: Mask,
) -> bool:
    """Write each cluster's span and turn, from the leaves up. Return False at a near tie."""
    leaves = len(lengths)
    for merge in range(leaves - 1):
        left, right = children[merge, 0], children[merge, 1]
        start, middle, end = spans[left, 0], spans[left, 2], spans[right, 2]
        spans[leaves + merge, 0] = start
        spans[leaves + merge, 1] = middle
        spans[leaves + merge, 2] = end
        turns = _best_turns(lengths, distances, spans[left], spans[right], one_scratch)
        if turns < 0:
            return False
        is_turned[left], is_turned[right] = turns >= 2, turns % 2 == 1
        if merge == leaves - 2:  # nothing reads the root's lengths
            break

        # The lengths from each leaf of one cluster to each of its sibling's.
        lefts, rights = middle - start, end - middle
        for one in range(lefts):
            for other in range(rights):
                one_scratch[one * rights + other] = distances[start + one, middle + other]
        _extend(lengths, spans[left], rights, one_scratch, other_scratch)
        for one in range(lefts):
            for other in range(rights):
                one_scratch[other * lefts + one] = other_scratch[one * rights + other]
        _extend(lengths, spans[right], lefts, one_scratch, other_scratch)
        for one in range(lefts):
            for other in range(rights):
                length = other_scratch[other * lefts + one]
                lengths[start + one, middle + other] = lengths[middle + other, start + one] = length
    return True


@compiled()
def _place_clusters(children: Indices, spans: Indices, is_turned: Mask, starts: Indices) -> None:
    """Write where each starts, from the root down, since turning one round turns all within it."""
    leaves = len(children) + 1
    for merge in range(leaves - 2, -1, -1):
        node = leaves + merge
        first, second = children[merge, 0], children[merge, 1]
        if is_turned[node]:
            first, second = second, first
        is_turned[first] ^= is_turned[node]
        is_turned[second] ^= is_turned[node]
        starts[first] = starts[node]
        starts[second] = starts[node] + spans[first, 2] - spans[first, 0]


@compiled_part()
def _other_ends(span: Indices, leaf: int) -> tuple[int, int]:
    """Return the stretch in which a line through a cluster ends, if it starts at this leaf."""
    start, middle, end = span[0], span[1], span[2]
    if end - start == 1:
        return start, end
    return (middle, end) if leaf < middle else (start, middle)


@compiled_part()
def _best_turns(
    lengths: Floats, distances: Floats, left: Indices, right: Indices, scratch: Floats
) -> int:
    """Return how the shortest line through two clusters turns them, or −1 if that is a near tie.

    It is 2 if the left one is turned round, plus 1 if the right one is.
    """
    through = scratch  # the shortest line through its own cluster, from each leaf
    for leaf in range(left[0], right[2]):
        first, last = _other_ends(left if leaf < left[2] else right, leaf)
        through[leaf] = np.inf
        for other in range(first, last):
            through[leaf] = min(through[leaf], lengths[leaf, other])
    best = 0
    shortest = runner_up = np.inf
    for turns in range(4):
        first, last = (left[0], left[1]) if turns >= 2 else (left[1], left[2])
        start, end = (right[1], right[2]) if turns % 2 else (right[0], right[1])
        length = np.inf
        for one in range(first, last):
            for other in range(start, end):
                length = min(length, through[one] + through[other] + distances[one, other])
        runner_up = min(runner_up, max(length, shortest))
        if length < shortest:
            best, shortest = turns, length
    return best if runner_up > shortest * (1 + _TIED) else -1


@compiled_part()
def _extend(lengths: Floats, span: Indices, targets: int, onward: Floats, out: Floats) -> None:
    """Write the shortest ways from each leaf, through all of its cluster, to some targets.

    `onward` is the length from each leaf straight to each target. It and `out` are flat, and hold
    a row of targets for each of the cluster's leaves.
    """
    for leaf in range(span[0], span[2]):
        best = out[(leaf - span[0]) * targets :]
        for target in range(targets):
            best[target] = np.inf
        first, last = _other_ends(span, leaf)
        for other in range(first, last):
            within = lengths[leaf, other]
            beyond = onward[(other - span[0]) * targets :]
            for target in range(targets):
                best[target] = min(best[target], within + beyond[target])
