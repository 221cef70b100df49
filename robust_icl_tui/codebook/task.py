"""The words that every layer shares: a task, its labels, and the text of a note or an example."""

import hashlib
import json
import re
import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, get_args

from robust_icl_tui.codebook.answers import AnswerType, Labels, OwnChoices
from robust_icl_tui.codebook.dates import Date
from robust_icl_tui.codebook.numbers import Number
from robust_icl_tui.errors import InputError

MAX_LABELS = 500
MAX_LABEL_LENGTH = 200
MAX_TEXT_LENGTH = 1_000_000

TaskType = Literal["labels", "number", "date"]
TASK_TYPES: tuple[TaskType, ...] = get_args(TaskType)


def fold(spelling: str) -> str:
    """The form in which two spellings of a label or a column name are compared."""
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", spelling)).strip().casefold()


def name_key(name: str) -> str:
    """The form in which `Note text`, `note_text`, `note-text` and `NoteText` are one name."""
    folded = fold(name)
    return re.sub(r"\W+", "", folded) or folded


@dataclass(frozen=True)
class Label:
    name: str
    description: str = ""
    aliases: tuple[str, ...] = ()
    any_part: bool = False
    """Whether one part of a long note is enough to give the whole note this label."""
    share: float | None = None
    """The share of notes expected to have this label, where the user knows it."""
    terms: tuple[str, ...] = ()
    """Words or word stems that point to this label."""
    positive: bool | None = None
    """Whether the user said that this is the positive label. None until they have said."""


@dataclass(frozen=True)
class Task:
    """A question and its labels. With `own_choices`, each note brings its answers instead."""

    question: str
    labels: tuple[Label, ...] = ()
    own_choices: bool = False
    terms: tuple[str, ...] = ()
    """Words or word stems that point to no label, and only say where to look."""
    type: TaskType = "labels"
    unit: str = ""
    min: str = ""
    max: str = ""
    tolerance: str = ""
    """How far a value may be out and still be right: `2` or `5%`, and days for a date."""
    order: tuple[int, ...] = ()
    """The labels as the codebook lists them, where that is not the order that they came in."""

    def __post_init__(self) -> None:
        self._settle_type()
        if not self.question.strip():
            raise InputError("The question is empty. Say what should be decided about each note.")
        if len(self.labels) > MAX_LABELS:
            raise InputError(
                f"There are {len(self.labels):,} labels, and the limit is {MAX_LABELS}. "
                "Check that the label column is the right one."
            )
        owners: dict[str, int] = {}
        for index, label in enumerate(self.labels):
            if not 0 < len(label.name.strip()) <= MAX_LABEL_LENGTH:
                raise InputError(f"Label {index + 1} must have 1 to {MAX_LABEL_LENGTH} characters.")
            if label.share is not None and not 0 < label.share < 1:
                raise InputError(f"The share of {label.name!r} must lie between 0 and 1.")
            for spelling in (label.name, *label.aliases):
                if owners.setdefault(fold(spelling), index) != index:
                    raise InputError(f"{spelling!r} names two labels. Give each its own name.")
        if sum(label.share or 0 for label in self.labels) > 1.001:
            raise InputError("The labels' shares add up to more than 1. Lower some of them.")
        if sum(bool(label.positive) for label in self.labels) > 1:
            raise InputError("Only one label can be the positive one.")
        if self.not_stated is not None and self.labels[self.not_stated].positive:
            raise InputError(
                f"{self.names[self.not_stated]!r} cannot be the positive label, as it never "
                "outweighs an answer."
            )

    def _settle_type(self) -> None:
        if self.type not in TASK_TYPES:
            raise InputError(f"There is no type {self.type!r}. Choose labels, number or date.")
        if self.type == "labels":
            if given := [key for key in ("unit", "min", "max", "tolerance") if getattr(self, key)]:
                raise InputError(f"Only a number or a date has a {given[0]}. Give it that type.")
        elif self.own_choices or self.names not in ((), ("stated", "not stated")):
            raise InputError(f"A {self.type} has no labels. Leave them out, or change the type.")
        elif not self.labels:
            object.__setattr__(self, "labels", (Label("stated"), Label("not stated")))
        _ = self.answer_type  # it refuses a range or a tolerance that it cannot read

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(label.name for label in self.labels)

    @cached_property
    def answer_type(self) -> AnswerType:
        if self.type == "number":
            return Number(self.unit, self.min, self.max, self.tolerance, self.question)
        if self.type == "date":
            return Date(self.min, self.max, self.tolerance)
        return OwnChoices() if self.own_choices else Labels(self.names, self.find)

    @property
    def has_any_part(self) -> bool:
        return any(label.any_part for label in self.labels)

    @property
    def listed(self) -> list[int]:
        """The labels in the codebook's order, which ranks them."""
        return list(dict.fromkeys((*self.order, *range(len(self.labels)))))

    @property
    def all_terms(self) -> tuple[str, ...]:
        """Those that say where to look, then those of each label."""
        return (*self.terms, *(term for label in self.labels for term in label.terms))

    @cached_property
    def silent(self) -> tuple[int, ...]:
        """The labels that say that a note gives no answer: "not stated", "unknown" and the like."""
        if self.type != "labels":
            return (1,)
        names = [fold(name) for name in self.names]
        return tuple(at for at, name in enumerate(names) if _is_silent(name, names))

    @property
    def not_stated(self) -> int | None:
        """The label for a note that does not speak of the matter."""
        worded = (at for at in self.silent if fold(self.names[at]).startswith("no"))
        return next(worded, next(iter(self.silent), None))

    @cached_property
    def positive(self) -> int | None:
        """The label that one sentence suffices for in a note, and one note in a patient.

        It is the one that the user stated, or else one that is beyond doubt.

        >>> def of(question): return Task(question, (Label("yes"), Label("no"))).positive
        >>> of("Is there an effusion?"), of("Is the ECG normal?"), of("Is the margin clear?")
        (0, 1, None)
        """
        if self.states_positive:
            return next((at for at, label in enumerate(self.labels) if label.positive), None)
        return _evident_positive(self)

    @property
    def positive_in_doubt(self) -> bool:
        """Whether its answers are opposites, and only the user can say which is the positive."""
        return self.positive is None and not self.states_positive and bool(self.opposites)

    @cached_property
    def opposites(self) -> tuple[int, ...]:
        """Its two answers, such as yes and no, of which one denies or reassures. Or none."""
        return tuple(sorted(_opposites(self) or ()))

    @property
    def negative(self) -> int | None:
        """The positive label's opposite, or else the one other answer."""
        others = [at for at in self.opposites or self.answering if at != self.positive]
        others = others or list(self.silent)
        return others[0] if self.positive is not None and len(others) == 1 else None

    @property
    def answering(self) -> list[int]:
        """The labels that give an answer: all but the silent ones."""
        return [at for at in range(len(self.labels)) if at not in self.silent]

    def with_positive(self, label: int | None) -> "Task":
        """With this label stated to be the positive one. None states that no label is."""
        labels = [replace(one, positive=at == label) for at, one in enumerate(self.labels)]
        if label is not None and len(self.answering) == 2 and self.has_any_part:
            labels = [replace(one, any_part=at == label) for at, one in enumerate(labels)]
        return replace(self, labels=tuple(labels))

    @property
    def states_positive(self) -> bool:
        return any(label.positive is not None for label in self.labels)

    @cached_property
    def _indexes(self) -> dict[str, int]:
        return {
            fold(spelling): index
            for index, label in enumerate(self.labels)
            for spelling in (label.name, *label.aliases)
        }

    def find(self, spelling: str) -> int | None:
        """The index of the label with this name or alias, in any case and spacing."""
        return self._indexes.get(fold(spelling))

    def answers(self, text: "Text") -> tuple[str, ...]:
        """The answers open to one text."""
        return text.choices or self.names


