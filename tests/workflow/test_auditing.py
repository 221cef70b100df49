import json
import re

import pytest
from click.testing import CliRunner

from robust_icl_tui import Project
from robust_icl_tui.cli.main import cli
from robust_icl_tui.codebook.task import Task
from robust_icl_tui.errors import InputError, ProjectError
from robust_icl_tui.store.notes import NoteFilter
from robust_icl_tui.workflow import explaining, reviewing
from robust_icl_tui.workflow.maintenance import erasing
from robust_icl_tui.workflow.report import write_report
from robust_icl_tui.workflow.results import results
from robust_icl_tui.workflow.set_size import auditing
from robust_icl_tui.workflow.set_size.certifying import certify
from tests import fakes


@pytest.fixture(scope="module")
def predicted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("predicted")
    path, engine = folder / "project.db", fakes.FakeEngine()
    with Project.create(path, "Which organ?", fakes.LABELS, engine=engine) as project:
        project.add_examples(fakes.examples_file(folder))
        project.add_notes(fakes.notes_file(folder, 310))
        project.add_reviews(fakes.reviews_file(folder, 10))
        project.predict()
    return path.read_bytes()


@pytest.fixture
def project(predicted, tmp_path, engine):
    """With 300 predicted notes, and 10 reviewed."""
    (tmp_path / "project.db").write_bytes(predicted)
    with Project(tmp_path / "project.db", engine=engine) as project:
        project.store.db.run("PRAGMA synchronous = OFF")
        yield project


def waiting(project):
    audit = auditing.latest(project.store)
    return project.store.notes.get(project.store.audits.sample(audit.id, unanswered=True))


def other(note):
    return fakes.LABELS[fakes.LABELS.index(fakes.truth(note.key)) - 1]


def audited(project, size=60, wrong=0):
    """Draw and answer the sample, the first `wrong` notes against their predictions."""
    auditing.audit(project.store, size=size)
    notes = waiting(project)
    for place, note in enumerate(notes):
        project.review(note.key, other(note) if place < wrong else fakes.truth(note.key))
    return notes


def tightest(project):
    outcome = certify(project.store, 0.001)
    return outcome.supported_error, outcome.supported_notes


def bound_for_all(project):
    return results(project.store).audits[0].curve[-1].bound


def having(project, status):
    notes = project.store.notes
    return notes.get(notes.matching(NoteFilter(statuses=(status,))))


def erase(project, note):
    erasing.erase(project.store, erasing.Target(note=note.key))


def test_the_file_is_blind_and_comes_back_as_the_audit(project, tmp_path):
    auditing.audit(project.store, tmp_path / "sample.csv", size=60)
    rows = fakes.read_csv(tmp_path / "sample.csv")
    assert list(rows[0]) == ["id", "text", "review_label"]
    assert len(rows) == 60 and not any(row["review_label"] for row in rows)
    project.export(tmp_path / "out.csv")
    exported = {row["id"]: row for row in fakes.read_csv(tmp_path / "out.csv")}
    for row in rows:
        assert {exported[row["id"]][key] for key in ("label", "predicted_label", "confidence")} == {
            ""
        }
        assert not explaining.votes(project.store, project.note(row["id"]))

    before = project.sources(), len(project.store.reviews.lessons())
    answers = [(row["id"], fakes.truth(row["id"])) for row in rows]
    project.add_reviews(fakes.write_csv(tmp_path / "back.csv", ("id", "review_label"), answers))
    project.predict()
    assert (project.sources(), len(project.store.reviews.lessons())) == before

    certificate = certify(project.store, 0.1).certificate
    assert (certificate.accepted, certificate.audited, certificate.unread) == (240, 60, 240)
    assert certificate.model_hash == "fake-model" and certificate.prompts
    assert project.status()["accepted"] == 240


