from contextlib import closing

import numpy as np
import pytest

from robust_icl_tui.bench.data.datasets import Dataset, Item
from robust_icl_tui.bench.data.findings import Findings
from robust_icl_tui.bench.product import robust, speed, speed_at_scale, speed_on_charts
from robust_icl_tui.bench.product.robust_summary import calibration_error, summarize
from robust_icl_tui.codebook.task import Label, Task, Text
from robust_icl_tui.inference.interface import Hardware, Prompt
from robust_icl_tui.progress import quiet
from tests import fakes

ITEMS = [Item(Text.of(fakes.sentence(n % 3, n)), n % 3) for n in range(500)]
DATA = Dataset(
    "organs", Task("Which organ?", tuple(map(Label, fakes.LABELS))), ITEMS[:240], ITEMS[240:]
)


def figures(engine, noise, strategy, **plan):
    plans = [robust.Experiment(noise, strategy, seed, **plan) for seed in range(2)]
    summary = summarize([robust.run(DATA, plan, engine, quiet) for plan in plans])
    return {name: value for name, (value, _) in summary.items()}


@pytest.mark.parametrize("online", [False, True])
def test_auto_is_measured_on_unseen_notes_with_its_ablation(engine, online):
    found = figures(engine, "d1", "auto", notes=20, ablation=True, online=online)
    assert found["accuracy"] == found["accuracy: no early stop"] == 100
    assert found["prompts a note"] < 2
    assert found["trust error"] < 0.05
    assert found["all-wrong sources called unreliable"] == 100


def test_without_the_model_nothing_is_scored(engine):
    found = figures(engine, "swap", robust.VOTER, notes=None, time_refit=True)
    assert found["seconds to refit"] > 0
    assert not engine.jobs
    assert found["swap named"] == 100
    assert found["accuracy"] == pytest.approx(found["accuracy: clean sources only"], abs=3)


def test_neighbouring_seeds_are_scored_on_different_notes():
    first, second = (
        {
            item.text
            for item in robust.unseen_notes(
                robust.scenarios.build(DATA, "d1", seed),
                robust.Experiment("d1", "auto", seed, notes=40),
            )
        }
        for seed in range(2)
    )
    assert len(first) == len(second) == 40
    assert not first & second


def test_calibration_error_weighs_each_bin_by_its_notes():
    confidences, right = np.array([0.95, 0.95, 0.95, 0.55]), np.array([1, 1, 0, 1], bool)
    assert calibration_error(confidences, right) == pytest.approx((0.85 + 0.45) / 4)


def test_the_scale_benchmark_times_every_step():
    seconds = speed_at_scale.measure(DATA, 60, 30)
    assert len(seconds) == 6
    assert min(seconds.values()) > 0


def test_the_speed_benchmark_runs_on_the_real_model(real_model, monkeypatch):
    monkeypatch.setattr(speed, "COMMITTEE", 2)
    monkeypatch.setattr(speed, "SHOTS", 3)
    monkeypatch.setattr(speed, "REVIEWS", 2)
    sizes = speed.Sizes(whole=2, steady=2, fresh=1, reused=1)
    small = Dataset(DATA.name, DATA.task, ITEMS[:12], DATA.test)
    plain, ours = speed.measure(small, str(real_model), Hardware(threads=1), sizes, quiet)
    assert 1 <= ours.prompts_a_note <= 2
    assert ours.peak_bytes > ours.model_bytes + ours.cache_bytes
    assert min(speed.figures(plain, ours, sizes).values()) > 0


def test_the_speed_benchmark_times_charts_that_it_gets_right(engine, monkeypatch, tmp_path):
    monkeypatch.setattr(speed_on_charts, "start_engine", lambda *_: engine)
    monkeypatch.setattr(speed_on_charts, "raw_seconds", lambda _, __, notes: [1.0] * len(notes))
    monkeypatch.setattr(speed_on_charts, "REVIEWED", 10)
    monkeypatch.setattr(speed_on_charts, "WARMING", 2)
    words = ["rash" if n % 20 == 0 else "cough" if n % 20 == 1 else "visit" for n in range(600)]
    texts = [Text.of(f"The {word} of day {n} is noted.") for n, word in enumerate(words)]
    truth = {name: np.array(words) == name for name in ("rash", "cough")}
    data = Findings("made-up", texts, 200, truth, [])
    found = speed_on_charts.measure(data, 2, "fake", Hardware(), tmp_path, quiet)
    assert (found["timed charts"], found["mean F1"]) == (9, 1)
    assert not any(" of day " in one for one in engine.embedded)  # terms decide these findings


def test_no_timed_vote_comes_from_the_cache(engine, tmp_path):
    job = (Prompt(DATA.task, ()), Text.of("A cough."))
    with closing(speed_on_charts._Meter(engine, tmp_path / "scores.db", quiet)) as meter:
        for doing in ("rash: Learning from reviews", "rash: Predicting") * 2:
            meter.hear(doing, 0, 1)
            meter.score([job])
    assert (len(engine.jobs), meter.asked, meter.votes) == (3, 2, 2)
