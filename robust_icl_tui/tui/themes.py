"""A dark and a light theme. `$muted` is quiet text, and `$rule` is borders and empty bars."""

from textual.theme import Theme


def _theme(name: str, *, dark: bool, muted: str, rule: str, cursor: str, **colours: str) -> Theme:
    variables = {
        "muted": muted,
        "rule": rule,
        "border": colours["primary"],
        "border-blurred": rule,
        "block-cursor-background": colours["primary"],
        "block-cursor-foreground": colours["background"],
        "block-cursor-blurred-background": cursor,
        "footer-background": colours["panel"],
        "footer-key-foreground": colours["primary"],
        "scrollbar": rule,
        "scrollbar-hover": muted,
        "scrollbar-background": colours["background"],
        "button-focus-text-style": "bold reverse",
    }
    return Theme(name, dark=dark, variables=variables, **colours)  # type: ignore[arg-type]


DARK = _theme(
    "dark",
    dark=True,
    primary="#6cb6d9",
    secondary="#9aa9e0",
    accent="#e0b568",
    foreground="#dde3ea",
    background="#161b22",
    surface="#1c232c",
    panel="#252e39",
    success="#7fc99a",
    warning="#e0b568",
    error="#ee8f88",
    muted="#93a0ae",
    rule="#3d4957",
    cursor="#2f4152",
)
LIGHT = _theme(
    "light",
    dark=False,
    primary="#14648c",
    secondary="#4a55a2",
    accent="#8f5c00",
    foreground="#1f2933",
    background="#fbfaf7",
    surface="#f2f1ec",
    panel="#e6e7e4",
    success="#1d7042",
    warning="#8f5c00",
    error="#b3342b",
    muted="#5a6672",
    rule="#b9c0c6",
    cursor="#d3e2ea",
)