def test_a_rerun_gives_the_same_sample_and_an_extension_keeps_the_answers(project, tmp_path):
    def ids(name, **options):
        auditing.audit(project.store, tmp_path / name, **options)
        return [row["id"] for row in fakes.read_csv(tmp_path / name)]

    first = ids("a.csv", size=30)
    assert first == ids("b.csv") != sorted(first, key=lambda key: int(key[1:]))
    project.review(first[0], "Skin")
    project.review(first[1], None)
    assert ids("c.csv", size=50)[:30] == first
    given = [row["review_label"] for row in fakes.read_csv(tmp_path / "c.csv")]
    assert given[:3] == ["Skin", "cannot tell", ""]
    assert project.add_reviews(tmp_path / "c.csv").added == 0
    with pytest.raises(InputError, match="cannot shrink"):
        ids("d.csv", size=10)


def test_the_plan_can_grow_only_before_the_first_answer(project):
    auditing.audit(project.store, size=20)
    audited(project, 40)
    drawn = auditing.audit(project.store, size=55)
    assert auditing.latest(project.store).plan["size"] == 40
    assert "The next is 60" in drawn.remarks[0]


def test_a_file_that_cannot_be_written_freezes_nothing(project, tmp_path):
    with pytest.raises(InputError):
        auditing.audit(project.store, tmp_path / "sample.docx")
    assert auditing.latest(project.store) is None


def test_pending_notes_are_left_out_and_counted(project, tmp_path):
    project.add_notes(fakes.notes_file(tmp_path, 317))
    drawn = auditing.audit(project.store, max_error=0.1)
    assert drawn.notes == 300
    assert drawn.remarks[0].startswith("7 notes") and "at least 55" in drawn.remarks[1]


def test_nothing_to_audit_or_certify(empty):
    with pytest.raises(ProjectError, match="predict"):
        auditing.audit(empty.store)
    for verb in (lambda store: certify(store, 0.1), auditing.withdraw):
        with pytest.raises(ProjectError, match="no audit"):
            verb(empty.store)


def test_the_last_reviews_reach_the_predictions_before_they_freeze(project):
    project.review("n20", fakes.truth("n20"))
    assert len(project.store.predictions.behind(project.store.log.revision())) == 299
    before = project.note("n30").probabilities
    project.audit(project.path.with_name("sample.csv"), size=1)
    assert project.note("n30").probabilities != before


def test_no_note_can_be_skipped(project):
    auditing.audit(project.store, size=60)
    for note in waiting(project)[:-1]:
        project.review(note.key, fakes.truth(note.key))
    outcome = certify(project.store, 0.9)
    assert (outcome.certificate, outcome.unanswered) == (None, 1)
    assert results(project.store).audits[0].blind is None
    project.review(waiting(project)[0].key, None)
    assert results(project.store).audits[0].blind.accuracy.value == 59 / 60
    assert certify(project.store, 0.9).certificate.audit_errors == 1


def test_a_refusal_says_what_would_do(project):
    audited(project, 20)
    outcome = certify(project.store, 0.15)
    assert outcome.certificate is None and project.status()["accepted"] == 0
    assert certify(project.store, outcome.supported_error - 0.002).certificate is None
    assert certify(project.store, outcome.supported_error).certificate
    assert certify(project.store, 0.15).standing == project.status()["accepted"] > 0
    audited(project, 20 + outcome.more_notes)
    assert certify(project.store, 0.15).certificate


def test_second_thoughts_never_improve_the_bound(project):
    notes = audited(project, wrong=2)
    before = bound_for_all(project)
    project.review(notes[0].key, fakes.truth(notes[0].key))
    assert bound_for_all(project) == before
    assert results(project.store).audits[0].blind.accuracy.value == 58 / 60
    project.review(notes[5].key, other(notes[5]))
    assert bound_for_all(project) > before
    project.undo()
    assert bound_for_all(project) == before


def test_reviews_outside_the_sample_never_improve_the_bound(project):
    audited(project)
    before = bound_for_all(project)
    for note in having(project, "predicted")[:10]:
        project.review(note.key, other(note))
    assert bound_for_all(project) == before
    for note in having(project, "predicted")[:60]:
        project.review(note.key, fakes.truth(note.key))
    assert certify(project.store, 0.5).certificate.accepted == 170
    assert bound_for_all(project) == before  # the ten errors that left make up for the sixty


