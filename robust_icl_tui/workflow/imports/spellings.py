"""Which label each of a file's spellings means, and which spellings are too alike to be new."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from difflib import SequenceMatcher
from typing import Any

from robust_icl_tui.codebook.task import MAX_LABELS, Label, Task, fold
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.records import Records
from robust_icl_tui.store.imports import checksum
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.tasks import change_task, with_aliases

_LISTED = 25
_NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:\.0+)?")
_TICKS = {
    "yes": ("y", "true", "1", "1.0", "checked"),
    "no": ("n", "false", "0", "0.0", "unchecked"),
}
_SHORTEST_WORD = 4
"""In a shorter word one letter is the meaning, as in "type I" and "type II"."""


class UnknownLabelsError(InputError):
    """`spellings` counts the rows that use each label which the task lacks."""

    def __init__(self, message: str, spellings: Mapping[str, int]) -> None:
        super().__init__(message)
        self.spellings = spellings


def spelt_as_labels(task: Task) -> bool:
    """Whether its answers are words that a file may spell in its own way, or add to."""
    return not (task.own_choices or task.answer_type.takes_value)


def label_spellings(files: Iterable[Records]) -> Counter[str]:
    """The rows for each label, under the first of the spellings that differ in case or spacing."""
    first: dict[str, str] = {}
    labels = (" ".join(record.label.split()) for file in files for record in file.records)
    return Counter(first.setdefault(fold(label), label) for label in labels)


def usual_spellings(task: Task, spellings: Iterable[str]) -> dict[str, str]:
    """By the folded spelling: `1.0` as the `1` beside it, and `TRUE` as a yes/no task's `yes`."""
    unknown = [name for name in spellings if task.find(name) is None and spelt_as_labels(task)]
    numbers: dict[Decimal, str] = {}
    known = (name for label in task.labels for name in (label.name, *label.aliases))
    for name in filter(_NUMBER.fullmatch, (*known, *sorted(unknown, key=len))):
        numbers.setdefault(Decimal(name), name)
    meant = {name: numbers[Decimal(name)] for name in filter(_NUMBER.fullmatch, unknown)}
    if set(map(fold, task.names)) == _TICKS.keys():
        ticks = {tick: answer for answer, own in _TICKS.items() for tick in own}
        meant |= {
            fold(name): ticks[fold(name)]
            for name in unknown
            if fold(name) in ticks and task.find(meant.get(name, "")) is None
        }
    # A cell such as [unsure] is read as a list, and a taxonomy's label as its whole path.
    leaves = Counter(fold(name.rpartition(" > ")[2]) for name in unknown)
    for name in unknown:
        leaf = name.rpartition(" > ")[2]
        forms = (f"[{name}]", *[leaf] * (leaves[fold(leaf)] == 1))
        meant |= {fold(name): form for form in forms if task.find(form) is not None}
    return {old: new for old, new in meant.items() if old != new}


def respelled(task: Task, files: Sequence[Records], spare: Iterable[str] = ()) -> list[Records]:
    """The files with their `usual_spellings`, but for those in `spare`."""
    spared = set(map(fold, spare))
    meant = usual_spellings(task, (n for n in label_spellings(files) if fold(n) not in spared))
    if not meant:
        return list(files)
    return [
        replace(
            file,
            records=[replace(r, label=meant.get(fold(r.label), r.label)) for r in file.records],
        )
        for file in files
    ]


def settle_labels(
    store: Store,
    files: Sequence[Records],
    merge: Mapping[str, str],
    may_add: bool,
    keep_similar: bool = False,
) -> Task:
    """The task with the merged spellings as aliases and, if it may, the others as new labels."""
    task = store.task
    if may_add:
        merged = set(map(fold, merge))
        rows = Counter({n: k for n, k in label_spellings(files).items() if fold(n) not in merged})
        if not keep_similar:
            _refuse_twins(twins(task, rows, merge.values()))
        names = {fold(name): name for name in (*merge.values(), *rows) if task.find(name) is None}
        added = (Label(names[key]) for key in sorted(names))
        task = replace(task, labels=(*task.labels, *added))
    return change_task(store, with_aliases(task, merge))


