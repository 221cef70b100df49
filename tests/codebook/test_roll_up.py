import itertools
import random

import pytest

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.codebook.roll_up import Entry, roll_up
from robust_icl_tui.files.codebook_table import from_cells


def task_of(rule, labels="", type=""):
    cells = {"name": "a", "question": "Is there one?", "labels": labels, "type": type}
    return from_cells(cells | {"roll_up": rule}, [])[0]


def rolled(one, *notes):
    """Each note is its answer, with a `?` if unconfirmed, and then perhaps `@` and its date."""
    entries = []
    for written, _, date in (note.partition("@") for note in notes):
        answer = one.task.answer_type.parse(written.rstrip("?")) if written != "?" else None
        entries.append(Entry(answer, not written.endswith("?"), date))
    found = roll_up(one, entries)
    return found.answer and one.task.answer_type.format(found.answer), found.at, found.settled


SMOKING, NODES = "current|former|never|not stated", "N0|N1|N2|NX|not stated"


@pytest.mark.parametrize(
    ("rule", "labels", "notes", "expected"),
    [
        ("latest", SMOKING, ["current@2020", "not stated@2021"], ("current", 0, True)),
        ("latest", SMOKING, ["current@2020", "not stated?@2021"], ("current", 0, False)),
        ("latest", SMOKING, ["not stated@2020", "not stated@2021"], ("not stated", 1, True)),
        ("latest", SMOKING, ["former@2021", "current?@2020"], ("former", 0, True)),
        (
            "first",
            SMOKING,
            ["former@2021", "current@2020", "not stated@2019"],
            ("current", 1, True),
        ),
        ("majority", SMOKING, ["not stated", "not stated", "never"], ("never", 2, True)),
        ("highest", NODES, ["N1", "NX", "N0", "not stated"], ("N1", 0, True)),
        ("highest", NODES, ["N0?", "N2", "?"], ("N2", 1, True)),
        ("lowest", NODES, ["N1", "N2?"], ("N1", 0, False)),
        ("any", "absent|present", ["absent", "present"], ("present", 1, True)),
        ("any", "none|mild|severe", ["none", "mild"], ("mild", 1, True)),
        ("", "yes|no|possible", ["possible@2020", "no@2021"], ("possible", 0, True)),
        ("", "Yes|No|Unknown", ["Yes@2020", "No@2021", "Unknown@2022"], ("Yes", 0, True)),
    ],
)
def test_labels_roll_up_and_not_stated_never_beats_an_answer(rule, labels, notes, expected):
    assert rolled(task_of(rule, labels), *notes) == expected


@pytest.mark.parametrize(
    ("notes", "settled"),
    [
        (["current", "former"], False),
        (["current@2020-01-01", "former"], False),
        (["current@2020-01-01", "former@2020-01-01"], False),
        (["current@2020-01-01T09:00:00", "former@2020-01-01"], False),
        (["current@2020-01-01T09:00:00", "former@2020-01-01T10:00:00"], True),
        (["current", "current"], True),
        (["current@2020-01-01", "not stated"], True),
        (["former"], True),
    ],
)
@pytest.mark.parametrize("rule", ["latest", "first"])
def test_a_patient_is_not_reviewed_while_an_unknown_order_matters(rule, notes, settled):
    assert rolled(task_of(rule, SMOKING), *notes)[2] == settled


@pytest.mark.parametrize(
    ("rule", "type", "notes", "expected"),
    [
        ("highest", "number", ["9", "10", "not stated"], ("10", 1, True)),
        ("lowest", "number", ["9", "10?"], ("9", 0, False)),
        ("lowest", "number", ["9", "?"], (None, None, False)),
        ("", "number", ["3@2021", "4@2020", "not stated@2022"], ("3", 0, True)),
        ("lowest", "date", ["2021-03-04", "2020-12-01"], ("2020-12-01", 1, True)),
    ],
)
def test_values_roll_up(rule, type, notes, expected):
    assert rolled(task_of(rule, type=type), *notes) == expected


@pytest.mark.parametrize("rule", ["any", "latest", "first", "majority", "highest", "lowest"])
def test_nothing_that_is_unknown_could_change_a_settled_answer(rule):
    one, rng = task_of(rule, "a|b|c|not stated"), random.Random(0)
    days = ["2020-01-01", "2020-01-02", "2020-01-03"]
    settled = 0
    for _ in range(120):
        entries = [
            Entry(Answer(rng.randrange(4)), rng.random() < 0.7, rng.choice([*days, ""]))
            for _ in range(rng.randint(1, 4))
        ]
        found = roll_up(one, entries)
        assert found.settled or found.open or found.unordered
        if found.settled:
            settled += 1
            truths = [
                [
                    Entry(Answer(label), True, f"{day}T0{rng.randrange(10)}:00:00")
                    for label in ([entry.answer.label] if entry.confirmed else range(4))
                    for day in ([entry.date] if entry.date else ["2019-01-01", "2021-01-01"])
                ]
                for entry in entries
            ]
            assert {roll_up(one, truth).answer for truth in itertools.product(*truths)} == {
                found.answer
            }
    assert settled > 30
