"""The words of a prompt, before any model's template is applied."""

from robust_icl_tui.codebook.answers import CHOICE_LETTERS
from robust_icl_tui.codebook.task import Task, Text


def instruction(task: Task) -> str:
    if task.own_choices:
        return f"{task.question}\nAnswer with the letter of the right choice and nothing else."
    if any(label.description for label in task.labels):
        listed = "".join(
            f"\n- {label.name}: {label.description}" if label.description else f"\n- {label.name}"
            for label in task.labels
        )
    else:
        listed = " " + "; ".join(task.names)
    return f"{task.question}\nAnswer with one of these labels and nothing else:{listed}"


def question(body: str, text: Text) -> str:
    """`body`, which is all or part of `text`, followed by the choices that it carries."""
    listed = (f"{CHOICE_LETTERS[index]}. {choice}" for index, choice in enumerate(text.choices))
    return "\n".join((body, *listed))


def answers(task: Task, text: Text) -> tuple[str, ...]:
    """What the model would write for each label."""
    return tuple(CHOICE_LETTERS[: len(text.choices)]) or task.names
