"""How a source's trust and its bandit's counts are written, and where trust is listed."""

import math
from collections.abc import Sequence

from textual.content import Content
from textual.widget import Widget

from robust_icl_tui.tui.text import line, percent
from robust_icl_tui.tui.widgets.table import Column, Row, Table
from robust_icl_tui.workflow.sources import Source, Verdict

_ALWAYS_FIT = 4
_SIGNS: dict[Verdict, tuple[str, str]] = {
    "reliable": ("✓", "$success"),
    "mixed": ("~", "$warning"),
    "unreliable": ("✗", "$error"),
    "not enough evidence yet": ("?", "$muted"),
    "excluded": ("⊘", "$muted"),
}


def verdict(source: Source) -> Content:
    sign, colour = _SIGNS[source.verdict]
    return Content(f"{sign} {source.verdict}").stylize(colour)


def interval(source: Source, width: int) -> Content:
    """Trust as a dot on a scale from none to all, inside a heavier line for its interval."""
    if source.trust is None or source.trust_low is None or source.trust_high is None:
        return Content("─" * width).stylize("$rule")
    low, at, high = (
        round(share * (width - 1)) for share in (source.trust_low, source.trust, source.trust_high)
    )
    low, high = min(low, at), max(high, at)
    return Content.assemble(
        ("─" * low, "$rule"),
        ("━" * (at - low) + "●" + "━" * (high - at), _SIGNS[source.verdict][1]),
        ("─" * (width - 1 - high), "$rule"),
    )


def bandit_cells(source: Source) -> Row:
    """Pulls, mean reward and UCB index."""
    mean = "–" if source.mean_reward is None else f"{source.mean_reward:.2f}"
    return f"{source.pulls:,}", mean, "∞" if source.ucb == math.inf else f"{source.ucb:.2f}"


def by_trust(sources: Sequence[Source]) -> list[Source]:
    return sorted(sources, key=lambda one: (one.verdict == "excluded", -(one.trust or 0), one.id))


class TrustLine(Widget):
    DEFAULT_CSS = "TrustLine { height: 1; padding: 0 1; text-wrap: nowrap; }"

    _sources: Sequence[Source] = ()
    _for = ""

    def show_sources(self, sources: Sequence[Source], task: str) -> None:
        self._sources, self._for = by_trust(sources), task and f" for {task}"
        self.refresh()

    def on_click(self) -> None:
        self.app.simulate_key("s")

    def render(self) -> Content:
        """Names are shortened before any source is left out."""
        title = line(f"Sources{self._for} seem right:", 40).plain
        each = (self.size.width - len(title)) // max(len(self._sources), 1) - len("   99%")
        entries = [
            Content.assemble("  ", line(one.name, max(each, 8)), " ", _share(one))
            for one in self._sources
        ]
        words = Content.assemble((title, "$muted"), *entries)
        return words.truncate(self.size.width, ellipsis=True)


def _share(source: Source) -> Content:
    unknown = "excluded" if source.verdict == "excluded" else "not known" * (source.trust is None)
    return Content(unknown or percent(source.trust)).stylize(_SIGNS[source.verdict][1])


class SourcesPanel(Table):
    GAP = 1

    def __init__(self) -> None:
        columns = (
            Column("Source"),
            Column("", 11, needs=40),
            Column("Seem right", 10, right=True),
        )
        super().__init__(columns, self._cells, has_cursor=False)
        self.sources: list[Source] = []

    def show_sources(self, sources: Sequence[Source], task: str) -> None:
        ranked = by_trust(sources)
        if ranked == self.sources:
            return
        self.sources = ranked
        self.border_title = line("Sources of examples" + (task and f" for {task}"))
        self.border_subtitle = f"{len(sources)} in all" if len(sources) > _ALWAYS_FIT else ""
        self.styles.height = min(len(sources), _ALWAYS_FIT) + 3
        self.show(len(sources))

    def _cells(self, wanted: range) -> list[Row]:
        return [
            (
                line(source.name),
                interval(source, 11),
                _share(source),
            )
            for source in map(self.sources.__getitem__, wanted)
        ]
