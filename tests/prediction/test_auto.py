import pytest

from robust_icl_tui.prediction.committee import generation
from robust_icl_tui.prediction.predictor import Predictor
from robust_icl_tui.progress import quiet
from robust_icl_tui.workflow import sources
from robust_icl_tui.workflow.explaining import explain
from tests import fakes


@pytest.fixture
def taught(project, tmp_path):
    project.add_reviews(fakes.reviews_file(tmp_path))
    project.predict()
    return project


def voted(project, ids=range(20, 40)):
    """As the app does for notes that are about to be reviewed."""
    predictor = Predictor(project.store, project.engine(), quiet)
    predictor.predict([project.note(f"n{n}").id for n in ids], lambda _: None)
    return project


def shown(project, ids=range(20, 40)):
    votes = [vote for n in ids for vote in explain(project.store, project.note(f"n{n}"))]
    return [example for vote in votes for example in vote.examples]


def right(project):
    return sum(project.note(f"n{n}").label == n % 3 for n in range(20, 40))


def add_sources(project, tmp_path, rows):
    project.add_examples(fakes.write_csv(tmp_path / "e.csv", ("text", "label", "source"), rows))
    project.add_notes(fakes.notes_file(tmp_path))
    project.add_reviews(fakes.reviews_file(tmp_path))
    project.predict()


def test_trust_is_unknown_until_there_is_evidence(project):
    good, _ = project.sources()
    assert (good.trust, good.trust_low, good.verdict) == (None, None, "not enough evidence yet")


def test_twenty_reviews_tell_the_sources_apart(taught):
    good, bad = taught.sources()
    assert (good.verdict, bad.verdict) == ("reliable", "unreliable")
    assert bad.trust_high < 0.2 < 0.9 < good.trust
    taught.predict(early_stop=False)
    assert {example.source for example in shown(taught)} == {"good", None}
    assert right(taught) == 20


def test_before_any_review_the_language_model_referees(project):
    project.predict()
    good, bad = project.sources()
    assert good.trust > 0.8 > 0.3 > bad.trust


def test_every_prompt_shows_every_label(taught):
    for vote in explain(voted(taught).store, taught.note("n25")):
        assert {example.label for example in vote.examples} == set(fakes.LABELS)


def test_only_the_prompt_that_always_votes_is_a_pull(taught, tmp_path):
    rows = [(f"h{n}", f"cough rash {n}") for n in range(10)]
    taught.add_notes(fakes.write_csv(tmp_path / "hard.csv", ("id", "text"), rows))
    predictor = Predictor(taught.store, taught.engine(), quiet)
    predictor.predict([taught.note(id).id for id, _ in rows], lambda _: None)
    assert max(len(explain(taught.store, taught.note(id))) for id, _ in rows) > 1
    assert sum(source.pulls for source in taught.sources()) == 30


def test_early_stopping_can_be_turned_off(taught):
    assert len(explain(taught.store, taught.note("n25"))) == 0
    taught.predict(early_stop=False)
    assert len(explain(taught.store, taught.note("n25"))) == 10


def test_new_trust_recombines_stored_scores(taught, engine):
    taught.predict(early_stop=False)
    before, asked = taught.note("n30").probabilities, len(engine.jobs)
    for n in range(20, 25):
        taught.review(f"n{n}", fakes.truth(f"n{n}"))
    assert taught.predict().predicted == 0
    assert taught.note("n30").probabilities != before
    assert len(engine.jobs) == asked


def test_predictions_are_redone_when_their_prompts_lose_trust(project):
    project.predict(early_stop=False)
    assert {example.source for example in shown(project)} == {"good"}
    for n in range(20):  # this reviewer finds the good source wrong throughout
        project.review(f"n{n}", fakes.LABELS[(n + 1) % 3])
    assert project.predict().predicted == 20
    assert "good" not in {example.source for example in shown(project)}


