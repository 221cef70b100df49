import numpy as np
import pytest

from robust_icl_tui.prediction.learning import learn
from robust_icl_tui.prediction.predictor import Predictor
from robust_icl_tui.progress import quiet
from robust_icl_tui.workflow.imports.importing_reviews import looks_unselected
from tests import fakes


def add(project, numbers, label=None):
    rows = [(f"n{n}", label or fakes.truth(f"n{n}")) for n in numbers]
    project.add_reviews(fakes.write_csv(project.path.with_name("r.csv"), ("id", "label"), rows))
    return project.store.reviews.lessons().fair.sum()


@pytest.mark.parametrize(
    ("numbers", "counted"),
    [
        (range(20), 20),
        (range(20, 40), 20),
        (sorted(range(20), key=lambda n: n % 3), 20),
        ([n for n in range(20) if n != 7], 19),
        (range(0, 40, 3), 0),
        ([n for n in range(40) if n % 3], 0),
        ([*range(0, 40, 3), 1, 2], 0),
    ],
)
def test_only_a_whole_stretch_of_notes_counts_as_a_sample(project, numbers, counted):
    assert add(project, numbers) == counted


def test_a_file_that_fills_a_filtered_ones_gaps_is_no_sample(project):
    add(project, range(0, 30, 3))
    assert add(project, range(30)) == 0


def test_a_correction_counts_as_the_review_that_it_replaces_did(project):
    add(project, range(20))
    assert add(project, [0, 3], "Skin") == 20


def test_notes_in_any_order_pass_and_notes_sorted_by_label_do_not():
    rng = np.random.default_rng(0)
    drawn = [rng.choice(3, 20, p=[0.5, 0.3, 0.2]).tolist() for _ in range(300)]
    assert np.mean([looks_unselected(labels, 3) for labels in drawn]) > 0.97
    assert not any(looks_unselected(sorted(labels), 3) for labels in drawn)
    assert not looks_unselected([0] * 20, 2)
    assert not looks_unselected([0, 1] * 10 + [None] + [1, 0] * 10, 3)


def test_a_hundred_reviews_of_one_label_leave_its_share(empty, tmp_path):
    empty.add_examples(fakes.examples_file(tmp_path))
    empty.add_notes(fakes.notes_file(tmp_path, 300))
    empty.prepare()
    scoring = Predictor(empty.store, empty.engine(), quiet).scoring
    before = learn(scoring, 0).fit.mix
    add(empty, range(1, 300, 3))
    assert learn(scoring, 0).fit.mix == pytest.approx(before, abs=0.03)


def test_with_no_examples_reviews_of_one_label_leave_the_others_predicted(empty, tmp_path):
    empty.add_notes(fakes.notes_file(tmp_path, 75))
    add(empty, range(1, 60, 3))
    empty.predict(committee=2)
    assert [empty.note(f"n{n}").label for n in range(60, 75)] == [0, 1, 2] * 5


def test_with_no_examples_reviews_that_lack_a_label_leave_the_shares(empty, tmp_path):
    empty.add_notes(fakes.notes_file(tmp_path, 120))
    add(empty, [n for n in range(60) if n % 3])
    empty.prepare()
    scoring = Predictor(empty.store, empty.engine(), quiet).scoring
    assert learn(scoring, 0).fit.mix == pytest.approx([1 / 3] * 3, abs=0.02)
