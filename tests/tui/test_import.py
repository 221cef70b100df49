import openpyxl
from textual.events import Paste

from robust_icl_tui import Project
from robust_icl_tui.codebook.named_task import yes_no
from robust_icl_tui.tui.importing.screen import ImportScreen
from robust_icl_tui.tui.importing.undo import UndoImportScreen
from robust_icl_tui.tui.project.task import LabelScreen
from tests.fakes import notes_file, write_csv


def importing(drive, project, kind):
    project.configure(strategy="zero-shot")
    return drive(project, lambda: ImportScreen(project, kind))


async def pick(ui, typed):
    ui.app.post_message(Paste(str(typed)))
    await ui.pause()
    await ui.press("enter")


async def choose(ui, field, value):
    ui.app.screen.query_one(f"#{field}").value = value
    await ui.pause()


async def test_hostile_text_is_shown_mapped_merged_and_accounted_for(drive, empty, tmp_path):
    rows = [
        ("[REDACTED] \x1b[2J", "dry", "[/x]Lng"),
        ("[**Name**]\0", "", "[red]Eye"),
        ("\u202eשלום", "", "?"),
        ("", "", "Skin"),
        ("itch", "", "SKIN"),
    ]
    write_csv(tmp_path / "[b]ward.csv", ("[/x]Story", "[i]Exam", "Category"), rows)
    async with importing(drive, empty, "examples") as ui:
        await ui.click_on("[b]ward.csv")
        await ui.sees("5 rows")
        await ui.press("ctrl+n")
        await ui.sees("Choose the column that holds the text")
        await ui.press("enter", "s", "enter")
        await ui.sees("[REDACTED] ␛[2J")
        await choose(ui, "text-1", "[i]Exam")
        await ui.sees("[**Name**]␀")
        assert not {"\x1b", "\0", "\u202e"} & set(ui.text)
        await ui.press("ctrl+n")
        await ui.sees("3 to decide")
        await ui.press("ctrl+n")
        await ui.sees("Choose a label for 3 spellings")
        await ui.press("enter")
        await ui.click_on("Leave its rows out")
        await ui.press("enter")
        await ui.sees("What does “[/x]Lng” mean?")
        await ui.press("enter", "escape")
        await ui.sees("More text")
        await ui.press("ctrl+n")
        await ui.sees("→ Lung")
        await ui.click_on("Make the rest new labels")
        await ui.press("enter")
        await ui.sees("Added 3 examples from [b]ward.csv")
        assert "1 row refused: the text is empty" in ui.text
        assert "Line 5" in ui.text
    assert empty.task.names[3:] == ("[red]Eye",)
    assert [source.name for source in empty.sources()] == ["[b]ward"]
    [first] = empty.store.examples.get([1])
    assert (first.label, [value for _, value in first.text.fields]) == (1, list(rows[0][:2]))


async def test_sheets_encodings_and_a_folder(drive, empty, tmp_path):
    book = openpyxl.Workbook()
    for name in ("North", "Süd"):
        book.create_sheet(name).append(["id", "note"])
        book[name].append([name, f"seen in {name}"])
    book.save(tmp_path / "two.xlsx")
    (tmp_path / "ru.csv").write_bytes("id,text\nru,Кашель\n".encode("cp1251"))
    (tmp_path / "letters").mkdir()
    (tmp_path / "letters" / "007.txt").write_text("Dear colleague")

    async def finish():
        await ui.press("ctrl+n")
        await ui.click_on("Add another file")

    async with importing(drive, empty, "notes") as ui:
        await pick(ui, f'"{tmp_path / "two.xlsx"}"')
        await ui.sees("seen in North")
        await choose(ui, "sheet", "Süd")
        await ui.sees("seen in Süd")
        await finish()
        await pick(ui, "RU")
        await ui.sees("Automatic")
        await choose(ui, "encoding", "cp1251")
        await ui.sees("Кашель")
        await finish()
        await ui.click_on("letters/")
        await ui.click_on("This whole folder")
        await ui.sees("Dear colleague")
        await finish()
    found = [empty.note(id).text.body for id in ("Süd", "ru", "007")]
    assert found == ["seen in Süd", "Кашель", "Dear colleague"]


async def test_a_bad_file_is_explained_and_can_be_corrected_in_place(drive, empty, tmp_path):
    (tmp_path / "bad.csv").write_text('id,text\na,"cough\nb,rash\n')
    async with importing(drive, empty, "notes") as ui:
        await pick(ui, "no/such\0.csv")
        await ui.sees("There is no file")
        await ui.press("ctrl+u")
        await pick(ui, "bad.csv")
        await ui.sees("quote")
        (tmp_path / "bad.csv").write_text("id,text\na,cough\nb,rash\n")
        await ui.press("enter")
        await ui.sees("2 rows")
        await ui.press("enter")
        await ui.sees("Added 2 notes")


