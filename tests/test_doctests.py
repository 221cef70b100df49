import doctest
from importlib import import_module
from pathlib import Path

import pytest

import robust_icl_tui

ROOT = Path(robust_icl_tui.__file__).parent
MODULES = sorted(
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts)
    for path in ROOT.rglob("*.py")
    if ">>> " in path.read_text("utf-8")
)


@pytest.mark.parametrize("name", MODULES)
def test_the_examples_in_a_module_hold(name):
    outcome = doctest.testmod(import_module(name))
    assert outcome.attempted and not outcome.failed
