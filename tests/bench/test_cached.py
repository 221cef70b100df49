import os
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from robust_icl_tui.bench.cached import CachedEngine
from robust_icl_tui.codebook.task import Label, Task, Text
from robust_icl_tui.errors import InputError
from robust_icl_tui.inference.interface import Failure, Prompt
from tests.fakes import LABELS, UNSCORABLE, FakeEngine

TASK = Task("Which organ?", tuple(map(Label, LABELS)))
SHOT, NOTE = Text.of("a dry cough"), Text.of("an itchy rash")
PROMPT = Prompt(TASK, ((SHOT, 1),))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "cache" / "scores.db"


@pytest.fixture
def cached(engine, path):
    with closing(CachedEngine(engine, path)) as cached:
        yield cached


def test_a_second_run_gets_the_same_answers_without_the_model(cached, path):
    [scores], (vectors, parts) = cached.score([(PROMPT, NOTE)]), cached.embed(["mole", "stent"])
    pace = cached.pace(PROMPT, [NOTE, SHOT])
    idle = FakeEngine()
    with closing(CachedEngine(idle, path)) as again:
        assert again.loaded and again.load().batch > 0
        [same], (same_vectors, same_parts) = again.score([(PROMPT, NOTE)]), again.embed(["stent"])
        assert again.pace(PROMPT, [NOTE, SHOT]) == pace
    assert np.array_equal(same.log_probs, scores.log_probs) and same.spans == scores.spans
    assert np.array_equal(same_vectors, vectors[1:]) and same_parts == parts[1:]
    assert not (idle.loaded or idle.jobs or idle.embedded)


@pytest.mark.parametrize(
    "job",
    [
        (PROMPT, Text.of("An itchy rash")),
        (Prompt(TASK, ((SHOT, 2),)), NOTE),
        (Prompt(TASK, ((Text.of("a wheeze"), 1),)), NOTE),
        (replace(PROMPT, task=replace(TASK, question="Which clinic?")), NOTE),
        (replace(PROMPT, task=replace(TASK, labels=(Label("Heart", "x"), *TASK.labels[1:]))), NOTE),
        (PROMPT, Text(NOTE.fields, ("yes", "no"))),
    ],
)
def test_whatever_the_model_reads_is_in_the_key(cached, engine, job):
    cached.score([(PROMPT, NOTE)])
    cached.score([(PROMPT, NOTE), job, job])
    assert engine.jobs == [(PROMPT, NOTE), job]
    assert (cached.asked, cached.usage.passes) == (4, 2)


def test_models_do_not_share_scores(cached, path):
    cached.score([(PROMPT, NOTE)])
    other = FakeEngine("another-model")
    with closing(CachedEngine(other, path)) as second:
        second.score([(PROMPT, NOTE)])
    assert other.jobs == [(PROMPT, NOTE)]


def test_a_failure_is_tried_again(cached, engine):
    for _ in range(2):
        assert isinstance(cached.score([(PROMPT, Text.of(UNSCORABLE))])[0], Failure)
    assert len(engine.jobs) == 2


def test_the_files_are_private_and_hold_no_text(cached, path):
    cached.score([(PROMPT, NOTE)])
    cached.embed([NOTE.body])
    for file in path.parent.iterdir():
        assert os.name == "nt" or file.stat().st_mode & 0o777 == 0o600
        assert not any(word in file.read_bytes() for word in (b"rash", b"cough", b"organ", b"Lung"))


def test_processes_create_and_fill_one_cache_together(path):
    fill = (
        "import sys, pathlib, numpy\n"
        "from robust_icl_tui.store.score_cache import ScoreCache\n"
        "cache = ScoreCache(pathlib.Path(sys.argv[1]))\n"
        "for n in range(50):\n"
        "    cache.add_embeddings([(bytes([n]), (numpy.ones(2), n))])\n"
        "assert [cache.embedding(bytes([n]))[1] for n in range(50)] == list(range(50))"
    )
    children = [subprocess.Popen([sys.executable, "-c", fill, path]) for _ in range(3)]
    assert [child.wait() for child in children] == [0, 0, 0]


def test_a_folder_that_cannot_be_made_is_explained(engine, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="--cache"):
        CachedEngine(engine, tmp_path / "file" / "scores.db")


def test_a_damaged_cache_is_explained(engine, tmp_path):
    (tmp_path / "scores.db").write_text("not a database " * 500)
    with pytest.raises(InputError, match="Delete it"):
        CachedEngine(engine, tmp_path / "scores.db")


def test_states_are_kept_once_they_are_asked_for(cached, engine, path):
    job = (PROMPT, Text.of("an itchy rash. " * 400))
    [bare], [full] = cached.score([job]), cached.score([job], states=True)
    assert bare.state is None and np.array_equal(bare.log_probs, full.log_probs)
    assert len(full.state) == len(full.spans) == 2
    idle = FakeEngine()
    with closing(CachedEngine(idle, path)) as again:
        [same], [unasked] = again.score([job], states=True), again.score([job])
    assert same.state.dtype == np.float16
    assert np.array_equal(same.state, engine.score([job], states=True)[0].state)
    assert unasked.state is None and not idle.jobs
