import itertools
import random
import shutil
import time
from contextlib import closing

import pytest

from robust_icl_tui import Project
from robust_icl_tui.errors import InputError
from robust_icl_tui.store import erasure, integrity
from robust_icl_tui.workflow.maintenance import erasing
from robust_icl_tui.workflow.maintenance.erasing import Target
from robust_icl_tui.workflow.workers import Failed, Working
from tests import fakes
from tests.store.helpers import SMALL, bytes_of, start, tables

NOTE = ("zznote", "zzid", "zzpatient", "zzcolumn", "zzvalue", "zzcomment")
EXAMPLE = ("zzexample", "zzkey", "zzowner")


@pytest.fixture
def marked(project, tmp_path):
    """With a reviewed note and a source that prompts show, and whose every field is a marker."""
    header = ("id", "text", "patient", "zzcolumn")
    note = ("zzid", "zznote rash " * 900, "zzpatient", "zzvalue")  # longer than a page
    project.add_notes(fakes.write_csv(tmp_path / "n.csv", header, [note]), group_column="patient")
    rows = [(f"o{n}", fakes.sentence(n % 3, 700 + n), fakes.LABELS[n % 3], "") for n in range(5)]
    rows.append(("zzkey", "zzexample rash itch", "Skin", "zzowner"))
    examples = fakes.write_csv(tmp_path / "e.csv", ("id", "text", "label", "patient"), rows)
    project.add_examples(examples, source="zzsource", group_column="patient")
    project.review("zzid", "Skin")
    project.store.notes.annotate(project.note("zzid").id, True, "zzcomment")
    project.predict(committee=10, shots=9, early_stop=False)
    project.review("n0", "Heart")
    shown = project.store.db.column("SELECT content FROM shots JOIN texts t ON t.id = text_id")
    assert "zznote" in str(shown) and "zzexample" in str(shown)
    return project


@pytest.mark.parametrize(
    ("target", "gone", "what"),
    [
        (Target(note="zzid"), NOTE, "1 note"),
        (Target(group="zzpatient"), NOTE, "1 note"),
        (Target(example="zzkey"), EXAMPLE, "1 example"),
        (Target(source="ZZsource"), (*EXAMPLE, "zzsource"), "1 source and 6 examples"),
    ],
    ids=["note", "group", "example", "source"],
)
def test_what_is_erased_is_gone_from_the_bytes_while_the_app_is_open(marked, target, gone, what):
    markers = (*NOTE, *EXAMPLE, "zzsource")
    with Project(marked.path) as app:
        app.status()
        assert all(word.encode() in bytes_of(marked.path) for word in markers)
        erased = erasing.erase(marked.store, target)
        left = bytes_of(marked.path)
    assert {word for word in markers if word.encode() not in left} == set(gone)
    assert (erased.what, erased.scrubbed, erased.copies) == (what, True, ())
    assert erased.stale == marked.status()["pending"] > 0
    assert integrity.faults(marked.store) == []
    marked.predict()
    assert (marked.status()["pending"], marked.note("n0").review_label) == (0, 0)


@pytest.mark.parametrize("passphrase", [None, "secret"], ids=["plain", "encrypted"])
def test_what_was_made_from_it_goes_and_is_made_again(marked, engine):
    db, note = marked.store.db, marked.note("zzid")
    prompts = marked.store.prompts.showing(note.id)
    voted_on = f"SELECT DISTINCT note_id FROM votes WHERE prompt_id IN ({str(prompts)[1:-1]})"
    relied = set(db.column(voted_on)) - {marked.note("n0").id, note.id}

    assert erasing.erase(marked.store, Target(note="zzid")).scrubbed

    assert "zznote" not in str(tables(marked))
    for table in ("embeddings", "scores", "shots"):
        assert db.value(f"SELECT count(*) FROM {table} WHERE text_id = ?", note.text_id) == 0
    assert not set(prompts) & set(db.column("SELECT id FROM prompts"))
    assert (tables(marked)["findings"], marked.store.task_state.get("weighing")) == ([], None)
    assert marked.store.state.get("columns") == ["patient", "date"]
    assert set(marked.store.notes.due()) == relied
    [event] = marked.store.log.events(["erase"])
    assert event.data == {"note_ids": [note.id], "example_ids": [], "source_ids": []}

    engine.jobs.clear()
    assert marked.predict().predicted >= len(relied) > 0
    assert not any("zznote" in text.body for job, _ in engine.jobs for text, _ in job.shots)
    assert len(tables(marked)["findings"]) == 3


def test_no_id_survives_in_the_pages_of_a_large_project(empty, tmp_path):
    """Splitting an index's pages leaves copies of its keys, which deleting alone does not clear."""
    rng = random.Random(0)
    keys = [f"zz{n:05}{'x' * rng.randrange(400)}" for n in rng.sample(range(1500), 1500)]
    rows = [(key, f"text of {key}", f"P{n % 2}") for n, key in enumerate(keys)]
    notes = fakes.write_csv(tmp_path / "n.csv", ("id", "text", "patient"), rows)
    empty.add_notes(notes, group_column="patient")
    assert erasing.erase(empty.store, Target(group="P0")).notes == 750
    left = {part[:5] for part in bytes_of(empty.path).split(b"zz")}
    assert [key for key in keys if key[2:7].encode() in left] == keys[1::2]


