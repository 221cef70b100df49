"""What each part of `auto` adds, worked out from the scores of one run."""

from collections.abc import Sequence

import numpy as np

from robust_icl_tui.inference.interface import Scores
from robust_icl_tui.method.voting import majority
from robust_icl_tui.prediction.auto import AutoCommittee
from robust_icl_tui.prediction.calibrating import Calibration
from robust_icl_tui.prediction.committee import Ballot
from robust_icl_tui.prediction.predicting import Predictor
from robust_icl_tui.store.notes import Note

FULL = "no early stop"


def ablate(
    predictor: Predictor, notes: Sequence[Note], *, whole_committee: bool
) -> dict[str, list[int]]:
    """The labels under each variant. `whole_committee` first asks the prompts that were spared."""
    committee, scoring = predictor.committee(), predictor.scoring
    assert isinstance(committee, AutoCommittee)
    ballots = committee.convene(notes, batch=True)
    asked = {one.note.id: one.seats if whole_committee else one.seats[:1] for one in ballots}
    pairs = [(seat.prompt_id, b.note.text_id) for b in ballots for seat in asked[b.note.id]]
    found = committee.reader.scores(pairs, scoring.telling("Asking the whole committee"))
    answers = []
    for ballot in ballots:
        for seat in asked[ballot.note.id]:
            if isinstance(scores := found[seat.prompt_id, ballot.note.text_id], Scores):
                ballot.scores.append(scores)
                ballot.calibrations.append(committee.calibration(seat))
        answers.append(_answers(committee, ballot, whole_committee) if ballot.scores else {})
    return {name: [own.get(name, -1) for own in answers] for name in max(answers, key=len)}


def _answers(committee: AutoCommittee, ballot: Ballot, whole_committee: bool) -> dict[str, int]:
    raw = np.array(
        [Calibration().probabilities(scores, committee.task) for scores in ballot.scores]
    )
    fused, committee_scores = committee.conclude(ballot)
    answers = {
        "one trusted prompt": int(raw[0].argmax()),
        "one trusted prompt, calibrated": int(committee.views(ballot)[0].argmax()),
    }
    if whole_committee:
        answers["committee, uncalibrated"] = majority(raw)
        mix = committee.task.answer_type.shares(committee.learned.fit.mix.tolist(), len(raw[0]))
        answers["committee alone"] = int((np.log(mix) + committee_scores).argmax())
    answers |= {f"{name} alone": label for name, label in fused.voter_labels.items()}
    if voters := committee.learned.voters:
        answers["without the language model"] = voters.answers([ballot.note.text_id])[0].label
    answers[FULL if whole_committee else "one prompt on every note"] = fused.label
    return answers
