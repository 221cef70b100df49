"""Where things are kept. `ROBUST_ICL_HOME` moves everything but the user's own project."""

import os
from pathlib import Path

import platformdirs

DEFAULT_PROJECT = Path("robust-icl.db")
LOCAL_MODELS = Path("models")


def home() -> Path:
    """The folder of downloaded models, embedders and the demo's project."""
    moved = os.environ.get("ROBUST_ICL_HOME")
    return Path(moved).expanduser() if moved else platformdirs.user_data_path("robust-icl-tui")


def model_folder() -> Path:
    return home() / "models"


def demo_project() -> Path:
    return home() / "demo.db"


def demo_data() -> Path:
    """The demo's files: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    return package / "data" if (package / "data").is_dir() else package.parent / "data"
