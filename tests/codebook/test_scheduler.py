import itertools
import threading
from contextlib import suppress

from robust_icl_tui.prediction import suggesting
from robust_icl_tui.prediction.staleness import adopt
from robust_icl_tui.progress import quiet
from robust_icl_tui.workflow.scheduler import Interrupted, Refits, Scheduler, Wanted
from robust_icl_tui.workflow.workers import PredictingAll
from tests.workflow.test_workers import assisted


def test_every_task_has_suggestions_with_no_model_and_a_review_refits_its_own(study, engine):
    study.configure(strategy="auto")
    refits = Refits(study.store, quiet)
    assert [refits.step(engine, 2) for _ in range(4)] == [2, 1, 3, None]
    assert (engine.jobs, engine.embedded) == ([], [])
    assert [study.of_task("heart").note(f"n{n}").suggestion for n in range(3)] == [0, 1, 1]
    assert [study.of_task("lung").note(f"n{n}").suggestion for n in range(3)] == [1, 0, 1]
    study.of_task("lung").review("n1", "yes")
    assert [refits.step(engine, 1) for _ in range(2)] == [2, None]
    turns = []
    for n in range(2, 6):  # a reader who never pauses starves no task
        for name in ("heart", "lung"):
            study.of_task(name).review(f"n{n}", "no")
        turns.append(refits.step(engine, 1))
    assert turns == [1, 2, 1, 2]


def test_suggestions_outlast_the_first_model_but_not_another(study, engine):
    study.configure(strategy="auto")
    study.store.state.set("fingerprint", None)
    Refits(study.store, quiet).step(engine, 1)
    adopt(study.store, "the first")
    assert study.of_task("heart").note("n0").suggestion == 0
    adopt(study.store, "another")
    assert study.of_task("heart").note("n0").suggestion is None


def test_suggestions_follow_the_reviews_while_a_model_is_busy(study, engine, monkeypatch):
    study.configure(strategy="auto")
    busy, free, embed = threading.Event(), threading.Event(), engine.embed
    monkeypatch.setattr(engine, "embed", lambda texts: (busy.set(), free.wait(), embed(texts))[2])
    with assisted(study) as (worker, until):
        assert busy.wait(60)
        lung = study.of_task("lung")
        lung.review("n1", "yes")
        worker.prepare([3])
        until(lambda _: suggesting.is_fresh(lung.store))
        free.set()


def test_the_model_does_not_wait_until_everything_is_embedded(study, engine, monkeypatch):
    monkeypatch.setattr(suggesting, "embed_more", lambda _: 1)
    scheduler = Scheduler(study.store, engine, quiet, lambda: False, itertools.count().__next__)
    for _ in range(40):
        with suppress(Interrupted):
            scheduler.step(Wanted([1], task_id=2, alone=True))
    assert [one.note("n0").status for one in study.each_task()] == [
        "pending",
        "predicted",
        "pending",
    ]


def test_predicting_all_covers_every_task_where_it_applies(study):
    with assisted(study) as (worker, until):
        worker.predict_all()
        until(lambda news: isinstance(news, PredictingAll) and not news.left)
    status = study.status()
    assert (status["pending"], status["predicted"] + status["not applicable"]) == (0, 63)
