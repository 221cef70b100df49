"""Encrypting a project that was made without a passphrase."""

from collections.abc import Callable

from robust_icl_tui.errors import ProjectError
from robust_icl_tui.store import files
from robust_icl_tui.store.store import Store


def require_plain(store: Store) -> None:
    if store.db.passphrase:
        raise ProjectError(f"{store.db.path} is encrypted already. Nothing was changed.")


def encrypt(store: Store, passphrase: str, reopened: Callable[[Store], object]) -> None:
    """`reopened` gets the store that takes this one's place. If this fails, it is as it was."""
    require_plain(store)
    store.close()
    try:
        files.encrypt(store.db.path, passphrase)
    finally:
        store = Store.open(store.db.path, passphrase, store.log.who).of_task(store.task_id)
        reopened(store)
    store.log.append("encrypt")