def brought(before: Task, after: Task) -> dict[str, Any]:
    """What an import has added to its task, as its event records it."""
    new = (name for label in after.labels for name in (label.name, *label.aliases))
    return {
        "spellings": [checksum(name) for name in new if before.find(name) is None],
        "own_choices": after.own_choices and not before.own_choices,
    }


def require_known(task: Task, files: Sequence[Records], advice: str) -> None:
    if not spelt_as_labels(task):
        return
    unknown = {name: n for name, n in label_spellings(files).items() if task.find(name) is None}
    for file in files:
        for record in file.records if unknown else ():
            if task.find(record.label) is None:
                others = f" (and {len(unknown) - 1} more)" if len(unknown) > 1 else ""
                column = f" in {file.columns.label!r}" if file.columns.answers else ""
                raise UnknownLabelsError(
                    f"{file.path}, line {record.line}: the label {quoted(record.label)}{others}"
                    f"{column} is unknown. The task's labels are: "
                    f"{listed(task.names) or 'none yet'}. {advice}. Nothing was added.",
                    unknown,
                )


def quoted(label: str) -> str:
    """A long "label" is note text in the wrong column, and is not repeated."""
    return repr(label) if len(label.split()) <= 6 else "there"


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:_LISTED]) + "…" * (len(names) > _LISTED)


def twins(task: Task, rows: Counter[str], chosen: Iterable[str] = ()) -> dict[str, str]:
    """Each new spelling that is nearly a label, or nearly a commoner spelling, with that one."""
    names = {fold(name): name for name in (*chosen, *task.names)}
    by_use = sorted(rows, key=lambda name: (-rows[name], name.endswith(".")))
    new = [name for name in by_use if task.find(name) is None]
    found = {}
    for name in new if len(new) <= MAX_LABELS else ():
        own = fold(name)
        twin = next((names[key] for key in names if _are_twins(own, key)), None)
        if twin and own not in names:
            found[name] = twin
        else:
            names[own] = name
    return found


def by_likeness(spelling: str, names: Sequence[str]) -> list[str]:
    """The names, with those that are written most like the spelling first."""
    own = fold(spelling)

    def likeness(name: str) -> tuple[bool, bool, float]:
        other = fold(name)
        initials = "".join(word[0] for word in other.split())
        return own == initials, own[:3] == other[:3], SequenceMatcher(None, own, other).ratio()

    return sorted(names, key=likeness, reverse=True)


def _refuse_twins(found: Mapping[str, str]) -> None:
    for name, twin in found.items():
        others = f" (and {len(found) - 1} more such pairs)" if len(found) > 1 else ""
        pair = f"{name}={twin}" if quoted(name) != "there" else "SPELLING=LABEL"
        raise InputError(
            f"The label {quoted(name)} is nearly the same as {quoted(twin)}{others}. If they mean "
            f'the same, pass --merge "{pair}". If not, pass --keep-similar. Nothing was added.'
        )


def _are_twins(one: str, other: str) -> bool:
    """Whether they differ only in spacing and stops, or by one slip within a word."""
    if abs(len(one) - len(other)) > 3:
        return False
    if _letters(one) == _letters(other):
        return True
    start = _shared_start(one, other)
    end = _shared_start(one[start:][::-1], other[start:][::-1])
    ours, theirs = one[start : len(one) - end], other[start : len(other) - end]
    is_slip = max(len(ours), len(theirs)) == 1 or (len(ours) == 2 and ours == theirs[::-1])
    before = re.split(r"[\W\d]", one[:start])[-1]
    word = len(before) + max(len(re.split(r"[\W\d]", name[start:])[0]) for name in (one, other))
    # A first letter is seldom a slip, and often a negation: "afebrile", "NSTEMI".
    return is_slip and (ours + theirs).isalpha() and bool(before) and word >= _SHORTEST_WORD


def _shared_start(one: str, other: str) -> int:
    shortest = min(len(one), len(other))
    return next((at for at in range(shortest) if one[at] != other[at]), shortest)


def _letters(name: str) -> str:
    """Without what cannot change the meaning. Signs can, as in "ER-", "<5" and "1.5"."""
    return re.sub(r"(?<=[^\W\d])[-/,.'’ ]+(?=\w)|\.+$", "", name)
