"""What commands and screens ask about the open project's file."""

from robust_icl_tui.store.store import Store


def warnings(store: Store) -> tuple[str, ...]:
    """What the user should be told on opening."""
    return store.db.warnings


def is_encrypted(store: Store) -> bool:
    return bool(store.db.passphrase)


def check(store: Store) -> None:
    """If it was renamed, deleted or replaced, save its work and raise `ProjectMovedError`."""
    store.db.check()
