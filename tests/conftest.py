import pytest
from hypothesis import settings

from robust_icl_tui import Project
from robust_icl_tui.catalog.entries import DEFAULT_EMBEDDER
from robust_icl_tui.catalog.finding import find_model
from robust_icl_tui.catalog.pulling import pull
from tests import fakes

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, request, tmp_path_factory):
    """Only a test that asks for `real_model` sees the models that this machine has."""
    if "real_model" not in request.fixturenames:
        monkeypatch.setenv("ROBUST_ICL_HOME", str(tmp_path_factory.mktemp("home")))
    for name in ("PROJECT", "MODEL", "PASSPHRASE"):
        monkeypatch.delenv(f"ROBUST_ICL_{name}", raising=False)
    monkeypatch.setenv("ROBUST_ICL_REVIEWER", "tester")


@pytest.fixture(scope="session")
def real_model():
    """The path of smollm2-135m, with the embedder installed beside it."""
    pull("smollm2-135m", DEFAULT_EMBEDDER)
    return find_model("smollm2-135m")


@pytest.fixture
def engine():
    return fakes.FakeEngine()


@pytest.fixture
def passphrase():
    """A test module overrides this to run on an encrypted project too."""


@pytest.fixture
def empty(tmp_path, engine, passphrase):
    """A project with three labels and nothing else, on the fake model."""
    with Project.create(
        tmp_path / "project.db", "Which organ?", fakes.LABELS, passphrase=passphrase, engine=engine
    ) as project:
        yield project


@pytest.fixture
def project(empty, tmp_path):
    """With the sources `good` and `bad`, and the notes n0 to n39."""
    empty.add_examples(fakes.examples_file(tmp_path))
    empty.add_notes(fakes.notes_file(tmp_path))
    return empty