def test_a_slip_can_be_taken_back_until_predictions_leave_the_app(project, tmp_path):
    auditing.audit(project.store, size=60)
    note = waiting(project)[0]
    auditing.answer(project.store, note, None)
    with pytest.raises(ProjectError, match="no longer waiting"):
        auditing.answer(project.store, note, 0)
    auditing.take_back(project.store, note.id)
    assert project.note(note.key).hidden
    audited(project)
    assert results(project.store).audits[0].blind.accuracy.value == 1
    project.export(tmp_path / "out.csv")
    with pytest.raises(ProjectError, match="may have been seen"):
        auditing.take_back(project.store, note.id)


def test_a_visible_review_that_the_sample_reaches_is_not_blind(project):
    audited(project, 20)
    order = project.store.audits.frozen(auditing.latest(project.store).id)
    [seen] = project.store.notes.get([order[25].note_id])
    project.review(seen.key, other(seen))
    auditing.audit(project.store, size=60)
    project.undo()
    audited(project, 60)
    assert certify(project.store, 0.9).certificate.audit_errors == 1
    assert results(project.store).audits[0].blind.notes == 25


def test_an_answer_to_a_suggestion_still_on_screen_is_not_blind(project):
    seen = {note.id: note for note in having(project, "predicted")}
    auditing.audit(project.store, size=20)
    note = seen[waiting(project)[15].id]
    reviewing.review(project.store, note, note.suggestion)
    audited(project, 20)
    assert results(project.store).audits[0].blind.notes == 15


def test_erasing_never_improves_the_bound(project):
    notes = audited(project, wrong=1)
    before = tightest(project)
    erase(project, notes[0])
    erase(project, notes[1])
    assert tightest(project) == before
    assert results(project.store).audits[0].blind.notes == 58
    auditing.audit(project.store, size=70)
    erase(project, waiting(project)[0])
    audited(project, 70)
    assert certify(project.store, 0.9).certificate.audit_errors == 2


def test_a_floor_can_refuse_what_the_bound_allows(project):
    audited(project, 150)
    refused = certify(project.store, 0.1, protect={"skin": 0.99})
    assert refused.certificate is None
    floors = refused.supported_floors
    assert certify(project.store, 0.1, protect=floors).certificate.floors == floors
    with pytest.raises(InputError, match="no label"):
        certify(project.store, 0.1, protect={"Liver": 0.5})
    with pytest.raises(InputError, match="between 0 and 1"):
        certify(project.store, 5)


def test_new_notes_and_reviews_leave_a_certificate_and_get_their_own(project, tmp_path):
    audited(project)
    certify(project.store, 0.1)
    accepted = having(project, "accepted")
    project.review(accepted[0].key, other(accepted[0]))
    project.add_notes(fakes.notes_file(tmp_path, 410))
    project.predict()
    assert having(project, "accepted") == accepted[1:]
    assert auditing.outdated(project.store) == 0
    assert all(int(note.key[1:]) >= 310 for note in audited(project, 40))
    assert certify(project.store, 0.2).certificate.accepted == 60
    found = results(project.store)
    assert [one.still_accepted for one in found.audits] == [60, 239]
    assert found.prevalence_notes == 410
    assert all(one.corrected.low <= 1 / 3 <= one.corrected.high for one in found.prevalence)


def test_outdated_predictions_stand_until_the_audit_is_withdrawn(project):
    audited(project)
    certify(project.store, 0.1)
    assert project.predict(shots=3).predicted == 0
    assert auditing.outdated(project.store) == project.status()["accepted"] == 240
    assert auditing.withdraw(project.store) == 300
    assert len(project.store.reviews.lessons()) == 70
    assert project.predict().predicted == 240
    assert project.status()["accepted"] == 0


