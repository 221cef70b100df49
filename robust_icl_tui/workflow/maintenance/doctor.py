"""Checking the install, the GPU, the models and a project, in words that are safe to share.

No check names a path, a person, the task, a source or a note.
"""

import os
import platform
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import Literal

import psutil

from robust_icl_tui import paths
from robust_icl_tui.catalog import entries, finding
from robust_icl_tui.errors import ModelError, RobustIclError
from robust_icl_tui.inference.child import Child
from robust_icl_tui.inference.engine import LocalEngine
from robust_icl_tui.inference.interface import AMX, Examination, Hardware
from robust_icl_tui.prediction.settings import read_settings
from robust_icl_tui.store import erasure, integrity
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow import model_checks, models
from robust_icl_tui.workflow.project import Project

_NEEDED = (
    "robust-icl-tui",
    "llama-cpp-python",
    "sentence-transformers",
    "torch",
    "numpy",
    "textual",
    "sqlite-utils",
)


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["ok", "warning", "failed", "skipped"]
    detail: str


def examine(
    path: Path, open_project: Callable[[], Project], model: str | None, hardware: Hardware
) -> Iterator[Check]:
    """Each check as it ends. `open_project` opens the project at `path`, if there is one."""
    yield _install()
    yield _gpu()
    embedder, project = entries.DEFAULT_EMBEDDER, Check("project", "skipped", "There is none here.")
    if os.path.lexists(path):
        try:
            store = open_project().store
            model, embedder = model or models.model_name(store), models.embedder_name(store)
            project = _project(store)
        except RobustIclError as error:
            project = Check("project", "failed", str(error))
    model = model or models.default_model()
    private = _private_names(path, model, embedder)
    try:
        tried = _model(model, embedder, hardware)
    except RobustIclError as error:
        tried = [Check("model", "failed", str(error))]
    yield from (_without(private, check) for check in tried)
    yield _without(private, _attempt("embedder", lambda: _embedder(embedder, hardware)))
    yield _without(private, project)


def _install() -> Check:
    versions = {name: _version(name) for name in (*_NEEDED, "sqlcipher3")}
    listed = ", ".join(f"{name} {version}" for name, version in versions.items() if version)
    machine = (
        f"Python {platform.python_version()} on {platform.system()} {platform.machine()}, "
        f"{os.cpu_count()} cores, {psutil.virtual_memory().total / 1e9:.0f} GB"
    )
    if missing := [name for name in _NEEDED if not versions[name]]:
        advice = f"Missing: {', '.join(missing)}. Install the app again."
        return Check("install", "failed", f"{advice} {machine}; {listed}")
    return Check("install", "ok", f"{machine}; {listed}")


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def _gpu() -> Check:
    with closing(Child("probe", "robust_icl_tui.inference.probe", "Probe")) as probe:
        try:
            offloads, features = probe.call("offloads"), probe.call("features")
        except ModelError:
            advice = "Install a build for this machine, as docs/install.md shows."
            return Check("gpu", "failed", f"llama.cpp does not start. {advice}")
    if offloads:
        return Check("gpu", "ok", f"llama.cpp can offload. Built for {features}")
    if AMX in features:
        advice = "Compile it without, as docs/install.md shows."
        slow = "llama.cpp was built with AMX, which can crash, so models run on slower code."
        return Check("gpu", "warning", f"{slow} {advice} Built for {features}")
    if shutil.which("nvidia-smi") or (platform.system(), platform.machine()) == ("Darwin", "arm64"):
        advice = "If this machine has a GPU, install its build, as docs/install.md shows."
        return Check("gpu", "warning", f"llama.cpp cannot offload. {advice} Built for {features}")
    return Check("gpu", "ok", f"None was found, so models run on the CPU. Built for {features}")


def _attempt(name: str, check: Callable[[], Check]) -> Check:
    try:
        return check()
    except RobustIclError as error:
        return Check(name, "failed", str(error))


