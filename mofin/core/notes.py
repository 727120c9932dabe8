"""Notes on results: sentences to a reader, each with a kind for code to act on."""

import re
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Self


class NoteKind(StrEnum):
    """What a note is about. The values are stored in saved results.

    Attributes:
        DATA: The prices: where they came from, or what looks wrong in them.
        EXCLUSION: Tickers that were left out.
        HINDSIGHT: The result is in sample, or may rest on later knowledge. So is any result that
            is built on it.
        EVENT: Something that happened during a run, such as a margin call.
        METHOD: How the result was computed, and the limits of that.
        UNSPECIFIED: A plain string, as a user's own strategy gives.
    """

    DATA = "data"
    EXCLUSION = "exclusion"
    HINDSIGHT = "hindsight"
    EVENT = "event"
    METHOD = "method"
    UNSPECIFIED = "unspecified"


_DOUBTS = (NoteKind.DATA, NoteKind.HINDSIGHT, NoteKind.UNSPECIFIED)


class Note(str):
    """A string that also knows what kind of note it is.

    Args:
        text: The sentence.
        kind: What it is about.
    """

    kind: NoteKind

    def __new__(cls, text: str, kind: NoteKind = NoteKind.UNSPECIFIED) -> Self:
        note = super().__new__(cls, text)
        note.kind = kind
        return note


def kind_of(note: str) -> NoteKind:
    """Return the kind of a note.

    Args:
        note: A `Note`, or a plain string, whose kind is UNSPECIFIED.
    """
    return note.kind if isinstance(note, Note) else NoteKind.UNSPECIFIED


def doubts_among(notes: Iterable[str]) -> list[str]:
    """Return the notes that cast doubt on a result's returns, and so on all that is built on them.

    Args:
        notes: Those of a result. A user's own have no kind, and count.
    """
    return [note for note in notes if kind_of(note) in _DOUBTS]


def cautions_among(notes: Iterable[str]) -> list[str]:
    """Return the doubts and the exclusions, which someone who trades on a result must see again.

    Args:
        notes: Those of a result.
    """
    return [note for note in notes if kind_of(note) in (*_DOUBTS, NoteKind.EXCLUSION)]


def prefixed(prefix: str, note: str) -> Note:
    """Return a note with some words in front, and its kind kept.

    Args:
        prefix: The words, such as "Holdout: ".
        note: A `Note` or a plain string.
    """
    return Note(prefix + note, kind_of(note))


def notes_to_saved(notes: Iterable[str]) -> list[dict[str, str]]:
    """Return notes as JSON, with their kinds.

    Args:
        notes: `Note`s or plain strings.
    """
    return [{"text": str(note), "kind": kind_of(note).value} for note in notes]


def notes_from_saved(saved: Iterable[Mapping[str, str]]) -> list[str]:
    """Return the notes of a saved result.

    Args:
        saved: What `notes_to_saved` gave.
    """
    return [Note(note["text"], NoteKind(note["kind"])) for note in saved]


def notes_from_version_1(texts: Iterable[str]) -> list[dict[str, str]]:
    """Return notes of format version 1 as `notes_to_saved` would write them.

    Args:
        texts: The stored strings. That format kept no kinds, so its wording is all there is.
    """
    hindsight = re.compile("in sample|hindsight", re.IGNORECASE)
    return notes_to_saved(
        Note(text, NoteKind.HINDSIGHT if hindsight.search(text) else NoteKind.UNSPECIFIED)
        for text in texts
    )
