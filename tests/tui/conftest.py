import asyncio
import math
import time
from contextlib import asynccontextmanager

import pytest
from textual.events import Key

from robust_icl_tui.tui import keyboard
from robust_icl_tui.tui.app import RobustIclApp
from robust_icl_tui.tui.widgets.judging import JudgingPage

_HOPS = 60  # turns of the event loop that carry a key from the app to the focus and back


class Driver:
    """A Pilot that can also read the screen and wait for something to appear on it."""

    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app
        self.pause = pilot.pause

    @property
    def text(self):
        """All that the terminal shows."""
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def looks(self):
        """Wait, as a reader would, until a text that is to be judged has been drawn."""

        def drawn():
            page = self.app.screen
            views = page.query("NoteText") if isinstance(page, JudgingPage) else ()
            lists = [one for one in page.query("FormView") if one.is_shown]
            return all(
                one.drawn_at < math.inf for one in (*lists, *(v for v in views if v.is_legible))
            )

        for _ in range(_HOPS):
            await asyncio.sleep(0)
        await self.until(drawn)

    async def press(self, *keys):
        for key in keys:
            await self.looks()
            await self.pilot.press(key)

    async def click(self, *target, **options):
        await self.looks()
        return await self.pilot.click(*target, **options)

    async def type(self, text):
        """All at once, as a quick typist's keys arrive."""
        await self.looks()
        for sign in text:
            self.app.post_message(Key({"/": "slash", "\r": "enter"}.get(sign, sign), sign))
        await self.pause()

    async def until(self, condition, seconds=20):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, f"Still waiting, at:\n{self.text}"
            await asyncio.sleep(0.02)

    async def sees(self, words):
        await self.until(lambda: words in self.text)

    async def click_on(self, words):
        await self.sees(words)
        y, row = next((y, row) for y, row in enumerate(self.text.split("\n")) if words in row)
        await self.click(offset=(row.index(words), y))


@pytest.fixture
def drive(monkeypatch):
    """`async with drive(project) as ui:` runs the app. `screen` makes one to open on top."""
    monkeypatch.setattr(keyboard, "REPEAT_SECONDS", 0)  # a test presses as fast as a key repeats

    @asynccontextmanager
    async def driving(project, screen=None, *, size=(80, 24), installed=True, **options):
        app = RobustIclApp(project, is_installed=lambda *_: installed, **options)
        async with app.run_test(size=size, notifications=True) as pilot:
            if screen:
                await app.push_screen(screen())
            await pilot.pause()
            yield Driver(pilot)

    return driving
