"""The words of a prompt, before any model's template is applied."""

from robust_icl_tui.codebook.answers import CHOICE_LETTERS
from robust_icl_tui.codebook.task import Task, Text
from robust_icl_tui.inference.interface import Prompt


def instruction(task: Task) -> str:
    if task.own_choices:
        return f"{task.question}\nAnswer with the letter of the right choice and nothing else."
    if task.answer_type.takes_value:
        return f"{task.question}\nAnswer with the {task.type} and nothing else, or with: not stated"
    if any(label.description for label in task.labels):
        listed = "".join(
            f"\n- {label.name}: {label.description}" if label.description else f"\n- {label.name}"
            for label in task.labels
        )
    else:
        listed = " " + "; ".join(task.names)
    return f"{task.question}\nAnswer with one of these labels and nothing else:{listed}"


def question(prompt: Prompt, body: str, text: Text) -> str:
    """`body`, which is all or part of `text`, followed by the choices that it carries."""
    again = [f"\n{prompt.task.question}"] * prompt.asks_again
    choices = text.choices if prompt.task.own_choices else ()
    listed = (f"{CHOICE_LETTERS[index]}. {choice}" for index, choice in enumerate(choices))
    return "\n".join((body, *again, *listed))


def answers(task: Task, text: Text) -> tuple[str, ...]:
    """What the model would write for each label, or for each of a value's candidates."""
    if task.own_choices:
        return tuple(CHOICE_LETTERS[: len(text.choices)])
    return text.choices or task.names
