"""Each model family, as a tiny file of random weights in its real architecture and window."""

from dataclasses import replace

import numpy as np
import pytest

from robust_icl_tui.codebook.task import Label, Task, Text
from robust_icl_tui.inference import decoder
from robust_icl_tui.inference.context import BatchToken, Context
from robust_icl_tui.inference.header import Metadata
from robust_icl_tui.inference.interface import Hardware, Prompt
from robust_icl_tui.inference.model import Model
from robust_icl_tui.inference.rendering import Renderer
from robust_icl_tui.inference.scorer import Scorer
from robust_icl_tui.workflow import model_checks
from tests.inference import tiny

ONE_THREAD = Hardware(threads=1)
TASK = Task("Which organ?", tuple(map(Label, ("Heart", "Lung", "Lung and Skin", "Skin"))))
LONG = Text.of("the patient rested and slept well " * 110)  # past Gemma's sliding window
SHOTS = [((LONG, 0),), ((Text.of("Rash"), 3),), ((Text.of("Rash"), 3), (LONG, 1)), ()]
NOTES = [Text.of(text) for text in ("Rash", "the patient slept", "Heart and Lung " * 30)]
JOBS = [(Prompt(TASK, shots), note) for shots in SHOTS for note in NOTES]
ROUNDING = 0.02
"""In a logit. The weights are exact, but keys and values are cached in half precision."""


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("families")
    return {name: tiny.write(folder / f"{name}.gguf", name) for name in tiny.FAMILIES}


def scored(scorer, jobs):
    """A row for each job: its labels' scores, and then its state."""
    results, _ = scorer.score(jobs, states=True)
    return np.array([np.concatenate([one.log_probs[0], one.state[0]]) for one in results])


def from_scratch(model, job):
    """The same row, with each label read on its own in an empty context."""
    [one], joint = Renderer(model).passes(*job), []
    context, start = Context(model, 2048, 1, 1), len(one.prefix + one.suffix)
    for path in one.tree.paths:
        tokens = one.prefix + one.suffix + path
        context.clear()
        context.run(
            [BatchToken(token, at, (0,), at >= start - 1) for at, token in enumerate(tokens)]
        )
        rows = [context.logits(at - 1) for at in range(start, len(tokens))]
        joint.append(sum(r[t] - np.logaddexp.reduce(r) for r, t in zip(rows, path, strict=True)))
    context.close()
    return np.concatenate([joint - np.logaddexp.reduce(joint), rows[0]])


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_cached_scores_equal_fresh_ones_whatever_ran_before(files, family):
    scorer = Scorer(files[family], ONE_THREAD)
    jobs = JOBS[::3]
    fresh = np.array([from_scratch(scorer.model, job) for job in jobs])
    assert np.abs(fresh[0] - fresh[1]).max() > 20 * ROUNDING  # the examples matter
    for order in ([0, 1, 2, 3], [2, 3, 1, 0]):
        scorer = Scorer(files[family], ONE_THREAD)
        for at in order * 2:
            np.testing.assert_allclose(scored(scorer, [jobs[at]])[0], fresh[at], atol=ROUNDING)


@pytest.mark.parametrize("batching", [decoder.GPU, decoder.ONE_AT_A_TIME])
@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_every_batching_and_context_size_gives_the_cpus_scores(files, family, batching):
    other = Scorer(files[family], ONE_THREAD, batching)
    assert other.runner.cache.context.cells == batching.cells
    expected = scored(Scorer(files[family], ONE_THREAD), JOBS)
    np.testing.assert_allclose(scored(other, JOBS), expected, atol=ROUNDING)


def test_phi_reads_with_its_short_encoding_and_within_its_length(files, monkeypatch):
    ours = Scorer(files["phi-3.5"], ONE_THREAD, decoder.GPU)
    assert ours.model.window == 4096
    monkeypatch.setattr(Metadata, "short_window", 0)
    upstream = Scorer(files["phi-3.5"], ONE_THREAD)  # whose context is still small
    np.testing.assert_allclose(scored(ours, JOBS[:2]), scored(upstream, JOBS[:2]), atol=ROUNDING)


OLD_MISTRAL = replace(
    tiny.FAMILIES["mistral"],
    template=tiny.FAMILIES["mistral"].template.replace("[/INST]", " [/INST]").replace("' ' + ", ""),
)


@pytest.mark.parametrize(
    ("family", "ending", "answer"),
    [
        ("phi-3.5", "<|user|> ▁Rash <|end|> <|assistant|>", "▁Heart"),
        ("mistral", "▁Skin </s> [INST] ▁Rash [/INST]", "▁Heart"),
        (OLD_MISTRAL, "▁Skin </s> [INST] ▁Rash [/INST]", "▁Heart"),
        ("gemma-3", "<0x0A> Rash <end_of_turn> <0x0A> <start_of_turn> m o d e l <0x0A>", "Heart"),
        ("qwen-3", "Ċ <think> Ċ Ċ </think> Ċ Ċ", "H"),
        ("llama-3", "<|end_header_id|> Ċ Ċ", "H"),
    ],
)
def test_the_label_is_scored_where_and_as_the_model_would_write_it(
    tmp_path, family, ending, answer
):
    model = Model(tiny.write(tmp_path / "model.gguf", family), 0)
    [one] = Renderer(model).passes(Prompt(TASK, SHOTS[1]), NOTES[0])
    tokens = one.prefix + one.suffix
    assert " ".join(map(model.spelling, tokens)).endswith(ending)
    assert model.spelling(one.tree.paths[0][0]) == answer
    assert tokens.count(model.bos) == model.adds_bos


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_the_examination_finds_no_gap_and_changes_no_score(files, family):
    scorer = Scorer(files[family], ONE_THREAD)
    found = scorer.examine(thorough=True)
    assert found.gaps.keys() == {"cached", "batched"} and max(found.gaps.values()) < 0.02
    assert np.array_equal(scored(scorer, JOBS), scored(Scorer(files[family], ONE_THREAD), JOBS))


def test_the_examination_finds_a_cache_that_loses_the_instruction(files):
    class Unaware(int):
        """Long enough for the examination's prompt, and no limit to the cache."""

        def __bool__(self):
            return False

    scorer = Scorer(files["gemma-3"], ONE_THREAD)
    scorer.model.sliding_window = Unaware(scorer.model.sliding_window)
    assert model_checks.wrong_scores(scorer.examine(thorough=True))


def test_the_examination_finds_an_encoding_that_depends_on_the_context(files, monkeypatch):
    monkeypatch.setattr(Metadata, "short_window", 0)
    assert model_checks.wrong_scores(Scorer(files["phi-3.5"], ONE_THREAD).examine(thorough=True))
