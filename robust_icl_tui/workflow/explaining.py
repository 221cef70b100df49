"""The voters, prompts, examples and sources behind a suggestion."""

from collections.abc import Sequence
from dataclasses import dataclass

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.codebook.task import Text
from robust_icl_tui.store.notes import Note
from robust_icl_tui.store.predictions import Vote
from robust_icl_tui.store.prompts import NO_PASSAGE
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow import evidence, sources


@dataclass(frozen=True, repr=False)
class ShownExample:
    text: Text
    """As much of it as the prompt showed."""
    label: str
    source: str | None
    """None for a note that the user reviewed."""


@dataclass(frozen=True, repr=False)
class PromptVote:
    answer: Answer
    probability: float
    source: str | None
    """The source that the prompt was drawn for, if for one."""
    examples: tuple[ShownExample, ...]

    @property
    def label(self) -> int:
        return self.answer.label


@dataclass(frozen=True, repr=False)
class Explanation:
    votes: list[PromptVote]
    voters: list[evidence.VoterRecord]
    weighing: sources.VoterShares | None
    has_no_passage: bool = False


def explanation(store: Store, note: Note) -> Explanation:
    records, weighing = evidence.voter_records(store), sources.weighing(store)
    return Explanation(explain(store, note), records, weighing, note.spans == NO_PASSAGE)


def votes(store: Store, note: Note) -> list[int]:
    """The label that each prompt voted for. There are none while an audit hides the note."""
    return [vote.label for vote in _cast(store, note)]


def explain(store: Store, note: Note) -> list[PromptVote]:
    with store.read():
        task = store.task
        names: dict[int | None, str] = {source.id: source.name for source in store.sources.all()}
        explained = []
        for vote in _cast(store, note):
            prompt = store.prompts.get(vote.prompt_id)
            shown = zip(prompt.texts, prompt.shots, prompt.shot_sources, strict=True)
            examples = tuple(
                ShownExample(
                    _as_shown(text, shot.passages),
                    shot.answer or task.answers(text)[shot.label],
                    names.get(source_id),
                )
                for text, shot, source_id in shown
            )
            source, answer = names.get(prompt.source_id), Answer(vote.label, vote.value)
            explained.append(PromptVote(answer, vote.probability, source, examples))
    return explained


def _cast(store: Store, note: Note) -> list[Vote]:
    return [] if note.spans == NO_PASSAGE else store.predictions.votes(note.id)


def _as_shown(text: Text, passages: Sequence[tuple[int, int]] | None) -> Text:
    if passages is None:
        return text
    shown = " … ".join(text.body[start:end] for start, end in passages)
    return Text.of(shown or "(Nothing in it speaks of this.)")
