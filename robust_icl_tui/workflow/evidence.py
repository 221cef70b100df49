"""A note's deciding sentences, its terms, and the sentence that a reviewer points at.

Spans count characters of `Text.body`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.codebook.task import Task
from robust_icl_tui.errors import InputError
from robust_icl_tui.method.voters.marking import term_spans
from robust_icl_tui.method.voters.splitting import Span, split_sentences
from robust_icl_tui.store.evidence import Ranked
from robust_icl_tui.store.notes import Note
from robust_icl_tui.store.store import Store


class TermMark(NamedTuple):
    start: int
    end: int
    label: int
    denied: bool


@dataclass(frozen=True)
class Evidence:
    sentences: tuple[Span, ...] = ()
    """The best first."""
    nearest_miss: bool = False
    """The note was not given the label that they speak for. They only came closest."""
    pointed: bool = False
    """The first is the one that a reviewer pointed at."""
    terms: tuple[TermMark, ...] = ()
    quotes: tuple[Span, ...] = ()
    """The few words that decided. A value that was worked out has a quote for each part."""
    reason: str = ""
    """Why the nearest mention did not count."""

    @property
    def deciding(self) -> tuple[Span, ...]:
        """The fewest words that are known to have decided."""
        return self.quotes or (() if self.nearest_miss else self.sentences[:1])


class VoterRecord(NamedTuple):
    name: str
    share: float
    """Of the fitted voters' answer."""
    right: float | None
    """How often it agreed with a review that it was not fitted to."""


def evidence(store: Store, note: Note) -> Evidence:
    """Nothing while an audit hides the note, as even its terms would lead the reader."""
    if note.hidden:
        return Evidence()
    return replace(_sentences(store, [note])[0], terms=term_marks(store.task, note.text.body))


def deciding_sentences(store: Store, notes: Sequence[Note]) -> list[str]:
    """Each note's best sentence. It is empty where that is only a nearest miss."""
    return [
        ""
        if note.hidden or note.label is None or found.nearest_miss or not found.sentences
        else " ".join(note.text.body[slice(*found.sentences[0])].split())
        for note, found in zip(notes, _sentences(store, notes), strict=True)
    ]


def term_marks(task: Task, body: str) -> tuple[TermMark, ...]:
    found = term_spans(body, [label.terms for label in task.labels])
    return tuple(TermMark(*mark) for mark in found)


def sentences(note: Note) -> list[Span]:
    """In reading order."""
    return split_sentences(note.text.body)


def point(store: Store, note: Note, span: Span | None) -> None:
    """Say which sentence decides a note. It is learned once the note is reviewed."""
    if span and not 0 <= span[0] < span[1] <= len(note.text.body):
        raise InputError("That sentence is not in the note.")
    with store.write():
        if not store.notes.get([note.id]):
            raise InputError("This note has been erased.")
        store.predictions.evidence.point(note.id, span)
        store.log.append("point", note_id=note.id, span=span)


def voter_records(store: Store) -> list[VoterRecord]:
    return [VoterRecord(*row) for row in store.task_state.get("voters", ())]


def _sentences(store: Store, notes: Sequence[Note]) -> list[Evidence]:
    note_ids, kept = [note.id for note in notes], store.predictions.evidence
    ranked, pointers = kept.ranked(note_ids), kept.pointers(note_ids)
    return [_joined(note, ranked.get(note.id), pointers.get(note.id)) for note in notes]


def _joined(note: Note, ranked: Ranked | None, pointer: Span | None) -> Evidence:
    spans = ranked.spans if ranked else []
    if pointer:
        others = (span for span in spans if span[1] <= pointer[0] or span[0] >= pointer[1])
        return Evidence((pointer, *others)[: max(len(spans), 1)], pointed=True)
    answer = note.suggested if note.reviewer is None else note.reviewed
    if note.candidates:
        quotes = next((one.spans for one in note.candidates if one.answer == answer), ())
        around = (one for one in spans if any(one[0] <= start < one[1] for start, _ in quotes))
        return Evidence(tuple(around) or quotes, quotes=quotes)
    return Evidence(tuple(spans), bool(ranked and spans and Answer(ranked.label) != answer))
