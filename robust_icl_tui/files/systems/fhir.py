"""FHIR's DocumentReference and DiagnosticReport resources, alone, one a line or in Bundles."""

import base64
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from robust_icl_tui.errors import InputError
from robust_icl_tui.files.formats.documents import read_document
from robust_icl_tui.files.formats.json_rows import as_cell, dig, objects, parse_cell
from robust_icl_tui.files.table import Row, Table, ragged_table
from robust_icl_tui.words import count

Resource = dict[str, Any]

_NOTE_TYPES = ("DocumentReference", "DiagnosticReport")
_WITHDRAWN = ("entered-in-error", "superseded", "cancelled", "deprecated")
_MEDIA_TYPES = {  # the plainest first
    "text/plain": ".txt",
    "text/markdown": ".md",
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "text/rtf": ".rtf",
    "application/rtf": ".rtf",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
    "application/pdf": ".pdf",
}
_REFERENCE = re.compile(r"(?:(.*)/)?([A-Z][A-Za-z]+)/([^/]+)(?:/_history/.*)?")
_NEAREST = 50
_SAME_DOCUMENT = 0.9
"""The share of an attachment's words that another format of it has too."""


@dataclass(frozen=True, eq=False)
class _Entry:
    line: int
    resource: Resource = field(repr=False)
    url: str = ""

    @property
    def kind(self) -> str:
        return as_cell(self.resource.get("resourceType"))

    @property
    def id(self) -> str:
        return as_cell(self.resource.get("id")) or re.split("[/:]", self.url)[-1]


def is_export(table: Table) -> bool:
    return "resourceType" in table.columns and any(
        parse_cell(cell) for row in table.rows[:100] for cell in row.cells.values()
    )


def interpret(table: Table) -> Table:
    file = _File(table)
    notes = [entry for entry in file.entries if entry.kind in _NOTE_TYPES]
    patients = file.patients(notes or file.entries)
    if not notes:
        # A resource's `text` is a generated summary, so the user must name the note's column.
        if "subject" not in table.columns or len(patients) != len(table.rows):
            return replace(table, roles={"text": []})
        pairs = zip(table.rows, patients, strict=True)
        rows = [replace(row, cells=row.cells | {"subject": patient}) for row, patient in pairs]
        return replace(table, rows=rows, roles={"text": [], "group": ["subject"]})
    withdrawn, rows = file.withdrawn(notes), []
    kinds = Counter(id for id, _ in {(note.id, note.kind) for note in notes})
    for note, patient in zip(notes, patients, strict=True):
        # Each type numbers its own resources.
        id = f"{note.kind}/{note.id}" if note.id and kinds[note.id] > 1 else note.id
        cells, faults = {"id": id, "text": "", "subject": patient} | file.describe(note), {}
        try:
            if note in withdrawn:
                raise InputError(withdrawn[note])
            cells["text"] = file.text(note)
        except InputError as error:
            faults["text"] = str(error).removesuffix(".")
        rows.append(Row(note.line, cells, faults=faults, is_withdrawn=note in withdrawn))
    plain = ragged_table(table.path, _without_twins(notes, rows), ("id", "text"))
    plain = replace(plain, roles={"group": ["subject"]}, replaced=tuple(file.elsewhere))
    return plain.remarking(*file.remarks(len(notes)))


