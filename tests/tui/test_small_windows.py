import pytest


@pytest.fixture
def project(project):
    project.predict()
    return project


async def test_a_small_window_shows_the_note_or_takes_no_verdict(drive, project):
    async with drive(project, size=(60, 16)) as ui:
        await ui.sees("(visit 0)")
        await ui.press("c")
        await ui.sees("(visit 1)")
        await ui.pilot.resize_terminal(60, 9)
        await ui.press("c", "2", "k")
        await ui.sees("Make the window larger")
        await ui.pilot.resize_terminal(80, 24)
        for words in ("(visit 1)", "n Notes", "c Correct"):
            await ui.sees(words)
    assert project.status()["reviewed"] == 1


@pytest.mark.parametrize("key", ["z", "y", "n", "h"])
async def test_no_width_is_too_narrow_for_a_table(drive, project, key):
    async with drive(project) as ui:
        await ui.press(key)
        for size in ((42, 24), (3, 24), (1, 24), (1, 1)):
            await ui.pilot.resize_terminal(*size)
            assert len(ui.text.split("\n")) == size[1]
        assert ui.app.crash is None
