"""Linear programs in HiGHS, with or without whole numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import highspy
import numpy as np

from mofin.core import Floats, highs

_MOST_NODES = 5_000  # and not a time, so that the same problem gives the same answer


class Vertex(NamedTuple):
    """A solution, and whether it is surely the only one."""

    point: Floats
    unique: bool


def maximise(
    gain: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    rows: Sequence[np.ndarray],
    whole: int = 0,
) -> Vertex | None:
    """The greatest gain·z with low ≤ Az ≤ high and the last `whole` of z whole, if any is found."""
    (matrix, low, high), count = rows, len(gain)
    solver = highs.quiet_solver(
        presolve="on" if whole else "off", mip_max_nodes=_MOST_NODES, mip_rel_gap=1e-7
    )
    solver.addCols(count, -gain, lower, upper, *compressed(np.empty((count, 0))))
    solver.addRows(len(matrix), low, high, *compressed(matrix))
    columns = np.arange(count - whole, count, dtype=np.int32)
    solver.changeColsIntegrality(whole, columns, np.ones(whole, np.uint8))
    solver.run()
    if solver.getInfo().primal_solution_status != highspy.kSolutionStatusFeasible:
        return None
    solution = solver.getSolution()
    binding = np.abs([*solution.col_dual, *solution.row_dual]) > 10 * highs.TOLERANCE
    binding |= np.append(lower == upper, low == high) & _nonbasic(solver, len(binding))
    return Vertex(np.clip(solution.col_value, lower, upper), bool(binding.sum() >= count))


def compressed(entries: Floats) -> tuple[int, np.ndarray, np.ndarray, np.ndarray]:
    """A dense block as HiGHS takes it: the count of non-zeros, starts, positions and values."""
    lines, positions = entries.nonzero()
    starts = np.searchsorted(lines, np.arange(len(entries)))
    return (
        len(lines),
        starts.astype(np.int32),
        positions.astype(np.int32),
        entries[lines, positions],
    )


def _nonbasic(solver: highspy.Highs, count: int) -> np.ndarray:
    basis = solver.getBasis()
    if not basis.valid:
        return np.zeros(count, bool)
    return np.array(
        [x != highspy.HighsBasisStatus.kBasic for x in basis.col_status + basis.row_status]
    )