def _model(model: str, embedder: str, hardware: Hardware) -> list[Check]:
    path = finding.find_model(model)
    fingerprint = model_checks.fingerprint(path)
    engine = LocalEngine(path, fingerprint, embedder, finding.find_embedder, hardware)
    with closing(engine):
        found, info = model_checks.examine(engine, thorough=True), engine.load()
    detail = (
        f"{model} (SHA-256 {fingerprint[:12]}) reads {found.tokens_a_second:,.0f} tokens a second "
        f"on {info.device}. {info.warning}"
    )
    loaded = Check("model", "warning" if info.warning else "ok", detail.strip())
    return [loaded, _answers(found), _scores(found)]


def _answers(found: Examination) -> Check:
    if fault := model_checks.wrong_answers(found):
        return Check("answers", "failed", fault)
    return Check("answers", "ok", f"It got {found.right} of {found.asked} plain questions right.")


def _scores(found: Examination) -> Check:
    if not found.gaps:
        return Check("scores", "skipped", "An encoder-decoder has no cache or batches to compare.")
    gaps = ", ".join(f"{way} {gap:.2f}" for way, gap in found.gaps.items())
    detail = f"Gaps from a fresh run: {gaps}. Up to {model_checks.LARGEST_GAP} is rounding."
    fault = model_checks.wrong_scores(found)
    return Check("scores", "failed" if fault else "ok", f"{fault} {detail}".strip())


def _embedder(embedder: str, hardware: Hardware) -> Check:
    # An engine loads its language model only when asked, so this one needs none.
    with closing(LocalEngine(Path(), "", embedder, finding.find_embedder, hardware)) as engine:
        vectors, _ = engine.embed(["Rain."])
    return Check("embedder", "ok", f"{embedder} gives {vectors.shape[1]} numbers for a text.")


def _project(store: Store) -> Check:
    if faults := integrity.faults(store):
        return Check("project", "failed", f"Restore it from a backup: {'; '.join(faults)}.")
    detail = (
        f"Intact, {'encrypted' if store.db.passphrase else 'not encrypted'}, "
        f"{sum(store.notes.counts().values()):,} notes, "
        f"{sum(store.examples.counts().values()):,} examples, "
        f"strategy {read_settings(store).strategy}."
    )
    warnings = []
    if not erasure.scrub(store.db, wait=2):
        warnings.append(
            "Erased text is still in its bytes: close other programs that use it, check that its "
            "disk has space, and run this again."
        )
    if sys.platform != "win32" and store.db.path.stat().st_mode & 0o077:
        warnings.append("Other users have rights to it: run `chmod 600` on it.")
    return Check("project", "warning" if warnings else "ok", " ".join((detail, *warnings)))


def _private_names(project: Path, model: str, embedder: str) -> dict[str, str]:
    """The names that messages may quote, each with what stands in its place."""
    names = {str(paths.home().absolute()): "<home>", str(paths.home()): "<home>"}
    own = {"<project>": str(project)}
    if not entries.entry(model) or Path(model).name != model:
        own["<model>"] = model
    if embedder != entries.DEFAULT_EMBEDDER:
        own["<embedder>"] = embedder
    for stand_in, name in own.items():
        given = Path(os.path.expanduser(name))  # noqa: PTH111  (Path's raises on an unknown ~user)
        places = (given, given.absolute(), given.resolve(), paths.LOCAL_MODELS.absolute() / given)
        parts = [part for place in places if place.name for part in finding.parts(place)]
        spelt = (name, given.name, *map(str, (*places, *parts)), *(part.name for part in parts))
        names |= dict.fromkeys(spelt, stand_in)
    return names | {str(paths.LOCAL_MODELS.absolute()): f"./{paths.LOCAL_MODELS}"}


def _without(private: dict[str, str], check: Check) -> Check:
    longest_first = sorted(filter(None, private), key=len, reverse=True)
    quoted = rf"(?<!\w)(?:{'|'.join(map(re.escape, longest_first))})(?!\w)"
    return replace(check, detail=re.sub(quoted, lambda found: private[found[0]], check.detail))
