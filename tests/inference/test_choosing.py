"""What a project and `doctor` make of a model's file, through real child processes."""

import hashlib
from contextlib import closing
from dataclasses import replace

import pytest

from robust_icl_tui import Project
from robust_icl_tui.catalog import finding
from robust_icl_tui.errors import ModelError
from robust_icl_tui.inference.engine import LocalEngine
from robust_icl_tui.inference.interface import Hardware
from robust_icl_tui.workflow import models
from robust_icl_tui.workflow.maintenance import doctor
from tests.inference import tiny

ONE_THREAD = Hardware(threads=1)


def cut_off(path):
    path.write_bytes(path.read_bytes()[:-1000])


def without_its_template(path):
    tiny.write(path, replace(tiny.FAMILIES["llama-3"], template="{{ 1 + None }}"))


def with_a_misshapen_tensor(path):
    path.write_bytes(path.read_bytes().replace(b"blk.1.ffn_up", b"blk.1.ffn_xx"))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (cut_off, "cut off or damaged"),
        (without_its_template, "chat template cannot be used"),
        (with_a_misshapen_tensor, "ffn_up"),
    ],
)
def test_a_damaged_model_is_not_remembered_and_outdates_nothing(project, llama, damage, cause):
    project.predict(3)
    before = project.model, project.status(), len(project.history())
    damage(llama)
    with pytest.raises(ModelError, match=cause):
        project.use_model(str(llama))
    assert (project.model, project.status(), len(project.history())) == before


def test_a_model_that_is_damaged_later_outdates_nothing(project, llama):
    project.use_model(str(llama))
    project.predict(3)
    cut_off(llama)
    with Project(project.path) as again, pytest.raises(ModelError, match="cut off"):
        again.engine()  # as the app starts it
    assert project.status()["predicted"] == 3


def test_a_model_is_known_by_its_hash(llama):
    phi = tiny.write(llama.with_stem("phi"), "phi-3.5")
    engine = models.start_engine(str(phi), "", ONE_THREAD)
    assert engine.fingerprint == hashlib.sha256(phi.read_bytes()).hexdigest()


def test_a_model_that_fails_on_first_use_gets_a_warning_ever_after(llama, monkeypatch):
    for _ in range(2):
        with closing(models.start_engine(str(llama), "", ONE_THREAD)) as engine:
            assert "of 6 plain questions right" in engine.load().warning
        monkeypatch.setattr(LocalEngine, "examine", None)


def test_doctor_tells_a_worthless_model_from_wrong_scores_and_names_no_file(llama, monkeypatch):
    for name in ("_gpu", "_embedder"):
        monkeypatch.setattr(doctor, name, lambda *_: doctor.Check("", "skipped", ""))

    def examine(model):
        checks = list(doctor.examine(llama.with_name("none.db"), None, str(model), ONE_THREAD))
        assert not any(name in str(checks) for name in ("zzward", llama.parent.name))
        return {check.name: check for check in checks}

    tiny.write(llama.with_stem("zzward"), "llama-3", tensors_a_part=8)
    first, second, _ = sorted(llama.parent.glob("zzward*"))
    found = examine(first)
    assert [found[name].status for name in ("model", "answers", "scores")] == ["ok", "failed", "ok"]
    assert "tokens a second on CPU, 1 thread" in found["model"].detail
    second.unlink()
    assert "<model> is missing" in examine(first)["model"].detail


def test_a_model_in_several_files_is_one_model(llama, monkeypatch):
    monkeypatch.chdir(llama.parent)
    (folder := llama.parent / "models").mkdir()
    tiny.write(folder / "big.gguf", "llama-3", tensors_a_part=8)
    first, second, last = sorted(folder.iterdir())
    assert finding.installed_models() == [first]
    assert finding.find_model(last.name) == first and models.default_model() == str(first)
    assert finding.size(first) == sum(part.stat().st_size for part in (first, second, last))
    before = finding.fingerprint(first)
    last.write_bytes(last.read_bytes() + b"\0")
    assert finding.fingerprint(first) != before
    second.unlink()
    with pytest.raises(ModelError, match=f"{second.name} is missing"):
        finding.find_model(first.name)