def test_the_user_is_told_of_copies_backups_and_exports(project, tmp_path):
    text = project.note("n3").text.body
    copies = [("same", text, "Heart"), ("loud", text.upper(), "Heart")]
    copies = fakes.write_csv(tmp_path / "copies.csv", ("id", "text", "label"), copies)
    project.add_examples(copies, source="ward")
    project.add_notes(fakes.write_csv(tmp_path / "n.csv", ("id", "text"), [("twin", text)]))
    project.backup(tmp_path / "copy.db")
    project.export(tmp_path / "a.csv")
    project.export(tmp_path / "b.csv")

    assert erasing.erase(project.store, Target(note="n3")).warnings == (
        "The same text is still in the project as note twin, example same of ward, "
        "example loud of ward. Erase that too if it must go.",
        "The files that you imported are not changed, nor the 1 backup and 2 exports made from "
        "this project.",
    )
    assert project.note("twin").text.body == text
    erasing.erase(project.store, Target(source="ward"))
    assert erasing.erase(project.store, Target(note="twin")).copies == ()
    assert text.encode() not in bytes_of(project.path).lower()


def test_an_erasure_that_a_reader_holds_up_says_so_and_is_finished_later(project):
    text = project.note("n3").text.body.encode()
    reading = "with project.store.read(): project.status(); print(flush=True); input()"
    with start(reading, project.path) as reader:
        reader.stdout.readline()
        erased = erasing.erase(project.store, Target(note="n3"), wait=0.05)
        reader.kill()
    assert not erased.scrubbed and "NOT yet gone" in erased.warnings[0]
    assert text in bytes_of(project.path)
    with Project(project.path) as again:
        assert erasure.is_scrubbed(again.store.db)
        assert text not in bytes_of(project.path)


@pytest.mark.parametrize(
    ("named", "message"),
    [
        ({}, "Name one"),
        ({"note": "n1", "source": "bad"}, "Name one"),
        ({"note": "n99"}, "No note has the id 'n99'"),
        ({"example": "e99"}, "No example has the id 'e99'"),
        ({"example": "e1"}, "good, bad. Say whose with --source"),
        ({"example": "e1", "source": "none"}, "no source named 'none'"),
        ({"group": "nobody"}, "No note or example has the group"),
        ({"group": ""}, "No note or example has the group"),
    ],
)
def test_an_unclear_target_erases_nothing(project, named, message):
    before = tables(project)
    with pytest.raises(InputError, match=message):
        erasing.erase(project.store, Target(**named))
    assert tables(project) == before


def test_the_source_beside_an_example_only_says_whose(project):
    erasing.erase(project.store, Target(example="e1", source="bad"))
    assert [(one.name, one.examples) for one in project.sources()] == [("good", 30), ("bad", 29)]


def erase_much(path):
    with Project(path) as other:
        for target in (Target(source="good"), Target(note="n0"), Target(note="n5")):
            erasing.erase(other.store, target, wait=0)


@pytest.mark.parametrize("strategy", ["auto", "ucb-ics"])
def test_predict_outlasts_an_erasure_at_any_moment(project, tmp_path, strategy, moments=8):
    project.review("n0", "Heart")
    project.configure(strategy=strategy, **SMALL)
    project.close()

    def predict(erase_at):
        path = shutil.copy(project.path, tmp_path / "copy.db")
        with Project(path, engine=fakes.FakeEngine()) as copy:
            counter, execute = itertools.count(), copy.store.db.db.execute

            def between_statements(*arguments):
                if not copy.store.db.db.conn.in_transaction and next(counter) == erase_at:
                    erase_much(path)
                return execute(*arguments)

            copy.store.db.db.execute = between_statements
            copy.predict(8)
            assert integrity.faults(copy.store) == []
            assert copy.status()["failed"] == 0
            return next(counter)

    statements = predict(None)
    for moment in range(1, statements, max(statements // moments, 1)):
        predict(moment)


def test_the_app_s_background_work_outlasts_an_erasure(project, engine):
    project.configure(**SMALL)
    score = engine.score

    def score_while_erasing(jobs, **how):
        if jobs[0][0].shots:
            engine.score = score
            erase_much(project.path)
        return score(jobs, **how)

    engine.score, news = score_while_erasing, []
    with closing(project.inference_worker(news.append)) as worker:
        worker.predict_all()
        deadline = time.monotonic() + 30
        while news[-1:] != [Working("")] or project.status()["pending"]:
            assert not [one.error for one in news if isinstance(one, Failed)]
            assert time.monotonic() < deadline
            time.sleep(0.02)
    assert project.status()["predicted"] == 38


def test_erasing_beside_an_audit_keeps_its_sample_and_says_when_it_is_outdated(project):
    project.predict(**SMALL)
    project.audit(project.path.with_name("sample.csv"), size=10)
    hidden = next(note for n in range(40) if (note := project.note(f"n{n}")).hidden)
    assert not erasing.erase(project.store, Target(note=hidden.key)).outdates_audit
    assert len(tables(project)["frozen"]) == 40

    erased = erasing.erase(project.store, Target(source="good"))
    assert "An audit's predictions relied on it" in str(erased)
    assert project.count_outdated() == 39
    assert integrity.faults(project.store) == []
