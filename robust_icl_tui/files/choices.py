"""Reading a row's own answer choices, and which of them its label means."""

from robust_icl_tui.codebook.answers import CHOICE_LETTERS
from robust_icl_tui.codebook.task import fold
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.formats.json_rows import parse_list


def parse_choices(cell: str) -> tuple[str, ...]:
    """The choices in a JSON list or in `a|b|c`."""
    listed = parse_list(cell)
    choices = tuple(choice.strip() for choice in (cell.split("|") if listed is None else listed))
    if len(choices) < 2:
        raise InputError('there must be two choices or more, written as a|b or ["a", "b"]')
    if len(choices) > len(CHOICE_LETTERS):
        raise InputError(f"there are {len(choices)} choices; the limit is {len(CHOICE_LETTERS)}")
    if not all(choices):
        raise InputError("one of the choices is empty")
    return choices


def choice_letter(label: str, choices: tuple[str, ...], *, is_index: bool) -> str:
    """The letter of the choice that a label names by its text, its letter or its index."""
    letters = CHOICE_LETTERS[: len(choices)]
    by_index = {str(index): letter for index, letter in enumerate(letters)}.get(label)
    if is_index and by_index:
        return by_index
    by_letter = label.strip("().").upper()
    named = dict(zip(letters, choices, strict=True))
    by_text = [letter for letter, choice in named.items() if choice == label] or [
        letter for letter, choice in named.items() if fold(choice) == fold(label)
    ]
    meanings = {*by_text[:1], *([by_letter] if by_letter in named else [])}
    if not meanings:
        raise InputError("the label is neither one of the choices nor a choice's letter")
    if len(meanings) > 1 or by_index not in (None, *meanings):
        raise InputError("the label could mean two of the choices; write its letter as (A)")
    return meanings.pop()
