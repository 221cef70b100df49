from robust_icl_tui.tui.sources.screen import SourcesScreen
from robust_icl_tui.workflow import sources
from tests import fakes


def learn(project):
    for note in ("n0", "n1", "n2"):
        project.review(note, fakes.truth(note))
        project.predict()


async def test_a_source_is_judged_in_words_and_can_be_excluded(drive, project):
    learn(project)
    async with drive(project, lambda: SourcesScreen(project)) as ui:
        await ui.click_on("✗ unreliable")
        for words in ("of its labels are right", " labelled ", "100%", "Pulls"):
            await ui.sees(words)
        assert any("⠀" < sign <= "⣿" for sign in ui.text)
        await ui.press("x", "enter")
        await ui.sees("⊘ excluded")
        assert [one.name for one in project.sources() if one.verdict == "excluded"] == ["bad"]
        await ui.press("i")
        await ui.until(lambda: "excluded" not in ui.text)
    assert all(one.verdict != "excluded" for one in project.sources())


async def test_examples_are_judged_and_go_on_the_report_card(drive, project, tmp_path):
    learn(project)
    async with drive(project, lambda: SourcesScreen(project)) as ui:
        await ui.sees("unreliable")
        await ui.press("down", "enter")
        await ui.sees("1 of 30")
        first = ui.app.screen._ids[:4]
        given = project.store.examples.get(first)[1].label
        await ui.press("c", str((given + 1) % 3 + 1), "d", "d", "up", "u")
        verdicts = map(sources.example_verdict, project.store.examples.get(first))
        assert list(verdicts) == ["confirmed", "corrected", "dropped", ""]
        await ui.press("escape", "r")
        await ui.sees("report-card-bad.xlsx")
        await ui.type("c.csv")
        await ui.press("ctrl+n")
        await ui.sees("Wrote 30 examples")
    card = fakes.read_csv(tmp_path / "c.csv")
    assert {row["verdict"] for row in card} == {"confirmed", "corrected", "dropped", ""}
    assert "text" not in card[0]


async def test_hundreds_of_sources_or_none(drive, empty, tmp_path):
    async with drive(empty, lambda: SourcesScreen(empty), size=(120, 40)) as ui:
        await ui.sees("No sources yet")
        await ui.press("enter", "x", "r")
        rows = [(fakes.sentence(n % 3, n), fakes.LABELS[n % 3], f"ward {n}") for n in range(266)]
        empty.add_examples(fakes.write_csv(tmp_path / "e.csv", ("text", "label", "source"), rows))
        ui.app.project_changed()
        await ui.sees("1 of 266")
        await ui.press("end")
        await ui.sees("266 of 266")
        await ui.press("escape")
        await ui.sees("Sources seem right")
