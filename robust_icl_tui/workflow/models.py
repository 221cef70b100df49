"""The project's model and embedder: choosing them, fetching them and starting them."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from robust_icl_tui import paths
from robust_icl_tui.catalog import entries, finding
from robust_icl_tui.errors import ModelMissingError
from robust_icl_tui.inference.interface import Engine, Hardware
from robust_icl_tui.prediction.staleness import adopt, outdate_predictions
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow import model_checks


@dataclass(frozen=True)
class Available:
    name: str
    about: str
    size_gb: float
    installed: bool
    suits: bool
    """Whether this machine has the memory for it."""


def canonical_name(model: str) -> str:
    """A name that finds the same file from any folder. A catalogue model may be missing still."""
    try:
        path = finding.find_model(model).resolve()
    except ModelMissingError:
        path = None
    known = entries.entry(model)
    if known and (path is None or path.parent == paths.model_folder().resolve()):
        return known.name
    return str(path)


def model_name(store: Store) -> str:
    """The model that the project remembers, else the only one installed, else the usual one."""
    if remembered := store.state.get("model"):
        return str(remembered)
    return default_model()


def default_model() -> str:
    installed = finding.installed_models()
    if len(installed) != 1:
        return finding.usual_model()
    known = entries.entry(installed[0].name)
    return known.name if known else str(installed[0].resolve())


def embedder_name(store: Store) -> str:
    return str(store.state.get("embedder", entries.DEFAULT_EMBEDDER))


def chosen(store: Store) -> tuple[str | None, str]:
    """The model that the project remembers, if any, and its embedder."""
    return store.state.get("model"), embedder_name(store)


def choose(store: Store, model: str | None = None, embedder: str | None = None) -> None:
    """Remember a model or an embedder. What another one predicted goes stale.

    A model that is here but cannot be used is refused, and nothing changes.
    """
    name, fingerprint = model and canonical_name(model), None
    if name and name != store.state.get("model"):
        with suppress(ModelMissingError):
            fingerprint = start_engine(name, embedder_name(store), Hardware()).fingerprint
    with store.write():
        if name and name != store.state.get("model"):
            store.state.set("model", name)
            if fingerprint:
                adopt(store, fingerprint)
            else:
                outdate_predictions(store)
        if embedder and embedder != embedder_name(store):
            local = Path(embedder).expanduser()
            store.state.set("embedder", str(local.resolve()) if local.is_dir() else embedder)
            store.log.append_shared("settings", embedder=embedder)
            for one in store.of_each_task():
                one.retire()


def start_engine(model: str, embedder: str, hardware: Hardware) -> Engine:
    """The file is checked, and nothing is loaded yet."""
    from robust_icl_tui.inference.engine import LocalEngine

    path = finding.find_model(model)
    fingerprint = model_checks.fingerprint(path)
    return LocalEngine(
        path, fingerprint, embedder, finding.find_embedder, hardware, model_checks.first_use
    )


def start_embedder(store: Store, hardware: Hardware) -> Engine:
    """It bears the hash of the model last used, so that what that model said still counts."""
    from robust_icl_tui.inference.engine import EmbedderOnly

    fingerprint = store.state.get("fingerprint", "")
    return EmbedderOnly(fingerprint, embedder_name(store), finding.find_embedder, hardware)


def available() -> list[Available]:
    """The catalogue, then any other installed model."""
    installed = {path.name: path for path in finding.installed_models()}
    listed = [
        Available(
            known.name,
            known.about,
            known.size_gb,
            installed=installed.pop(known.file_name, None) is not None,
            suits=finding.suits(known),
        )
        for known in entries.CATALOGUE
    ]
    return listed + [
        Available(
            name,
            f"In {path.parent}",
            finding.size(path) / 1e9,
            installed=True,
            suits=finding.could_hold(path),
        )
        for name, path in installed.items()
    ]


def is_installed(model: str, embedder: str) -> bool:
    try:
        finding.find_model(model)
        finding.find_embedder(embedder)
    except ModelMissingError:
        return False
    return True
