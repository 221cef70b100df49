"""The project file's formats, in order. Add to the end, and never change a released one."""

from pathlib import Path

from sqlite_utils import Database, Migrations

APPLICATION_ID = 0x5249434C  # "RICL", which marks the file as a project

migrations = Migrations("robust_icl_tui")


@migrations()
def m001_first_format(db: Database) -> None:
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.executescript(Path(__file__).with_name("schema.sql").read_text(encoding="utf-8"))


@migrations()
def m002_codebook(db: Database) -> None:
    _run_scripts(db, "format_2")


@migrations()
def m003_values_and_one_audit(db: Database) -> None:
    _run_scripts(db, "format_3")


def _run_scripts(db: Database, folder: str) -> None:
    for script in sorted(Path(__file__).with_name(folder).glob("*.sql")):
        db.executescript(script.read_text(encoding="utf-8"))
