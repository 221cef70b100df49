"""Count the keys that the real app needs for a note, from a reader who knows the answers.

The folder holds `codebook.csv` and `notes.jsonl`, as for `bench form`. No language model runs.
The reader corrects each wrong row and confirms the rest. They page through the whole note when
the answer to a wrong row is in none of the words on screen.
"""

import argparse
import asyncio
import csv
import json
import math
import random
import statistics
import tempfile
from pathlib import Path
from typing import Any

from textual.pilot import Pilot

from robust_icl_tui import Project
from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.tui import app, keyboard
from robust_icl_tui.tui.app import RobustIclApp
from robust_icl_tui.tui.review.form import ROW_KEYS
from robust_icl_tui.tui.review.pane import FormPane
from robust_icl_tui.tui.widgets.entry import AnswerBar
from robust_icl_tui.workflow.evidence import with_terms
from robust_icl_tui.workflow.form import FormRow
from robust_icl_tui.workflow.review_order import ReviewOrder

Truths = dict[str, dict[str, Any]]


class _AppWithoutWorkers(RobustIclApp):
    """Its suggestions are those made from the first reviews, so that the count repeats."""

    CSS_PATH = Path(app.__file__).with_name("app.tcss")

    def restart_inference(self) -> None:
        pass


def prepare(path: Path, data: Path, reviews: int, seed: int) -> tuple[Project, Truths]:
    notes = [json.loads(row) for row in (data / "notes.jsonl").read_text("utf-8").splitlines()]
    random.Random(seed).shuffle(notes)
    table = path.with_suffix(".csv")
    with table.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("id", "text"), *((one["id"], one["text"]) for one in notes)])
    project = Project.create(path, codebook=data / "codebook.csv")
    project.add_notes(table)
    for one in notes[:reviews]:
        for name, answer in one["answers"].items():
            project.of_task(name).review(one["id"], str(answer))
        project.skip(project.note(one["id"]).id)  # some questions have no known answer
    project.predict_without_model()
    project.choose_order(ReviewOrder("import"))
    return project, {one["id"]: one["answers"] for one in notes}


def is_on_screen(row: FormRow, truth: Answer, screen: str) -> bool:
    """Whether words that give the right answer can be read without scrolling."""
    body, task = row.note.text.body, row.task.task
    spans = [span for one in row.candidates if one.answer == truth for span in one.spans]
    if not task.answer_type.takes_value:
        spans = [
            one[:2]
            for one in with_terms(row.evidence, task, row.note).terms
            if one.label == truth.label
        ]
    return any(" ".join(body[start:end].split()) in screen for start, end in spans)


async def review(pilot: Pilot[None], truths: Truths) -> tuple[int, int, int]:
    """The keys that answer one note, the keys that page through it, and those of them needed."""
    screen = pilot.app.screen
    pane, bar, keys, is_hunted = screen.query_one(FormPane), screen.query_one(AnswerBar), 0, False

    async def press(*names: str) -> None:
        nonlocal keys
        for name in names:
            await pilot.pause(0.75 if name.isdigit() and pilot.app.screen is screen else 0.05)
            await pilot.press(name)
        keys += len(names)
        await pilot.pause()

    key, body = pane.rows[0].note.key, pane.card.body
    pages = math.ceil(sum(body.lines_out_of_view) / body.page)
    wrong = {}
    for index, row in enumerate(pane.rows):
        kind, given = row.task.task.answer_type, truths[key].get(row.task.name)
        if given is not None and not kind.matches(row.shown, truth := kind.parse(str(given))):
            wrong[index] = truth
    while wrong:
        index = pane.list.cursor if pane.list.cursor in wrong else min(wrong)
        if index != pane.list.cursor:
            await press(ROW_KEYS[index])
        row, truth = pane.rows[index], wrong.pop(index)
        drawn = " ".join(strip.text for strip in screen._compositor.render_strips())
        is_hunted |= not is_on_screen(row, truth, drawn)
        if not (chosen := bar.keys.get(truth)):
            await press("l", *row.task.task.answer_type.format(truth), "enter")
        else:
            await press("delete" if chosen == "Del" else chosen)
    while pane.form and pane.form.note.key == key:
        await press("c")
    for name, given in truths[key].items():
        own = pane.app.project.of_task(name)
        if not (kind := own.task.answer_type).matches(
            own.note(key).reviewed, kind.parse(str(given))
        ):
            raise SystemExit(f"The keys saved a wrong answer for {name} on {key}.")
    return keys, pages, pages * is_hunted


async def count(project: Project, truths: Truths, notes: int, size: tuple[int, int]) -> None:
    keyboard.REPEAT_SECONDS = 0  # a script presses as fast as a key repeats
    async with _AppWithoutWorkers(project).run_test(size=size) as pilot:
        await pilot.pause(1)
        counts = [await review(pilot, truths) for _ in range(notes)]
    for name, values in (
        ("to answer", [keys for keys, _, _ in counts]),
        ("with the paging that was needed", [keys + needed for keys, _, needed in counts]),
        ("with every note paged through", [keys + pages for keys, pages, _ in counts]),
    ):
        print(
            f"median {statistics.median(values):4.1f}, mean {statistics.mean(values):4.1f}  {name}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--reviews", type=int, default=40)
    parser.add_argument("--notes", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--size", type=int, nargs=2, default=(120, 36))
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        project, truths = prepare(Path(folder, "keys.db"), given.data, given.reviews, given.seed)
        with project:
            asyncio.run(count(project, truths, given.notes, tuple(given.size)))


if __name__ == "__main__":
    main()
