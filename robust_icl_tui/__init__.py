"""Label notes offline with a local model that learns which example sources to trust.

The names here are the Python API. The subpackages are internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from robust_icl_tui.codebook.task import Label, Task
from robust_icl_tui.errors import RobustIclError

if TYPE_CHECKING:
    from robust_icl_tui.inference.interface import Hardware
    from robust_icl_tui.workflow.project import Project

__all__ = ["Hardware", "Label", "Project", "RobustIclError", "Task"]
_HEAVY = {"Hardware": "inference.interface", "Project": "workflow.project"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `--help` and the child processes start quickly."""
    if name not in _HEAVY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HEAVY[name]}"), name)
