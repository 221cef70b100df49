"""Learning outlives a rewording or a certificate, and no work holds up or repeats other work."""

import json
import subprocess
import sys
import threading

import psutil
import pytest

from robust_icl_tui import Project, Task
from robust_icl_tui.prediction import reading
from robust_icl_tui.prediction.predictor import WAITING, Predictor
from robust_icl_tui.progress import quiet
from robust_icl_tui.store.turns import Turn
from robust_icl_tui.workflow import sources
from robust_icl_tui.workflow.explaining import explain
from robust_icl_tui.workflow.workers import PredictingAll, Working
from tests import fakes
from tests.workflow.test_workers import assisted


def add_long_note(project, tmp_path):
    text = " ".join(fakes.sentence(1, n) for n in range(2000))
    project.add_notes(fakes.write_csv(tmp_path / "long.csv", ("id", "text"), [("long", text)]))
    return project.note("long")


def test_the_source_that_leads_the_index_gets_the_next_pull(empty, tmp_path):
    rows = [(fakes.sentence(n % 3, 900 + n), fakes.LABELS[n % 3], "large") for n in range(60)]
    rows += [(fakes.sentence(n, 800 + n), fakes.LABELS[n], "small") for n in range(2)]
    empty.add_examples(fakes.write_csv(tmp_path / "e.csv", ("text", "label", "source"), rows))
    empty.add_notes(fakes.notes_file(tmp_path, 15))
    empty.predict(0)
    leaders = []
    for n in range(15):
        leaders.append(max(empty.sources(), key=lambda source: source.ucb).name)
        Predictor(empty.store, empty.engine(), quiet).predict(
            [empty.note(f"n{n}").id], lambda _: None
        )
        assert explain(empty.store, empty.note(f"n{n}"))[0].source == leaders[-1]
    assert set(leaders) == {"large", "small"}


@pytest.mark.parametrize("change", ["wording", "model"])
def test_the_track_record_outlives_a_change(project, engine, tmp_path, change):
    project.add_notes(fakes.notes_file(tmp_path, 80))
    project.add_reviews(fakes.reviews_file(tmp_path, 70))
    project.predict()
    if change == "model":
        engine.fingerprint = "another-model"
    else:
        project.change_task(Task("Which organ is it about?", project.task.labels))
    project.predict()
    record = sources.weighing(project.store)
    assert record.texts >= 50
    assert record.committee_right > 0.9


def test_a_certified_audit_teaches_later_batches_and_keeps_its_labels(project, tmp_path):
    project.add_notes(fakes.notes_file(tmp_path, 100))
    project.predict(early_stop=False, committee=2)
    project.audit(tmp_path / "audit.csv", size=45)
    rows = [(row["id"], fakes.truth(row["id"])) for row in fakes.read_csv(tmp_path / "audit.csv")]
    project.add_reviews(fakes.write_csv(tmp_path / "a.csv", ("id", "review_label"), rows))
    assert len(project.store.reviews.lessons()) == 0
    assert project.certify(0.3).certificate
    labels = [project.note(f"n{n}").label for n in range(100)]

    project.add_notes(fakes.notes_file(tmp_path, 110))
    assert project.predict().predicted == 10
    assert len(project.store.reviews.lessons()) == 45
    assert not project.status()["accepted"]  # the claim was about the whole table
    assert [project.note(f"n{n}").label for n in range(100)] == labels


def test_a_long_note_is_read_in_pieces_that_cover_it(project, engine, tmp_path):
    note = add_long_note(project, tmp_path)
    project.predict(strategy="ucb")
    assert max(len(text.body) for _, text in engine.jobs) < 4000
    spans = project.note("long").spans
    assert "".join(note.text.body[start:end] for start, end in spans) == note.text.body
    assert project.note("long").label == 1


def test_a_long_note_waits_for_the_others_and_is_left_once_skipped(
    project, engine, tmp_path, monkeypatch
):
    note, score, skipped = add_long_note(project, tmp_path), engine.score, threading.Event()

    def slow_on_pieces(jobs, **options):
        if len(jobs[0][1].body) > 1000:
            skipped.wait(60)
        return score(jobs, **options)

    monkeypatch.setattr(engine, "score", slow_on_pieces)
    project.configure(strategy="ucb")  # `auto` would read only its passages
    with assisted(project) as (worker, until):
        worker.prepare([note.id, project.note("n1").id])
        until(
            lambda news: news == Working("Reading a long note", 0, len(reading.pieces(note.text)))
        )
        assert project.note("n1").status == "predicted"
        worker.prepare([project.note("n2").id])
        skipped.set()
        until(lambda _: project.note("n2").status == "predicted")
    assert sum(len(text.body) > 1000 for _, text in engine.jobs) <= 1


def test_a_second_run_waits_and_repeats_nothing(project):
    other, waiting, results = fakes.FakeEngine(), threading.Event(), []

    def run_second():
        with Project(project.path, engine=other) as second:
            results.append(
                second.predict(progress=lambda doing, *_: doing == WAITING and waiting.set())
            )

    thread = threading.Thread(target=run_second)

    def start_second(*_):
        if not thread.ident:
            thread.start()
            assert waiting.wait(60)

    assert project.predict(progress=start_second).predicted == 40
    thread.join()
    assert (results[0].predicted, other.jobs) == (0, [])


def test_a_killed_run_holds_up_no_other(project):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        holder = {
            "token": "other",
            "file": project.path.stat().st_ino,
            "pid": process.pid,
            "started": psutil.Process(process.pid).create_time(),
        }
        project.store.db.run("REPLACE INTO state VALUES ('turn:predict', ?)", json.dumps(holder))
        assert not Turn(project.store.db, "predict").take()
        process.kill()
    assert project.predict().predicted == 40


def test_a_run_over_all_notes_is_counted_from_its_start_and_ends_when_stopped(project):
    with assisted(project) as (worker, until):
        turn = Turn(project.store.db, "predict")
        assert turn.take()
        worker.predict_all()
        assert until(lambda news: isinstance(news, PredictingAll)).left == 40
        until(lambda news: news == Working(WAITING))
        worker.predict_all(False)
        until(lambda news: news == PredictingAll(0, 0, None))
        turn.give_up()
    assert project.status()["predicted"] == 0
