"""The notes of several backtests, for the one result that holds them all."""

from collections.abc import Iterable, Mapping

from mofin.core import listing, prefixed


def merged_notes(notes: Mapping[str, Iterable[str]], noun: str = "") -> list[str]:
    """Return each note once, after the names of those that it concerns unless that is all of them.

    Args:
        notes: Those of each backtest, by its name.
        noun: What goes before the names, such as "Point". Several names make it plural.
    """
    concerned: dict[str, list[str]] = {}
    for name, own in notes.items():
        for note in dict.fromkeys(own):
            concerned.setdefault(note, []).append(name)
    merged = []
    for note, names in concerned.items():
        if len(names) == len(notes):
            merged.append(note)
            continue
        subject = listing(names)
        if noun:
            subject = f"{noun} {subject}" if len(names) == 1 else f"{noun}s {subject}"
        merged.append(prefixed(f"{subject}: ", note))
    return merged
