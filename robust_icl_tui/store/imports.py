"""The rows that an import adds, so that it can be corrected or taken back."""

import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from robust_icl_tui.codebook.task import fold
from robust_icl_tui.store.connection import Connection, ids

_AMONG = "IN (SELECT value FROM json_each(?))"


def checksum(name: str) -> int:
    """How an event names a label or a column. The log holds no text, and a "name" may be a note."""
    return zlib.crc32(fold(name).encode())


class NoteRow(NamedTuple):
    """All that an import said of a note."""

    id: int
    text_id: int
    key: str
    patient: str
    date: str
    extra: dict[str, str]


def note_rows(db: Connection, last: int, first: int = 0) -> list[NoteRow]:
    rows = db.rows(
        "SELECT id, text_id, key, patient, date, extra FROM notes WHERE id BETWEEN ? AND ?",
        *(first, last),
    )
    return [NoteRow._make((*row, json.loads(extra))) for *row, extra in rows]


def column_names(db: Connection) -> set[str]:
    return set(db.column("SELECT DISTINCT j.key FROM notes, json_each(extra) j"))


def other_columns(db: Connection) -> Iterator[dict[str, str]]:
    """Of each note."""
    return map(json.loads, db.column("SELECT extra FROM notes"))


def comments(db: Connection) -> list[str]:
    return db.column("SELECT comment FROM notes WHERE comment != ''")


def patients(db: Connection) -> list[str]:
    """Those of notes in the order of import, and then those of examples."""
    each = "SELECT patient FROM {} WHERE patient != '' GROUP BY patient ORDER BY min(id)"
    return db.column(each.format("notes")) + db.column(each.format("examples"))


def correct_note(db: Connection, note: NoteRow) -> None:
    db.run(
        "UPDATE notes SET patient = ?, date = ?, extra = ? WHERE id = ?",
        *(note.patient, note.date, json.dumps(note.extra, ensure_ascii=False), note.id),
    )


def remember_corrected(db: Connection, import_id: int, before: Iterable[NoteRow]) -> None:
    db.many(
        "INSERT INTO corrections VALUES (?, ?, ?, ?, ?)",
        ((import_id, one.id, one.patient, one.date, json.dumps(one.extra)) for one in before),
    )


def once_had(db: Connection, note_id: int) -> list[tuple[str, str]]:
    """Each patient and date that has been corrected."""
    return db.rows("SELECT patient, date FROM corrections WHERE note_id = ?", note_id)


def undo_corrections(db: Connection, import_id: int) -> int:
    """Gives the number of notes restored. One that was corrected again since stays as it is."""
    latest = (
        "FROM corrections c WHERE import_id = ?1 AND NOT EXISTS "
        "(SELECT 1 FROM corrections WHERE note_id = c.note_id AND import_id > ?1)"
    )
    restored = int(db.value(f"SELECT count(*) {latest}", import_id))
    db.run(
        "UPDATE notes SET (patient, date, extra) = (c.patient, c.date, c.extra) "
        f"{latest} AND c.note_id = notes.id",
        import_id,
    )
    db.run("DELETE FROM corrections WHERE import_id = ?", import_id)
    return restored


def correct_example(db: Connection, example_id: int, patient: str) -> bool:
    """False if it has that patient already, or none was given."""
    if patient in ("", db.value("SELECT patient FROM examples WHERE id = ?", example_id)):
        return False
    db.run("UPDATE examples SET patient = ? WHERE id = ?", patient, example_id)
    return True


def last_note(db: Connection) -> int:
    return int(db.value("SELECT ifnull(max(id), 0) FROM notes"))


def notes_after(db: Connection, note_id: int) -> list[int]:
    return db.column("SELECT id FROM notes WHERE id > ?", note_id)


def remaining(db: Connection, table: Literal["notes", "examples"], of: Sequence[int]) -> list[int]:
    """Those of these rows that have not been erased."""
    return db.column(f"SELECT id FROM {table} WHERE id {_AMONG} ORDER BY id", ids(of))


def count_reviewed(db: Connection, note_ids: Sequence[int]) -> int:
    """The notes that a person has answered, flagged or commented on."""
    return int(
        db.value(
            f"SELECT count(*) FROM notes n WHERE id {_AMONG} AND (flagged OR comment != '' OR "
            "EXISTS (SELECT 1 FROM items WHERE note_id = n.id AND review_id NOTNULL))",
            ids(note_ids),
        )
    )


def count_audited(db: Connection, note_ids: Sequence[int]) -> int:
    held = f"SELECT count(DISTINCT note_id) FROM frozen WHERE note_id {_AMONG}"
    return int(db.value(f"{held} AND note_id IN (SELECT id FROM notes)", ids(note_ids)))


def checked(db: Connection, task_id: int, example_ids: Sequence[int]) -> list[int]:
    """The examples that a person has confirmed, corrected or dropped."""
    return db.column(
        f"SELECT example_id FROM example_labels WHERE task_id = ? AND example_id {_AMONG} "
        "AND (verified NOTNULL OR dropped)",
        task_id,
        ids(example_ids),
    )


def unlabel(db: Connection, task_id: int, example_ids: Sequence[int]) -> None:
    """Take one task's labels off examples, which other tasks may go on using."""
    db.run(
        f"DELETE FROM example_labels WHERE task_id = ? AND example_id {_AMONG}",
        task_id,
        ids(example_ids),
    )
    db.run("DELETE FROM findings WHERE task_id = ?", task_id)
    db.run(
        "DELETE FROM arms WHERE task_id = ?1 AND NOT pulls AND source_id NOT IN (SELECT source_id "
        "FROM examples JOIN example_labels ON example_id = id WHERE task_id = ?1) "
        "AND source_id IN (SELECT source_id FROM examples "
        "WHERE id IN (SELECT value FROM json_each(?2)))",
        task_id,
        ids(example_ids),
    )


def prompts_showing(db: Connection, task_id: int, example_ids: Sequence[int]) -> list[int]:
    return db.column(
        "SELECT DISTINCT prompt_id FROM shots JOIN prompts p ON p.id = prompt_id "
        f"JOIN wordings w ON w.id = wording_id WHERE w.task_id = ? AND example_id {_AMONG}",
        task_id,
        ids(example_ids),
    )


def unlabelled(db: Connection, example_ids: Sequence[int]) -> tuple[list[int], list[int]]:
    """Those of these examples that no task has a label for, and the sources with no others."""
    bare = db.column(
        f"SELECT id FROM examples WHERE id {_AMONG} "
        "AND id NOT IN (SELECT example_id FROM example_labels)",
        ids(example_ids),
    )
    sources = db.column(
        f"SELECT source_id FROM examples GROUP BY source_id HAVING min(id {_AMONG})", ids(bare)
    )
    return bare, sources
