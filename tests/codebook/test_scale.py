"""What keeps a key quick in a large project. `scripts/time_app.py` does the timing."""

import os
import sys
import threading
import time
from contextlib import closing
from unittest.mock import Mock

import pytest

from robust_icl_tui import Project
from robust_icl_tui.codebook.named_task import yes_no
from robust_icl_tui.inference.child import Child
from robust_icl_tui.prediction import suggesting
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.progress import quiet
from robust_icl_tui.store import queues, wal
from robust_icl_tui.tui.review import queue
from robust_icl_tui.workflow.workers import SuggestionWorker
from tests import fakes


def refit(project):
    suggesting.refresh(Scoring(project.store, project.engine(), quiet), embed=False)


def test_a_refit_writes_no_more_for_there_being_other_tasks(tmp_path, engine):
    written = []
    for count in (1, 8):
        codebook = [yes_no(f"q{n}", "Is it the heart?", ["stent"]) for n in range(count)]
        with Project.create(tmp_path / f"{count}.db", codebook=codebook, engine=engine) as project:
            project.add_notes(fakes.notes_file(tmp_path, 1500))
            for one in project.each_task():
                refit(one)
            one.review("n0", "yes")
            assert project.store.db.empty_log()
            refit(one)
            written.append(wal.beside(project.path).stat().st_size)
    assert 0 < written[1] < 1.5 * written[0]


def test_notes_rank_by_their_doubt_over_the_unreviewed_tasks(study):
    assert queues.by_doubt(study.store.db, [1, 2]) == []
    study.configure(strategy="auto")
    study.of_task("heart").review("n4", "no")
    tasks, doubts = study.each_task()[:2], {}
    for one in tasks:
        refit(one)
        for note in one.store.notes.get(range(1, 22)):
            doubts[note.id] = doubts.get(note.id, 0) + (0 if note.reviewer else 1 - note.confidence)
    ranked = [doubts[id] for id in queues.by_doubt(study.store.db, [1, 2])]
    assert ranked == pytest.approx(sorted(doubts.values(), reverse=True), abs=1e-6)
    assert ranked[0] > ranked[-1]


def test_sortings_leave_a_gap_between_them(study, monkeypatch):
    app = Mock(project=study)
    notes = queue.ReviewQueue(app, Mock())
    assert notes.sort_if_due()
    notes.refill()
    assert not notes.sort_if_due()
    job, then = app.fetch.call_args.args
    monkeypatch.setattr(queue, "time", Mock(thread_time=iter([0, 1]).__next__, monotonic=lambda: 9))
    then(job(study))
    assert not notes.sort_if_due()
    queue.time.monotonic = lambda: 14
    assert notes.sort_if_due()


def test_a_refit_stands_still_for_a_key_and_holds_no_lock(study, engine, monkeypatch):
    study.configure(strategy="auto")
    suggester = SuggestionWorker(lambda: study.opener()().store, Mock())
    waiting, wait = threading.Event(), suggester._stop.wait
    monkeypatch.setattr(suggester._stop, "wait", lambda left: (waiting.set(), wait(left))[1])
    with closing(suggester):
        suggester.held_until = time.monotonic() + 10_000
        suggester.follow(engine)
        assert waiting.wait(60)
        assert not study.is_held(0)
        assert study.note("n0").suggestion is None


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no niceness")
def test_the_models_give_way_to_the_screen():
    with closing(Child("test", "os", "nice", 0)) as child:
        assert child.call("conjugate") == min(os.nice(0) + 10, 19)
