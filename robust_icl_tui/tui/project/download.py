"""Asking before a model is downloaded, and showing how far it has come."""

import asyncio
from functools import partial

from textual import on
from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import OptionList, Static
from textual.widgets.option_list import Option

from robust_icl_tui.tui.text import line, meter, plain
from robust_icl_tui.tui.widgets.fields import Listing, heading, hint, padded
from robust_icl_tui.tui.widgets.form import Form, Step
from robust_icl_tui.workflow import fetching

_POLL_SECONDS = 0.1


class _Offer(Step):
    NEXT = "Download"
    BACK = "Not now"
    DEFAULT_CSS = "_Offer #wanted { margin: 1 0; }"

    def __init__(self, model: str, embedder: str) -> None:
        super().__init__()
        self._wanted = fetching.missing(model, embedder)
        self._others = fetching.alternatives(model, embedder)
        self._embedder = embedder

    def compose(self) -> ComposeResult:
        yield heading("The language model needs a download")
        yield Static(Content("\n").join(map(self._entry, self._wanted)), id="wanted")
        yield hint(
            "It comes from Hugging Face, once. Nothing about your notes is sent. A model that has "
            "to be converted first takes several times its size to download. Until it is here, "
            "suggestions come from your terms and your reviews alone."
        )
        if self._others:
            yield Static("Or use a model that is installed:")
            yield Listing(*(Option(line(name), id=name) for name in self._others))

    def _entry(self, name: str) -> Content:
        size = self._wanted[name]
        amount = "size unknown" if size is None else f"{size:g} GB"
        what = "The embedder, which compares texts" if name == self._embedder else name
        return Content.assemble("  ", padded(what, 38, "bold"), amount)

    def start(self) -> None:
        self.screen.set_focus(self.screen.query_one("#next"))


class _Progress(Step):
    NEXT = ""
    BACK = "Cancel"

    def compose(self) -> ComposeResult:
        yield heading("Downloading\n")
        yield Static(id="bar")
        yield hint("\nIf you cancel, what has arrived is kept for the next time.")

    def start(self) -> None:
        self.screen.set_focus(None)

    def show(self, doing: str, done: int, total: int) -> None:
        share = done / total if total else 0
        amount = f" {share:.0%}" if total else ""
        bar = Content.assemble(plain(doing), "\n", meter(share, 60), amount)
        self.query_one("#bar", Static).update(bar)


class DownloadScreen(Form[bool]):
    """Dismissed with True once the project's model is installed, even if that is another one."""

    def __init__(self, model: str, embedder: str) -> None:
        self._model, self._embedder = model, embedder
        self._offer, self._progress = _Offer(model, embedder), _Progress()
        super().__init__("Download", model, self._offer, self._progress)
        self._download: fetching.Download | None = None

    def on_unmount(self) -> None:
        if self._download:
            self._download.cancel()

    def action_back(self) -> None:
        if self._download:
            self._download.cancel()
        elif not self.busy:
            self.dismiss(False)

    async def submit(self) -> None:
        self._download = download = fetching.Download(self._model, self._embedder)
        self.go(self._progress)
        while not (download.ended.done() or download.cancelled):
            self._progress.show(*download.state)
            await asyncio.sleep(_POLL_SECONDS)
        self._download = None
        self._offer.NEXT = "Try again"
        self.go(self._offer)
        if download.cancelled:
            self.say("The download was cancelled.")
        else:
            download.ended.result()
            self.dismiss(True)

    @on(OptionList.OptionSelected)
    def _chosen(self, event: OptionList.OptionSelected) -> None:
        self.attempt(partial(self._use, event.option_id))

    async def _use(self, model: str | None) -> None:
        await self.with_project("Changing", self.app.project, lambda own: own.use_model(model))
        self.dismiss(True)
