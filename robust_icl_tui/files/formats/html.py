"""The text that a browser would show of HTML. Nothing that it links to is fetched."""

import re
from collections import defaultdict
from contextlib import suppress

from bs4 import BeautifulSoup
from bs4.element import NavigableString, Tag
from soupsieve import SelectorSyntaxError

from robust_icl_tui.files.formats.prose import Prose, Style, check_markup

_UNSEEN = frozenset(("head", "script", "style", "title", "template", "button", "datalist", "xml"))
_PARAGRAPHS = frozenset(("p", "h1", "h2", "h3", "h4", "h5", "h6", "table", "blockquote", "figure"))
_BLOCK = re.compile(
    "div|li|[uod]l|d[td]|pre|hr|section|article|header|footer|main|nav|aside|address|center|form"
    "|fieldset|legend|(?:fig)?caption|details|summary|textarea"
)
_EMBEDDED = frozenset(("iframe", "frame", "object", "embed"))
_TAG_STYLES = {
    **dict.fromkeys(("s", "strike"), "text-decoration: line-through"),
    **dict.fromkeys(("pre", "textarea"), "white-space: pre"),
    "sup": "vertical-align: super",
    "u": "text-decoration: underline",
}
_MATTERS = re.compile(r"display|visib|mso-hide|decoration|vertical|white-sp|symbol|wingd", re.I)
_NOT_FOR_SCREENS = re.compile(
    r"/\*.*?\*/|<!--|-->|@media\s+print[^{}]*{(?:[^{}]*{[^{}]*})*\s*}", re.S
)
_SPACE = re.compile(r"[ \t\r\n\f]+")
_LARGE_DATA = 100_000


def read_html(html: str, prose: Prose) -> None:
    tags = html.count("<")
    check_markup(4 * tags)  # a tag costs this library far more than one of Word's costs ours
    page = BeautifulSoup(html, "lxml", huge_tree=True)
    _Reader(prose, _sheet_styles(page, tags)).children(page, Style(), is_preformatted=False)


def _sheet_styles(page: BeautifulSoup, tags: int) -> dict[int, str]:
    """What the page's own style sheets declare for each element, by its `id()`."""
    sheets = _NOT_FOR_SCREENS.sub("", " ".join(sheet.get_text() for sheet in page("style")))
    parts = (rule.rsplit("{", 2)[-2:] for rule in sheets.split("}") if "{" in rule)
    rules = [(selector, declared) for selector, declared in parts if _MATTERS.search(declared)]
    check_markup(len(rules) * tags // 2)
    styles: dict[int, str] = defaultdict(str)
    for selector, declared in rules:
        with suppress(SelectorSyntaxError, NotImplementedError):  # a browser skips these too
            for element in page.select(selector.rpartition(";")[2]):
                styles[id(element)] += f";{declared}"
    return styles


class _Reader:
    def __init__(self, prose: Prose, sheet: dict[int, str]) -> None:
        self._prose, self._sheet = prose, sheet
        self._cells: list[str] = []
        self._number = 0
        self._after_space = True

    def children(self, parent: Tag, style: Style, *, is_preformatted: bool) -> None:
        for node in parent.children:
            if isinstance(node, Tag):
                if node.name not in _UNSEEN:
                    self._element(node, style, is_preformatted)
            elif type(node) is NavigableString:
                text = str(node) if is_preformatted else _SPACE.sub(" ", node)
                self._write(
                    text if is_preformatted or not self._after_space else text.lstrip(" "), style
                )

    def _write(self, text: str, style: Style) -> None:
        self._prose.write(text, style)
        if text and not (style.struck or style.hidden or style.deleted):
            self._after_space = text[-1] in " \n"

    def _break(self, name: str) -> None:
        if name in _PARAGRAPHS or _BLOCK.fullmatch(name):
            self._prose.end_line(blank=name in _PARAGRAPHS)
            self._after_space = True

    def _element(self, tag: Tag, inherited: Style, is_preformatted: bool) -> None:
        prose, name = self._prose, tag.name
        written = f"{_TAG_STYLES.get(name, '')};{self._sheet.get(id(tag), '')};{tag.get('style')}"
        pairs = (one.partition(":") for one in written.lower().split(";"))
        declared = {key.strip(): value for key, _, value in pairs}
        style = _styled(tag, declared, inherited)
        is_preformatted = is_preformatted or "pre" in declared.get("white-space", "")
        if style.hidden or style.deleted:
            prose.write(tag.get_text(), style)
            return
        self._break(name)
        if name == "br":
            self._write("\n", inherited)
        elif name in ("input", "select", "img") or name in _EMBEDDED:
            self._control(tag, style)
        elif name in ("td", "th") and tag.find_parent("tr"):
            place, self._after_space = prose.place, True
            self.children(tag, style, is_preformatted=is_preformatted)
            self._cells.append(prose.cut(place))
        elif name == "tr":
            outer, self._cells = self._cells, []
            self.children(tag, style, is_preformatted=is_preformatted)
            prose.row(self._cells)
            self._cells = outer
        elif name in ("ol", "ul"):
            number, self._number = self._number, int(name == "ol")
            self.children(tag, style, is_preformatted=is_preformatted)
            self._number = number
        else:
            if name == "li":
                self._write(f"{self._number}. " if self._number else "* ", style._replace(font=""))
                self._number += bool(self._number)
            self.children(tag, style, is_preformatted=is_preformatted)
        self._break(name)

    def _control(self, tag: Tag, style: Style) -> None:
        kind = str(tag.get("type", "text")).lower()
        if tag.name in _EMBEDDED:
            self._prose.unread("an embedded document")
        elif tag.name == "img":
            if len(str(tag.get("src"))) > _LARGE_DATA:
                self._prose.unread("a picture")
            elif alt := tag.get("alt"):  # a system's tick boxes are often pictures
                self._write(f"[{alt}]", style)
        elif tag.name == "select":
            chosen = tag("option", selected=True) or tag("option")[: not tag.has_attr("multiple")]
            self._write(", ".join(option.get_text().strip() for option in chosen), style)
        elif kind in ("checkbox", "radio"):
            self._prose.tick(tag.has_attr("checked"), style)
            self._after_space = True
        elif kind not in ("hidden", "password", "submit", "button", "reset", "image", "file"):
            self._write(str(tag.get("value", "")), style)


def _styled(tag: Tag, declared: dict[str, str], inherited: Style) -> Style:
    lines = declared.get("text-decoration", "") + declared.get("text-decoration-line", "")
    font = declared.get("font-family") or str(tag.get("face", ""))
    return Style(
        font=font.split(",")[0] or inherited.font,
        struck=inherited.struck or "line-through" in lines,
        hidden=tag.has_attr("hidden")
        or "none" in declared.get("display", "")
        or "hidden" in declared.get("visibility", "")
        or "all" in declared.get("mso-hide", ""),
        deleted=tag.name == "del",
        raised=inherited.raised or "super" in declared.get("vertical-align", ""),
        underlined=inherited.underlined or "underline" in lines,
    )
