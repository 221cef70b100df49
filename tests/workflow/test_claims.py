"""No claim is stronger than its evidence."""

import html
import json
import re
from dataclasses import replace

import pytest
from click.testing import CliRunner
from scipy.stats import hypergeom

from robust_icl_tui import Project
from robust_icl_tui.cli import common
from robust_icl_tui.cli.main import cli
from robust_icl_tui.codebook.task import Label
from robust_icl_tui.method.audit.certificate import chance_of
from robust_icl_tui.workflow import reviewing
from robust_icl_tui.workflow.results import results
from robust_icl_tui.workflow.set_size import auditing, majority, rejudging
from robust_icl_tui.workflow.set_size.certifying import in_force
from tests import fakes
from tests.workflow.test_auditing import (  # noqa: F401
    audited,
    erase,
    having,
    other,
    predicted,
    project,
    waiting,
)

# ruff: noqa: F811


def run(project, *words, typed=None):
    words = [*map(str, ("--project", project.path, *words))]
    return CliRunner().invoke(cli, words, input=typed, env={"ROBUST_ICL_DEBUG": "1"})


def report(project):
    path = project.path.with_name("report.html")
    project.report(path, force=True)
    page = path.read_text("utf-8").split("</style>")[1]
    return " ".join(html.unescape(re.sub("<[^>]+>", "", page)).split())


def corrections(project, notes):
    rows = [(note.key, other(note)) for note in notes]
    return fakes.write_csv(project.path.with_name("back.csv"), ("id", "review_label"), rows)


def accepted(project):
    return project.status()["accepted"]


@pytest.fixture
def sample(project):
    """Of 60 notes, behind a certificate of 240 at 10%."""
    notes = audited(project)
    assert project.certify(0.1).certificate.accepted == 240
    return notes


def test_correcting_half_of_the_audit_ends_the_claim_and_the_figures_follow(project, sample):
    done = run(project, "add-reviews", corrections(project, sample[:30]))
    assert "has lapsed" in done.stderr and "30 errors" in done.stderr
    assert accepted(project) == 0 and project.status()["predicted"] == 240
    page = report(project)
    assert "Accuracy was 50.0%" in page and "has lapsed" in page and "at most 10%" not in page
    assert "30 later corrections" in page
    assert project.certify(0.1).certificate is None
    assert run(project, "status").stderr.count("has lapsed") == 1
    assert any("lapsed" in entry.what for entry in project.history())


def test_a_slip_lapses_a_certificate_and_its_undo_restores_it(project, sample):
    issued = auditing.latest(project.store).certificate
    for note in sample[:3]:
        project.review(note.key, other(note))
    assert accepted(project) == 0
    assert len(rejudging.news(project.store)) == 1 and not rejudging.news(project.store)
    for _ in range(3):
        project.undo()
    assert accepted(project) == 240
    assert auditing.latest(project.store).certificate == issued
    assert "lapsed" not in report(project)


def test_a_certificate_with_room_stands_with_new_figures(project):
    notes = audited(project)
    before = project.certify(0.25).certificate
    project.review(notes[0].key, other(notes[0]))
    [after] = in_force(project.store)
    assert (accepted(project), after.audit_errors) == (240, 1)
    assert before.error_bound < after.error_bound <= 0.25


def test_more_wrong_accepted_labels_than_it_allows_disprove_it_even_if_erased(project, sample):
    notes = having(project, "accepted")
    project.add_reviews(corrections(project, notes[:24]))
    assert accepted(project) == 216
    erase(project, notes[0])
    project.review(notes[24].key, other(notes[24]))
    assert accepted(project) == 0
    assert "25 of its labels turned out wrong" in report(project)
    assert project.certify(0.5).certificate is None


def test_confirming_accepted_labels_or_erasing_right_ones_leaves_it(project, sample):
    for note in having(project, "accepted")[:100]:
        project.review(note.key, fakes.truth(note.key))
    erase(project, sample[0])
    assert accepted(project) == 140


