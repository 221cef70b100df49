import queue
import time
from contextlib import closing, contextmanager

import pytest

from robust_icl_tui.errors import ModelError
from robust_icl_tui.prediction.predictor import Predictor
from robust_icl_tui.prediction.settings import STRATEGIES
from robust_icl_tui.workflow.workers import Failed, Loaded, PredictingAll
from tests import fakes


@contextmanager
def assisted(project):
    """The worker, and a function that waits for news that passes a test."""
    news = queue.Queue()

    def until(test):
        deadline = time.monotonic() + 120  # an idle worker sends news too
        while not test(item := news.get(timeout=60)):
            assert not isinstance(item, Failed) and time.monotonic() < deadline, item
        return item

    with closing(project.inference_worker(news.put)) as worker:
        yield worker, until


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_it_prepares_the_wanted_notes_and_no_others(project, strategy):
    project.configure(strategy=strategy)
    with assisted(project) as (worker, until):
        worker.prepare([project.note(id).id for id in ("n5", "n6")])
        until(lambda _: project.status()["predicted"] == 2)
    assert [project.note(id).status for id in ("n4", "n5", "n6")] == [
        "pending",
        "predicted",
        "predicted",
    ]


def test_a_first_suggestion_takes_one_prompt_and_a_review_of_it_moves_the_bandit(project, engine):
    Predictor(project.store, engine, lambda *_: None).suggest(project.note("n0").id)
    note = project.note("n0")
    assert (len(engine.jobs), engine.embedded) == (1, [])
    assert note.provisional
    assert note.suggestion is not None
    project.review("n0", "Heart")
    assert sum(source.rewarded for source in project.sources()) == 1


def test_it_names_the_model_learns_from_reviews_and_predicts_everything(project):
    with assisted(project) as (worker, until):
        assert until(lambda news: isinstance(news, Loaded)).model.name == "fake.gguf"
        project.review("n0", "Heart")
        worker.predict_all()
        until(lambda news: isinstance(news, PredictingAll) and not news.left)
    assert project.status()["predicted"] == 39
    assert sum(source.rewarded for source in project.sources()) == 1


def test_after_a_failure_it_rests_until_asked_to_retry(project, engine, monkeypatch):
    def broken(_, **how):
        raise ModelError("no memory")

    monkeypatch.setattr(engine, "score", broken)
    with assisted(project) as (worker, until):
        worker.prepare([1])
        assert str(until(lambda news: isinstance(news, Failed)).error) == "no memory"
        monkeypatch.undo()
        worker.retry()
        until(lambda _: project.note("n0").status == "predicted")


def test_with_no_examples_it_picks_varied_notes_to_label_first(empty, tmp_path):
    empty.add_notes(fakes.notes_file(tmp_path, 100))
    notes = empty.store.notes
    with assisted(empty) as (_, until):
        until(lambda _: notes.has_starters())
    first = notes.get(notes.queue("import", 21))
    assert [note.starter for note in first] == [True] * 20 + [False]
    assert {fakes.truth(note.key) for note in first} == set(fakes.LABELS)
    for note in first:
        empty.review(note.key, fakes.truth(note.key))
    empty.predict()
    assert sum(empty.note(f"n{n}").label == n % 3 for n in range(100)) >= 97