def test_auditing_the_same_notes_again_is_judged_more_strictly(project):
    fresh = auditing.prospect(project.store, 0.1)
    auditing.audit(project.store, size=5)
    auditing.withdraw(project.store)
    assert auditing.prospect(project.store, 0.1).least == fresh.least
    audited(project, 5)
    auditing.withdraw(project.store)
    again = auditing.prospect(project.store, 0.1)
    assert again.attempt == 2 and again.least > 1.3 * fresh.least


def test_notes_with_their_own_choices(tmp_path, engine):
    rows = [(f"n{n}", fakes.sentence(n % 3, n), json.dumps(fakes.LABELS)) for n in range(30)]
    path = fakes.write_csv(tmp_path / "notes.csv", ("id", "text", "choices"), rows)
    task = Task("Which?", own_choices=True)
    with Project.create(tmp_path / "own.db", task=task, engine=engine) as project:
        project.add_notes(path)
        project.predict(strategy="zero-shot")
        audited(project, 20)
        auditing.audit(project.store, tmp_path / "sample.csv")
        assert fakes.read_csv(tmp_path / "sample.csv")[0]["choices"].startswith("A. Heart\nB. Lung")
        assert project.add_reviews(tmp_path / "sample.csv").duplicates == 20
        assert certify(project.store, 0.8).certificate
        write_report(project.store, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "Accuracy" in page and "Confusion" not in page


def test_the_report_is_closed_and_keeps_blind_figures_apart(project, tmp_path):
    for note in having(project, "predicted")[:4]:
        reviewing.review(project.store, note, None)
    audited(project, wrong=3)
    certify(project.store, 0.25)
    project.change_task(Task("<script>alert(1)</script> {{ 7 * 7 }}", project.task.labels))
    write_report(project.store, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "&lt;script&gt;alert(1)&lt;/script&gt; {{ 7 * 7 }}" in page
    assert not re.search(r"<script|href|src=|https?:|url\(|\(visit \d", page)
    blind, visible = page.split("Agreement with visible suggestions")
    assert "<b>95.0%</b>" in blind and "<b>0.0%</b>" in visible
    assert "It is per note" in page and "this reviewer" in page
    with pytest.raises(InputError, match="exists"):
        write_report(project.store, tmp_path / "report.html")


@pytest.mark.parametrize("stage", ["empty", "no audit", "unanswered", "all read"])
def test_the_report_at_every_stage(stage, request, tmp_path):
    project = request.getfixturevalue("empty" if stage == "empty" else "project")
    if stage == "unanswered":
        auditing.audit(project.store)
    elif stage == "all read":
        audited(project, 1000)
        assert certify(project.store, 0.5).certificate is None
    write_report(project.store, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert ("No blind audit was completed" in page) == (stage != "all read")


def test_the_commands(project, tmp_path):
    def run(*words):
        words = ("--project", project.path, *words)
        return CliRunner().invoke(cli, [*map(str, words)], env={"ROBUST_ICL_DEBUG": "1"})

    assert "60 of the 300" in run("audit", tmp_path / "sample.xlsx", "--size", 60).stdout
    assert run("audit", tmp_path / "sample.xlsx").exit_code == 1
    assert run("certify", "--max-error", "10%").exit_code == 3
    audited(project)
    refused = run("certify", "--max-error", 0.05, "--json")
    assert (refused.exit_code, json.loads(refused.stdout)["accepted"]) == (3, 0)
    for wrong in (["5"], ["nan"], ["0.1", "--protect", "Skin"], ["0.1", "--protect", "Skin=2"]):
        assert run("certify", "--max-error", *wrong).exit_code == 2
    issued = run("certify", "--max-error", "10%", "--protect", "Skin=0.5", "--json")
    assert json.loads(issued.stdout)["certificate"]["floors"] == {"Skin": 0.5}
    assert run("report", tmp_path / "report.html").exit_code == 0
    assert "240 accepted" in run("withdraw").stderr
    assert project.status()["accepted"] == 240
    assert run("withdraw", "--yes").exit_code == project.status()["accepted"] == 0
