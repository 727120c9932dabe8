"""What the fits of a backtest had to make do with, which its result then says once."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from mofin.backtesting import Backtest, Book, Decision, Policy
from mofin.core import Note, NoteKind, counted, listing
from mofin.market import Market, date_label
from mofin.objectives import Sample
from mofin.reporting import risk_free_fact

_MEMORY_KEY = "remarks on fits"


class FitRemarks(NamedTuple):
    """What one fit made do with.

    Attributes:
        cash_funds: The funds that it took the risk-free rate from.
        left_out: The members of the benchmark that were not among its assets.
        left_out_weight: Their share of the benchmark.
        unknown_shares: The share of its assets without a value, for each signal that had any such.
    """

    cash_funds: tuple[str, ...]
    left_out: tuple[str, ...]
    left_out_weight: float
    unknown_shares: Mapping[str, float]

    @classmethod
    def of(cls, sample: Sample, signals: Iterable[str]) -> "FitRemarks | None":
        """Return the remarks on a fit, or None if there are none.

        Args:
            sample: Its data.
            signals: The names of those that it reads.
        """
        funds = () if sample.cash_funds is None else tuple(sample.tickers[sample.cash_funds])
        risk = sample.active_risk
        known = [name for name in signals if name in sample.signals]
        shares = {name: float(np.isnan(sample.signals[name]).mean()) for name in known}
        remarks = cls(
            funds,
            () if risk is None else risk.left_out,
            0.0 if risk is None else risk.left_out_weight,
            {name: share for name, share in shares.items() if 0 < share < 1},
        )
        return remarks if any(remarks) else None


class _Remarked(Policy):
    """Leaves a fit's remarks in the book, and decides once as the fit would have."""

    def __init__(self, fitted: Policy | Decision, remarks: FitRemarks) -> None:
        self._fitted = fitted
        self._remarks = remarks

    def decide(self, past: Market, book: Book) -> Decision:
        fitted = self._fitted
        if fitted is None:
            return None
        self._fitted = None
        book.memory.setdefault(_MEMORY_KEY, {})[book.date] = self._remarks
        return fitted.decide(past, book) if isinstance(fitted, Policy) else fitted


def remarked(fitted: Policy | Decision, remarks: FitRemarks | None) -> Policy | Decision:
    """Return what a fit gave, in a form that leaves any remarks for `add_remarks` to find.

    Args:
        fitted: A decision, or a policy that decides only at its first bar.
        remarks: Those on the fit, if there are any.
    """
    return fitted if remarks is None else _Remarked(fitted, remarks)


def add_remarks(result: Backtest, memory: Mapping[str, Any]) -> None:
    """State in a backtest's facts and notes what its fits made do with.

    Args:
        result: The backtest, which is changed.
        memory: What its policies left in `book.memory`.
    """
    by_date: Mapping[Any, FitRemarks] = memory.get(_MEMORY_KEY, {})
    if funds := dict.fromkeys(fund for fit in by_date.values() for fund in fit.cash_funds):
        source = f"assumed for cash and these scores; its fits took a rate from {listing(funds)}"
        result.facts |= risk_free_fact(result.metrics.risk_free, source)

    texts = []
    if partial := [date for date, fit in by_date.items() if fit.left_out]:
        worst = max(partial, key=lambda date: by_date[date].left_out_weight)
        texts.append(
            f"{counted(len(partial), 'fit')} could not hold all of the benchmark, whose members "
            "may lack history, be stale or not be among the assets. At most it was "
            f"{100 * by_date[worst].left_out_weight:.3g}%, on {date_label(worst)}: "
            f"{listing(by_date[worst].left_out)}. Planned tracking error and beta count that part."
        )
    for name in dict.fromkeys(name for fit in by_date.values() for name in fit.unknown_shares):
        shares = [fit.unknown_shares.get(name, 0.0) for fit in by_date.values()]
        texts.append(
            f"At {counted(int(np.count_nonzero(shares)), 'fit')} the signal {name} had no value "
            f"for some assets, {100 * max(shares):.3g}% of them at most, so the others' mean "
            "stood in."
        )
    result.notes += [Note(text, NoteKind.DATA) for text in texts]