_TYPES: dict[TaskType, str] = {
    "labels": "|labels?|choices?|singlechoice|categor(?:y|ical)|radio|dropdown|yesno|boolean"
    "|binary",
    "number": "number|numeric|integer|decimal|count",
    "date": "date",
}
_YES_OR_NO = re.compile(
    r"(?:.*[,:] )?(?:is|are|was|were|do|does|did|has|have|had|can|could|should|will|would|any)\b"
)
_ASKS_FOR_A_NUMBER = re.compile(
    r"\bhow (?:many|much|old|long|large|big|heavy|tall|thick|deep|far|high)\b|\bnumber of\b"
    r"|\bweigh\b|\((?:in )?(?:[cm]m|[kmµ]?g|m?l|%|years|months|days|\w+/\w+(?<!/no)(?<!/n))\)\W*$"
    r"|\bwhat (?:age|year)\b|^(?:total|serum|year of)\b"
    r"|(?:\b(?:what|which)\b.*|^(?!high|low|large|small|(?:ab)?normal|\w+ed )(?:[\w']+ )?)"
    r"\b(?:age|size|weight|height|length|dimension|diameter"
    r"|depth|thickness|volume|count|dose|duration|percentage|fraction|temperature|bmi)\b"
    r"(?: (?:of|in|at|on|was|is|were)\b.*)?\W*$"
    r"|^what (?:is|was) the .*\b(?:serum|plasma|blood pressure|heart rate|score)\b"
)
_ASKS_FOR_A_DATE = re.compile(
    r"^when\b|\b(?:what|which) (?:date|day)\b|\bdate of\b|(?<!to )\bdate\W*$"
)
_SILENT = re.compile(
    r"(?:not|none) (?:stated|mentioned|documented|reported|recorded|specified|given|known"
    r"|available|applicable|assessed|addressed|described|noted|done|tested|evaluated)"
    r"(?: in (?:the )?\w+)?|no (?:mention|information|data|record|documentation)"
    r"|un(?:known|stated|mentioned|documented|reported|recorded|specified|clear)|missing|n/a"
    r"|(?:cannot|can't|unable to) (?:tell|determine|be (?:determined|assessed))|don't know"
)
_YES = re.compile(r"yes|y|true|t|1|checked|ja|oui|s[ií]|sim")
_NO = re.compile(r"no|n|false|f|0|unchecked|nein|nee|nej|non|n[aã]o")
_PLAIN = re.compile(r"yes|no|y|n|true|false|present|absent|positive|negative|(?:ab)?normal")
_FINDING = re.compile(r"present|positive|pos|\+|abnormal|detected|malignant|included?|case")
_NO_FINDING = re.compile(
    r"absent|negative|neg|-|normal|benign|excluded?|none|never|(?:no|not|non|without)[ -].+"
)
# With one of these in a question, "yes" may be the answer that says that all is well.
_REASSURING = re.compile(
    r"\b(?:no|not|non|none|never|neither|nor|without|absen\w+|lack\w*|den(?:y|ie[sd])|negative"
    r"|exclud\w+|ruled?|free|clear\w*|clean|normal\w*|wnl|nad|unremarkable|alive|living"
    r"|within \D*(?:range|target|limits)|in range|(?:at|on) (?:target|goal)|optimal\w*|therapeutic"
    r"|fully|totally|entirely|normo\w+|eu(?:thyroid|vol|glyc)\w*|reassuring|favou?rable|steady|nil"
    r"|stop\w*|quit|ceased?|prevented|averted|gone|eradicated|subsided|settled|dry"
    r"|surviv\w+|intact|stable|well|good|healthy|fine|ok|okay|benign|heal(?:ed|ing)?|resol\w+"
    r"|remission|recover\w*|cured?|improv\w+|adequate\w*|satisfactor\w+|sufficient\w*"
    r"|complete\w*|control\w*|preserved|patent|spared|independen\w+|able|success\w*|safe\w*"
    r"|adheren\w+|complian\w+|toleran\w+|tolerated?|continent|oriented|abstinen\w+|sterile"
    r"|un\w+(?:ed|ful)|a(?:febrile|symptomatic)|\w{3,}less|all(?! that|\W*$)|always|every|still"
    r"|remains?|remained|only|avoid\w*|\w+n['’]t)\b"
)
_ASKS_FOR_A_FINDING = re.compile(
    r"\b(?:(?:is|are|was|were) there|any|ever|evidence|history|signs?|shows?|mention\w*|describes?"
    r"|(?:does|did) (?:the |this )?\w+ (?:have|report|develop|suffer)"
    r"|(?:has|have) (?:\w+ ){1,2}had"
    r"|apply|present|seen|found|positive|abnormal\w*|involved|enlarged|spread|diagnosed|f[ae]ll(?:en)?"
    r"|died?|(?:re)?admitted|hospitali[sz]ed|smok\w+|bleed|bled|recur\w*|relapsed?|infected)\b"
)
_ALL_NORMAL = re.compile(
    r"(?:is|are|was|were) (?!.*\b(?:there|any\w*|some\w*|ever|not|no|non|than|to|from|of|above"
    r"|below|over|under|beyond|out\w*|past|off|but|except|or|now|again"
    r"|(?:\w+ing|near|less|more|low|high) normal)\b)"
    r"[\w /-]+ (normal|unremarkable)(?: limits)?\W*"
)