def test_an_extension_that_contradicts_the_first_sample_ends_it_for_good(project, sample):
    audited(project, 70, wrong=6)
    assert accepted(project) == 0
    assert "of a further random" in report(project)
    assert project.certify(0.1).certificate is None
    assert project.certify(0.4).certificate
    assert project.certify(0.1).certificate is None


def test_corrections_beyond_what_a_sample_allows_leave_it_supporting_nothing(project):
    audited(project)
    project.add_reviews(corrections(project, having(project, "predicted")[:40]))
    assert project.certify(0.1).certificate is None


def test_a_floor_is_judged_again_after_its_label_is_renamed(project):
    notes = audited(project, 150)
    floors = project.certify(0.2, protect={"Skin": 0.99}).supported_floors
    assert project.certify(0.2, protect=floors).certificate
    labels = (*project.task.labels[:2], Label("Derm", aliases=("Skin",)))
    project.change_task(replace(project.task, labels=labels))
    project.change_task(replace(project.task, labels=(*labels[:2], Label("Derm"))))
    for note in [note for note in notes if fakes.truth(note.key) == "Heart"][:3]:
        project.review(note.key, "Derm")
    assert "no longer support a sensitivity" in report(project)


def test_a_refuted_certificate_from_an_earlier_release_lapses_on_opening(project, sample):
    with project.store.write():
        project.store.db.run("DELETE FROM state WHERE key LIKE 'judgement%'")
        for note in project.store.notes.get(note.id for note in sample[:30]):
            reviewing.record(project.store, note, (note.review_label + 1) % 3, "imported")
    assert accepted(project) == 240
    done = run(project, "status", "--json")
    assert json.loads(done.stdout)["accepted"] == 0 and "has lapsed" in done.stderr


@pytest.mark.parametrize(
    "case", [(1, 10, 24, 240), (6, 10, 24, 240), (5, 230, 24, 240), (3, 5, 2, 9)]
)
def test_the_chance_of_a_sample_is_hypergeometric(case):
    hits, drawn, marked, population = case
    assert chance_of(*case) == pytest.approx(hypergeom.sf(hits - 1, population, marked, drawn))


def test_a_script_is_told_that_a_rewording_was_assumed(project, sample):
    done = run(project, "task", "--question", "Which system?")
    assert done.exit_code == 0 and project.task.question == "Which system?"
    assert "taken as a rewording" in done.stderr and "70 reviews" in done.stderr
    assert "earlier wording: “Which organ?”" in run(project, "status").stderr
    assert results(project.store).question == "Which organ?"
    page = report(project)
    assert "question “Which organ?”" in page and "Which system?" not in page.split("Methods")[1]
    assert "It now reads “Which system?”" in page
    assert "taken as" not in run(project, "task", "--question", "Which part?", "--reword").stderr


def test_another_question_cannot_take_the_old_answers(project, monkeypatch):
    assert run(project, "task", "--question", "Q", "--reword", "--new-question").exit_code == 2
    assert run(project, "task", "--new-question").exit_code == 2
    monkeypatch.setattr(common, "is_interactive", lambda: True)
    assert run(project, "task", "--question", "Which system?", typed="rewording\n").exit_code == 0
    assert run(project, "task", "--question", "Is it urgent?", typed="another\n").exit_code == 0
    assert [one.task.question for one in project.codebook] == ["Which system?", "Is it urgent?"]
    assert [one.status()["examples"] for one in project.each_task()] == [60, 0]


def test_a_question_with_no_answers_is_just_changed(empty):
    done = run(empty, "task", "--question", "Is it urgent?", "--new-question")
    assert (done.exit_code, empty.task.question) == (0, "Is it urgent?")
    assert "taken as" not in run(empty, "task", "--question", "Is it acute?").stderr


