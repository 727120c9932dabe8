"""A convex region as bounds and linear rows alone, which is what the exact solvers take."""

from collections.abc import Sequence

import numpy as np

from mofin.core import Floats
from mofin.objectives import Linear
from mofin.portfolio.constraints.feasible_set import Region
from mofin.portfolio.constraints.linear_program import Vertex, maximise

LinearLimit = tuple[Linear, float, float]
SAME_GAIN = 1e-9


class Program:
    """Variables z that make up the weights.

    Leverage and trading have kinks at 0 and at the holdings. Where they matter, each stretch of a
    weight between kinks is a variable, counted away from where the asset rests, and they become
    linear. A last variable is always 1, unless the variables are just the weights.

    Args:
        limits: Further low ≤ form ≤ high. Each must be convex on its finite sides.
        trades: Whether an objective will need the kink at the holdings.
        constant: Whether a form will need the last variable.
    """

    def __init__(
        self,
        region: Region,
        limits: Sequence[LinearLimit] = (),
        trades: bool = False,
        constant: bool = False,
    ) -> None:
        self.region, size = region, len(region.lower)
        trades = trades or region.trading < np.inf or any(form.trading for form, *_ in limits)
        kinks: list[Floats] = [np.zeros(size)] if region.leverage < np.inf else []
        kinks += [region.holdings] if trades else []
        self._is_plain, self._as_weights = (
            not (kinks or limits or region.spare),
            not (kinks or constant),
        )
        self._asset, self._sign, self._rest = np.arange(size), np.ones(size), np.zeros(size)
        self.lower, self.upper = region.lower, region.upper
        if kinks:
            self._split_at(np.clip(kinks, region.lower, region.upper))
        if not self._as_weights:
            self.lower, self.upper = np.append(self.lower, 1), np.append(self.upper, 1)
        matrix, low, high = region.rows
        further = [
            (self._distance(centre), -np.inf, most)
            for centre, most in (
                (np.zeros(size), region.leverage),
                (region.holdings, region.trading),
            )
            if most < np.inf
        ]
        for form, least, most in limits:
            scale = np.abs(row := self.linear(form)).max() or 1.0
            further.append(
                (row / scale, (least - form.constant) / scale, (most - form.constant) / scale)
            )
        self.rows = (
            np.vstack([self.lift(matrix), *(x[0] for x in further)]),
            np.append(low, [x[1] for x in further]),
            np.append(high, [x[2] for x in further]),
        )
        # No variable can rise further than this, so a bound beyond it can be left out.
        self.headroom = np.inf if kinks or region.spare else region.budget - region.lower.sum()

    def lift(self, rows: Floats) -> Floats:
        """Linear functions of the weights, perhaps with a constant after them, as ones of z."""
        if self._as_weights:
            return rows
        size = len(self._rest)
        constant = rows[..., :size] @ self._rest + rows[..., size:].sum(axis=-1)
        return np.concatenate([rows[..., self._asset] * self._sign, constant[..., None]], axis=-1)

    def linear(self, form: Linear) -> Floats:
        """A form, less its constant, as a function of z."""
        row = self.lift(form.coefficients)
        return row + form.trading * self._distance(self.region.holdings) if form.trading else row

    def weights(self, point: Floats) -> Floats:
        """Those that some variables make up."""
        if self._as_weights:
            return point
        moves = np.bincount(self._asset, point[: len(self._asset)] * self._sign, len(self._rest))
        return np.asarray(self._rest + moves)

    def best(self, gain: Floats) -> Vertex | None:
        """The variables with the greatest gain·z, if any are allowed."""
        if not self._is_plain:
            return maximise(gain, self.lower, self.upper, self.rows)
        size = len(self._rest)
        top = np.append(self.region.best(gain[:size]), self.lower[size:])
        gives, takes = top > self.lower, top < self.upper
        # It is the only one if no two assets can trade weight and keep the gain.
        ties = np.abs(np.subtract.outer(gain[gives], gain[takes])) <= SAME_GAIN
        return Vertex(top, bool(ties.sum() == (gives & takes).sum()))

    def best_sparse(self, gain: Floats) -> Floats | None:
        """The weights with the greatest gain·z that also meet the sparsity, if any are found."""
        region, (matrix, low, high) = self.region, self.rows
        if region.sparsity is None:
            found = self.best(gain)
            return None if found is None else self.weights(found.point)
        (fewest, most, floor), size = region.sparsity, len(self._rest)
        # After z come whether each asset is long, and whether it is short.
        weights, one = self.lift(np.eye(size)), np.eye(size)
        nothing, never = np.zeros(size), np.full(size, np.inf)
        blocks = np.block(
            [
                [matrix, np.zeros((len(matrix), 2 * size))],
                [weights, -floor * one, -np.diag(region.lower)],
                [weights, -np.diag(region.upper), floor * one],
                [0 * weights, one, one],
                [np.zeros((1, len(gain))), np.ones((1, 2 * size))],
            ]
        )
        found = maximise(
            np.pad(gain, (0, 2 * size)),
            np.pad(self.lower, (0, 2 * size)),
            np.concatenate([self.upper, *region.sparsity.possible(region.lower, region.upper)]),
            (
                blocks,
                np.concatenate([low, nothing, -never, nothing, [fewest]]),
                np.concatenate([high, never, nothing, nothing + 1, [most]]),
            ),
            whole=2 * size,
        )
        if found is None:
            return None
        is_held = found.point[len(gain) :].reshape(2, size).sum(axis=0) > 0.5
        return np.asarray(self.weights(found.point[: len(gain)]) * is_held)

    def _split_at(self, kinks: Floats) -> None:
        self._rest = kinks[-1]
        ends = np.sort(np.vstack([self.lower, kinks, self.upper]), axis=0)
        lengths = np.diff(ends, axis=0)
        stretch, self._asset = (lengths > 0).nonzero()
        self.lower, self.upper = np.zeros(len(stretch)), lengths[stretch, self._asset]
        self._middle = ends[stretch, self._asset] + self.upper / 2
        self._sign = np.where(self._middle > self._rest[self._asset], 1.0, -1.0)

    def _distance(self, centre: Floats) -> Floats:
        """Σ|w − centre| for a centre at the kinks, or more if z takes a roundabout way to w."""
        slopes = self._sign * np.sign(self._middle - centre[self._asset])
        return np.append(slopes, np.abs(self._rest - centre).sum())
