import re

import numpy as np
import pytest

from robust_icl_tui.codebook.task import Text
from robust_icl_tui.store import integrity
from robust_icl_tui.store.prompts import Shot
from tests import fakes
from tests.store.helpers import ROOT, SMALL, tables


def test_everything_is_there_after_reopening(project, reopen):
    project.review("n0", "Heart")
    project.predict(6, **SMALL)
    project.review("n1", None)
    before = tables(project)
    project.close()
    with reopen(project.path) as again:
        assert tables(again) == before
        assert again.note("n0").review_label == 0
        assert again.status()["reviewed"] == 2


def test_texts_scores_and_vectors_come_back_as_they_went_in(empty):
    store = empty.store
    text = Text((("body", "'); DROP TABLE notes; --\0\r\n🫀 שלום"), ("plan", "")), ("a", 'b"'))
    text_id = store.texts.add(text)
    assert store.texts.add(text) == text_id
    assert store.texts.get([text_id]) == {text_id: text}

    store.notes.add("007", text_id, "P1", {"Ward": "=1+1"})
    note = empty.note("007")
    assert (note.key, note.patient, note.extra) == ("007", "P1", {"Ward": "=1+1"})

    shots = (Shot(text_id, 1, note_id=note.id),)
    prompt_id = store.prompts.add(1, None, shots)
    assert store.prompts.get(prompt_id).shots == shots
    log_probs = np.array([[-0.1, -2.4], [-np.inf, 0]], np.float32)
    store.prompts.add_scores("model", [(prompt_id, text_id, (log_probs, ((0, 9), (9, 30))))])
    found, spans = store.prompts.scores("model", prompt_id, [text_id])[text_id]
    assert (found.tolist(), spans) == (log_probs.tolist(), ((0, 9), (9, 30)))
    assert store.prompts.scores("another", prompt_id, [text_id]) == {}

    store.texts.add_embeddings("embedder", [text_id], np.array([[0.5, -0.25]], np.float32), [3])
    vector, parts = store.texts.embeddings("embedder", [text_id])[text_id]
    assert (vector.tolist(), parts) == ([0.5, -0.25], 3)


def test_a_pull_is_rewarded_once(project):
    project.predict(1, strategy="ucb")
    db = project.store.db
    for label in ("Heart", "Heart", "Lung", "Heart"):
        project.review("n0", label)
        project.store.reviews.settle(1)
        assert db.rows("SELECT sum(pulls), sum(rewarded) FROM arms") == [(1, 1)]
    with pytest.raises(Exception, match="UNIQUE"):
        db.run("INSERT INTO pulls SELECT * FROM pulls")
    with pytest.raises(Exception, match="CHECK"):
        db.run("UPDATE pulls SET reward = 2000000")
    assert integrity.faults(project.store) == []

    db.run("UPDATE arms SET rewarded = rewarded + 1")
    assert integrity.faults(project.store) == ["the sources' counts differ from what the log gives"]


def test_the_log_is_append_only(empty):
    for change in ("UPDATE events SET who = 'another'", "DELETE FROM events"):
        with pytest.raises(Exception, match="append-only"):
            empty.store.db.run(change)
    assert empty.store.db.rows("SELECT who, kind FROM events") == [("tester", "task")]


def test_a_change_that_is_interrupted_leaves_nothing_and_later_ones_are_kept(project, reopen):
    with pytest.raises(KeyboardInterrupt), project.store.write():
        project.review("n0", fakes.truth("n0"))
        raise KeyboardInterrupt
    project.review("n1", fakes.truth("n1"))
    project.close()
    with reopen(project.path) as again:
        assert [again.note(id).status for id in ("n0", "n1")] == ["pending", "reviewed"]


@pytest.mark.parametrize("passphrase", [None])
def test_the_format_page_explains_every_table(empty):
    page = (ROOT / "docs" / "format.md").read_text()
    rows = re.findall(r"(?m)^\| (`.*?) \|", page)
    own = {name for name in tables(empty) if "sqlite" not in name}
    assert set(re.findall(r"`(\w+)`", " ".join(rows))) == own