class _File:
    """The resources, and the references between them."""

    def __init__(self, table: Table) -> None:
        self.entries: list[_Entry] = []
        self.elsewhere: list[str] = []
        """The ids of notes that are replaced or deleted, and are not in this file."""
        self._bundles: list[Resource] = []
        self._deleted: list[str] = []
        self._said: dict[str, list[str]] = defaultdict(list)
        for row in table.rows:
            resource = {name: parse_cell(cell) or cell for name, cell in row.cells.items() if cell}
            # Where one Bundle holds them all, a resource goes by its place.
            self._add(resource, "", row.line if len(table.rows) > 1 else 0)
        self._index = {f"{one.kind}/{one.id}": one for one in self.entries}
        self._index |= {one.url: one for one in self.entries if one.url}
        self._identified = {
            key: one
            for one in self.entries
            if one.kind == "Patient"
            for key in _identifiers(one.resource)
        }

    def _add(self, resource: Resource, url: str, line: int) -> None:
        if resource.get("resourceType") != "Bundle":
            self.entries.append(_Entry(line or len(self.entries) + 1, resource, url))
            return
        self._bundles.append(resource)
        for entry in objects(resource.get("entry")):
            if dig(entry, "request", "method") == "DELETE":
                self._deleted.append(as_cell(dig(entry, "request", "url")))
            elif isinstance(inner := entry.get("resource"), dict):
                self._add(inner, as_cell(entry.get("fullUrl")), line)

    def _find(self, holder: _Entry | None, reference: object) -> _Entry | None:
        written = as_cell(reference)
        if written.startswith("#") and holder:
            within = objects(holder.resource.get("contained"))
            return next((_Entry(0, one) for one in within if one.get("id") == written[1:]), None)
        parts = _REFERENCE.fullmatch(written)
        return self._index.get(written) or (
            self._index.get(f"{parts[2]}/{parts[3]}") if parts else None
        )

    def patients(self, entries: Sequence[_Entry]) -> list[str]:
        """Each one's id, with its issuer too where two issuers use the same id."""
        found = list(map(self._patient, entries))
        issuers = Counter(id for issuer, id in set(found) if issuer)
        return [f"{issuer}|{id}" if issuer and issuers[id] > 1 else id for issuer, id in found]

    def _patient(self, entry: _Entry) -> tuple[str, str]:
        subject = entry.resource.get("subject")
        written = as_cell(dig(subject, "reference"))
        if parts := _REFERENCE.fullmatch(written):
            return parts[1] or "", parts[3] if parts[2] == "Patient" else f"{parts[2]}/{parts[3]}"
        target = self._find(entry, written)
        if written.startswith("#"):  # a name that means something only within this resource
            keys = _identifiers(target.resource) if target else []
        elif search := re.fullmatch(r"Patient\?identifier=(?:(.*)\|)?(.+)", unquote(written)):
            keys = [(search[1] or "", search[2])]
        elif written:
            return "", target.id if target else written.removeprefix("urn:uuid:")
        else:
            keys = _identifiers({"identifier": [dig(subject, "identifier")]})
        known = next(filter(None, map(self._identified.get, keys)), None)
        return ("", known.id) if known and known.id else next(iter(keys), ("", ""))

    def withdrawn(self, notes: Sequence[_Entry]) -> dict[_Entry, str]:
        """The notes that no longer stand, and why."""
        newest = {(one.kind, one.id): one for one in sorted(notes, key=_version)}
        reasons = {
            note: "the file has a later version of this document"
            for note in notes
            if note.id and _version(note) < _version(newest[note.kind, note.id])
        }
        gone = {self._ended(url): "the document has been deleted" for url in self._deleted}
        by_identifier = {key: note for note in notes for key in _identifiers(note.resource)}
        for note in notes:
            statuses = (note.resource.get("status"), note.resource.get("docStatus"))
            if status := next((one for one in statuses if one in _WITHDRAWN), None):
                reasons[note] = f"the document is marked as {status.replace('-', ' ')}"
            for link in objects(note.resource.get("relatesTo")):
                if "replaces" in as_cell(link.get("code")) and "entered-in-error" not in statuses:
                    keys = _identifiers({"identifier": [dig(link, "target", "identifier")]})
                    target = self._ended(as_cell(dig(link, "target", "reference")))
                    for old in {target, *map(by_identifier.get, keys)}:
                        if old and old.id != note.id:
                            gone[old] = f"the document is replaced by {note.id}"
        ended = {(old.kind, old.id): why for old, why in gone.items() if old and old.id}
        return {
            one: ended[one.kind, one.id] for one in notes if (one.kind, one.id) in ended
        } | reasons

    def _ended(self, reference: str) -> _Entry | None:
        found, parts = self._find(None, reference), _REFERENCE.fullmatch(reference)
        if not found and parts and parts[2] in _NOTE_TYPES:
            self.elsewhere.append(parts[3])
        return found

    def describe(self, note: _Entry) -> dict[str, str]:
        kind = note.resource.get("type") or note.resource.get("code")
        names = (dig(kind, "text"), *(one.get("display") for one in objects(dig(kind, "coding"))))
        return {
            "date": self._date(note),
            "type": as_cell(next(filter(None, names), "")),
            "status": as_cell(note.resource.get("status")),
        }

    def _date(self, note: _Entry) -> str:
        """That of the care. `date` is only when the reference was made, perhaps years later."""
        resource = note.resource
        created = (one.get("creation") for one in _attachments(resource))
        times = (*created, *map(resource.get, ("created", "date", "issued", "indexed")))
        written = [as_cell(time) for time in times if time]
        visits = (
            dig(resource, "context", "encounter"),
            resource.get("context"),
            resource.get("encounter"),
        )
        links = (one for some in visits for one in objects(some) or objects([some]))
        encounters = filter(None, (self._find(note, link.get("reference")) for link in links))
        periods = (
            {"start": resource.get("effectiveDateTime")},
            resource.get("effectivePeriod"),
            dig(resource, "context", "period"),
            resource.get("period"),
            *(one.resource.get("period") or one.resource.get("actualPeriod") for one in encounters),
        )
        for period in periods:
            start, end = (as_cell(dig(period, key)) for key in ("start", "end"))
            if start or end:  # all the notes of a long stay have its period, but their own times
                within = (time for time in written if start[:10] <= time[:10] <= end[:10])
                return next(within, start or end)
        return next(iter(written), "")

    def text(self, note: _Entry) -> str:
        """Its attachments may be one document in several formats, or a document's parts."""
        read: list[tuple[str, str]] = []
        unread: list[tuple[str, InputError]] = []
        for attachment in _attachments(note.resource):
            binary = self._find(note, attachment.get("url"))
            whole = (binary.resource if binary else {}) | attachment
            media_type = (
                as_cell(whole.get("contentType") or "text/plain").split(";")[0].strip().lower()
            )
            try:
                read.append((media_type, self._decode(note, whole, media_type)))
            except InputError as error:
                unread.append((media_type, error))
        for media_type, why in unread:
            if not read or media_type in dict(read):  # a part of the note, and not another format
                raise why
            self._said[f"Left out an attachment ({str(why).removesuffix('.')})."].append(note.id)
        if not read and note.resource.get("result"):
            self._said["Read only the conclusion of a report, not its results."].append(note.id)
        conclusion = [("", as_cell(note.resource.get("conclusion")))]
        return "\n\n".join(_distinct([*read, *conclusion]))

    def _decode(self, note: _Entry, attachment: Resource, media_type: str) -> str:
        inline = as_cell(attachment.get("url")).partition(";base64,")[2]
        if not (data := as_cell(attachment.get("data")) or inline):
            raise InputError("the file holds only a link to the note, and links are never fetched")
        if media_type not in _MEDIA_TYPES:
            raise InputError("the attachment is not text, HTML, RTF, Word or PDF")
        try:
            content = base64.b64decode("".join(data.split()), validate=True)
        except ValueError:
            raise InputError("the attachment is not valid base64") from None
        charset = re.search(r'charset="?([\w-]+)', as_cell(attachment.get("contentType")), re.I)
        name = Path(f"attachment{_MEDIA_TYPES[media_type]}")
        text, remarks = read_document(name, content, charset[1] if charset else None)
        for remark in remarks:
            self._said[remark].append(note.id)
        return text

    def remarks(self, notes: int) -> Iterator[str]:
        for remark, ids in self._said.items():
            yield f"{remark} That is in {count(len(set(ids)), 'note')}, the first of them {ids[0]}."
        if others := sum(one.kind not in (*_NOTE_TYPES, "Binary") for one in self.entries):
            yield f"Left out {count(others, 'FHIR resource')} of types that are not notes."
        links = [
            {as_cell(link.get("relation")) for link in objects(bundle.get("link"))}
            for bundle in self._bundles
        ]
        totals = (bundle.get("total") for bundle in self._bundles)
        total = max(map(_number, totals), default=0)
        # A total may count what else was searched for.
        is_short = total > (notes if any("next" in own for own in links) else len(self.entries))
        lacks_an_end = any(
            all(own & way for own in links) for way in ({"next"}, {"prev", "previous"})
        )
        if links and (is_short or lacks_an_end):
            share = f"{notes:,} of {total:,} results" if total > notes else count(notes, "note")
            yield (
                f"This file has only {share}: the search has further pages, which are never "
                "fetched. Save every page, and add them all."
            )


