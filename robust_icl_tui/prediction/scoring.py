"""One task's view of the models: its prompts, their stored scores, and embeddings."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from robust_icl_tui.codebook.task import Task, Text
from robust_icl_tui.inference.interface import Engine, Prompt, Scores, Span
from robust_icl_tui.prediction.positive_labels import denial_and_silence
from robust_icl_tui.progress import Progress
from robust_icl_tui.store.prompts import Shot, StoredPrompt
from robust_icl_tui.store.store import Store

Pair = tuple[int, int]
"""A prompt's id and a text's id."""
NOTHING = "(The note says nothing about this.)"
_DENIAL = "the note says that it is absent, negative or not seen"
_SILENCE = "only if the note does not speak of it at all"
_EMBED_AT_ONCE = 64
_GAP, _BRIDGED = " ... ", 15
_CAPITALS = re.compile(r"\b[A-Z]+\b(?:[ ,/-]+[A-Z]+\b)*")


@dataclass(frozen=True, repr=False)
class StandingPrompt:
    """A stored prompt, ready to be sent to the model."""

    stored: StoredPrompt
    prompt: Prompt
    digests: frozenset[bytes]

    @property
    def sources(self) -> tuple[int, ...]:
        """The sources that its vote speaks for."""
        if self.stored.source_id is None:
            return ()
        suppliers = (self.stored.source_id, *self.stored.shot_sources)
        return tuple(dict.fromkeys(source for source in suppliers if source is not None))


class Scoring:
    """Work is saved before `progress` hears of it, so `progress` may raise and lose nothing."""

    def __init__(self, store: Store, engine: Engine, progress: Progress) -> None:
        self.store, self.engine, self.progress = store, engine, progress
        self.standing = lru_cache(512)(self._standing)
        self._vectors: dict[int, tuple[NDArray[np.float16], int]] = {}
        self.pieces_read: dict[Pair, list[Scores]] = {}
        """Of the very long notes that other work has interrupted."""
        self.passages_read: dict[tuple[int, Text], Scores] = {}
        """By prompt, so that a passage which many notes share is read once."""

    def _standing(self, prompt_id: int) -> StandingPrompt:
        stored = self.store.prompts.get(prompt_id)
        shown = zip(stored.texts, stored.shots, strict=True)
        shots = tuple(_shown(text, shot) for text, shot in shown)
        # After examples that stand whole, the model knows what is wanted of a text.
        is_unclear = not shots or any(shot.passages is not None for shot in stored.shots)
        task = self.store.wordings.get(stored.wording_id)
        prompt = Prompt(task, shots)
        if stored.role != "plain" and not task.own_choices:
            prompt = Prompt(_with_denial_told_from_silence(task), shots, is_unclear)
        return StandingPrompt(stored, prompt, frozenset(text.digest for text in stored.texts))

    def stored_scores(self, pairs: Iterable[Pair]) -> dict[Pair, Scores]:
        by_prompt: dict[int, list[int]] = {}
        for prompt_id, text_id in pairs:
            by_prompt.setdefault(prompt_id, []).append(text_id)
        model = self.engine.fingerprint
        return {
            (prompt_id, text_id): Scores(*found)
            for prompt_id, text_ids in by_prompt.items()
            for text_id, found in self.store.prompts.scores(model, prompt_id, text_ids).items()
        }

    def ballot_scores(self, note_ids: Collection[int]) -> dict[int, list[tuple[int, Scores]]]:
        """For each note, the prompts that voted on it and their stored scores, in order."""
        ballots = self.store.prompts.ballots(note_ids)
        notes, texts = (own.tolist() for own in self.store.texts.of_notes(list(note_ids)))
        pairs = {
            note_id: [(prompt_id, text_id) for prompt_id in ballots.get(note_id, ())]
            for note_id, text_id in zip(notes, texts, strict=True)
        }
        found = self.stored_scores(pair for own in pairs.values() for pair in own)
        return {
            note_id: [(pair[0], found[pair]) for pair in own if pair in found]
            for note_id, own in pairs.items()
        }

    def all_scores(self, prompt_id: int, most: int) -> dict[int, Scores]:
        """By text: those of the notes that a prompt has read, the reviewed ones first."""
        model = self.engine.fingerprint
        text_ids = self.store.prompts.notes_read(model, prompt_id, most)
        found = self.store.prompts.scores(model, prompt_id, text_ids)
        return {text_id: Scores(*one) for text_id, one in found.items()}

    def count_read(self, prompt_id: int) -> int:
        return self.store.prompts.count_read(self.engine.fingerprint, prompt_id)

    def states(self, prompt_id: int, text_ids: Iterable[int]) -> dict[int, NDArray[np.float16]]:
        """Those that are stored, of the texts that the lasting prompt has scored."""
        return self.store.prompts.states(self.engine.fingerprint, prompt_id, text_ids)

    def telling(self, doing: str) -> Callable[[int, int], None]:
        return lambda done, total: self.progress(doing, done, total)

    def embed(self, sentences: Sequence[str]) -> NDArray[np.float32]:
        """They are not stored: the model's reading of them takes ten times as long."""
        return self.engine.embed(sentences)[0]

    def embeddings(self, text_ids: Iterable[int], doing: str) -> NDArray[np.float32]:
        wanted = [int(text_id) for text_id in text_ids]
        self._recall(wanted)
        missing = [text_id for text_id in dict.fromkeys(wanted) if text_id not in self._vectors]
        for start in range(0, len(missing), _EMBED_AT_ONCE):
            self.progress(doing, start, len(missing))
            texts = self.store.texts.get(missing[start : start + _EMBED_AT_ONCE])
            vectors, parts = self.engine.embed([text.body for text in texts.values()])
            self.store.texts.add_embeddings(self.engine.embedder, list(texts), vectors, parts)
            self._recall(texts)
        if not wanted:
            return np.zeros((0, 0), np.float32)
        return np.array([self._vectors[text_id][0] for text_id in wanted]).astype(np.float32)

    def _recall(self, text_ids: Iterable[int]) -> None:
        if unknown := [text_id for text_id in text_ids if text_id not in self._vectors]:
            self._vectors |= self.store.texts.embeddings(self.engine.embedder, unknown)


