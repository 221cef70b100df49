"""A note's deciding sentences, its terms, and the sentence that a reviewer points at.

Spans count characters of `Text.body`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.codebook.task import Task
from robust_icl_tui.errors import InputError
from robust_icl_tui.method.voters.corpus import Corpus
from robust_icl_tui.method.voters.splitting import Span, split_sentences
from robust_icl_tui.prediction.voters import TermMark as TermMark
from robust_icl_tui.prediction.voters import term_marks
from robust_icl_tui.store.evidence import Ranked
from robust_icl_tui.store.notes import Note
from robust_icl_tui.store.store import Store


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
    """Why they do not count as the finding, such as "about her mother"."""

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
    return with_terms(stored_evidence(store, [note])[0], store.task, note)


def stored_evidence(store: Store, notes: Sequence[Note]) -> list[Evidence]:
    """Without the terms. There is none while an audit hides a note."""
    note_ids, kept = [note.id for note in notes], store.predictions.evidence
    ranked, pointers = kept.ranked(note_ids), kept.pointers(note_ids)
    return [
        Evidence() if note.hidden else _joined(note, ranked.get(note.id), pointers.get(note.id))
        for note in notes
    ]


def with_terms(found: Evidence, task: Task, note: Note) -> Evidence:
    """Even its terms would lead the reader of a note that an audit hides."""
    return found if note.hidden else replace(found, terms=_terms(task, note.text.body))


def deciding_sentences(store: Store, notes: Sequence[Note]) -> list[str]:
    """Each note's best sentence. It is empty where that is only a nearest miss."""
    return [
        ""
        if note.label is None or found.nearest_miss or not found.sentences
        else " ".join(note.text.body[slice(*found.sentences[0])].split())
        for note, found in zip(notes, stored_evidence(store, notes), strict=True)
    ]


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


@lru_cache(64)
def _terms(task: Task, body: str) -> tuple[TermMark, ...]:
    return tuple(term_marks(task, _corpus(body)))


@lru_cache(1)
def _corpus(body: str) -> Corpus:
    """A note's tasks share it."""
    return Corpus([body])


def _joined(note: Note, ranked: Ranked | None, pointer: Span | None) -> Evidence:
    spans = ranked.spans if ranked else []
    if pointer:
        others = (span for span in spans if span[1] <= pointer[0] or span[0] >= pointer[1])
        return Evidence((pointer, *others)[: max(len(spans), 1)], pointed=True)
    answer = note.suggested if note.reviewer is None else note.reviewed
    if note.candidates:
        read = next((one for one in note.candidates if one.answer == answer), None)
        return (
            Evidence(tuple(read.sentences(note.text.body)), quotes=read.spans)
            if read
            else Evidence()
        )
    if not ranked or Answer(ranked.label) != answer:
        return Evidence(tuple(spans), nearest_miss=bool(spans))
    quotes = (ranked.quote,) if ranked.quote else ()
    return Evidence(tuple(spans), quotes=quotes, reason=ranked.reason)
