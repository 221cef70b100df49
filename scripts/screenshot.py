"""Make docs/screenshot.svg: the demo on a real model, after reviews from its answer key."""

import argparse
import asyncio
import re
import tempfile
from pathlib import Path

from robust_icl_tui import paths
from robust_icl_tui.catalog.finding import usual_model
from robust_icl_tui.files.columns import Columns
from robust_icl_tui.files.records import read_records
from robust_icl_tui.inference.interface import Hardware
from robust_icl_tui.tui.app import RobustIclApp
from robust_icl_tui.tui.review.screen import NOTICE_SECONDS, ReviewScreen
from robust_icl_tui.workflow.demo import REVIEWS, open_demo
from robust_icl_tui.workflow.project import Project

SIZE = (120, 34)
FONTS = "Menlo, Consolas, 'DejaVu Sans Mono', monospace"


async def capture(project: Project) -> str:
    """Press each note's true label once its prediction is there, as a reviewer would."""
    key = read_records(paths.demo_data() / "answer-key.csv", "reviews", Columns()).records
    answers = {answer.id: project.task.find(answer.label) for answer in key}
    app = RobustIclApp(project)

    async def wait(*, until_idle: bool) -> str:
        while True:
            await asyncio.sleep(NOTICE_SECONDS)
            screen, work = app.screen, app.activity.working
            if app.activity.error or not isinstance(screen, ReviewScreen):
                raise SystemExit(app.activity.error or f"Run `models pull {project.model}` first.")
            if screen.note and screen.note.key not in answers:  # a long letter
                await pilot.press("k")
                continue
            idle = work is not None and not work.doing
            if screen.note and screen.note.status != "pending" and (idle or not until_idle):
                return screen.note.key

    async with app.run_test(size=SIZE) as pilot:
        await asyncio.sleep(NOTICE_SECONDS)
        await pilot.press("A", "t")  # the answer key is for the first question alone
        for _ in range(REVIEWS):
            label = answers[await wait(until_idle=False)]
            assert label is not None
            await pilot.press(str(label + 1))
        await pilot.press("t")
        await wait(until_idle=True)
        await pilot.press("A")
        await asyncio.sleep(2 * NOTICE_SECONDS)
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
    with tempfile.TemporaryDirectory() as folder:
        hardware = Hardware(threads=given.threads)
        with open_demo(Path(folder, "demo.db"), model=given.model, hardware=hardware) as project:
            svg = asyncio.run(capture(project))
    given.out.write_text(self_contained(svg), encoding="utf-8")


if __name__ == "__main__":
    main()
