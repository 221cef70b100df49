"""Finding out whether a model works: before it is chosen, and when it is first loaded."""

from contextlib import closing
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

from robust_icl_tui.catalog import finding, memos
from robust_icl_tui.inference.interface import Examination, ModelInfo
from robust_icl_tui.inference.machine import gpu_kind

if TYPE_CHECKING:
    from robust_icl_tui.inference.engine import LocalEngine

LARGEST_GAP = 0.3
"""Several times the rounding in a quantized model, and below a wrong cache or encoding."""
_MOST_WRONG = 1


@dataclass(frozen=True)
class Speed:
    size_gb: float
    tokens_a_second: float


@dataclass(frozen=True)
class _Accepted:
    """That llama.cpp takes a file."""


def fingerprint(path: Path) -> str:
    """What a model's scores are stored under. A file that llama.cpp would refuse has none."""
    digest, setting = finding.fingerprint(path), _versions()
    if not memos.recall(_Accepted, digest, setting):
        from robust_icl_tui.inference.child import Child

        with closing(Child("model", "robust_icl_tui.inference.probe", "Probe")) as probe:
            probe.call("inspect", path)
        memos.remember(digest, setting, _Accepted())
    return digest


def first_use(engine: "LocalEngine", info: ModelInfo) -> str:
    """A warning if the model fails the short examination, which runs once on each device."""
    found = memos.recall(Examination, engine.fingerprint, _setting(info.device))
    found = found or examine(engine, thorough=False)
    if faults := f"{wrong_answers(found)} {wrong_scores(found)}".strip():
        return f"{faults} `robust-icl-tui doctor` checks it again."
    return ""


def examine(engine: "LocalEngine", *, thorough: bool) -> Examination:
    found = engine.examine(thorough=thorough)
    info = engine.load()
    memos.remember(engine.fingerprint, _setting(info.device), found)
    if found.gaps:  # an encoder-decoder's speed says little of other models'
        speed = Speed(found.model_bytes / 1e9, found.tokens_a_second)
        memos.remember(engine.fingerprint, gpu_kind() if info.gpu_layers else info.device, speed)
    return found


def speeds_on(device: str) -> list[Speed]:
    """Of every model that has run on this device, as `Machine` names it."""
    return memos.recall_all(Speed, device)


def wrong_answers(found: Examination) -> str:
    if found.asked - found.right <= _MOST_WRONG:
        return ""
    return (
        f"This model got only {found.right} of {found.asked} plain questions right, so its "
        "suggestions may be worthless. Download it again, or choose another."
    )


def wrong_scores(found: Examination) -> str:
    if all(gap <= LARGEST_GAP for gap in found.gaps.values()):
        return ""
    return (
        "This model scores the same note differently from one time to the next. "
        "Try --gpu-layers 0, or choose another."
    )


def _setting(device: str) -> str:
    return f"{_versions()} {device}"


def _versions() -> str:
    return metadata.version("llama-cpp-python")
