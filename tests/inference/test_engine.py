"""The child processes, on the real smollm2-135m and the real embedder."""

from contextlib import closing

import numpy as np
import psutil
import pytest

from robust_icl_tui.catalog.entries import DEFAULT_EMBEDDER
from robust_icl_tui.codebook.task import Label, Task, Text
from robust_icl_tui.errors import ModelError
from robust_icl_tui.inference.child import ChildDiedError
from robust_icl_tui.inference.interface import Failure, Hardware, Prompt, Scores
from robust_icl_tui.workflow.models import start_engine

PROMPT = Prompt(Task("Which organ?", (Label("Heart"), Label("Lung"))))
JOB = (PROMPT, Text.of("A dry cough."))


def started(model):
    return closing(start_engine(str(model), DEFAULT_EMBEDDER, Hardware(threads=1)))


def die_on(engine, monkeypatch, is_fatal):
    """Kill the real child just as it is asked to score a fatal note."""
    call = engine._scorer.call

    def calling(method, *arguments):
        if method == "score" and any(is_fatal(text) for _, text in arguments[0]):
            return call("__class__.kill")  # no such method: the child ends on the error
        return call(method, *arguments)

    monkeypatch.setattr(engine._scorer, "call", calling)


def test_a_dead_child_is_restarted_and_none_is_left_behind(real_model):
    others = set(psutil.Process().children())
    with started(real_model) as engine:
        [before] = engine.score([JOB])
        [child] = set(psutil.Process().children()) - others
        child.kill()
        [after] = engine.score([JOB])
    assert np.array_equal(before.log_probs, after.log_probs)
    assert set(psutil.Process().children()) <= others


def test_a_note_that_kills_the_child_fails_alone(real_model, monkeypatch):
    with started(real_model) as engine:
        die_on(engine, monkeypatch, lambda text: text.body == "fatal")
        results = engine.score([JOB, (PROMPT, Text.of("fatal")), JOB])
    assert list(map(type, results)) == [Scores, Failure, Scores]


def test_a_child_that_always_dies_is_one_error(real_model, monkeypatch):
    with started(real_model) as engine, pytest.raises(ChildDiedError, match="process stopped"):
        die_on(engine, monkeypatch, lambda _: True)
        engine.score([JOB] * 6)


@pytest.mark.parametrize("kept", [100, 100_000, 20_000_000])
def test_a_cut_off_model_is_named(real_model, tmp_path, monkeypatch, kept):
    monkeypatch.setenv("ROBUST_ICL_HOME", str(tmp_path))
    with real_model.open("rb") as whole:
        (tmp_path / "cut.gguf").write_bytes(whole.read(kept))
    with pytest.raises(ModelError, match="cut off"):
        started(tmp_path / "cut.gguf")


def test_the_embedder_reads_a_long_text_to_its_end(real_model):
    filler = "The invoice was filed with the accounts office. " * 40
    texts = [
        "Crushing chest pain.",
        "A heart attack.",
        filler,
        filler + "Crushing chest pain. " * 30,
    ]
    with started(real_model) as engine:
        vectors, parts = engine.embed(texts)
    assert parts[:2] == [1, 1]
    assert parts[3] > 1
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-4)
    similarity = vectors @ vectors[0]
    assert similarity[1] > similarity[2] + 0.2
    assert similarity[3] > similarity[2] + 0.1
