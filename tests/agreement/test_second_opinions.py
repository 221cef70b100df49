import json

import pytest
from click.testing import CliRunner
from sklearn.metrics import cohen_kappa_score

from robust_icl_tui import Project
from robust_icl_tui.cli.main import cli
from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.codebook.named_task import yes_no
from robust_icl_tui.errors import InputError, ProjectError
from robust_icl_tui.store import integrity
from robust_icl_tui.workflow.reviewing import ConflictError
from tests import fakes
from tests.store.helpers import SMALL, bytes_of, tables


@pytest.fixture
def sheet(tmp_path):
    return tmp_path / "second.csv"


@pytest.fixture
def disputed(reviewed, sheet, fill):
    """Ben has answered all 30, and differs on n0, n1 and n2."""
    reviewed.second_review(sheet, reviewer="Ben", size=30)
    fill(sheet, wrong=("n0", "n1", "n2"))
    reviewed.add_reviews(sheet, reviewer="ben")
    return reviewed


def ids(path):
    return [row["id"] for row in fakes.read_csv(path)]


def test_the_commands_give_kappa_and_replace_no_review(reviewed, sheet, fill, tmp_path):
    def run(*arguments):
        result = CliRunner().invoke(cli, [*map(str, arguments), "--project", str(reviewed.path)])
        assert result.exit_code == 0, result.output
        return result.stdout

    assert json.loads(run("agreement", "--json")) == []
    run("second-review", sheet, "--size", 20, "--reviewer", "Ben")
    blank = fakes.read_csv(sheet)
    assert list(blank[0]) == ["id", "text", "review_label"]
    assert len(blank) == 20 and {row["review_label"] for row in blank} == {""}
    rows, before = fill(sheet, wrong=ids(sheet)[:3]), tables(reviewed)["reviews"]
    run("add-reviews", sheet, "--reviewer", "Ben")
    assert tables(reviewed)["reviews"] == before

    [found] = json.loads(run("agreement", "--json"))
    kappa = cohen_kappa_score(
        *zip(*((fakes.truth(r["id"]), r["review_label"]) for r in rows), strict=True)
    )
    assert (found["task"], found["notes"], found["disagreements"]) == ("label", 20, 3)
    assert (found["agreement"], found["kappa"]) == pytest.approx((0.85, kappa))
    assert found["kappa_low"] < kappa < found["kappa_high"]
    run("settle", rows[0]["id"], rows[0]["review_label"], "--reason", "misread", "--reviewer", "Cy")
    assert "by Cy: misread" in run("settle")
    assert f"{kappa:.2f}" in run("agreement", tmp_path / "pairs.csv")
    pairs = fakes.read_csv(tmp_path / "pairs.csv")
    assert [row["agree"] for row in pairs].count("no") == 3 and pairs[0]["weight"] == "1.5"


def test_an_answer_that_is_no_second_opinion_changes_nothing(reviewed, sheet, fill, tmp_path):
    with pytest.raises(InputError, match="tester is the first reviewer"):
        reviewed.second_review(sheet, reviewer="Tester")
    reviewed.second_review(sheet, reviewer="Ben", size=10)
    reviewed.export(export := tmp_path / "labels.csv")
    inside, outside = ids(sheet)[0], min({f"n{n}" for n in range(30)} - set(ids(sheet)))
    fill(sheet, wrong=[inside])
    before = tables(reviewed)

    def typed(*rows):
        return fakes.write_csv(tmp_path / "typed.csv", ("id", "review_label"), rows)

    for file, reviewer, words in [
        (lambda: sheet, None, "tester is the first reviewer of these notes"),
        (lambda: sheet, "Benn", "Benn was not asked"),
        (lambda: export, "Ben", "shows the first answers"),
        (lambda: typed((inside, "Liver")), "Ben", "'Liver' is unknown"),
        (lambda: typed(("n99", "Lung")), "Ben", "no note has this id"),
        (lambda: typed((outside, "Lung")), "Ben", "not in Ben's sample"),
    ]:
        with pytest.raises(InputError, match=words):
            reviewed.add_reviews(file(), reviewer=reviewer)
    assert tables(reviewed) == before and reviewed.reviewer == "tester"


def test_a_sheet_is_known_though_a_spreadsheet_has_changed_its_ids(empty, sheet, tmp_path):
    ids = [f"00{n}" for n in range(1, 5)]
    notes = [(id, f"Note {id}") for id in ids]
    empty.add_notes(fakes.write_csv(tmp_path / "n.csv", ("id", "text"), notes))
    for id in ids:
        empty.review(id, "Heart")
    empty.second_review(sheet, reviewer="Ben")
    fakes.write_csv(sheet, ("id", "review_label"), [(f"{int(id)}.0", "Lung") for id in ids])
    empty.add_reviews(sheet, reviewer="Ben")
    assert empty.agreement()[0].disagreements == 4 and empty.note("001").reviewer == "tester"


