import threading

import pytest

from robust_icl_tui import paths
from robust_icl_tui.catalog.entries import DEFAULT_EMBEDDER
from robust_icl_tui.catalog.finding import embedder_folder
from robust_icl_tui.errors import ModelError
from robust_icl_tui.workflow import fetching
from tests.inference import tiny


@pytest.fixture
def lacking(drive, empty, tmp_path, monkeypatch):
    """Runs the app on a project whose model is missing, with the given download."""
    monkeypatch.setenv("ROBUST_ICL_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    embedder_folder(DEFAULT_EMBEDDER).mkdir(parents=True)
    paths.model_folder().mkdir()
    tiny.write(paths.model_folder() / "smollm2-360m-q4.gguf", "llama-3")
    empty.use_model("mistral-7b")

    def run(pull):
        monkeypatch.setattr(fetching, "pull", pull)
        return drive(empty, installed=False)

    return run


async def test_nothing_is_downloaded_unasked(lacking):
    pulled = []
    async with lacking(lambda *job: pulled.append(job)) as ui:
        await ui.sees("4.4 GB")
        await ui.click_on("Not now")
        await ui.until(lambda: "4.4 GB" not in ui.text)
        assert (pulled, ui.app.has_model) == ([], False)


async def test_a_download_shows_progress_can_be_cancelled_and_goes_on(lacking):
    arrived, ended = threading.Event(), []

    def pull(model, embedder, progress):
        try:
            while not arrived.wait(0.01):
                progress(f"Downloading {model}", 1, 4)
        finally:
            ended.append(arrived.is_set())

    async with lacking(pull) as ui:
        await ui.sees("4.4 GB")
        await ui.press("enter")
        await ui.sees("25%")
        await ui.press("escape")
        await ui.sees("cancelled")
        await ui.until(lambda: ended)
        arrived.set()
        await ui.click_on("Try again")
        await ui.until(lambda: ui.app.has_model)
    assert ended == [False, True]


async def test_a_failure_is_explained_and_another_model_can_be_used(lacking, empty):
    def pull(*_):
        raise ModelError("[/x] cannot be reached. Run the command again.")

    async with lacking(pull) as ui:
        await ui.sees("4.4 GB")
        await ui.press("enter")
        await ui.sees("[/x] cannot be reached. Try again.")
        await ui.click_on("smollm2-360m")
        await ui.until(lambda: ui.app.has_model)
    assert empty.model == "smollm2-360m"
