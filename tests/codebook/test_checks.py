import numpy as np
import pytest

from robust_icl_tui import Project
from robust_icl_tui.codebook import named_task
from robust_icl_tui.codebook.answers import Answer, Candidate
from robust_icl_tui.codebook.checks import Checker, broken
from robust_icl_tui.errors import InputError
from robust_icl_tui.store.predictions import Suggestion
from tests import fakes

BOOK = """\
name,question,type,labels,unit,check
examined,How many nodes were examined?,number,,nodes,
involved,How many involved?,number,,nodes,involved <= examined; spread = no -> involved = 0
spread,Is there any spread?,,yes|no|not stated,,if spread = yes then involved > 0
stage,Which stage?,,T1|T2|T3,,
dose,On what date was it given?,date,,,
onset,When did it begin?,date,,,onset ≥ dose
size,How large is it?,number,,mm,if stage >= T2 and spread = no then size > 2 cm
"""


@pytest.fixture
def form(tmp_path, engine):
    (tmp_path / "book.csv").write_text(BOOK, encoding="utf-8")
    with Project.create(
        tmp_path / "p.db", codebook=tmp_path / "book.csv", engine=engine
    ) as project:
        project.store.db.run("PRAGMA synchronous = OFF")
        project.add_notes(fakes.notes_file(tmp_path, 2))
        yield project


def answers(project, **written):
    tasks = {one.name: one for one in project.codebook}
    return {tasks[k].id: tasks[k].task.answer_type.parse(one) for k, one in written.items()}


def suggest(project, name, *offers):
    """Stores a prediction of n0, from pairs of an answer and its probability."""
    task = project.of_task(name)
    kind = task.task.answer_type
    found = [Candidate(kind.parse(written), chance) for written, chance in offers]
    chances = np.zeros(len(task.task.labels))
    for one in found:
        chances[one.answer.label] += one.probability
    made = Suggestion(found[0].answer.label, chances, candidates=found * kind.takes_value)
    task.store.predictions.put_unvoted(0, {task.note("n0").id: made}, final=True)


def shown(project, *names):
    tasks = map(project.of_task, names)
    return [one.task.answer_type.format(one.note("n0").answer) for one in tasks]


def test_answers_break_only_the_checks_that_they_surely_break(form):
    for written, expected in [
        ({"examined": "9", "involved": "10"}, ["involved <= examined"]),
        ({"examined": "10", "involved": "9"}, []),
        ({"examined": "not stated", "involved": "9"}, []),
        ({"spread": "yes", "involved": "0"}, ["if spread = yes then involved > 0"]),
        ({"spread": "no", "involved": "2"}, ["if spread = no then involved = 0"]),
        ({"spread": "no", "involved": "not stated"}, []),
        ({"spread": "not stated", "involved": "2"}, []),
        ({"dose": "2021-03-04", "onset": "2021-03"}, []),
        ({"dose": "2021-03-04", "onset": "2021-02"}, ["onset >= dose"]),
        ({"stage": "T1", "spread": "no", "size": "20"}, []),
        ({"stage": "T3", "spread": "no", "size": "21"}, []),
        ({"stage": "T3", "spread": "no", "size": "20"}, [BOOK.rpartition(",")[2].strip()]),
    ]:
        assert list(map(str, broken(form.codebook, answers(form, **written)))) == expected


def test_suggestions_respect_the_checks_and_follow_reviews_and_undo(form, tmp_path):
    suggest(form, "examined", ("2", 0.5), ("14", 0.4))
    suggest(form, "involved", ("3", 0.9), ("0", 0.05))
    suggest(form, "spread", ("no", 0.6), ("yes", 0.39))
    names = "examined", "involved", "spread"
    assert shown(form, *names) == ["14", "3", "yes"]
    form.export(tmp_path / "out.csv")
    row = fakes.read_csv(tmp_path / "out.csv")[0]
    assert [row[name] for name in (*names, "examined_confidence")] == ["14", "3", "yes", "0.4"]

    form.of_task("spread").review("n0", "no")
    assert shown(form, *names) == ["2", "0", "no"]
    form.undo()
    assert shown(form, *names) == ["14", "3", "yes"]
    suggest(form, "examined", ("5", 0.5), ("14", 0.4))
    assert shown(form, *names) == ["5", "3", "yes"]
    form.of_task("involved").edit_task(check="")
    assert shown(form, *names) == ["5", "3", "no"]


def test_reviews_that_break_a_check_stand_and_are_listed(form):
    form.of_task("examined").review("n1", "2")
    form.of_task("involved").review("n1", "3")
    form.of_task("examined").edit_task(rename="taken")
    [(note_id, [check])] = form.broken_checks().items()
    assert (note_id, str(check)) == (form.note("n1").id, "involved <= taken")
    form.retire("taken")
    assert form.broken_checks() == {}


def test_a_check_that_no_offer_can_meet_leaves_the_others_in_force(form):
    fixed = answers(form, dose="2021-03-04", onset="2020-01-01", examined="2")
    [involved] = answers(form, involved="0")
    offers = [(Answer(0, "3"), 0.9), (Answer(0, "1"), 0.1)]
    assert Checker(form.codebook).respecting(fixed, {involved: offers}) == {
        involved: Answer(0, "1")
    }


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ("involved <= exmined", "'exmined' cannot be compared"),
        ("nothing > 1", "no task 'nothing'"),
        ("involved <= size", "differ in their type, unit"),
        ("onset > examined", "differ in their type"),
        ("stage = T9", "has no label 'T9'"),
        ("onset > 2021", "more than one day"),
        ("involved <=", "is not a test"),
    ],
)
def test_a_check_that_cannot_be_read_is_refused(form, check, cause):
    with pytest.raises(InputError, match=cause):
        form.of_task("stage").edit_task(check=check)


@pytest.mark.parametrize(
    ("condition", "passing", "failing"),
    [
        ("size > 2 cm", ["20.5", "100"], ["20", "3", "not stated"]),
        ("size >= 5 and size < 10", ["5", "9.9"], ["4", "10"]),
        ("size = 0", ["0"], ["1"]),
        ("size != 0", ["1"], ["0", "not stated"]),
        ("size = not stated", ["not stated"], ["1"]),
        (
            "dose >= 2021-03-04",
            ["2021-03-04", "2021-03", "2021"],
            ["2021-03-03", "2021-02", "2020"],
        ),
        ("dose < 2021-03-01", ["2021-02", "2021"], ["2021-03", "2021-03-01"]),
        ("dose > 2021-02-28", ["2021-03"], ["2021-02"]),
        ("stage > T1", ["T2", "T3"], ["T1"]),
        ("spread != no", ["yes", "not stated"], ["no"]),
    ],
)
def test_a_condition_may_test_a_value(form, condition, passing, failing):
    child, parent = form.of_task("examined"), form.of_task(condition.split()[0])
    child.edit_task(only_if=condition)
    assert child.note("n0").status == "pending"
    for written in (*passing, *failing):
        parent.review("n0", written)
        applying = named_task.applying(form.codebook, answers(form, **{parent.task_name: written}))
        assert (child.note("n0").status == "pending") == (written in passing), written
        assert (child.named_task.id in applying) == (written in passing), written
