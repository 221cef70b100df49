"""Who did what to a project, and when, in words that hold no note text."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from robust_icl_tui import words
from robust_icl_tui.store import history
from robust_icl_tui.store.imports import checksum
from robust_icl_tui.store.log import Event
from robust_icl_tui.store.store import Store

_HOW = {"visible": "", "imported": ", from a file", "audit": ", for an audit"}
_PLAINLY = {
    "backup": "Made a backup",
    "codebook": "Changed the codebook",
    "encrypt": "Encrypted the project",
    "restore": "Restored the project from a backup",
    "task": "Set the question and labels",
    "thaw": "Withdrew an audit",
}


class Entry(NamedTuple):
    at: str
    """In UTC, as ISO 8601."""
    who: str
    kind: str
    what: str


def count(store: Store) -> int:
    return sum(history.counts(store.db).values())


def entries(
    store: Store, *, newest_first: bool = False, skip: int = 0, limit: int = -1
) -> list[Entry]:
    with store.read():
        kinds = history.counts(store.db)
        events = store.log.events(
            kinds, newest_first=newest_first, skip=skip, limit=limit, of_all_tasks=True
        )
        tasks = {row.id: row.name for row in store.codebook.rows()}
        wordings = {
            task_id: _Wording(
                store.of_task(task_id or store.task_id),
                [event for event in events if event.task_id == task_id],
            )
            for task_id in {event.task_id for event in events}
        }

    def what(event: Event) -> str:
        said = wordings[event.task_id].of(event)
        return f"{said} [{tasks[event.task_id]}]" if event.task_id and len(tasks) > 1 else said

    return [Entry(event.at, event.who, event.kind, what(event)) for event in events]


def export(store: Store, path: Path, *, force: bool = False) -> int:
    from robust_icl_tui.workflow.exports.saving import save_table

    return save_table(store, path, Entry._fields, entries(store), of="history", force=force)


def counted(**nouns: int) -> str:
    """As in "1 source and 30 examples". A noun that there are none of is left out."""
    return " and ".join(words.count(n, noun) for noun, n in nouns.items() if n)


class _Wording:
    """The log holds numbers. Names are looked up now, so what was erased has none."""

    def __init__(self, store: Store, events: Sequence[Event]) -> None:
        def named(field: str) -> set[int]:
            return {event.data[field] for event in events if field in event.data}

        kind = store.task.answer_type  # a value, or a note's own choice, is part of its text
        self._labels = ("a value", *kind.symbols[1:]) if kind.takes_value else kind.symbols
        self._notes = history.note_keys(store.db, named("note_id"))
        self._columns = {checksum(name): name for name in store.state.get("columns", [])}
        self._sources = store.sources.names()
        self._examples = {
            example.id: f"example {example.key} of {self._sources[example.source_id]}"
            for example in store.examples.get(named("example_id"))
        }

    def of(self, event: Event) -> str:
        data = event.data
        match event.kind:
            case "import":
                return (
                    f"Imported {data['of']}: {data['read']:,} read, {data['added']:,} added, "
                    + f"{data.get('corrected', 0):,} corrected, " * ("corrected" in data)
                    + f"{data['refused']:,} refused"
                )
            case "undo-import":
                added = words.count(data["added"], data["of"].removesuffix("s"))
                return f"Took back {'part of ' * bool(data['left'])}an import of {added}"
            case "relabel":
                return "Removed a label" if None in data["places"] else "Merged two labels"
            case "review":
                return self._review(data)
            case "undo":
                return f"Took back a review of {self._note(data)}"
            case "second-sample":
                drawn = words.count(data["added"], data["of"])
                return f"Drew {drawn} for a second reviewer{', enriched' * data['enriched']}"
            case "second-sample-cancelled":
                return f"Stopped awaiting second opinions on {counted(note=data['notes'])}"
            case "second-opinion":
                return f"Gave a second opinion on {self._note(data)}"
            case "undo-second-opinion":
                return f"Took back a second opinion on {self._note(data)}"
            case "settle":
                return f"Settled a disagreement on {self._note(data)}"
            case "example":
                return self._example(data)
            case "point":
                did = "Pointed at" if data["span"] else "Stopped pointing at"
                return f"{did} a sentence of {self._note(data)}"
            case "source":
                name = self._sources.get(data["source_id"])
                source = "a source that was later erased" if name is None else f"the source {name}"
                return f"{'Excluded' if data['excluded'] else 'Included'} {source}"
            case "export":
                rows = f": {counted(row=data['rows'])}" if data.get("rows") else ""
                text = "with" if data.get("with_text") else "without"
                carried = [self._columns.get(one, "(erased)") for one in data.get("columns", ())]
                others = f", and with the columns {', '.join(carried)}" * bool(carried)
                return f"Exported the {data['of']}{rows}, {text} text{others}"
            case "erase":
                sizes = {noun: len(data[f"{noun}_ids"]) for noun in ("source", "note", "example")}
                return f"Erased {counted(**sizes)}"
            case "audit" if "population" not in data:
                return f"Drew {words.count(data['size'], 'note')} for the blind sample"
            case "audit" if "sampled" in data:
                return f"Extended the audit to {counted(note=data['sampled'])}"
            case "audit":
                return f"Began an audit of {data['size']:,} of {data['population']:,} predictions"
            case "goal" if not data:
                return "Dropped the goal"
            case "goal":
                return f"Set the goal: {self._goal(data)}, by {data['by']}"
            case "freeze":
                return f"Began an audit of {counted(**{data['by']: data['population']})}"
            case "certify" if "level" in data:
                return f"Reached the goal of {self._goal(data)}, with {data['accepted']:,} unread"
            case "certify":
                accepted = counted(prediction=data["accepted"]) or "nothing"
                return f"Accepted {accepted} under an error bound of {100 * data['max_error']:g}%"
            case "lapse":
                return f"The certificate of {counted(note=data['accepted'])} lapsed"
            case "reinstate":
                return f"The certificate of {counted(note=data['accepted'])} holds again"
            case "settings" if "model" in data:
                return f"Began to use the model whose SHA-256 starts {data['model'][:12]}"
            case "settings" if "embedder" in data:
                return "Changed the embedder"
            case "settings":
                shown = ("strategy", "shots", "committee", "seed")
                return f"Changed the settings: {', '.join(f'{key} {data[key]}' for key in shown)}"
        return _PLAINLY.get(event.kind, event.kind.capitalize())

    def _goal(self, data: dict[str, Any]) -> str:
        if not data["level"]:
            budget = data["budget"]
            return f"a budget of {budget:,}" if budget else f"a blind sample of {data['size']:,}"
        sought = (
            "error" if data["label"] is None else f"sensitivity for {self._labels[data['label']]}"
        )
        return f"{100 * data['level']:g}% {sought}"

    def _note(self, data: dict[str, Any]) -> str:
        key = self._notes.get(data["note_id"])
        return "a note that was later erased" if key is None else f"note {key}"

    def _review(self, data: dict[str, Any]) -> str:
        reviewed = f"Reviewed {self._note(data)}{_HOW[data['kind']]}"
        if data["note_id"] not in self._notes:
            return reviewed
        if data["label"] is None and data["kind"] != "audit" and data["belief"] is None:
            return f"{reviewed}: a label that was later removed"
        if data["label"] is None:
            return f"{reviewed}: {'cannot tell' if data['kind'] == 'audit' else 'wrong'}"
        return f"{reviewed}: {self._labels[data['label']]}"

    def _example(self, data: dict[str, Any]) -> str:
        if (example := self._examples.get(data["example_id"])) is None:
            return "Checked an example that was later erased"
        if data["dropped"]:
            return f"Dropped {example}"
        if data["label"] is None:
            return f"Took back the check of {example}"
        return f"Checked {example}: {self._labels[data['label']]}"
