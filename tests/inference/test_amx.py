"""A llama.cpp that was built with AMX, whose code for it can crash."""

from types import SimpleNamespace

import llama_cpp
import pytest

from robust_icl_tui.inference.model import Model
from robust_icl_tui.workflow.maintenance import doctor


@pytest.mark.parametrize(("listed", "repacks"), [(b"AVX2 = 1", True), (b"AMX_INT8 = 1", False)])
def test_weights_are_repacked_only_without_amx(llama, monkeypatch, listed, repacks):
    load, asked = llama_cpp.llama_model_load_from_file, []
    monkeypatch.setattr(llama_cpp, "llama_print_system_info", lambda: listed)
    monkeypatch.setattr(
        llama_cpp,
        "llama_model_load_from_file",
        lambda *given: asked.append(given[1]) or load(*given),
    )
    Model(llama, 0).close()
    assert asked[-1].use_extra_bufts == repacks


def test_doctor_says_why_it_is_slow(monkeypatch):
    answers = {"offloads": False, "features": "CPU : AVX512 AMX_INT8 REPACK"}
    probe = SimpleNamespace(call=answers.get, close=lambda: None)
    monkeypatch.setattr(doctor, "Child", lambda *_: probe)
    check = doctor._gpu()
    assert check.status == "warning" and "built with AMX" in check.detail
