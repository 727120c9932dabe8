"""A signal of the market as an objective, as it was known at the last bar of a fit."""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from mofin.core import DataError, Floats, Note, NoteKind, UnknownNameError, listing, suggestion
from mofin.market import TooFewDatesError
from mofin.objectives.base import BaseObjective, Direction
from mofin.objectives.forms import Linear
from mofin.objectives.linear import LinearObjective
from mofin.objectives.needs import Need
from mofin.objectives.sample import Sample
from mofin.objectives.units import NO_UNIT

SIGNAL_PREFIX = "signal:"
ACTIVE_PREFIX = "active:"


class SignalExposure(LinearObjective):
    """Σw·s for a signal s, or Σ(w − b)·s against the benchmark's weights b.

    Args:
        signal: The name of one of the market's signals.
        direction: "min" or "max".
        prefix: "active:" to measure it against the benchmark, "signal:" to tell it from a built-in
            objective of the same name, or nothing. It opens the name of its column.
        built_ins: Names that the user may have meant, if the market has no such signal.
    """

    unit = NO_UNIT
    needs = frozenset({Need.WEIGHTS})

    def __init__(
        self, signal: str, direction: Direction, prefix: str = "", built_ins: Collection[str] = ()
    ) -> None:
        if not signal:
            raise ValueError('Name the signal, as in "max:value".')
        self.name = prefix + signal
        self.direction = direction
        self.signals = (signal,)
        self.definition = f"The weighted sum of the signal {signal}, as known at the last bar"
        self._built_ins = tuple(built_ins)
        self._is_active = prefix == ACTIVE_PREFIX
        if self._is_active:
            self.needs |= {Need.BENCHMARK}
            self.definition += ", less the benchmark's"

    def form(self, sample: Sample) -> Linear:
        (signal,) = self.signals
        if signal not in sample.signals:
            raise self._unknown_error(sample)
        values = signal_values(sample, signal)
        if not self._is_active:
            return Linear(values)
        if sample.benchmark_weights is None and not sample.benchmark_is_equal_weight:
            raise DataError(
                f"{self.name} needs the benchmark's weights, and it was given as prices. Give "
                "benchmark_weights= to mofin.load, or --benchmark-weights."
            )
        return Linear(values, constant=-float(sample.neutral_weights @ values))

    def to_saved(self) -> Any:
        return f"{self.direction}:{self.name}"

    def _unknown_error(self, sample: Sample) -> Exception:
        (signal,) = self.signals
        text = _how_to_give(sample, signal)
        if not self._built_ins:
            return DataError(f"{text} For fixed numbers, use a mofin.Score or --scores FILE.")
        hint = suggestion(signal, [*sample.signals, *self._built_ins])
        return UnknownNameError(f"Unknown objective {signal!r}. {hint} {text}")


def check_signal(sample: Sample, name: str) -> None:
    """Raise an error that says how to give a signal, unless a sample has it.

    Args:
        sample: The data of a fit.
        name: The signal's.
    """
    if name not in sample.signals:
        raise DataError(_how_to_give(sample, name))


def _how_to_give(sample: Sample, name: str) -> str:
    others = f", only {listing(sample.signals)}" if sample.signals else ""
    return (
        f"This market has no signal {name}{others}. Give it as signals= to mofin.load, or as "
        f"--signal {name}=FILE."
    )


def signal_values(sample: Sample, name: str) -> Floats:
    """Return a signal at the last bar, (assets,). An asset without a value gets the others' mean.

    Zero would be an extreme on most scales, which an optimizer would chase or shun.

    Args:
        sample: The data of a fit.
        name: The signal's.

    Raises:
        TooFewDatesError: If no asset has a value yet.
    """
    check_signal(sample, name)
    values = sample.signals[name]
    is_known = np.isfinite(values)
    if is_known.all():
        return values
    if not is_known.any():
        raise TooFewDatesError(f"The signal {name} has no value for any asset at the last bar.")
    return np.where(is_known, values, values[is_known].mean())


def signal_notes(sample: Sample, names: Iterable[str]) -> list[Note]:
    """Return a note on each signal that some of a sample's assets have no value of.

    Args:
        sample: The data of a fit.
        names: The signals that it reads.
    """
    notes = []
    for name in names:
        check_signal(sample, name)
        lacking = sample.tickers[~np.isfinite(sample.signals[name])]
        if len(lacking):
            text = (
                f"The signal {name} has no value on the last date for {listing(lacking)}, so the "
                "other assets' mean stands in."
            )
            notes.append(Note(text, NoteKind.DATA))
    return notes


def signals_read(objectives: Iterable[BaseObjective]) -> list[str]:
    """Return the names of the signals that some objectives read, each once.

    Args:
        objectives: The objectives.
    """
    return list(dict.fromkeys(name for objective in objectives for name in objective.signals))
