"""Running out of memory. With no GPU to fill, its failures are played as llama.cpp logs them."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

import llama_cpp
import numpy as np
import pytest

from robust_icl_tui.codebook.task import Label, Task, Text
from robust_icl_tui.errors import ModelError
from robust_icl_tui.inference import log, machine
from robust_icl_tui.inference.child import Child, ChildDiedError
from robust_icl_tui.inference.engine import LocalEngine
from robust_icl_tui.inference.interface import Hardware, OutOfMemoryError, Prompt
from robust_icl_tui.inference.scorer import Scorer

ONE_THREAD = Hardware(threads=1)
TASK = Task("Which organ?", (Label("Heart"), Label("Lung")))
JOB = (Prompt(TASK), Text.of("Rash"))
LONG_JOB = (Prompt(TASK, ((Text.of("the patient " * 800), 0),)), Text.of("Rash"))
FAILURES = {
    "CUDA": b"CUDA error: out of memory\n",
    "Metal": b"ggml_metal_synchronize: error: command buffer 0 failed with status 5\n",
}


class SmallGpu(Scorer):
    """It takes every layer at loading, and has room to run one. The file's name gives its kind."""

    def __init__(self, path, hardware):
        super().__init__(path, replace(hardware, gpu_layers=0))
        layers = 3 if hardware.gpu_layers is None else hardware.gpu_layers
        self._info = replace(self._info, gpu_layers=layers)
        if layers > 1:
            llama_cpp.llama_synchronize = lambda _: log.listen(4, FAILURES[path.stem], None)


class OldGpu:
    def __init__(self, _, device):
        self._device = device

    def embed(self, texts):
        if self._device != "cpu":
            raise RuntimeError(f"no kernel image is available for {texts}")
        return np.ones((len(texts), 2)), [1] * len(texts)


@pytest.fixture
def hosting(monkeypatch):
    """Has child processes host one of this file's classes in place of the real one."""
    monkeypatch.syspath_prepend(root := Path(__file__).parents[2])
    monkeypatch.setenv("PYTHONPATH", str(root))

    def host(kind):
        monkeypatch.setattr(
            "robust_icl_tui.inference.engine.Child",
            lambda what, _, __, *rest: Child(what, "tests.inference.test_memory", kind, *rest),
        )

    return host


def scores(scorer, job):
    return scorer.score([job])[0][0].log_probs


@pytest.mark.parametrize("kind", FAILURES)
def test_a_gpu_that_runs_out_while_reading_gets_fewer_layers(llama, hosting, kind):
    hosting("SmallGpu")
    path = llama.rename(llama.with_stem(kind))
    with closing(LocalEngine(path, "", "", Path, ONE_THREAD)) as engine:
        assert engine.load().gpu_layers == 3
        [found], info = engine.score([JOB]), engine.load()
    assert info.gpu_layers == 1 and "memory ran out" in info.warning
    assert np.array_equal(found.log_probs, scores(Scorer(path, ONE_THREAD), JOB))


def test_a_failed_batch_leaves_nothing_in_the_cache(llama, monkeypatch):
    scorer = Scorer(llama, ONE_THREAD)
    with monkeypatch.context() as patch, pytest.raises(OutOfMemoryError):
        patch.setattr(llama_cpp, "llama_synchronize", lambda _: log.listen(4, FAILURES["Metal"], 0))
        scorer.score([JOB])
    assert np.array_equal(scores(scorer, JOB), scores(Scorer(llama, ONE_THREAD), JOB))
    assert scorer.usage.prefixes == 1


def test_a_cache_that_fails_to_grow_is_freed_once_and_made_again(llama, monkeypatch):
    scorer, free, freed = Scorer(llama, ONE_THREAD), llama_cpp.llama_free, []
    before = scores(scorer, JOB)
    with monkeypatch.context() as patch:
        patch.setattr(llama_cpp, "llama_init_from_model", lambda *_: None)
        patch.setattr(llama_cpp, "llama_free", lambda one: freed.append(freed or free(one)))
        for _ in range(2):
            with pytest.raises(OutOfMemoryError, match="not enough memory for a cache"):
                scorer.score([LONG_JOB])
    assert len(freed) == 1
    assert np.array_equal(scores(scorer, JOB), before)


def test_with_no_layers_nothing_goes_to_the_gpu(llama, monkeypatch):
    start, asked = llama_cpp.llama_init_from_model, []
    monkeypatch.setattr(llama_cpp, "llama_supports_gpu_offload", lambda: True)
    monkeypatch.setattr(
        llama_cpp, "llama_init_from_model", lambda *given: asked.append(given[1]) or start(*given)
    )
    assert Scorer(llama, Hardware(gpu_layers=0, threads=1)).info().device == "CPU, 1 thread"
    assert [(params.op_offload, params.offload_kqv) for params in asked] == [(False, False)]


def test_the_embedder_falls_back_to_the_cpu(hosting):
    hosting("OldGpu")
    with closing(LocalEngine(Path(), "", "", Path, ONE_THREAD)) as engine:
        assert engine.embed(["Rash"])[1] == [1]


def test_an_unexpected_error_is_named_without_its_message(hosting):
    with (
        closing(Child("embedder", "tests.inference.test_memory", "OldGpu", "", None)) as child,
        pytest.raises(ChildDiedError, match=r"unexpected RuntimeError at test_memory\.py") as error,
    ):
        child.call("embed", ["zzprivate"])
    assert "zzprivate" not in str(error.value) and "emory may" not in str(error.value)


def test_a_decoding_error_gives_llama_cpps_reason(llama, monkeypatch):
    scorer = Scorer(llama, ONE_THREAD)
    monkeypatch.setattr(llama_cpp, "llama_decode", lambda *_: log.listen(4, b"bad op", 0) or -3)
    with pytest.raises(ModelError, match="code -3: bad op") as error:
        scorer.score([JOB])
    assert not isinstance(error.value, OutOfMemoryError)


def test_threads_are_the_performance_cores(tmp_path, monkeypatch):
    """Two cores of two threads each, and four efficiency cores."""
    for cpu, siblings in enumerate(["03", "03", "0c", "0c", "10", "20", "40", "80"]):
        (folder := tmp_path / f"system/cpu/cpu{cpu}/topology").mkdir(parents=True)
        (folder / "thread_siblings").write_text(siblings)
    monkeypatch.setattr(machine, "_LINUX_DEVICES", tmp_path)
    monkeypatch.setattr(machine.os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(machine.psutil, "cpu_count", lambda logical: 6)
    monkeypatch.setattr(machine.platform, "system", lambda: "Linux")
    assert machine.default_threads() == 6
    (tmp_path / "cpu_core").mkdir()
    (tmp_path / "cpu_core/cpus").write_text("0-2,3\n")
    assert machine.default_threads() == 2
    monkeypatch.setattr(machine.platform, "system", lambda: "Darwin")
    monkeypatch.setattr(machine, "_output", lambda *_: "4")
    assert machine.default_threads() == 4
