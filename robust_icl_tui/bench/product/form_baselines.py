"""How a form is filled in without the app: by a pattern, or by asking a model for JSON."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.codebook.task import Task
from robust_icl_tui.errors import InputError
from robust_icl_tui.method.voters.terms import key_words

_DENIAL = re.compile(r"(?i)\b(?:no|not|without|negative|free|clear|absent|uninvolved)\b")
_AFFIRMATION = re.compile(r"(?i)\b(?:positive|present|involv\w+|identified|seen|metasta\w+)\b")
_VALUE = r"\d[\d./-]*(?<![./-])(?: ?[a-zµ]+(?:/[a-z]+)?)?"
_REACH = 60


def pattern_rule(task: Task, text: str, *, strict: bool = False) -> Answer | None:
    """Ten minutes' work, from the codebook alone. None where nothing matches.

    A value is the first after a term. A finding is a term in a sentence with no word of denial
    and, if `strict`, a word that affirms it. Any other label is the one named most often.
    """
    terms = "|".join(map(re.escape, task.all_terms or key_words(task.question))) or "(?!)"
    if task.answer_type.takes_value:
        for found in re.finditer(rf"(?is)(?:{terms})\D{{0,{_REACH}}}({_VALUE})", text):
            for written in (found[1], re.sub(r"[^\d]+$", "", found[1])):
                with suppress(InputError):
                    return task.answer_type.parse(written, date_order="mdy")
        return None
    if task.positive is not None and task.negative is not None:
        sentences = [one for one in re.split(r"[.\n]", text) if re.search(f"(?i){terms}", one)]
        affirmed = [one for one in sentences if not strict or _AFFIRMATION.search(one)]
        if any(not _DENIAL.search(one) for one in affirmed):
            return Answer(task.positive)
        return Answer(task.negative if sentences or task.not_stated is None else task.not_stated)
    counts = Counter({at: len(_naming(task, at).findall(text)) for at in task.answering})
    return next((Answer(label) for label, times in counts.most_common(1) if times), None)


def names_label(task: Task, label: int, text: str) -> bool:
    """Whether a text spells out one of a task's several labels."""
    is_named = task.negative is None and label in task.answering
    return is_named and _naming(task, label).search(text) is not None


def _naming(task: Task, label: int) -> re.Pattern[str]:
    own = task.labels[label]
    names = [part for name in (own.name, *own.aliases, *own.terms) for part in name.split(" or ")]
    return re.compile(rf"(?i)(?:\b|(?<=[p\d]))(?:{'|'.join(map(re.escape, names))})(?!\d)")


def json_request(tasks: Sequence[NamedTask]) -> tuple[str, dict[str, Any]]:
    """The instruction, and the schema that its grammar is made from."""
    lines, fields = ["Read the note, and answer these questions as one JSON object."], {}
    for one in tasks:
        task = one.task
        schema, options = {"enum": list(task.names)}, "; ".join(task.names)
        if task.answer_type.takes_value:
            schema = {"type": ["number" if task.answer_type.has_mean else "string", "null"]}
            options = f"{task.unit or task.type.replace('date', 'YYYY-MM-DD')}; null if not stated"
        lines.append(f"{one.name}: {task.question} ({options})")
        fields[one.name] = schema
    return "\n".join(lines), {"type": "object", "properties": fields, "required": list(fields)}


def json_answer(one: NamedTask, written: str) -> Answer | None:
    with suppress(InputError, json.JSONDecodeError):
        value = json.loads(written)[one.name]
        return one.task.answer_type.parse("not stated" if value is None else str(value))
    return None
