"""What became of each row of an imported file."""

import re
from collections.abc import Iterator

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Button, Static

from robust_icl_tui.files.columns import Kind
from robust_icl_tui.tui.text import line, plain
from robust_icl_tui.tui.widgets.form import Step
from robust_icl_tui.words import count
from robust_icl_tui.workflow.imports.accounts import Imported
from robust_icl_tui.workflow.imports.importing_reviews import ImportedReviews

_MOST_REASONS, _MOST_LINES = 50, 200


class Account(Step):
    NAME = "Result"
    NEXT = "Done"
    BACK = ""
    DEFAULT_CSS = """
    Account VerticalScroll { height: auto; max-height: 1fr; margin-bottom: 1; }
    """

    def compose(self) -> ComposeResult:
        yield VerticalScroll(Static())
        yield Button("Add another file", id="another")

    def start(self) -> None:
        self.screen.set_focus(self.screen.query_one("#next"))

    def show(self, kind: Kind, account: Imported) -> None:
        self.query_one(Static).update(Content("\n").join(_lines(kind, account)))


def _for_app(remark: str) -> str:
    remark = re.sub(r" \(--id-column\)", "", remark).replace("it with --", "it with add-notes --")
    return re.sub(r"name the encoding, as with --encoding.*", "choose another encoding.", remark)


def _lines(kind: Kind, account: Imported) -> Iterator[Content]:
    done = f"✓ Added {count(account.added, kind[:-1])}" if account.added else "Nothing new"
    if account.corrected and not account.added:
        done = f"✓ Corrected {count(account.corrected, 'note')}"
    yield line(f"{done} from {account.path.name}", style="bold")
    yield Content()
    replaced = f", {account.replaced:,} in place of an earlier review" if account.replaced else ""
    parts = [("=", account.added, f"added{replaced}")]
    parts += [("+", account.joined, "joined to them, as later parts")] * bool(account.joined)
    corrected = f", {account.corrected:,} of them corrected" if account.corrected else ""
    parts += [("+", account.duplicates, f"duplicates{corrected}")]
    parts += [("+", account.blank, "with no answer typed")] * bool(
        kind == "reviews" or account.blank
    )
    parts += [("+", len(account.refused), "refused")]
    for sign, number, words in (" ", account.read, "rows read"), *parts:
        yield Content.assemble((f"  {sign}", "$muted"), (f"{number:>8,} ", "bold"), words)
    yield from (plain(f"\n{words}", "$muted") for words in account.about_reading())
    yield from (plain(f"\n{_for_app(words)}", "$warning") for words in account.remarks)
    if isinstance(account, ImportedReviews):
        yield from (plain(f"\n{words}", "$warning") for words in account.about_reviews())
        if account.replaced:
            yield plain("\nTo take this back, choose Undo an import on the Project screen.")
    for reason, lines in list(account.lines_by_reason().items())[:_MOST_REASONS]:
        more = f" and {len(lines) - _MOST_LINES:,} more" if len(lines) > _MOST_LINES else ""
        listed = ", ".join(map(str, lines[:_MOST_LINES]))
        yield plain(f"\n✗ {count(len(lines), 'row')} refused: {reason}.", "$warning")
        yield plain(f"  Line{'s' * (len(lines) > 1)} {listed}{more}", "$muted")
    if account.refused:
        yield plain("\nTo add these, correct the file and import it again. No row is added twice.")
