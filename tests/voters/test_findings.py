"""The voters that need no language model, on made-up reports, through the real workflow."""

import numpy as np
import pytest

from robust_icl_tui import Project
from robust_icl_tui.codebook.task import Label, Task
from robust_icl_tui.errors import InputError
from robust_icl_tui.prediction.learning import learn_voters
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.prediction.suggesting import embed_more, is_fresh, refresh
from robust_icl_tui.progress import quiet
from robust_icl_tui.workflow import evidence, review_order, reviewing, terms
from tests import fakes

USUAL = (
    "The heart is normal in size.",
    "The lungs are clear.",
    "No pneumothorax or pleural effusion.",
    "There is no effusion.",
    "The effusion has resolved.",
    "Degenerative changes of the spine.",
    "A calcified granuloma is stable.",
)
FINDINGS = ("Small left effusion.", "There are bilateral pleural effusions.", "New right effusion.")
SIZE = 80


def has_it(number):
    return number % 8 == 3


def report(number):
    sentences = list(np.random.default_rng(number).choice(USUAL, 3, replace=False))
    if has_it(number):
        sentences = [each for each in sentences if "effusion" not in each]
        sentences.insert(1, FINDINGS[number % 3])
    return " ".join([*sentences, f"Compared with film {number}."])


@pytest.fixture
def make(tmp_path, engine):
    projects = []

    def make(question="Is it there?", terms=(), names=("yes", "no")):
        task = Task(question, (Label(names[0], terms=terms), Label(names[1])))
        project = Project.create(tmp_path / f"{len(projects)}.db", task=task, engine=engine)
        rows = [(f"n{n}", report(n)) for n in range(SIZE)]
        project.add_notes(fakes.write_csv(tmp_path / "notes.csv", ("id", "text"), rows))
        projects.append(project)
        return project, Scoring(project.store, engine, quiet)

    yield make
    for project in projects:
        project.close()


def review(project, numbers):
    for n in numbers:
        project.review(f"n{n}", project.task.names[not has_it(n)])


def said_yes(project, first=0):
    return [n for n in range(first, SIZE) if project.note(f"n{n}").suggestion == 0]


def marked(project, number):
    note = project.note(f"n{number}")
    found = evidence.evidence(project.store, note)
    return note.text.body[slice(*found.sentences[0])], found


def test_terms_suggest_at_once_with_no_model_and_know_a_denial(make, engine):
    project, scoring = make(terms=("effusion",))
    refresh(scoring, embed=False)
    assert (engine.jobs, engine.embedded, engine.loaded) == ([], [], False)
    assert said_yes(project) == [n for n in range(SIZE) if has_it(n)]
    assert project.status()["pending"] == SIZE
    assert marked(project, 3)[0] == FINDINGS[0]
    denied = next(n for n in range(SIZE) if "effusion" in report(n) and not has_it(n))
    sentence, found = marked(project, denied)
    assert "effusion" in sentence
    assert {(report(denied)[m.start : m.end], m.denied) for m in found.terms} == {
        ("effusion", True)
    }
    notes = [project.note("n3"), project.note(f"n{denied}")]
    refresh(scoring, embed=False, final=True)
    notes = [project.note(note.key) for note in notes]
    assert evidence.deciding_sentences(project.store, notes) == [FINDINGS[0], sentence]


@pytest.mark.parametrize("names", [("yes", "no"), ("wet", "dry")])
def test_labels_on_notes_teach_which_sentence_decides(make, names):
    project, scoring = make(names=names)
    review(project, range(48))
    refresh(scoring, final=True)
    assert said_yes(project, 48) == [n for n in range(48, SIZE) if has_it(n)]
    assert all(marked(project, n)[0] in FINDINGS for n in range(SIZE) if has_it(n))
    assert terms.propose_terms(project.store)[0][:3] == ("effus", 0, SIZE // 8)


def test_the_question_ranks_the_notes_and_the_count_follows_the_reviews(make):
    project, scoring = make("Is there an effusion?")
    store = project.store
    refresh(scoring)
    first = store.notes.get(review_order.likeliest(store, review_order.sought_label(store), 10))
    assert all(has_it(int(note.key[1:])) for note in first)
    reviewing.skip(store, first[0].id)
    review(project, [int(first[1].key[1:]), 0, 1])
    assert review_order.likeliest(store, 0, SIZE)[-1] == review_order.most_useful(store, SIZE)[-1]
    assert review_order.likeliest(store, 0, SIZE)[-1] == first[0].id
    assert review_order.found(store, 0)[:3] == (1, 3, 2)
    with pytest.raises(InputError, match="one of the task's labels"):
        review_order.likeliest(store, 2, 1)


def test_a_pointer_is_shown_and_learned(make):
    project, scoring = make()
    review(project, [0, 3])
    note = project.note("n3")
    for span in evidence.sentences(note)[1], evidence.sentences(note)[-1]:
        evidence.point(project.store, note, span)
        assert not is_fresh(project.store)
        refresh(scoring, embed=False)
        assert marked(project, 3)[1].sentences[0] == span
        twin = project.note("n27")
        start, _ = learn_voters(scoring, 0, embed=False).best_spans(twin.text_id)[0]
        assert twin.text.body[start:][:10] == note.text.body[slice(*span)][:10]
    evidence.point(project.store, note, None)
    assert not marked(project, 3)[1].pointed
    with pytest.raises(InputError, match="not in the note"):
        evidence.point(project.store, note, (5, 5000))


def test_a_finding_waits_for_no_embedder(make, engine):
    project, scoring = make(terms=("effusion",))
    review(project, range(48))
    refresh(scoring, final=True)
    assert not embed_more(scoring) and engine.embedded == []


def test_texts_are_embedded_once_where_no_words_are_known_to_decide(make, engine):
    project, scoring = make(names=("wet", "dry"))
    refresh(scoring)
    assert engine.embedded == []
    review(project, range(8))
    refresh(scoring, embed=False)
    while embed_more(scoring):
        pass
    assert not is_fresh(project.store)
    refresh(scoring)
    assert is_fresh(project.store)
    assert sorted(engine.embedded) == sorted(map(report, range(SIZE)))


def test_evidence_is_erased_with_its_note(make):
    project, scoring = make(terms=("effusion",))
    refresh(scoring)
    note, store = project.note("n3"), project.store
    evidence.point(store, note, (0, 5))
    project.erase(note="n3")
    for table in "evidence", "pointers":
        assert not store.db.value(f"SELECT count(*) FROM {table} WHERE note_id = ?", note.id)


def test_the_committee_still_votes_on_a_note_that_the_voters_answered(make):
    project, scoring = make(terms=("effusion",))
    refresh(scoring, final=True)
    review(project, [3])
    refresh(scoring)
    assert project.status()["predicted"] == SIZE - 1
    assert project.store.notes.unlearned() == [project.note("n3").id]