def is_denying(label: str) -> bool:
    """Whether a label says that the thing asked about is not there."""
    return bool(_NO.fullmatch(fold(label)) or _NO_FINDING.fullmatch(fold(label)))


def absence_words(task: Task) -> list[str]:
    """The "normal" of a question such as "Is the ECG normal?", where one sentence says "no"."""
    found = _ALL_NORMAL.fullmatch(fold(task.question))
    return [found[1]] if found else []


def task_type(written: str) -> TaskType:
    """From a type as a codebook may spell it."""
    for kind, spellings in _TYPES.items():
        if re.fullmatch(spellings, name_key(written)):
            return kind
    raise InputError(
        f"There is no type {written!r}. Write number, date or tick all, or leave it empty for a "
        "choice of labels. Free text cannot be asked for."
    )


def proposed_type(question: str) -> TaskType:
    """What a question seems to ask for.

    >>> list(map(proposed_type, ("How many nodes?", "When did it begin?", "Is the size stated?")))
    ['number', 'date', 'labels']
    """
    if _YES_OR_NO.match(words := fold(question)):
        return "labels"
    if _ASKS_FOR_A_NUMBER.search(words):
        return "number"
    return "date" if _ASKS_FOR_A_DATE.search(words) else "labels"


def proposed_unit(question: str) -> str:
    """The unit that a question names, as in "Size (mm)" or "What is the size, in mm?"."""
    found = re.search(r"(?:\((?:in )?([^()]{1,12})\)|, in (\S{1,12}?))[\s?:.]*$", question)
    return (found[1] or found[2]) if found else "years" * bool(re.search(r"(?i)how old", question))


