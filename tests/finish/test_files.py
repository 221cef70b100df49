import pytest

from robust_icl_tui.errors import InputError
from robust_icl_tui.method.audit.goal import risk_of
from robust_icl_tui.workflow.audit.outcome import read_outcome
from tests import fakes
from tests.finish.conftest import wrong


def test_an_error_bound_is_reached_by_reviews_and_then_a_blind_sample(study, project):
    step = study.ask(max_error=0.1, size=7)
    assert (step.written, step.is_audit) == (7, False)
    assert [list(row.values())[2:] for row in fakes.read_csv(study.file)] == [[""]] * 7
    study.to_audit()
    sample = study.keys
    assert all(project.note(key).hidden and project.note(key).suggestion is None for key in sample)
    assert study.ask().is_audit and study.keys == sample
    [outcome] = study.to_end().tasks
    assert outcome.claim == "With 95% confidence, at most 10% of the 150 notes have a wrong label."
    assert not outcome.warnings
    flow, status = outcome.flow, project.status()
    assert status["accepted"] == flow.unread > 50
    assert status["reviewed"] == flow.ranked + flow.drawn == 150 - flow.unread
    assert outcome.accuracy.low > 0.9
    said = " ".join(entry.what for entry in project.history())
    assert "Set the goal: 10% error" in said and "Reached the goal of 10% error" in said


def test_under_a_sensitivity_only_a_person_gives_the_label(study):
    [outcome] = study.to_end(find="skin", sensitivity=0.8).tasks
    assert "at least 80% of the notes that are “Skin” were found: 50 among 150" in outcome.claim
    assert set(study.having("accepted").values()) == {"Heart", "Lung"}
    assert outcome.labels[2].sensitivity.value == 1


def test_the_claim_comes_with_the_answer_that_supports_it_and_skipped_rows_do_not_count(study):
    study.to_audit(max_error=0.25)
    first, *others = study.keys
    study.answer(others)
    assert not study.ask().done and study.keys == [first]
    study.answer()
    assert study.ask().done


def test_a_failed_audit_leads_back_to_reviews_and_a_stricter_one(study, project):
    study.to_audit(max_error=0.1)
    study.answer(truth=wrong)
    step = study.ask()
    assert not step.is_audit and "given up" in step.remarks[0]
    assert len(project.store.reviews.lessons()) == project.status()["reviewed"]
    study.to_audit()
    assert project.store.audits.in_force().plan["risk"] == risk_of(2)


def test_corrections_withdraw_the_claim_and_undo_restores_it(study, project):
    study.to_end(max_error=0.1)
    accepted = study.having("accepted")
    for key in accepted:
        project.review(key, wrong(key))
        if not project.status()["accepted"]:
            break
    assert project.status()["predicted"] >= len(accepted) - 16
    assert "claim is withdrawn" in project.news()[0]
    assert not project.news() and not read_outcome(project.store).claim
    project.undo()
    assert project.status()["accepted"] and read_outcome(project.store).claim


def test_erasing_an_audits_errors_does_not_help(study, project):
    study.to_audit(max_error=0.2)
    errors = study.keys[:3]
    study.answer(truth=lambda key: wrong(key) if key in errors else fakes.truth(key))
    before = read_outcome(project.store).progress.sample.most_misses
    for key in errors:
        project.erase(note=key)
    assert read_outcome(project.store).progress.sample.most_misses >= before


def test_a_changed_answer_counts_against_the_claim_and_never_for_it(study, project):
    study.to_audit(max_error=0.2)
    slip = study.keys[0]
    study.answer(truth=lambda key: wrong(key) if key == slip else fakes.truth(key))
    project.review(slip, fakes.truth(slip))
    assert read_outcome(project.store).flow.drawn_misses == 1


def test_new_notes_withdraw_the_claim_until_they_are_read(study, project, tmp_path):
    study.to_end(max_error=0.1)
    project.add_notes(fakes.notes_file(tmp_path, 153))
    assert "does not cover 3 new or changed notes" in project.news()[0]
    assert not project.status()["accepted"]
    study.ask()
    assert sorted(study.keys) == ["n150", "n151", "n152"]
    assert "of the 153 notes" in study.to_end().tasks[0].claim


def test_another_level_keeps_the_audit_and_another_kind_of_goal_ends_it(study, project):
    study.to_end(max_error=0.2)
    assert "at most 30%" in study.ask(max_error=0.3).tasks[0].claim
    step = study.ask(max_error=0.08)
    assert step.is_audit and "stricter" in step.remarks[0] and not project.status()["accepted"]
    assert step.tasks[0].progress.attempt == 1
    step = study.ask(find="Skin")
    assert "The audit ends" in step.remarks[0] and step.tasks[0].progress.attempt == 2


def test_a_sheet_is_replaced_only_once_its_answers_are_imported(study, project):
    study.ask(max_error=0.1)
    rows = [(row["id"], row["text"], fakes.truth(row["id"])) for row in fakes.read_csv(study.file)]
    header = ("id", "text", "review_label")
    fakes.write_csv(study.file, header, [*rows[:-1], (*rows[-1][:2], "Hart")])
    with pytest.raises(InputError, match="Hart"):
        project.add_reviews(study.file)
    typed = study.file.read_bytes()
    for write in (project.finish, project.audit):
        with pytest.raises(InputError, match="answers that the project does not have"):
            write(study.file, force=True)
    assert study.file.read_bytes() == typed
    project.add_reviews(fakes.write_csv(study.file, header, rows))
    assert study.ask().written and not set(study.keys) & {row[0] for row in rows}


def test_a_sheet_that_cannot_be_written_leaves_the_goal_and_the_audit(study, project, monkeypatch):
    def full(*_, **__):
        raise InputError("The disk is full.")

    study.to_audit(max_error=0.1)
    before = project.claims(), project.store.audits.in_force()
    monkeypatch.setattr("robust_icl_tui.workflow.exports.saving.save_sheet", full)
    with pytest.raises(InputError, match="disk"):
        study.ask(find="Skin")
    assert (project.claims(), project.store.audits.in_force()) == before


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        ({}, "State a goal"),
        ({"max_error": 5}, "between 0 and 1"),
        ({"find": "Liver"}, "no label 'Liver'"),
        ({"sensitivity": 0.9}, "needs the label"),
        ({"max_error": 0.1, "find": "Skin"}, "one goal"),
        ({"max_error": 0.1, "budget": 50}, "one goal"),
        ({"budget": 0.5}, "whole number"),
        ({"max_error": 0.1, "size": 0}, "1 or more"),
    ],
)
def test_a_bad_goal_is_refused_and_nothing_is_written(empty, tmp_path, goal, words):
    empty.add_notes(fakes.notes_file(tmp_path, 3))
    with pytest.raises(InputError, match=words):
        empty.finish(tmp_path / "next.csv", **goal)
    assert not read_outcome(empty.store) and not (tmp_path / "next.csv").exists()
