"""Numbers in sentences, for commands and screens alike."""


def count(number: int, noun: str) -> str:
    """As in "1 note" and "1,200 notes"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"
