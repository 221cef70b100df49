import pytest

from robust_icl_tui import Project
from robust_icl_tui.store import integrity
from robust_icl_tui.workflow.codebook import sheet
from robust_icl_tui.workflow.review_order import next_notes
from robust_icl_tui.workflow.reviewing import ConflictError

HEART, LUNG, GRADE = 1, 2, 3
YES, NO = 0, 1


def confirm(project, note_id, answers):
    return sheet.confirm(project.store, sheet.sheet(project.store, note_id), answers)


def test_one_undo_takes_back_what_one_key_did(study):
    study.predict()
    confirm(study, 1, {HEART: YES, LUNG: NO, GRADE: 1})
    confirm(study, 2, {LUNG: YES})
    confirm(study, 2, {HEART: NO})
    sheet.skip(study.store, 3)
    steps = [sheet.undo(study.store) for _ in range(5)]
    assert steps == [(3, [1, 2, 3]), (2, [HEART]), (2, [LUNG]), (1, [1, 2, 3]), None]
    assert study.status()["reviewed"] == 0 and integrity.faults(study.store) == []


def test_a_conflict_on_one_task_saves_none(study):
    shown = sheet.sheet(study.store, 1)
    with Project(study.path, reviewer="other", task_name="lung") as other:
        other.review("n0", "no")
    with pytest.raises(ConflictError):
        sheet.confirm(study.store, shown, {HEART: YES, LUNG: YES})
    assert study.of_task("heart").status()["reviewed"] == 0


def test_a_condition_follows_the_answer_that_it_names(study):
    grade = study.of_task("grade")
    assert confirm(study, 1, {HEART: NO, GRADE: 0}) == [HEART]
    assert (grade.note("n0").status, grade.status()["not applicable"]) == ("not applicable", 1)
    assert 1 not in next_notes(study.store, "import", 5, [GRADE])
    assert sheet.sheet(study.store, 1, [GRADE]).applying({}) == set()
    assert confirm(study, 1, {HEART: YES, GRADE: 0}) == [HEART, GRADE]
    study.of_task("heart").review("n0", "no")
    assert (grade.note("n0").label, grade.status()["reviewed"]) == (None, 0)
    study.undo()
    assert grade.note("n0").label == 0


def test_a_task_is_predicted_only_where_it_applies(study):
    study.predict()
    heart, grade = study.of_task("heart"), study.of_task("grade")
    labels = [(heart.note(f"n{n}").label, grade.note(f"n{n}").suggestion) for n in range(21)]
    assert {(one, other is None) for one, other in labels} == {(YES, False), (NO, True)}


def test_the_next_note_is_open_on_some_task_and_has_the_most_doubt(study):
    study.predict()
    confirm(study, 1, {HEART: NO, LUNG: NO})
    confirm(study, 2, {HEART: NO})
    assert next_notes(study.store, "import", 2) == [2, 3]
    rows = {id: sheet.sheet(study.store, id).rows for id in range(2, 22)}
    doubt = {id: sum(1 - r.note.confidence for r in own if r.is_open) for id, own in rows.items()}
    found = next_notes(study.store, "least-sure", 20)
    assert sorted(found) == list(doubt)
    for at, note_id in enumerate(found):  # after two notes read, every fourth is not picked
        assert at % 4 == 1 or note_id == max(found[at:], key=doubt.get)
    assert found[1::4] != sorted(found[1::4], key=doubt.get, reverse=True)


def test_a_confirmed_yes_takes_the_patients_other_notes_out_of_that_queue(study):
    def queued(task):
        return {1, 8, 15}.intersection(next_notes(study.store, "import", 30, [task]))

    confirm(study, 8, {HEART: YES, LUNG: NO})
    assert (queued(HEART), queued(LUNG)) == (set(), {1, 15})
    assert [row.is_open for row in sheet.sheet(study.store, 1).rows] == [False, True, True]
    study.undo()
    assert queued(HEART) == {1, 8, 15}