def test_a_second_opinion_stands_once_given(disputed, sheet, fill):
    fill(sheet)
    again = disputed.add_reviews(sheet, reviewer="Ben")
    assert (again.added, again.duplicates, len(again.refused)) == (0, 27, 3)
    with pytest.raises(InputError, match="Ben's blind sample"):
        disputed.add_reviews(sheet)
    assert disputed.agreement()[0].disagreements == 3


def test_a_sample_grows_and_a_third_reviewer_gets_the_same_notes(reviewed, sheet, fill):
    reviewed.second_review(sheet, reviewer="Ben", size=10)
    small = ids(sheet)
    fill(sheet, **{small[0]: "Cannot tell"})
    reviewed.add_reviews(sheet, reviewer="Ben")
    grown = reviewed.second_review(sheet, reviewer="Ben", size=15, force=True)
    given = {row["id"]: row["review_label"] for row in fakes.read_csv(sheet) if row["review_label"]}
    assert (grown.notes, grown.awaited, set(given)) == (15, 5, set(small))
    reviewed.second_review(sheet, reviewer="Cy", size=10, force=True)
    assert ids(sheet) == small
    fill(sheet, wrong=small[1:2])
    reviewed.add_reviews(sheet, reviewer="Cy")

    [found] = reviewed.agreement()
    assert {p.reviewers: (p.notes, p.cannot_tell, p.weighted) for p in found.pairs} == {
        ("tester", "Cy"): (10, 0, False),
        ("tester", "Ben"): (9, 1, False),
        ("Ben", "Cy"): (9, 1, False),
    }
    assert 0.8 < found.alpha < 1 and len(reviewed.disagreements()) == 2
    assert reviewed.cancel_second_review("Ben") == 5
    assert [one.awaited for one in reviewed.second_samples()] == [0, 0]


def test_an_enriched_sample_is_weighted_back(empty, sheet, fill, tmp_path):
    empty.add_notes(fakes.notes_file(tmp_path, 100))
    labels = {f"n{n}": "Heart" if n < 5 else "Lung" for n in range(100)}
    empty.add_reviews(fakes.write_csv(tmp_path / "r.csv", ("id", "review_label"), labels.items()))
    assert empty.rare_labels() == ["Heart"]
    empty.second_review(sheet, reviewer="Ben", size=20, enrich="heart")
    places = [place for place, id in enumerate(ids(sheet)) if labels[id] == "Heart"]
    assert len(places) == 5 and places[-1] - places[0] > 4
    fill(sheet, **dict.fromkeys(labels, "Lung"))
    empty.add_reviews(sheet, reviewer="Ben")
    [pair] = empty.agreement()[0].pairs
    assert pair.weighted and pair.confusion == [[0, 5], [0, 15]]
    assert pair.figures.observed.value == pytest.approx(0.95)


def test_patients_are_drawn_with_all_their_reviewed_notes(reviewed, sheet):
    drawn = reviewed.second_review(sheet, reviewer="Ben", size=2, by="patient")
    patients = {reviewed.note(id).patient for id in ids(sheet)}
    whole = {f"n{n}" for n in range(30) if f"P{n % 7}" in patients}
    assert drawn.patients == len(patients) == 2 and set(ids(sheet)) == whole
    with pytest.raises(InputError, match="drawn by patient"):
        reviewed.second_review(sheet, reviewer="Ben", by="note", force=True)


def test_a_codebook_is_answered_in_one_sheet_and_compared_by_patient(tmp_path, sheet):
    tasks = [yes_no("cough", "Is there a cough?"), yes_no("rash", "Is there a rash?")]
    header = ("id", "review_cough", "review_rash")

    def answers(coughs):
        rows = [(f"n{n}", "yes" if n in coughs else "no", "no") for n in range(14)]
        return fakes.write_csv(tmp_path / "answers.csv", header, rows)

    with Project.create(tmp_path / "p.db", codebook=tasks) as project:
        project.add_notes(fakes.notes_file(tmp_path, 14))
        project.add_reviews(answers({0, 1}))
        project.second_review(sheet, reviewer="Ben", by="patient")
        assert tuple(fakes.read_csv(sheet)[0])[2:] == header[1:]
        project.add_reviews(answers({7, 1}), reviewer="Ben")  # n0 and n7 are one patient's
        [cough], [rash] = (one.as_json() for one in project.agreement())
        assert (cough["patients"], cough["disagreements"], rash["kappa"]) == (7, 2, None)
        assert cough["patient_answers"]["kappa"] == pytest.approx(1)
        project.of_task("cough").settle("n7", "yes", "in the history")
        project.undo_import()
        assert [[pair.notes for pair in one.pairs] for one in project.agreement()] == [[1]]