def is_open_question(question: str) -> bool:
    """Whether yes and no would be no answer to it."""
    asks = re.match(r"(?:\w+ )?(?:what|which|who|where|why|how)\b", words := fold(question))
    return bool(asks and not _YES_OR_NO.match(words)) or proposed_type(question) != "labels"


def _is_silent(name: str, names: list[str]) -> bool:
    if re.fullmatch(r"[a-z]{1,3}x", name):  # as NX beside N0
        return any(re.match(rf"{name[:-1]}\d", other) for other in names)
    if re.fullmatch(r"-?9+", name):
        return set(names) == {"0", "1", name}
    if not _SILENT.fullmatch(name):
        parts = re.split(r" or |, | ?/ ?", name)
        return len(parts) > 1 and all(_is_silent(part, names) for part in parts)
    # Beside "done", "not done" is an answer.
    return re.sub("^(?:not |un)", "", name) not in set(names) - {name}


def _opposites(task: Task) -> tuple[int, int] | None:
    """A task's two answers, if just one of them denies or reassures. That one comes second.

    A hedge, such as "possible", may stand beside them.
    """
    answers = task.answering
    if len(answers) > 2:
        plain = [at for at in answers if _PLAIN.fullmatch(fold(task.names[at]))]
        answers = plain if len(answers) <= 4 else []
    if len(answers) != 2:
        return None
    for first, second in (answers, answers[::-1]):
        one, other = fold(task.names[first]), fold(task.names[second])
        if _YES.fullmatch(one) and _NO.fullmatch(other):
            return first, second
        if len(other) > 1 or other == "-":  # the F of M and F denies nothing
            denies = is_denying(other) and not is_denying(one)
            if denies or (_REASSURING.search(other) and not _REASSURING.search(one)):
                return first, second
    return None


def _evident_positive(task: Task) -> int | None:
    ticked = [at for at in task.answering if task.labels[at].any_part]
    with_terms = [at for at in task.answering if task.labels[at].terms]
    if task.type == "labels" and task.silent and len(task.answering) == 1:
        return task.answering[0]
    if not (pair := _opposites(task)):
        return ticked[0] if len(ticked) == 1 else None
    yes, no = pair
    name, question = fold(task.names[yes]), fold(task.question)
    # The app itself ticks a plain "yes", so that tick is no evidence.
    if ticked == [no] or (ticked == [yes] and yes != task.find("yes")):
        return ticked[0]
    if not _YES.fullmatch(name):
        is_plain = is_denying(task.names[no]) and not _REASSURING.search(name)
        is_plain &= name == "abnormal" or not _REASSURING.search(question)
        if len(with_terms) == 1:
            return yes if with_terms == [yes] else None
        return (
            yes if is_plain and (_FINDING.fullmatch(name) or name in fold(task.names[no])) else None
        )
    if absence_words(task):
        return no
    if _REASSURING.search(question) or no in ticked:
        return no if with_terms == [no] else None
    is_evident = yes in with_terms or _ASKS_FOR_A_FINDING.search(question)
    return yes if is_evident else no if with_terms == [no] else None


@dataclass(frozen=True, repr=False)
class Text:
    """What the model reads of a note or an example. It has no repr, so no traceback shows it."""

    fields: tuple[tuple[str, str], ...]
    choices: tuple[str, ...] = ()

    @classmethod
    def of(cls, text: str) -> "Text":
        return cls((("text", text),))

    @classmethod
    def from_json(cls, stored: str) -> "Text":
        fields, choices = json.loads(stored)
        return cls(tuple((name, value) for name, value in fields), tuple(choices))

    def to_json(self) -> str:
        return json.dumps([self.fields, self.choices], ensure_ascii=False)

    @cached_property
    def body(self) -> str:
        """The fields as one string; a lone field goes without its name."""
        if len(self.fields) == 1:
            return self.fields[0][1]
        return "\n".join(f"{name[:1].upper()}{name[1:]}: {value}" for name, value in self.fields)

    @property
    def digest(self) -> bytes:
        """Equal for copies of one text, whatever their case and spacing."""
        plain = [" ".join(part.casefold().split()) for part in (self.body, *self.choices)]
        return hashlib.sha256(json.dumps(plain).encode()).digest()[:16]
