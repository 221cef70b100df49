import pytest

from robust_icl_tui import Project
from robust_icl_tui.errors import InputError, ProjectError
from robust_icl_tui.files.columns import Columns
from robust_icl_tui.files.records import read_records
from robust_icl_tui.store import integrity
from robust_icl_tui.workflow.exports import tables
from robust_icl_tui.workflow.imports import undo
from robust_icl_tui.workflow.imports.importing_reviews import Conflict, add_reviews
from tests import fakes

BARE = ("id", "review_label")


def edited(path, answers=(), columns=None, rows=None):
    """The file as someone sends it back: with answers typed, and columns or rows deleted."""
    table = [row for row in fakes.read_csv(path) if rows is None or row["id"] in rows]
    for row in table:
        row["review_label"] = dict(answers).get(row["id"], row["review_label"])
    columns = columns or list(table[0])
    cells = [[row[name] for name in columns] for row in table]
    return fakes.write_csv(path.with_name("back.csv"), columns, cells)


def typed(folder, **answers):
    return fakes.write_csv(folder / "typed.csv", BARE, answers.items())


def labels(project, *ids):
    return [project.note(id).review_label for id in ids]


@pytest.fixture
def corrected(project, tmp_path):
    """An export holds n0 and n1 as Heart. Since then n0 became Lung, and n1's was undone."""
    project.review("n0", "Heart")
    project.review("n1", "Heart")
    for ending in ("csv", "xlsx", "jsonl"):
        project.export(tmp_path / f"old.{ending}")
    project.undo()
    project.review("n0", "Lung")
    return project


@pytest.mark.parametrize("ending", ["csv", "xlsx", "jsonl"])
def test_an_untouched_old_export_undoes_nothing(corrected, tmp_path, ending):
    account = corrected.add_reviews(tmp_path / f"old.{ending}")
    assert (account.added, account.duplicates, account.outdated) == (0, 2, ["n0", "n1"])
    assert labels(corrected, "n0", "n1") == [1, None]


@pytest.mark.parametrize(
    "cut", [{}, {"columns": BARE}, {"rows": ("n0", "n2")}, {"columns": (*BARE, "status")}]
)
def test_only_the_answers_typed_into_an_old_export_are_added(corrected, tmp_path, cut):
    account = corrected.add_reviews(edited(tmp_path / "old.csv", {"n2": "Skin"}, **cut))
    assert (account.added, account.replaced) == (1, 0)
    assert labels(corrected, "n0", "n1", "n2") == [1, None, 2]


def test_a_correction_made_while_the_export_was_written_stays(project, tmp_path, monkeypatch):
    write = tables.write_table

    def slowly(*arguments, **options):
        with Project(project.path, reviewer="ada") as other:
            other.review("n0", "Lung")
        return write(*arguments, **options)

    project.review("n0", "Heart")
    monkeypatch.setattr(tables, "write_table", slowly)
    project.export(tmp_path / "old.csv")
    assert project.add_reviews(tmp_path / "old.csv").outdated == ["n0"]


def test_a_changed_answer_replaces_the_review_and_is_named(corrected, tmp_path):
    account = corrected.add_reviews(edited(tmp_path / "old.csv", {"n0": "Skin"}))
    assert labels(corrected, "n0") == [2]
    assert "Replaced 1 review:\n  n0: Lung (tester) → Skin" in account.about_reviews()


def test_an_earlier_answer_can_be_typed_again(corrected, tmp_path):
    corrected.export(tmp_path / "new.csv")
    corrected.add_reviews(edited(tmp_path / "new.csv", {"n0": "Heart", "n1": "Heart"}))
    assert labels(corrected, "n0", "n1") == [0, 0]
    corrected.undo_import()
    assert corrected.add_reviews(typed(tmp_path, n0="Heart")).replaced == 1


def test_another_projects_export_is_imported_whole(corrected, tmp_path):
    with Project.create(tmp_path / "other.db", "Which organ?", fakes.LABELS) as other:
        other.add_notes(fakes.notes_file(tmp_path))
        assert other.add_reviews(tmp_path / "old.csv").added == 2


def test_only_the_replacements_that_were_agreed_to_are_made(corrected, tmp_path):
    corrected.review("n1", "Lung")
    file = read_records(typed(tmp_path, n0="Skin", n1="Skin", n2="Skin"), "reviews", Columns())
    account = add_reviews(corrected.store, file, agreed={Conflict("n1", "tester", "Lung", "Skin")})
    assert account.kept == [Conflict("n0", "tester", "Lung", "Skin")]
    assert labels(corrected, "n0", "n1", "n2") == [1, 2, 2]


