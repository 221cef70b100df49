import subprocess
import sys
from contextlib import closing

import pytest

from robust_icl_tui.catalog import pulling
from robust_icl_tui.inference.child import Child


def test_the_download_process_cannot_open_a_project():
    listing = "import sys, robust_icl_tui.catalog.download; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", listing], text=True).split()
    assert "robust_icl_tui.catalog.hub" in loaded
    assert not {"robust_icl_tui.store", "robust_icl_tui.files", "robust_icl_tui.workflow"} & {
        *loaded
    }


def test_no_child_is_given_the_passphrase(monkeypatch, tmp_path):
    monkeypatch.setenv("ROBUST_ICL_PASSPHRASE", "secret")
    with closing(Child("test", "os", "getenv", "ROBUST_ICL_PASSPHRASE", "absent")) as child:
        assert child.call("strip") == "absent"

    def instead_of_downloading(_, *, env, **__):
        raise InterruptedError(env.get("ROBUST_ICL_PASSPHRASE", "absent"))

    monkeypatch.setenv("ROBUST_ICL_HOME", str(tmp_path))
    monkeypatch.setattr(subprocess, "Popen", instead_of_downloading)
    with pytest.raises(InterruptedError, match="absent"):
        pulling.pull(None, "some/embedder")
