"""Turning a prompt and a note into the tokens to run, within the model's window."""

from dataclasses import dataclass
from functools import lru_cache

from robust_icl_tui.codebook.task import Text
from robust_icl_tui.errors import InputError, ModelError
from robust_icl_tui.inference import parts, wording
from robust_icl_tui.inference.interface import Prompt, Span
from robust_icl_tui.inference.label_tree import LabelTree, Tokens, shared_length
from robust_icl_tui.inference.model import Model
from robust_icl_tui.inference.templates import ChatTemplate, Frame, plain_frame

# Limits in tokens. They are fixed, so that no answer depends on a machine's memory.
WHOLE_NOTE = 1024
EXAMPLES = 2560
ENCODER_WINDOW = 1536  # relative positions carry T5 past the 512 that it was trained on
_TURN = 16  # what a template adds around one example


@dataclass(frozen=True)
class Pass:
    """One part of one note under one prompt."""

    prefix: Tokens
    suffix: Tokens
    tree: LabelTree


class Renderer:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._window = ENCODER_WINDOW if model.has_encoder else model.window
        self._whole_note = min(WHOLE_NOTE, self._window // 3)
        self._chat = None
        if model.template and not model.has_encoder:
            bos, eos = model.spelling(model.bos), model.spelling(model.eos)
            self._chat = ChatTemplate(model.template, bos, eos)
        self._frame = lru_cache(256)(self._build_frame)
        self._tree = lru_cache(32)(self._build_tree)
        self._spans = lru_cache(1024)(self._split)

    def spans(self, prompt: Prompt, text: Text) -> tuple[Span, ...]:
        return self._spans(text, wording.question(prompt, "", text), prompt.task.has_any_part)

    def passes(self, prompt: Prompt, text: Text) -> list[Pass]:
        frame, prefix = self._frame(prompt)
        answers = tuple(map(self._model.defuse, wording.answers(prompt.task, text)))
        tree, answer_length = self._tree(frame.middle, frame.end, answers)
        passes = []
        for start, end in self.spans(prompt, text):
            note = self._model.defuse(wording.question(prompt, text.body[start:end], text))
            if self._model.has_encoder:
                tokens = self._tokens(frame.head + note + frame.middle.rstrip() + frame.end)
            else:
                whole = self._tokens(frame.head + note + frame.middle + answers[0] + frame.end)
                tokens = whole[: len(whole) - answer_length]
            shared = (
                len(prefix) if tokens[: len(prefix)] == prefix else shared_length(prefix, tokens)
            )
            passes.append(Pass(tokens[:shared], tokens[shared:], tree))
        return passes

    def _split(self, text: Text, asking: str, by_sentence: bool) -> tuple[Span, ...]:
        room = self._whole_note - self._model.count(asking)
        if room < 32:
            raise InputError("Its choices alone are too long for the model. Shorten them.")
        if self._model.count(text.body) <= room:
            return ((0, len(text.body)),)
        # Half-size parts at most: a small model overlooks one sentence even among a few.
        split = parts.sentences if by_sentence else parts.split
        return tuple(split(text.body, room // 2, self._model.count))

    def _build_frame(self, prompt: Prompt) -> tuple[Frame, Tokens]:
        count, defuse = self._model.count, self._model.defuse
        instruction = wording.instruction(prompt.task)
        room = min(EXAMPLES, self._window - self._whole_note - count(instruction) - 4 * _TURN)
        if room < 0:
            raise ModelError(
                f"The question and labels are too long for this model's {self._window:,} tokens. "
                "Shorten the labels' descriptions, or choose another model."
            )
        shots = [(text, wording.answers(prompt.task, text)[label]) for text, label in prompt.shots]
        fixed = [count(wording.question(prompt, answer, text)) + _TURN for text, answer in shots]
        while sum(fixed) + _TURN * len(fixed) > room:  # not even a few words of each would fit
            del shots[-1], fixed[-1]
        bodies = parts.shorten([text.body for text, _ in shots], room - sum(fixed), count)
        turns = [
            (defuse(wording.question(prompt, body, text)), defuse(answer))
            for body, (text, answer) in zip(bodies, shots, strict=True)
        ]
        if self._chat:
            frame = self._chat.frame(defuse(instruction), turns)
        else:
            frame = plain_frame(defuse(instruction), turns, self._model.spelling(self._model.eos))
        # The head's last token may merge with the note's first, and then belongs to the note.
        head = self._tokens(frame.head)
        return frame, head[: shared_length(head, self._tokens(frame.head + "A"))]

    def _build_tree(self, middle: str, end: str, answers: tuple[str, ...]) -> tuple[LabelTree, int]:
        """The tree from where the answers first differ, and the first one's length from there."""
        if self._model.has_encoder:
            return LabelTree.of([self._model.tokenize(answer + end) for answer in answers]), 0
        spelt = [self._model.tokenize(middle + answer + end) for answer in answers]
        stem = min(min(shared_length(spelt[0], other), len(other) - 1) for other in spelt)
        return LabelTree.of([tokens[stem:] for tokens in spelt]), len(spelt[0]) - stem

    def _tokens(self, text: str) -> Tokens:
        """Some templates write the first token themselves, and others leave it to the caller."""
        tokens = self._model.tokenize(text)
        if self._model.adds_bos and tokens[:1] != (self._model.bos,):
            return (self._model.bos, *tokens)
        return tokens
