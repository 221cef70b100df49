import json

import pytest
from click.testing import CliRunner

from robust_icl_tui import Project, Task
from robust_icl_tui.cli.main import cli
from robust_icl_tui.errors import InputError, ProjectError
from robust_icl_tui.workflow import reviewing
from robust_icl_tui.workflow.audit.outcome import read_outcome
from robust_icl_tui.workflow.audit.survey import read_survey
from robust_icl_tui.workflow.recommending import ModelWork
from tests import fakes
from tests.finish.conftest import HEART, SKIN, TRUTHS, wrong


def test_a_sample_of_a_set_size_supports_a_claim_about_the_whole_table(study, project):
    with pytest.raises(ProjectError, match="no audit"):
        project.certify(0.1)
    assert project.audit(study.file, size=40).written == 40
    sample = study.keys
    assert all(project.note(key).hidden for key in sample)
    study.answer(sample[:39])
    assert project.certify(0.3).as_json()["unanswered"] == 1
    project.audit(study.file)
    assert study.keys == sample
    assert [row["review_label"] for row in fakes.read_csv(study.file)][38:] == [
        fakes.truth(sample[38]),
        "",
    ]
    study.answer()
    refused = project.certify(0.04).as_json()
    assert not refused["certificate"] and not project.status()["accepted"]
    assert refused["more_notes"] and 0.04 < refused["supported_error"] < 0.15
    assert not project.certify(refused["supported_error"], confidence=0.999).certificate
    issued = project.certify(refused["supported_error"]).certificate
    assert "of the 150 notes have a wrong label" in issued.claim and issued.model is None
    assert issued.accepted == project.status()["accepted"] == 110

    with pytest.raises(InputError, match="cannot shrink"):
        project.audit(study.file, size=30)
    project.audit(study.file, size=40 + refused["more_notes"])
    assert study.keys[:40] == sample and project.status()["accepted"]
    assert "still stands" in str(project.certify(0.04))
    study.answer()
    assert project.certify(0.04).certificate


def test_one_sample_serves_all_tasks_and_all_are_withdrawn(codebook_project, tmp_path):
    project = codebook_project([HEART, SKIN], TRUTHS)
    project.audit(tmp_path / "a.csv", size=40)
    rows = fakes.read_csv(tmp_path / "a.csv")
    assert len(rows) == 40 and list(rows[0])[2:] == ["review_heart", "review_skin"]
    liar = TRUTHS | {"skin": lambda n: "yes" if n % 2 else "no"}
    codebook_project.read(project, liar, [row["id"] for row in rows])
    outcome = project.certify(0.15)
    assert [bool(one.certificate) for one in outcome.tasks] == [True, False]
    assert not outcome.certificate and outcome.as_json()["accepted"] == 80
    assert project.withdraw() == 120 and not project.has_goal()
    assert not any(one.store.audits.in_force() for one in project.each_task())


def test_a_goal_goes_on_with_the_same_sample_and_risk(study, project):
    project.audit(study.file, size=45)
    study.answer()
    [outcome] = study.to_end(max_error=0.1).tasks
    assert outcome.progress.attempt == 1 and outcome.flow.drawn >= 45


def test_a_sheet_that_left_counts_as_a_try(study, project):
    project.audit(study.file, size=20)
    project.withdraw()
    study.answer(truth=wrong)
    step = project.audit(study.file, size=20)
    assert step.tasks[0].progress.attempt == 2 and "more strictly" in step.remarks[-1]


def test_a_sample_that_nobody_saw_costs_nothing(study, project):
    study.to_audit(max_error=0.1)
    project.withdraw()
    project.start_audit(use_model=False)
    assert "costs nothing" in project.describe_withdrawal()
    project.withdraw()
    assert project.store.audits.next_attempt() == 2


def test_a_note_that_the_model_failed_on_is_given_no_label(study, project, tmp_path):
    extra = fakes.write_csv(tmp_path / "x.csv", ("id", "text"), [("x", fakes.UNSCORABLE)])
    project.add_notes(extra)
    project.configure(strategy="zero-shot")
    step = project.audit(study.file, size=20)
    assert (project.note("x").status, project.note("x").label) == ("failed", None)
    assert "does not stand for 1 note" in step.tasks[0].warnings[-1]


def test_notes_read_by_choice_join_a_later_sample_at_its_rate(study, project):
    project.audit(study.file, size=10)
    study.answer()
    picked = [f"n{n}" for n in range(150) if project.note(f"n{n}").status == "predicted"][:70]
    study.answer(picked)
    project.audit(study.file, size=45)
    study.answer()
    surveyed = read_survey(project.store)
    assert read_outcome(project.store).flow.drawn == 45
    assert 25 < surveyed.in_sample.sum() - 45 < 45  # half of those 70, as of the other 70
    assert surveyed.weights.sum() == pytest.approx(150)


