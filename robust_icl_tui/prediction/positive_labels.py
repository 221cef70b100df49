"""Which of a task's labels are findings: labels that one sentence is enough to give a note."""

from robust_icl_tui.codebook.task import Task, absence_words, fold
from robust_icl_tui.method.voters.terms import key_words

_AFFIRMING = {"yes", "y", "true", "1", "present", "positive", "pos", "include", "included", "case"}
_DENYING = {"no", "n", "false", "0", "absent", "negative", "neg", "exclude", "excluded", "none"}
_DENYING_STARTS = ("no ", "no-", "not ", "not-", "non-", "non ", "without ")
_MOST = 8


def sought_labels(task: Task) -> list[int]:
    """As far as the task's wording tells. Of two labels, it takes no tick to find the "yes"."""
    ticked = [at for at, label in enumerate(task.labels) if label.any_part]
    with_terms = [at for at, label in enumerate(task.labels) if label.terms]
    names = [fold(name) for name in task.names]
    denying = [is_denying(name) for name in names]
    affirming = [at for at, name in enumerate(names) if name in _AFFIRMING]
    if task.states_positive and task.positive is not None:
        others = [] if len(names) == 2 else ticked + with_terms
        return list(dict.fromkeys([task.positive, *others]))[:_MOST]
    if len(names) != 2:
        return list(dict.fromkeys(ticked + with_terms + affirming))[:_MOST]
    if sum(denying) == 1 and affirming and absence_words(task):
        return [denying.index(True)]
    if len(with_terms) == 1 and not ticked:
        return with_terms
    return ticked or ([denying.index(False)] if sum(denying) == 1 else affirming) or with_terms


def is_denying(name: str) -> bool:
    return fold(name) in _DENYING or fold(name).startswith(_DENYING_STARTS)


def denial_and_silence(task: Task) -> tuple[int, int] | None:
    """The labels "no" and "not stated", where a finding has both."""
    denial, silence = task.negative, task.not_stated
    if denial is None or silence is None or silence == denial:
        return None
    return (denial, silence) if is_denying(task.names[denial]) else None


def words_against(task: Task, label: int) -> list[str]:
    """The question's words that speak against a label, as "normal" does against "no"."""
    return absence_words(task) if is_denying(task.names[label]) else []


def reads_sentences(task: Task) -> bool:
    """With two labels, the rarer is sought where the wording does not tell."""
    return len(task.labels) == 2 or bool(sought_labels(task))


def question_words(task: Task, label: int) -> list[str]:
    """The words in which the task asks for a label."""
    own = task.labels[label]
    if against := words_against(task, label):
        return [word for word in key_words(task.question) if word not in against]
    if fold(own.name) in _AFFIRMING or len(sought_labels(task)) == 1:
        return key_words(task.question) or key_words(f"{own.name} {own.description}")
    return [] if fold(own.name) in _DENYING else key_words(own.name)
