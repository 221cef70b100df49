import ast

import pytest

from tests.store.helpers import ROOT

POSIX_MODULES = {"curses", "fcntl", "grp", "posix", "pty", "pwd", "readline", "resource"}
POSIX_MODULES |= {"syslog", "termios", "tty"}
POSIX_NAMES = {"os.fork", "os.getuid", "os.geteuid", "os.killpg", "os.setsid", "os.fchmod"}
POSIX_NAMES |= {"os.statvfs", "signal.SIGKILL", "signal.SIGHUP", "signal.SIGPIPE", "signal.alarm"}


def on_windows(node):
    """The nodes of a module, but for branches that `sys.platform` keeps from Windows."""
    yield node
    children = ast.iter_child_nodes(node)
    if isinstance(node, ast.If) and ast.unparse(node.test) in (
        "sys.platform != 'win32'",
        "sys.platform == 'linux'",
    ):
        children = node.orelse
    for child in children:
        yield from on_windows(child)


def posix_only(source):
    names = set()
    for node in on_windows(ast.parse(source)):
        if isinstance(node, ast.Import):
            names |= {alias.name.split(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            names.add(f"{node.value.id}.{node.attr}")
    return names & (POSIX_MODULES | POSIX_NAMES)


def test_nothing_imports_a_posix_only_module_on_windows():
    modules = list((ROOT / "robust_icl_tui").rglob("*.py"))
    found = {path.name: names for path in modules if (names := posix_only(path.read_text("utf-8")))}
    assert modules and found == {}


@pytest.mark.parametrize(
    ("source", "found"),
    [
        ("def late():\n    import fcntl", {"fcntl"}),
        ("from os import fork", {"os.fork"}),
        ("if sys.platform != 'win32':\n    import pwd\nelse:\n    import grp", {"grp"}),
    ],
)
def test_the_search_finds_them(source, found):
    assert posix_only(source) == found