def _with_denial_told_from_silence(task: Task) -> Task:
    """Left to itself, a model answers "not stated" to "not seen"."""
    if not (alike := denial_and_silence(task)):
        return task
    meanings = dict(zip(alike, (_DENIAL, _SILENCE), strict=True))
    labels = (
        replace(label, description=label.description or meanings.get(at, ""))
        for at, label in enumerate(task.labels)
    )
    return replace(task, labels=tuple(labels))


def _shown(text: Text, shot: Shot) -> tuple[Text, int]:
    cut = excerpt(text, shot.passages)
    return (cut, shot.label) if shot.answer is None else (Text(cut.fields, (shot.answer,)), 0)


def excerpt(text: Text, spans: Sequence[Span] | None) -> Text:
    """The passages in reading order, with those that nearly touch joined.

    Words in capitals are lowered, as they take the model twice the tokens.

    >>> text = Text.of("One. Two. Three, four and five. NO TUMOUR, pT2 NO")
    >>> excerpt(text, [(32, 49), (0, 4), (5, 9)]).body
    'One. Two. ... no tumour, pT2 NO'
    """
    if spans is None:
        return text
    body, merged = text.body, sorted(spans)[:1]
    for start, end in sorted(spans):
        if len(body[merged[-1][1] : start].strip()) > _BRIDGED:
            merged.append((start, end))
        else:
            merged[-1] = (merged[-1][0], max(merged[-1][1], end))
    joined = _GAP.join(body[start:end].strip() for start, end in merged)
    joined = _CAPITALS.sub(lambda run: run[0].lower() if _is_shouted(run[0]) else run[0], joined)
    return Text((("text", re.sub(r"[^\S\n]+", " ", joined) or NOTHING),), text.choices)


def _is_shouted(words: str) -> bool:
    """As against abbreviations, which are short."""
    return re.search("[A-Z]{5}", words) is not None
