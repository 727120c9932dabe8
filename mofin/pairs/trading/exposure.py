"""Limits on the netted book: on gross and net exposure, and on any one ticker."""

from dataclasses import dataclass

import numpy as np

from mofin.core import Floats, Mask, checks, largest_fraction

# Entries and trims aim this far inside a limit, so that drift does not call for a trim every day.
_AIM = 0.9
_ROUNDS = 8
_ROUNDING = 1e-9


@dataclass(frozen=True)
class ExposureLimits:
    """Fractions of equity that the book keeps within, after netting. None is no limit.

    Attributes:
        max_gross: On long plus short value.
        max_net: On the size of long less short value.
        max_weight: On the size of any one ticker's position.
    """

    max_gross: float | None = None
    max_net: float | None = None
    max_weight: float | None = None

    def __post_init__(self) -> None:
        for name, limit in self._by_name().items():
            checks.positive(name, limit)

    def __bool__(self) -> bool:
        return bool(self._by_name())

    def use(self, weights: Floats) -> float:
        """Return the largest share of any limit that a book takes. Above 1, it breaks one.

        Args:
            weights: Its positions over equity: (assets,).
        """
        sizes = np.abs(weights)
        gross = sizes.sum() / (self.max_gross or np.inf)
        net = abs(weights.sum()) / (self.max_net or np.inf)
        return float(max(gross, net, sizes.max() / (self.max_weight or np.inf)))

    def leaves_room(self, weights: Floats) -> bool:
        """Return whether a book is far enough inside every limit for its entries to be whole.

        Args:
            weights: Its positions over equity: (assets,).
        """
        return self.use(weights) <= _AIM

    def scales(self, fixed: Floats, positions: Floats) -> Floats:
        """Return how much of each position fits, from 0 to 1: (positions,).

        Only those that add to an excess are cut. Where `fixed` is already past the aim, they may
        not take it further.

        Args:
            fixed: The weights that cannot be changed: (assets,).
            positions: The weights that can: (positions, assets).
        """
        name_room = np.maximum(_AIM * (self.max_weight or np.inf), np.abs(fixed))
        net_room = max(_AIM * (self.max_net or np.inf), abs(fixed.sum()))
        gross_room = max(_AIM * (self.max_gross or np.inf), np.abs(fixed).sum())
        # Net exposure is cut as if it were one more ticker.
        exposures = np.column_stack([positions, positions.sum(axis=1)])
        fixed_exposures = np.append(fixed, fixed.sum())
        room = np.append(name_room, net_room)

        scales = np.ones(len(positions))
        for _ in range(_ROUNDS):
            totals = fixed_exposures + scales @ exposures
            is_over: Mask = np.abs(totals) > room + _ROUNDING
            if not is_over.any():
                break
            adding = np.maximum(
                scales[:, None] * exposures[:, is_over] * np.sign(totals[is_over]), 0
            )
            kept = 1 - (np.abs(totals) - room)[is_over] / adding.sum(axis=0)
            scales *= np.where(adding > 0, kept.clip(min=0), 1).min(axis=1)

        added = scales @ exposures

        def fits(fraction: float) -> bool:
            sizes = np.abs(fixed_exposures + fraction * added) - _ROUNDING
            return bool((sizes <= room).all() and sizes[:-1].sum() <= gross_room)

        return scales * largest_fraction(fits)

    def describe(self) -> str:
        """Return the limits in a line, for a page."""
        words = {"max_gross": "gross", "max_net": "net", "max_weight": "any one ticker"}
        limits = self._by_name().items()
        return ", ".join(f"{words[name]} {limit:.0%}" for name, limit in limits) or "none"

    def _by_name(self) -> dict[str, float]:
        limits = {
            "max_gross": self.max_gross,
            "max_net": self.max_net,
            "max_weight": self.max_weight,
        }
        return {name: limit for name, limit in limits.items() if limit is not None}