async def test_a_new_label_in_reviews_says_what_goes_stale(drive, project, tmp_path):
    project.predict(strategy="zero-shot")
    write_csv(tmp_path / "checked.csv", ("id", "review_label"), [("n0", "Eye"), ("n1", "")])
    async with importing(drive, project, "reviews") as ui:
        await ui.click_on("checked.csv")
        await ui.sees("2 rows")
        await ui.press("enter")
        await ui.click_on("Make the rest new labels")
        await ui.press("enter")
        await ui.sees("40 predictions will go stale")
        assert project.status()["predicted"] == 40
        await ui.press("enter")
        await ui.sees("1 with no answer typed")
    assert project.task.names[project.note("n0").review_label] == "Eye"


async def test_more_text_moves_no_field_and_a_repeated_id_is_asked_about(drive, empty, tmp_path):
    write_csv(tmp_path / "a.csv", ("id", "text", "exam"), [("7", "No", "a"), ("7", "fall.", "a")])

    def places():
        return {field.id: field.region for field in ui.app.screen.query("Dropdown")}

    async with importing(drive, empty, "notes") as ui:
        await pick(ui, "a.csv")
        await ui.sees("2 rows")
        before = places()
        await choose(ui, "text-1", "exam")
        await ui.until(lambda: len(places()) > len(before) and ui.text.count("More text") == 2)
        assert before.items() <= places().items()
        await ui.press("ctrl+n")
        await ui.click_on("Parts of one note")
        await ui.sees("1 joined to them")
    assert empty.note("7").text.body == "Text: No fall.\nExam: a"


async def test_a_file_for_several_tasks_asks_about_each_that_needs_it(drive, empty, tmp_path):
    empty.change_codebook([yes_no("fall", "Fell?"), yes_no("pain", "Pain?")])
    write_csv(tmp_path / "a.csv", ("text", "fall", "pain"), [("x", "1", "yess"), ("y", "", "no")])
    async with importing(drive, empty, "examples") as ui:
        await pick(ui, "a.csv")
        await ui.sees("(2 columns found)")
        await ui.press("ctrl+n")
        await ui.sees("For pain")
        await ui.press("enter")
        await ui.sees("What does “yess” mean?")
        await ui.press("enter", "ctrl+n")
        await ui.sees("3 answers added: fall 1, pain 2")


async def test_taking_back_reviewed_notes_says_what_is_lost(drive, project):
    project.configure(strategy="zero-shot")
    project.review("n0", "Lung")
    async with drive(project, lambda: UndoImportScreen(project)) as ui:
        await ui.click_on("40 notes")
        await ui.sees("Someone has reviewed")
        await ui.click_on("Take it back")
        await ui.sees("Took back 40 notes")
    assert project.status()["notes"] == 0


async def test_a_label_in_use_is_merged_and_not_removed(drive, project):
    project.configure(strategy="zero-shot")
    async with drive(project, lambda: LabelScreen(project, 0)) as ui:
        await ui.click_on("Remove")
        await ui.sees("Merge it into another instead")
        await ui.click_on("Merge into another")
        await ui.sees("into which label?")
        await ui.press("enter")
        await ui.sees("will be labelled")
        await ui.press("right", "enter")
        await ui.until(lambda: project.task.names == ("Lung", "Skin"))


async def test_answers_that_break_a_check_are_imported_once_agreed(drive, engine, tmp_path):
    tasks = [
        ("seen", "How many seen?", "number", ""),
        ("bad", "How many bad?", "number", "bad <= seen"),
    ]
    book = write_csv(tmp_path / "c.csv", ("name", "question", "type", "check"), tasks)
    write_csv(tmp_path / "r.csv", ("id", "review_seen", "review_bad"), [("n0", 2, 3)])
    with Project.create(tmp_path / "p.db", codebook=book, engine=engine) as project:
        project.add_notes(notes_file(tmp_path, 3))
        async with drive(project, lambda: ImportScreen(project, "reviews")) as ui:
            await ui.click_on("r.csv")
            await ui.sees("check what each column holds")
            await ui.press("ctrl+n")
            await ui.sees("n0: bad <= seen")
            assert project.status()["reviewed"] == 0
            await ui.press("right", "enter")
            await ui.sees("Added 1 review")
        assert project.of_task("bad").note("n0").review_value == "3"