def _attachments(resource: Resource) -> list[Resource]:
    contents = [content.get("attachment") for content in objects(resource.get("content"))]
    return objects(contents) + objects(resource.get("presentedForm"))


def _identifiers(resource: Resource) -> list[tuple[str, str]]:
    """Each system and value, with a medical record number first."""
    found = objects([resource.get("masterIdentifier")]) + objects(resource.get("identifier"))
    found.sort(key=lambda one: '"MR"' not in as_cell(one.get("type")))
    return [
        (as_cell(one.get("system")), as_cell(one["value"])) for one in found if one.get("value")
    ]


def _number(value: object) -> int:
    return int(digits) if (digits := as_cell(value)).isdecimal() and len(digits) < 19 else 0


def _version(entry: _Entry) -> tuple[int, str]:
    meta = entry.resource.get("meta")
    return _number(dig(meta, "versionId")), as_cell(dig(meta, "lastUpdated"))


def _distinct(parts: Sequence[tuple[str, str]]) -> list[str]:
    """The texts, less those that another format has too. Of two alike, the plainer stays."""
    parts = [part for part in dict.fromkeys(parts) if part[1].strip()]
    if len(parts) == 1:
        return [parts[0][1]]
    words = {part: Counter(re.findall(r"\w+", part[1].lower())) for part in parts}
    ranks = {media_type: rank for rank, media_type in enumerate((*_MEDIA_TYPES, ""))}

    def is_within(one: tuple[str, str], other: tuple[str, str]) -> bool:
        return (words[one] & words[other]).total() >= _SAME_DOCUMENT * words[one].total()

    def is_spare(one: tuple[str, str]) -> bool:
        return any(
            is_within(one, other) and (ranks[other[0]] < ranks[one[0]] or not is_within(other, one))
            for other in parts
            if other[0] != one[0]
        )

    return [part[1] for part in parts if not is_spare(part)]


