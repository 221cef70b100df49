"""Scores and embeddings, from the store where they exist and from the engine where not."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from robust_icl_tui.codebook.task import Text
from robust_icl_tui.inference.interface import Engine, Failure, Prompt, Scores
from robust_icl_tui.prediction import long_notes
from robust_icl_tui.prediction.passages import Passages, excerpt
from robust_icl_tui.progress import Progress
from robust_icl_tui.store.prompts import Shot, Spans, StoredPrompt
from robust_icl_tui.store.store import Store

Pair = tuple[int, int]
"""A prompt's id and a text's id."""
_EMBED_AT_ONCE = 64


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
        self.passages = Passages()
        """Learning replaces it, as it learns which sentences decide."""
        self._vectors: dict[int, tuple[NDArray[np.float16], int]] = {}
        self._pieces_read: dict[Pair, list[Scores]] = {}

    def _standing(self, prompt_id: int) -> StandingPrompt:
        stored = self.store.prompts.get(prompt_id)
        shown = zip(stored.texts, stored.shots, strict=True)
        shots = tuple((excerpt(text, shot.passages), shot.label) for text, shot in shown)
        prompt = Prompt(self.store.wordings.get(stored.wording_id), shots)
        return StandingPrompt(stored, prompt, frozenset(text.digest for text in stored.texts))

    def by_evidence(self, shots: Sequence[Shot]) -> list[Shot]:
        """The shots, with each long one cut down to its evidence."""
        texts, find = self.store.texts.get(shot.text_id for shot in shots), self.passages.of_example
        return [
            shot._replace(passages=find(shot.text_id, texts[shot.text_id], shot.label))
            for shot in shots
        ]

    def stored_scores(self, pairs: Iterable[Pair]) -> dict[Pair, Scores | Failure]:
        by_prompt: dict[int, list[int]] = {}
        for prompt_id, text_id in pairs:
            by_prompt.setdefault(prompt_id, []).append(text_id)
        model = self.engine.fingerprint
        return {
            (prompt_id, text_id): Scores(*found)
            for prompt_id, text_ids in by_prompt.items()
            for text_id, found in self.store.prompts.scores(model, prompt_id, text_ids).items()
        }

    def scores(
        self, pairs: Sequence[Pair], tell: Callable[[int, int], None]
    ) -> dict[Pair, Scores | Failure]:
        """Goes prompt by prompt, so that one prefix in memory is enough."""
        found = self.stored_scores(pairs)
        missing = sorted(set(pairs) - found.keys())
        if not missing:
            return found
        if not self.engine.loaded:
            self.progress("Loading the model", 0, 0)
        size = self.engine.load().batch
        for start in range(0, len(missing), size):
            tell(start, len(missing))
            chunk = missing[start : start + size]
            texts = self.store.texts.get(text_id for _, text_id in chunk)
            found |= {pair: Failure("It was erased.") for pair in chunk if pair[1] not in texts}
            chunk = [pair for pair in chunk if pair[1] in texts]
            found |= self._kept(self._score_short(self._short(chunk, texts), texts))
            for pair in chunk:
                if pair not in found:
                    found |= self._kept({pair: self._score_long(pair, texts[pair[1]])})
        return found

    def _short(self, pairs: Iterable[Pair], texts: dict[int, Text]) -> dict[Pair, Spans | None]:
        """The pairs that take one call of the model, each with the passages that it reads."""
        found = {}
        for prompt_id, text_id in pairs:
            text, is_plain = texts[text_id], self.standing(prompt_id).stored.role == "plain"
            spans = None if is_plain else self.passages.of_note(text_id, text)
            if spans or not long_notes.is_long(text):
                found[prompt_id, text_id] = spans
        return found

    def _score_short(
        self, pairs: dict[Pair, Spans | None], texts: dict[int, Text]
    ) -> dict[Pair, Scores | Failure]:
        jobs = [(self.standing(p).prompt, excerpt(texts[t], own)) for (p, t), own in pairs.items()]
        states = any(self._lasts(prompt_id) for prompt_id, _ in pairs)
        results = dict(
            zip(pairs, self.engine.score(jobs, states=states) if jobs else (), strict=True)
        )
        for pair, spans in pairs.items():
            if spans and isinstance(scores := results[pair], Scores):
                # Its parts lie in the excerpt, and the note has the best passage to show for them.
                results[pair] = replace(scores, spans=spans[:1] * len(scores.spans))
        return results

    def _score_long(self, pair: Pair, text: Text) -> Scores | Failure:
        pieces, read = long_notes.pieces(text), self._pieces_read.setdefault(pair, [])
        for piece in pieces[len(read) :]:
            self.progress("Reading a long note", len(read), len(pieces))
            job = (self.standing(pair[0]).prompt, piece)
            [result] = self.engine.score([job], states=self._lasts(pair[0]))
            if isinstance(result, Failure):
                return result
            read.append(result)
        return long_notes.joined(pieces, self._pieces_read.pop(pair))

    def _kept(self, results: dict[Pair, Scores | Failure]) -> dict[Pair, Scores | Failure]:
        scored = {pair: one for pair, one in results.items() if isinstance(one, Scores)}
        states = [
            (*pair, long_notes.whole_state(one.state, one.spans))
            for pair, one in scored.items()
            if one.state is not None and self._lasts(pair[0])
        ]
        prompts, model = self.store.prompts, self.engine.fingerprint
        with self.store.write():
            prompts.add_scores(
                model, [(*pair, (one.log_probs, one.spans)) for pair, one in scored.items()]
            )
            prompts.add_states(model, states)
        return results

    def _lasts(self, prompt_id: int) -> bool:
        return self.standing(prompt_id).stored.role == "lasting"

    def with_states(self, prompt_id: int) -> set[int]:
        return self.store.prompts.with_states(self.engine.fingerprint, prompt_id)

    def states(self, prompt_id: int, text_ids: Iterable[int]) -> dict[int, NDArray[np.float16]]:
        """Those that are stored, of the texts that the lasting prompt has scored."""
        return self.store.prompts.states(self.engine.fingerprint, prompt_id, text_ids)

    def read(self, prompt_id: int, text_ids: Iterable[int], doing: str) -> dict[int, Scores]:
        """A prompt's scores for those of the texts that it does not show, and can read soon."""
        texts, shown = self.store.texts.get(text_ids), self.standing(prompt_id).digests
        pairs = [(prompt_id, id) for id, text in texts.items() if text.digest not in shown]
        found = self.scores(self.without_long(pairs), self.telling(doing))
        return {pair[1]: scores for pair, scores in found.items() if isinstance(scores, Scores)}

    def without_long(self, pairs: Sequence[Pair]) -> list[Pair]:
        """For work that every suggestion waits for, which must not wait for one long text."""
        texts = self.store.texts.get(text_id for _, text_id in pairs)
        return list(self._short([pair for pair in pairs if pair[1] in texts], texts))

    def telling(self, doing: str) -> Callable[[int, int], None]:
        return lambda done, total: self.progress(doing, done, total)

    def has_embedding(self, text_id: int) -> bool:
        self._recall([text_id])
        return text_id in self._vectors

    def embedded_parts(self, text_id: int) -> int:
        return self._vectors[text_id][1]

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
