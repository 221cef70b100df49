"""Make docs/screenshot.svg: the demo's form, after reviews from its answer key."""

import argparse
import asyncio
import csv
import os
import re
import tempfile
from pathlib import Path

from robust_icl_tui import paths
from robust_icl_tui.catalog.finding import usual_model
from robust_icl_tui.inference.interface import Hardware
from robust_icl_tui.tui.app import RobustIclApp
from robust_icl_tui.tui.review.form import ROW_KEYS
from robust_icl_tui.workflow.demo import REVIEWS, open_demo
from robust_icl_tui.workflow.project import Project

SIZE = (120, 36)
FONTS = "Menlo, Consolas, 'DejaVu Sans Mono', monospace"


def teach(project: Project) -> None:
    """The answer key is for the first question alone."""
    with (paths.demo_data() / "answer-key.csv").open(encoding="utf-8-sig", newline="") as file:
        for note_id, label, *_ in list(csv.reader(file))[1 : REVIEWS + 1]:
            project.of_task("triage").review(note_id, label)


async def capture(project: Project) -> str:
    """The first note, once every question has its suggestion, with the cursor on a number."""
    project.predict_without_model()
    app = RobustIclApp(project)
    async with app.run_test(size=SIZE) as pilot:
        await pilot.pause(1)
        if not app.has_model:
            await pilot.press("escape")
        while app.activity.working is None or (app.has_model and not app.activity.model):
            if app.activity.error:
                raise SystemExit(app.activity.error)
            await pilot.pause(1)
        await pilot.press(ROW_KEYS[0])  # the question that has sources
        await pilot.pause(2)
        await pilot.press(ROW_KEYS[[one.name for one in project.codebook].index("temperature")])
        await pilot.pause(3)
        return app.export_screenshot(simplify=True)


def self_contained(svg: str) -> str:
    """Without the links to a font on the web."""
    svg = re.sub(r"\s*@font-face \{.*?\}", "", svg, flags=re.DOTALL)
    return re.sub(r"<!--.*?-->", "", svg).replace("Fira Code, monospace", FONTS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=usual_model())
    parser.add_argument("--threads", type=int)
    parser.add_argument("--out", type=Path, default=Path("docs/screenshot.svg"))
    given = parser.parse_args()
    os.environ["ROBUST_ICL_REVIEWER"] = "demo"  # not the name of this machine's user
    with tempfile.TemporaryDirectory() as folder:
        hardware = Hardware(threads=given.threads)
        with open_demo(Path(folder, "demo.db"), model=given.model, hardware=hardware) as project:
            teach(project)
            svg = asyncio.run(capture(project))
    given.out.write_text(self_contained(svg), encoding="utf-8")


if __name__ == "__main__":
    main()
