"""Laying out a prompt in a model's own chat template."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from jinja2 import TemplateError
from llama_cpp.llama_chat_format import Jinja2ChatFormatter

from robust_icl_tui.errors import ModelError

_NOTE, _ANSWER = "\ue000note\ue000", "\ue000answer\ue000"
_INSTRUCTION = "\ue000instruction\ue000"
# Some templates insert today's date, which would change every score overnight.
_DATE = datetime(2024, 7, 26)
_FAULTS = (TemplateError, ArithmeticError, LookupError, TypeError, ValueError)
"""A template is a program, and can fail as any can."""
_EMPTY_THOUGHT = re.compile(r"<think>(?:\s+(?:</think>\s*)?)?\Z")
_THOUGHT_ENDS = ("</think>", "<channel|>")


class Frame(NamedTuple):
    """A whole prompt is `head + note + middle + answer + end`."""

    head: str
    middle: str
    end: str


Turns = Sequence[tuple[str, str]]


def plain_frame(instruction: str, turns: Turns, eos: str) -> Frame:
    """For a model with no chat template, such as Flan-T5."""
    shown = "".join(f"{question}\nAnswer: {answer}\n\n" for question, answer in turns)
    return Frame(f"{instruction}\n\n{shown}", "\nAnswer: ", eos or "\n")


class _Formatter(Jinja2ChatFormatter):
    def strftime_now(self, f: str) -> str:  # type: ignore[override]
        return _DATE.strftime(f)


class ChatTemplate:
    def __init__(self, template: str, bos: str, eos: str) -> None:
        try:
            self._formatter = _Formatter(template, eos, bos)
            self._takes_system = self._accepts_system()
            self._lay_out([("?", "?")])
        except _FAULTS as error:
            raise _unusable(error) from error

    def frame(self, instruction: str, turns: Turns) -> Frame:
        try:
            frame = self._lay_out(turns)
        except _FAULTS as error:  # its message may quote an example
            raise _unusable(f"{type(error).__name__} on this task's prompt") from None
        # A template may take orders from the instruction: SmolLM3's finds one in "feel/think".
        return frame._replace(head=frame.head.replace(_INSTRUCTION, instruction, 1))

    def _lay_out(self, turns: Turns) -> Frame:
        messages = [
            {"role": role, "content": content}
            for turn in (*turns, (_NOTE, _ANSWER))
            for role, content in zip(("user", "assistant"), turn, strict=True)
        ]
        if self._takes_system:
            messages.insert(0, {"role": "system", "content": _INSTRUCTION})
        else:
            messages[0]["content"] = f"{_INSTRUCTION}\n\n{messages[0]['content']}"
        # The last marks are ours, whatever the examples hold.
        before, end = self._render(messages).rsplit(_ANSWER, 1)
        head, middle = before.rsplit(_NOTE, 1)
        asking_head, asking = self._render(messages[:-1], asking=True).rsplit(_NOTE, 1)
        # A finished chat may leave out the thought that the model expects before a new answer.
        asking = _EMPTY_THOUGHT.sub("<think>\n\n</think>\n\n", asking)
        if any(asking.rstrip().endswith(mark) and mark not in middle for mark in _THOUGHT_ENDS):
            return Frame(asking_head, asking, end)
        return Frame(head, middle, end)

    def _accepts_system(self) -> bool:
        """Some templates refuse a system turn, some drop it, and some move it to the last turn."""
        mark = "\ue000system\ue000"
        probe = zip(("system", "user", "assistant"), (mark, _NOTE, _ANSWER), strict=True)
        try:
            rendered = self._render([{"role": role, "content": text} for role, text in probe])
        except _FAULTS:
            return False
        return mark in rendered

    def _render(self, messages: Any, *, asking: bool = False) -> str:
        self._formatter.add_generation_prompt = asking
        options: Any = {"date_string": "26 Jul 2024", "enable_thinking": False}
        try:
            return self._formatter(messages=messages, **options).prompt
        except TypeError:  # some loop over the tools unasked; others announce even an empty list
            return self._formatter(messages=messages, tools=[], **options).prompt


def _unusable(cause: object) -> ModelError:
    return ModelError(f"This model's chat template cannot be used ({cause}). Choose another model.")