def test_taking_an_import_back_restores_what_it_replaced(project, tmp_path):
    project.predict(strategy="ucb")
    project.review("n0", "Lung")
    before = project.sources()
    project.add_reviews(typed(tmp_path, n0="Heart", n1="Lung", n2="Skin"))
    project.review("n2", "Heart")
    assert str(project.undo_import()) == (
        "Took back 3 reviews that tester imported. Restored 1 earlier review."
    )
    assert labels(project, "n0", "n1", "n2") == [1, None, 0]
    assert project.history()[-1].what == "Took back an import of 3 reviews"
    assert project.undo() == "n2"
    assert project.sources() == before
    assert integrity.faults(project.store) == []
    with pytest.raises(ProjectError, match="40 notes"):
        project.undo_import()


def test_an_earlier_import_is_taken_back_by_its_number(project, tmp_path):
    project.add_reviews(typed(tmp_path, n0="Heart", n1="Lung"))
    project.add_reviews(typed(tmp_path, n2="Skin"))
    project.erase(note="n1")
    number = undo.imports(project.store)[1].number
    assert project.undo_import(number).reviews == 1
    assert labels(project, "n0", "n2") == [None, 2]
    with pytest.raises(InputError, match="No import has the number"):
        project.undo_import(number)


@pytest.fixture
def sampled(project, tmp_path):
    """The right answers for an audit's sample, with an export from before it was drawn."""
    project.predict(strategy="ucb")
    project.export(tmp_path / "before.csv")
    project.audit(tmp_path / "sample.csv", size=5)
    return {row["id"]: fakes.truth(row["id"]) for row in fakes.read_csv(tmp_path / "sample.csv")}


def blind(project):
    audits = project.store.audits
    return sum(is_blind for is_blind, _ in audits.first_answers(audits.in_force().id).values())


@pytest.mark.parametrize(
    "kept", [None, ["predicted_label"], ["label"], ["confidence"], ["status"], []]
)
def test_audit_answers_in_an_export_that_showed_predictions_are_not_blind(
    project, sampled, tmp_path, kept
):
    columns = None if kept is None else (*BARE, *kept)
    account = project.add_reviews(edited(tmp_path / "before.csv", sampled, columns))
    assert (account.not_blind, blind(project)) == (5, 0)
    assert "Not blind: 5 audit answers" in next(account.about_reviews())
    note = project.note(next(iter(sampled)))
    assert project.store.reviews.of_note(note.id).suggested == note.suggestion


@pytest.mark.parametrize("name", ["sample.csv", "during.csv"])
def test_audit_answers_in_a_file_that_hid_predictions_are_blind(project, sampled, tmp_path, name):
    project.export(tmp_path / "during.csv")
    account = project.add_reviews(edited(tmp_path / name, sampled))
    assert (account.not_blind, blind(project)) == (0, 5)


def test_an_export_discloses_the_notes_that_a_later_extension_samples(project, tmp_path):
    project.predict(strategy="ucb")
    project.audit(tmp_path / "first.csv", size=5)
    project.export(tmp_path / "during.csv")
    project.audit(tmp_path / "sample.csv", size=8)
    answers = {row["id"]: "Skin" for row in fakes.read_csv(tmp_path / "sample.csv")}
    assert project.add_reviews(edited(tmp_path / "during.csv", answers, BARE)).not_blind == 3


def test_an_old_copy_of_the_sample_undoes_no_correction(project, sampled, tmp_path):
    id = next(iter(sampled))
    project.review(id, "Heart")
    project.audit(tmp_path / "again.csv")
    project.review(id, "Lung")
    assert project.add_reviews(tmp_path / "again.csv").outdated == [id]


def test_audit_answers_cannot_be_taken_back_and_given_again(project, sampled, tmp_path):
    outside = next(f"n{n}" for n in range(40) if f"n{n}" not in sampled)
    project.add_reviews(typed(tmp_path, **sampled, **{outside: "Skin"}))
    taken = project.undo_import()
    assert (taken.reviews, taken.left, blind(project)) == (1, 5, 5)
    with pytest.raises(ProjectError, match="withdraw the audit first"):
        project.undo_import()
    project.withdraw()
    assert project.undo_import().reviews == 5
    assert project.status()["reviewed"] == 0
