"""Linear and mixed-integer programs, solved by HiGHS."""

from typing import NamedTuple

import highspy
import numpy as np

from mofin.core import Floats, highs

_MAX_NODES = 5_000  # and not a time, so that the same problem gives the same answer
_MIP_RELATIVE_GAP = 1e-7


class LinearRows(NamedTuple):
    """The limits low ≤ matrix·z ≤ high.

    Attributes:
        matrix: (rows, variables)
        low: −inf where that side is open. (rows,)
        high: inf where that side is open. (rows,)
    """

    matrix: Floats
    low: np.ndarray
    high: np.ndarray


class Vertex(NamedTuple):
    """The solution of a linear program.

    Attributes:
        point: (variables,)
        unique: Whether it is surely the only solution.
    """

    point: Floats
    unique: bool


def maximise(
    gain: np.ndarray, lower: np.ndarray, upper: np.ndarray, rows: LinearRows, integers: int = 0
) -> Vertex | None:
    """Return the z with the greatest gain·z, or None if no feasible z is found.

    Args:
        gain: (variables,)
        lower: The least z. (variables,)
        upper: The greatest z. (variables,)
        rows: The other limits on z.
        integers: How many of the variables, counted from the last, are whole numbers.
    """
    variables = len(gain)
    solver = highs.quiet_solver(
        presolve="on" if integers else "off",
        mip_max_nodes=_MAX_NODES,
        mip_rel_gap=_MIP_RELATIVE_GAP,
    )
    solver.addCols(variables, -gain, lower, upper, *compressed(np.empty((variables, 0))))
    solver.addRows(len(rows.matrix), rows.low, rows.high, *compressed(rows.matrix))
    integer_columns = np.arange(variables - integers, variables, dtype=np.int32)
    solver.changeColsIntegrality(integers, integer_columns, np.ones(integers, np.uint8))
    solver.run()
    if solver.getInfo().primal_solution_status != highspy.kSolutionStatusFeasible:
        return None

    # The solution is unique if as many limits bind as there are variables.
    solution = solver.getSolution()
    binding = np.abs([*solution.col_dual, *solution.row_dual]) > 10 * highs.TOLERANCE
    is_equality = np.append(lower == upper, rows.low == rows.high)
    binding |= is_equality & _nonbasic(solver, len(binding))
    return Vertex(np.clip(solution.col_value, lower, upper), bool(binding.sum() >= variables))


def compressed(entries: Floats) -> tuple[int, np.ndarray, np.ndarray, np.ndarray]:
    """Return a block as HiGHS takes it: the count of non-zeros, starts, positions and values.

    Args:
        entries: A dense line for each row, or each column, that is being added.
    """
    if entries.size and entries.all():
        count, length = entries.shape
        firsts = np.arange(0, entries.size, length, dtype=np.int32)
        places = np.arange(length, dtype=np.int32)[None].repeat(count, axis=0)
        return entries.size, firsts, places.ravel(), entries.ravel()
    lines, positions = entries.nonzero()
    starts = np.searchsorted(lines, np.arange(len(entries)))
    values = entries[lines, positions]
    return len(lines), starts.astype(np.int32), positions.astype(np.int32), values


def _nonbasic(solver: highspy.Highs, count: int) -> np.ndarray:
    basis = solver.getBasis()
    if not basis.valid:
        return np.zeros(count, bool)
    statuses = basis.col_status + basis.row_status
    return np.array([status != highspy.HighsBasisStatus.kBasic for status in statuses])
