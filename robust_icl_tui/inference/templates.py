"""Laying out a prompt in a model's own chat template."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from jinja2 import TemplateError
from llama_cpp.llama_chat_format import Jinja2ChatFormatter

from robust_icl_tui.errors import ModelError

_NOTE, _ANSWER = "\ue000note\ue000", "\ue000answer\ue000"
# Some templates insert today's date, which would change every score overnight.
_DATE = "26 Jul 2024"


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


class ChatTemplate:
    def __init__(self, template: str, bos: str, eos: str) -> None:
        try:
            self._formatter = Jinja2ChatFormatter(template, eos, bos, add_generation_prompt=False)
            self._takes_system = self._accepts_system()
            self.frame("", [])
        except (TemplateError, ValueError) as error:
            raise ModelError(
                f"This model's chat template cannot be used ({error}). Choose another model."
            ) from error

    def frame(self, instruction: str, turns: Turns) -> Frame:
        messages = [
            {"role": role, "content": content}
            for turn in (*turns, (_NOTE, _ANSWER))
            for role, content in zip(("user", "assistant"), turn, strict=True)
        ]
        if self._takes_system:
            messages.insert(0, {"role": "system", "content": instruction})
        else:
            messages[0]["content"] = f"{instruction}\n\n{messages[0]['content']}"
        # The last marks are ours, whatever the examples hold.
        before, end = self._render(messages).rsplit(_ANSWER, 1)
        head, middle = before.rsplit(_NOTE, 1)
        return Frame(head, middle, end)

    def _accepts_system(self) -> bool:
        """Some templates refuse a system turn, some drop it, and some move it to the last turn."""
        mark = "\ue000system\ue000"
        probe = zip(("system", "user", "assistant"), (mark, _NOTE, _ANSWER), strict=True)
        try:
            rendered = self._render([{"role": role, "content": text} for role, text in probe])
        except (TemplateError, ValueError):
            return False
        return mark in rendered

    def _render(self, messages: Any) -> str:
        return self._formatter(messages=messages, date_string=_DATE, enable_thinking=False).prompt