def test_a_prompt_combines_sources_that_hold_different_labels(empty, tmp_path):
    rows = [
        (fakes.sentence(n % 3, 900 + n), fakes.LABELS[n % 3], "skin" if n % 3 == 2 else "chest")
        for n in range(60)
    ]
    add_sources(empty, tmp_path, rows)
    [vote] = explain(voted(empty).store, empty.note("n25"))[:1]
    assert {example.source for example in vote.examples} >= {"skin", "chest"}
    assert all(source.rewarded >= 15 for source in empty.sources())
    assert right(empty) == 20


def test_colluding_sources_are_outvoted_and_a_swap_is_named(empty, tmp_path):
    habits = {
        "clean": (0, 1, 2),
        "swaps": (0, 0, 2),
        "a": (1, 2, 0),
        "b": (1, 2, 0),
        "c": (1, 2, 0),
    }
    rows = [
        (fakes.sentence(n % 3, 1000 * at + n), fakes.LABELS[given[n % 3]], name)
        for at, (name, given) in enumerate(habits.items(), 1)
        for n in range(45)
    ]
    add_sources(empty, tmp_path, rows)
    clean, swaps, *others = empty.sources()
    assert (clean.verdict, clean.swaps, swaps.swaps) == ("reliable", (), (("Lung", "Heart"),))
    assert [source.verdict for source in others] == ["unreliable"] * 3
    assert right(empty) == 20


def test_with_many_sources_only_the_prompts_in_use_are_built(empty, engine, tmp_path):
    rows = [
        (fakes.sentence(n % 3, 100 + n), fakes.LABELS[n % 3], f"s{n // 6}") for n in range(266 * 6)
    ]
    add_sources(empty, tmp_path, rows)
    assert len(empty.sources()) == 266
    empty.add_notes(fakes.notes_file(tmp_path, 140))
    before = len({prompt for prompt, _ in engine.jobs})
    assert empty.predict().predicted == 100
    assert len({prompt for prompt, _ in engine.jobs}) < before + 10 < 60


def test_an_excluded_source_leaves_the_prompts_and_can_come_back(taught):
    taught.exclude("GOOD")
    assert taught.status()["pending"] == 20
    assert "good" not in {example.source for example in shown(voted(taught))}
    assert taught.sources()[0].verdict == "excluded"
    taught.include("good")
    taught.predict(seed=1)
    assert "good" in {example.source for example in shown(voted(taught))}


def test_a_wrong_example_is_ranked_first_and_can_be_corrected(project, tmp_path):
    slip = [("slip", "cough wheeze sputum asthma", "Skin", "good")]
    project.add_examples(
        fakes.write_csv(tmp_path / "s.csv", ("id", "text", "label", "source"), slip)
    )
    project.add_reviews(fakes.reviews_file(tmp_path))
    project.predict()
    project.check_example("good", "slip", "lung")
    assert project.report_card("good", tmp_path / "card.csv") == 31
    first = fakes.read_csv(tmp_path / "card.csv")[0]
    assert float(first.pop("chance_wrong")) > 0.5
    assert list(first.values()) == ["slip", "Skin", "Lung", "corrected", "Lung"]


def test_dropping_an_example_outdates_its_predictions_and_confirming_does_not(taught):
    used = next(example for example in shown(voted(taught)) if example.source)
    suspects = sources.suspects(taught.store, taught.sources()[0].id)
    [key] = [one.example.key for one in suspects if one.example.text == used.text]
    taught.check_example("good", key, used.label)
    assert taught.status()["pending"] == 0
    taught.check_example("good", key, None, drop=True)
    assert taught.status()["pending"] > 0
    assert used.text not in {example.text for example in shown(voted(taught))}


def test_changing_a_review_takes_its_note_out_of_the_prompts(taught):
    taught.predict(early_stop=False)
    used = next(example for example in shown(taught) if example.source is None)
    [n] = [n for n in range(20) if taught.note(f"n{n}").text == used.text]
    taught.review(f"n{n}", fakes.LABELS[(n + 1) % 3])
    taught.predict()
    assert (used.text, used.label) not in {(one.text, one.label) for one in shown(taught)}


def test_prompts_are_redrawn_at_doubling_counts():
    counts = (0, 19, 20, 39, 40, 79, 80, 500)
    assert [generation(n, has_examples=True) for n in counts] == [0, 0, 20, 20, 40, 40, 80, 320]
