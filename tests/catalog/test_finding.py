import hashlib
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from robust_icl_tui.catalog.entries import CATALOGUE, DEFAULT_EMBEDDER, entry
from robust_icl_tui.catalog.finding import (
    find_embedder,
    find_model,
    fingerprint,
    installed_models,
    suits,
)
from robust_icl_tui.errors import ModelError, ModelMissingError

pytestmark = pytest.mark.usefixtures("home")


def write(path, data=b"GGUF and more"):
    path = Path(path).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("name", ["llama-3.1-8b", "Llama-3.1-8B", "LLAMA-3.1-8b-Q4.gguf"])
def test_a_catalogue_model_is_missing_until_its_file_is_there(home, name):
    with pytest.raises(ModelMissingError, match=r"`robust-icl-tui models pull llama-3\.1-8b`"):
        find_model(name)
    file = write(home / "models/llama-3.1-8b-q4.gguf")
    assert find_model(name).samefile(file)


def test_a_file_is_found_by_path_or_by_name_and_the_nearest_wins(home):
    far, other = write(home / "models/mine.gguf"), write(home / "models/other.GGUF")
    assert find_model("mine.gguf") == far
    near = write("models/mine.gguf")
    assert find_model("mine.gguf") == find_model("models/mine.gguf") == near
    assert find_model(str(far)) == far
    assert installed_models() == [near, other]


def test_a_folder_with_a_catalogue_name_does_not_hide_the_model(home):
    Path("flan-t5-base").mkdir()
    file = write(home / "models/flan-t5-base-q4.gguf")
    assert find_model("flan-t5-base") == file


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent.gguf", "no model file"),
        ("", "no model file"),
        ("~nobody-at-all/a.gguf", "no model file"),
        ("elsewhere/llama-3.1-8b-q4.gguf", "no model file"),
        ("models", "is a folder"),
        ("page.gguf", "not a GGUF"),
        ("empty.gguf", "empty or cut off"),
        ("x" * 300, "cannot be read|no model file"),
    ],
)
def test_a_bad_model_is_explained(name, cause):
    write("models/page.gguf", b"<html>")
    write("models/empty.gguf", b"")
    with pytest.raises(ModelError, match=cause) as caught:
        find_model(name)
    assert not isinstance(caught.value, ModelMissingError)


def test_an_embedder_is_a_folder_or_a_hub_id():
    folder = write("mine/modules.json").parent
    assert find_embedder("mine") == folder
    with pytest.raises(ModelMissingError, match="models pull"):
        find_embedder(DEFAULT_EMBEDDER)
    with pytest.raises(ModelError, match="not an embedder"):
        find_embedder(".")
    with pytest.raises(ModelError, match="no embedder folder"):
        find_embedder("../absent")


def test_a_model_suits_a_machine_with_enough_memory(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=16 << 30))
    assert [model for model in CATALOGUE if not suits(model)] == [entry("llama-3.1-70b")]


def test_a_fingerprint_is_remembered_until_the_file_changes():
    file = write("model.gguf", b"one")
    written = file.stat().st_mtime_ns
    assert fingerprint(file) == hashlib.sha256(b"one").hexdigest()
    os.utime(write(file, b"two"), ns=(written, written))
    assert fingerprint(file) == hashlib.sha256(b"one").hexdigest()
    os.utime(file, ns=(written, written + 10**10))
    assert fingerprint(file) == hashlib.sha256(b"two").hexdigest()


def test_a_fingerprint_needs_no_writable_home(home):
    write(home)  # a file in the folder's place stops root too, as rights would not
    assert fingerprint(write("model.gguf", b"one")) == hashlib.sha256(b"one").hexdigest()


def test_finding_and_pulling_import_no_network_or_model_library():
    program = "import sys, robust_icl_tui.catalog.pulling; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "robust_icl_tui.catalog.finding" in imported
    assert not {"huggingface_hub", "httpx2", "llama_cpp", "gguf", "torch"} & set(imported)