def test_the_commands_keep_their_exit_codes_and_keys(study, project, monkeypatch, engine):
    monkeypatch.setattr("robust_icl_tui.workflow.models.start_embedder", lambda *_: engine)

    def run(*words):
        return CliRunner().invoke(cli, ["--project", str(project.path), *map(str, words)])

    assert "sample of 40 notes" in run("audit", study.file, "--size", 40, "--no-model").stdout
    assert run("certify", "--max-error", "20%").exit_code == 3
    study.answer()
    printed = json.loads(run("certify", "--max-error", "20%", "--json").stdout)
    assert (printed["accepted"], printed["certificate"]["audited"]) == (110, 40)
    assert "--find" in run("certify", "--max-error", "20%", "--protect", "Skin=0.8").stderr
    assert "--yes" in run("withdraw").stderr and project.status()["accepted"]
    assert run("withdraw", "--yes").exit_code == 0 and not project.status()["accepted"]


def test_a_bound_that_one_label_would_pass_is_never_offered_alone(tmp_path, engine):
    rows = [(f"n{n}", fakes.sentence(0, n)) for n in range(200)]
    with Project.create(tmp_path / "p.db", "Effusion?", ("no", "yes"), engine=engine) as project:
        project.add_notes(fakes.write_csv(tmp_path / "notes.csv", ("id", "text"), rows))
        project.configure(strategy="zero-shot")
        step = project.audit(tmp_path / "a.csv", size=100, max_error=0.1)
        assert "Always answering “no” would pass a bound of 10%" in step.remarks[-1]
        keys = [row["id"] for row in fakes.read_csv(tmp_path / "a.csv")]
        answers = zip(keys, ["yes"] * 2 + ["no"] * 98, strict=True)
        project.add_reviews(fakes.write_csv(tmp_path / "b.csv", ("id", "review_label"), answers))
        for said in (str(project.certify(0.1)), " ".join(project.claims()), project.methods()):
            assert "“no” every time would also pass this bound. The sensitivity for “yes”" in said


def test_answers_given_beside_the_prediction_are_not_called_blind(study, project):
    project.audit(study.file, size=40)
    for place, key in enumerate(study.keys):
        answer = project.task.answer_type.parse(fakes.truth(key))
        with project.store.write():
            shown = answer if place < 5 else None
            reviewing.record(project.store, project.note(key), answer, "imported", shown)
    assert "in view for 5 answers" in str(project.certify(0.2))
    assert "not blind" in project.methods() and "hidden" not in project.methods()


def test_outdated_predictions_stand_until_the_audit_is_withdrawn(study, project):
    project.predict(shots=2, committee=1)
    project.audit(study.file, size=40)
    study.answer()
    project.certify(0.2)
    assert project.predict(shots=3).predicted == 0
    assert project.count_outdated() == project.status()["accepted"] == 110
    assert project.withdraw() == 150
    assert project.predict().predicted == 110 and not project.status()["accepted"]


def test_notes_with_their_own_choices(tmp_path, engine):
    rows = [(f"n{n}", fakes.sentence(n % 3, n), json.dumps(fakes.LABELS)) for n in range(30)]
    path = fakes.write_csv(tmp_path / "notes.csv", ("id", "text", "choices"), rows)
    task, sheet = Task("Which?", own_choices=True), tmp_path / "sample.csv"
    with Project.create(tmp_path / "own.db", task=task, engine=engine) as project:
        project.add_notes(path)
        project.predict(strategy="zero-shot")
        project.audit(sheet, size=20)
        for row in fakes.read_csv(sheet):
            assert row["choices"].startswith("A. Heart\nB. Lung")
            project.review(row["id"], fakes.truth(row["id"]))
        project.audit(sheet)
        assert project.add_reviews(sheet).duplicates == 20
        assert project.certify(0.3).certificate and "accuracy" in project.methods()
        project.report(tmp_path / "report.html")


@pytest.mark.parametrize("agrees", [True, False])
def test_the_model_reads_before_the_freeze_if_the_user_will_wait(
    study, project, monkeypatch, agrees
):
    asked = []
    project.configure(early_stop=False, committee=1)
    monkeypatch.setattr(Project, "model_work", lambda _: ModelWork(150, 600))
    project.audit(study.file, size=10, use_model=lambda work: asked.append(str(work)) or agrees)
    assert asked == ["about 10 minutes for 150 notes"]
    assert bool(project.store.audits.in_force().origin["voted"]) == agrees
