"""The edges that leave a vertex of a dense linear program, kept up to date from step to step."""

import numpy as np
from scipy.linalg import blas

from mofin.core import Floats, Indices

NONE = -1
_LEAST_SQUARED_LENGTH = 1e-12


class Edges:
    """A vertex has one pin for each variable: a variable that is held, or a line at its level.

    Each pin has an edge, along which it alone gives way, by one unit. Apart from an edge's own pin,
    only the free variables move, so the table has a row for each of those and no more.

    Args:
        lines: At first none is a pin, and every variable is held. (lines, variables)

    Attributes:
        variable: The held variable that is each edge's pin, or NONE. (edges,)
        line: The line that is each edge's pin, or NONE. (edges,)
        squared_lengths: (edges,)
        free: The variables that are not held. (free,)
        table: How far each of those moves along each edge. (free, edges)
    """

    def __init__(self, lines: Floats) -> None:
        count = lines.shape[1]
        self._lines = lines
        self._room_for_table = np.empty((min(count, len(lines) + 1), count))
        self._room_for_free = np.empty(count, np.intp)
        self._holds_variable = np.ones(count)
        self.variable = np.arange(count)
        self.line = np.full(count, NONE)
        self.squared_lengths = np.ones(count)
        self._resize(0)

    def slopes(self, function: Floats) -> Floats:
        """Return the slope of a linear function along each edge: (edges,).

        Args:
            function: Its coefficients. (variables,)
        """
        slopes: Floats = function[self.free] @ self.table
        slopes += function[self.variable] * self._holds_variable
        return slopes

    def release(self, edge: int) -> None:
        """Make an edge's held variable the last of the free ones, before the edge gets a new pin.

        Args:
            edge: The one that is being followed.
        """
        self._resize(len(self.free) + 1)
        self.free[-1] = self.variable[edge]
        self.table[-1] = 0
        self.table[-1, edge] = 1
        self.variable[edge] = NONE
        self._holds_variable[edge] = 0

    def pin_line(self, edge: int, line: int) -> Floats:
        """Let a line take the place of an edge's pin.

        Args:
            edge: The one that was followed.
            line: Where it ended.

        Returns:
            The share of that edge which each one has lost. (edges,)
        """
        self.line[edge] = line
        return self._exchange(edge, self.slopes(self._lines[line]))

    def pin_variable(self, edge: int, row: int) -> Floats:
        """Hold a free variable in place of an edge's pin.

        Args:
            edge: The one that was followed.
            row: The variable's place in `free`, which the last free one takes.

        Returns:
            The share of that edge which each one has lost. (edges,)
        """
        shares = self._exchange(edge, self.table[row])
        self.line[edge] = NONE
        self.variable[edge] = self.free[row]
        self._holds_variable[edge] = 1
        self.free[row] = self.free[-1]
        self.table[row] = self.table[-1]
        self._resize(len(self.free) - 1)
        return shares

    def rebuild(self) -> None:
        """Work the table out afresh, without the rounding that steps have left in it.

        Raises:
            LinAlgError: If the pins are not independent.
        """
        is_line = self.line != NONE
        pinned = self._lines[self.line[is_line]]
        offsets = -pinned.take(self.variable, axis=1)
        offsets[:, is_line] = np.eye(len(pinned))
        self.table[:] = np.linalg.inv(pinned.take(self.free, axis=1)) @ offsets
        self.squared_lengths = np.einsum("fe,fe->e", self.table, self.table) + self._holds_variable

    def _resize(self, free: int) -> None:
        self.free: Indices = self._room_for_free[:free]
        self.table: Floats = self._room_for_table[:free]

    def _exchange(self, edge: int, slopes: Floats) -> Floats:
        """Take from each edge the share of the followed one that keeps a new pin in place."""
        shares: Floats = slopes / slopes[edge]
        shares[edge] = 1 - 1 / slopes[edge]
        followed = self.table[:, edge].copy()
        overlaps = followed @ self.table
        blas.dger(-1.0, shares, followed, a=self.table.T, overwrite_a=True)
        lengths = self.squared_lengths
        lengths[edge] = overlaps[edge]
        lengths += shares * (shares * overlaps[edge] - 2 * overlaps)
        np.maximum(lengths, _LEAST_SQUARED_LENGTH, out=lengths)
        return shares