def test_a_bound_that_one_label_would_pass_is_never_offered_alone(tmp_path, engine):
    rows = [(f"n{n}", fakes.sentence(0, n)) for n in range(400)]
    with Project.create(tmp_path / "p.db", "Effusion?", ("no", "yes"), engine=engine) as project:
        project.store.db.run("PRAGMA synchronous = OFF")
        project.add_notes(fakes.write_csv(tmp_path / "notes.csv", ("id", "text"), rows))
        project.predict(strategy="zero-shot")
        drawn = project.audit(tmp_path / "sample.csv", size=200, max_error=0.1)
        assert "answering “no” every time would pass" in drawn.remarks[-1]
        for place, note in enumerate(waiting(project)):
            project.review(note.key, "yes" if place < 4 else "no")
        said = [str(project.certify(0.1)), run(project, "status").stderr]
        said += [run(project, "certify", "--max-error", 0.1, "--json").stderr]
        said += report(project).split("Methods")
    for words in said:
        assert "98% of the audited notes are “no”" in words
        assert "0 of the sample’s 4 “yes” (sensitivity 0%, 95% interval 0% to 60%)" in words


def test_a_threshold_that_leaves_out_a_common_label_is_warned_of():
    sample = [majority.Sampled(0, 0, True)] * 60 + [majority.Sampled(1, 0, True)] * 2
    sample += [majority.Sampled(1, 1, False)] * 38
    arguments = ("no", "yes"), sample, 0.1
    assert "96% of the equally confident" in majority.warning(*arguments, (), lambda _: 0)
    assert majority.warning(*arguments, (1,), lambda _: 0.9) == ""


def test_balanced_labels_get_no_warning(project, tmp_path):
    assert project.audit(tmp_path / "sample.csv", size=60).remarks == ()
    audited(project)
    assert project.certify(0.1).certificate.warnings == ()


@pytest.mark.parametrize("blind", [0, 20])
def test_answers_given_beside_the_prediction_are_not_called_blind(project, blind):
    auditing.audit(project.store, size=60)
    for place, note in enumerate(waiting(project)):
        label = project.task.find(fakes.truth(note.key))
        with project.store.write():
            reviewing.record(
                project.store, note, label, "imported", label if place >= blind else None
            )
    assert f"in view for {60 - blind} of its 60 answers" in str(project.certify(0.1))
    page = report(project)
    assert "Blind audit" not in page and "labelled blind" not in page and "unanswered" not in page
    methods = page.split("Methods")[1]
    assert f"not blind: {60 - blind} answers were given" in methods and "at most 10%" in methods
    assert ("Accuracy was" in methods) == ("20 notes were labelled with" in methods) == bool(blind)


def test_an_auditor_gets_no_other_column_or_comment(project, tmp_path):
    auditing.audit(project.store, size=5)
    first = waiting(project)[0]
    project.store.notes.annotate(first.id, None, "coded as Lung")
    shown, _ = auditing.next_note(project.store, auditing.latest(project.store))
    assert first.extra and (shown.id, shown.extra, shown.comment) == (first.id, {}, "")
    auditing.add_comment(project.store, first.id, "unclear")
    assert project.note(first.key).comment == "coded as Lung · unclear"
    project.audit(tmp_path / "sample.csv")
    assert not re.search("coded as|2024-01", (tmp_path / "sample.csv").read_text("utf-8"))


def test_the_report_counts_and_rounds_as_a_person_would(project, sample):
    [issued] = in_force(project.store)
    shown = [replace(issued, threshold=at).cutoff for at in (0.969948, 0.7, 0.29, 0.99996, 1)]
    assert shown == ["96.9%", "70%", "29%", "99.996%", "100%"]
    stored = json.dumps(replace(issued, prompts=[1], accepted=1, unread=1).stored)
    project.store.db.run("UPDATE audits SET certificate = ?", stored)
    page = report(project)
    assert "with 1 prompt " in page and not re.search(r"\b1 (\w+ )?(prompts|notes|labels)", page)