def test_a_first_answer_counts_as_it_stood_when_the_second_was_given(reviewed, sheet, fill):
    reviewed.second_review(sheet, reviewer="Ben", size=30)
    reviewed.review("n0", "Lung")
    fill(sheet)
    reviewed.add_reviews(sheet, reviewer="Ben")
    reviewed.review("n0", "Heart")
    assert [one.originals for one in reviewed.disagreements()] == ["tester: Lung, Ben: Heart"]


def test_settling_gives_the_review_and_leaves_the_figures(disputed, ben, tmp_path):
    before, shown = disputed.agreement()[0].as_json(), disputed.note("n0")
    ben.settle("n0", "Lung", "the cough decides")
    assert (disputed.note("n0").reviewer, disputed.note("n0").review_label) == ("Ben", 1)
    lessons = disputed.store.reviews.lessons()
    assert lessons.labels[lessons.note_ids == shown.id] == [1]
    assert disputed.agreement()[0].as_json() == before
    settled = disputed.disagreements()[0]
    assert settled.originals == "tester: Heart, Ben: Lung" and "cough" in settled.outcome
    with pytest.raises(ConflictError):
        disputed.settle_as_shown(shown, Answer(0), "seen before Ben settled it")
    with pytest.raises(ProjectError, match="has been settled"):
        disputed.take_back_second_opinion("Ben", shown.id, 1)
    for id, reason, words in [("n9", "why", "no disagreement"), ("n1", " ", "Say why")]:
        with pytest.raises(InputError, match=words):
            disputed.settle(id, "Lung", reason)

    disputed.export(labels := tmp_path / "labels.csv")
    who = [row["reviewer"] for row in fakes.read_csv(labels)]
    assert (who[0], who[1], who[-1]) == ("Ben", "tester", "")
    disputed.report(report := tmp_path / "report.html")
    page = report.read_text("utf-8")
    assert f"kappa {before[0]['kappa']:.2f}" in page and "Of 3 disagreements, 1 was" in page
    assert "tester and Ben: 30 notes" in page and "cough" not in page
    assert ben.undo() == "n0" and disputed.disagreements()[0].settlement is None


def test_settling_makes_a_certificate_lapse_if_it_refutes_it(empty, sheet, fill, tmp_path):
    empty.add_examples(fakes.examples_file(tmp_path))
    empty.add_notes(fakes.notes_file(tmp_path, 90))
    empty.exclude("bad")
    empty.predict(**SMALL)
    empty.audit(audit := tmp_path / "audit.csv", size=30)
    fill(audit)
    empty.add_reviews(audit)
    assert empty.certify(0.3).certificate
    assert empty.second_look() == []  # it would question only the answers that found errors
    empty.second_review(sheet, reviewer="Ben")
    rows = fill(sheet, wrong=ids(sheet)[:15])
    empty.add_reviews(sheet, reviewer="Ben")
    assert empty.status()["accepted"]
    for row in rows[:15]:
        empty.settle(row["id"], row["review_label"], "Ben is right")
    assert empty.status()["accepted"] == 0 and integrity.faults(empty.store) == []


@pytest.mark.parametrize("passphrase", [None, "a secret"])
def test_erasing_a_note_takes_its_opinions_and_its_reason(disputed, passphrase):
    disputed.settle("n0", "Lung", "Mrs Quillfeather coughs")
    assert (b"Quillfeather" in bytes_of(disputed.path)) == (not passphrase)
    disputed.erase(note="n0")
    assert b"Quillfeather" not in bytes_of(disputed.path)
    assert disputed.agreement()[0].pairs[0].notes == 29 and tables(disputed)["settlements"] == []
    said = [entry.what for entry in disputed.history()]
    assert "Settled a disagreement on a note that was later erased" in said


def test_a_second_look_lists_a_slip_first_until_it_is_kept(reviewed):
    reviewed.review("n4", "Skin")
    first, *others = reviewed.second_look(5)
    assert (first.note.key, first.label, first.likely_label) == ("n4", "Skin", "Lung")
    assert len(others) == 4 and first.doubt > 0.5 > others[-1].doubt
    reviewed.look_again(first.note, Answer(2))
    assert "n4" not in [one.note.key for one in reviewed.second_look()]
    assert reviewed.undo() == "n4" and reviewed.second_look(1)[0].note.key == "n4"