def _without_twins(notes: Sequence[_Entry], rows: Sequence[Row]) -> list[Row]:
    """Servers offer a report as both types. A patient's text on another day is another note."""
    seen: dict[tuple[str, str], list[tuple[_Entry, Row]]] = defaultdict(list)
    kept = []
    for note, row in zip(notes, rows, strict=True):
        earlier = seen[row.cells["subject"], " ".join(row.cells["text"].split())]
        twin = next((pair for pair in earlier[-_NEAREST:] if _are_twins(pair, (note, row))), None)
        if twin and row.cells["text"]:
            earlier.remove(twin)
            twin[1].cells["date"] = twin[1].cells["date"] or row.cells["date"]
            row = replace(row, faults={"text": f"it is the same report as {twin[1].cells['id']}"})
        elif row.cells["text"]:
            earlier.append((note, row))
        kept.append(row)
    return kept


def _are_twins(*pair: tuple[_Entry, Row]) -> bool:
    (one, own), (other, its) = pair
    if own.cells["id"] == its.cells["id"]:
        return False  # which the import counts as a duplicate
    if set(_identifiers(one.resource)) & set(_identifiers(other.resource)):
        return True
    if one.kind == other.kind or not own.cells["subject"]:
        return False
    days = [
        set(re.findall(r'"(\d{4}-\d\d-\d\d)', as_cell({**e.resource, "meta": None})))
        for e in (one, other)
    ]
    return not all(days) or bool(days[0] & days[1])
