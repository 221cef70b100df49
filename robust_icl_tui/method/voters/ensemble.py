"""The fitted voters, weighed together into one answer."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from robust_icl_tui.method.arrays import (
    Floats,
    Ints,
    log,
    normalized,
    one_hot,
    row_sums,
    weighted_sums,
)
from robust_icl_tui.method.voters.fitting import (
    EMBEDDINGS,
    MENTIONS,
    NEARBY,
    SENTENCES,
    WORDS,
    Voters,
    fit_voters,
)
from robust_icl_tui.method.voters.labelled import believed
from robust_icl_tui.method.voters.ridge import Ridge
from robust_icl_tui.method.voters.score_stacker import (
    HeldOutScores,
    Priors,
    ScoreStacker,
    fit_score_stacker,
)

SENTENCE_PRIOR, SENTENCE_BESIDE_MENTIONS = (3.5, 1.5), (2.0, 1.5)
MENTION_PRIOR, MENTION_BESIDE_SENTENCES = (0.9, 0.3), (0.5, 0.3)
NEARBY_PRIOR, WHOLE_PRIOR, LONE_PRIOR = (0.5, 1.0), (0.3, 0.6), (1.5, 1.5)
"""The mean and deviation of each voter's weight. A voter on whole texts has the last where no
other reads them more closely."""
MENTION_OUTGROWN, _TEXTS_TO_OUTGROW = (0.1, 0.15), 60
"""With no terms, mentions are of the question's words, which taught sentences soon improve on."""
SHIFT_DEVIATION = 0.3
ANCHORS, _MOST_ANCHORS, _ANCHORS_A_REVIEW = 2, 200, 10
_FAR_BELOW = -0.2
_NOISY = 0.8
LEAN, _COMMON = 1.6, 0.4
"""In logits, for a finding that is nowhere; and the share at which it is no longer rare."""
_LEAST_SHARE_OF_GAIN, _LEAST_SPOKEN, _FEWEST_FINDINGS = 0.2, 0.25, 10
_LEAST_GAIN, _GAIN_A_TEXT = 4.0, 0.03
"""In nats, over the label mix."""


@dataclass(frozen=True)
class Ensemble:
    voters: Voters
    record: HeldOutScores
    stacker: ScoreStacker
    mix: Floats
    """The label mix that it finds in the notes."""

    def probabilities(self, scores: Floats) -> Floats:
        """For notes. One that is in doubt leans to a rare finding, which would else never be given.

        The lean fades as a note grows sure, so a sure answer is as right as it says.
        """
        chances, mentions = self.stacker.probabilities(scores), self.voters.features.mentions
        finding = mentions.question.finding if mentions else None
        if finding is None or not mentions or not mentions.question.subject:
            return chances
        rarity = np.clip(1 - self.mix[finding] / _COMMON, 0, 1)
        own = chances[:, finding].copy()
        chances[:, finding] *= np.exp(LEAN * rarity * 4 * own * (1 - own))
        return normalized(chances)

    def own_labels(self, scores: Floats) -> Ints:
        """(voters, texts) What each voter would answer alone."""
        names, mix = self.voters.names, self.mix
        alone = [
            own if name in (SENTENCES, MENTIONS) else mix + own / self.voters.boost
            for name, own in zip(names, scores, strict=True)
        ]
        return np.array([own.argmax(axis=1) for own in alone], int).reshape(scores.shape[:2])

    def is_informative(self) -> bool:
        mentions = self.voters.features.mentions
        cued = mentions is not None and mentions.is_cued
        size = len(self.record.reviewed)
        return self.gain() > (-_LEAST_GAIN if cued else _LEAST_GAIN + _GAIN_A_TEXT * size)

    def needs_whole_texts(self) -> bool:
        """Whether the question's words miss its finding, or whole texts add much to the rest."""
        voters, record = self.voters, self.record
        if not voters.words:
            return False
        mentions, labelled = voters.features.mentions, voters.labelled
        if mentions and not mentions.is_cued and (finding := mentions.question.finding) is not None:
            has = labelled.weights * (labelled.targets[:, finding] > 0.5)
            spoken = has @ mentions.spoken[labelled.texts]
            if np.count_nonzero(has) >= _FEWEST_FINDINGS and spoken < _LEAST_SPOKEN * has.sum():
                return True
        closer = replace(voters, words=None, embeddings=None)
        size = len(closer.names)
        means, deviations = np.array(_priors(closer)).reshape(-1, 2).T
        zeros, record = np.zeros(len(voters.boost)), replace(record, scores=record.scores[:size])
        stacker = fit_score_stacker(
            record, Priors(means, deviations, zeros, zeros, SHIFT_DEVIATION)
        )
        gain, without = self.gain(), Ensemble(closer, record, stacker, self.mix).gain()
        return gain - without > max(_LEAST_GAIN, _LEAST_SHARE_OF_GAIN * gain)

    def gain(self) -> float:
        """How much better the held-out scores predict the labels than their mix does, in nats."""
        likelihood, chances = self.record.likelihood, self.stacker.chances(self.record)
        usual = normalized(chances.sum(axis=0) + 0.1)
        return float(log(row_sums(chances * likelihood) / weighted_sums(likelihood, usual)).sum())

    def shares(self) -> dict[str, float]:
        """How much of the answer each voter carries."""
        scores, sway = self.record.scores, self.stacker.weights
        if scores.shape[1] > 1:
            sway = sway * (scores - scores.mean(axis=2, keepdims=True)).std(axis=1).mean(axis=1)
        return dict(zip(self.voters.names, normalized(sway).tolist(), strict=True))

    def right(self) -> dict[str, float]:
        """How often each voter, held out, agreed with the reviews."""
        reviewed = self.record.reviewed
        if not reviewed.any():
            return {}
        said = self.own_labels(self.record.scores[:, reviewed])
        agreed = said == self.record.likelihood[reviewed].argmax(axis=1)
        return dict(zip(self.voters.names, agreed.mean(axis=1).tolist(), strict=True))


def fit_ensemble(voters: Voters, mix_of: Callable[[Floats, Floats], Floats] | None) -> Ensemble:
    """`mix_of` gives the notes' label mix, from a mix and their probabilities under it."""
    labelled, n_labels, sample = voters.labelled, len(voters.boost), voters.features.sample
    record = HeldOutScores(voters.held_out(), labelled.likelihood, labelled.reviewed)
    notes = voters.opinions(sample).scores if len(sample) else record.scores
    anchored = _anchored(voters, record, notes)
    means, deviations = np.array(_priors(voters)).reshape(-1, 2).T
    priors = Priors(means, deviations, np.zeros(n_labels), np.zeros(n_labels), 1e-3)
    stacker = fit_score_stacker(anchored, priors)
    if mix_of and notes.shape[1]:
        chances = softmax(stacker.logits(notes), axis=1)
        own = stacker.chances(record)[~labelled.reviewed]
        before = normalized((own if len(own) else chances).sum(axis=0) + 0.1)
        shift = log(mix_of(before, chances) / before)
        priors = replace(priors, shift=shift, shift_deviation=SHIFT_DEVIATION)
        stacker = fit_score_stacker(anchored, priors)
    mix = normalized(stacker.probabilities(notes).sum(axis=0) + 0.1)
    if n_labels > 2 and len(sample) and (labelled.weights < _NOISY).any():
        voters = _self_trained(voters, stacker.chances(record))
    return Ensemble(voters, record, stacker, mix)


def _priors(voters: Voters) -> list[tuple[float, float]]:
    is_paired = voters.sentences and voters.mentions
    own = {
        SENTENCES: SENTENCE_BESIDE_MENTIONS if is_paired else SENTENCE_PRIOR,
        MENTIONS: MENTION_BESIDE_SENTENCES if is_paired else MENTION_PRIOR,
        NEARBY: NEARBY_PRIOR,
    }
    is_taught = len(voters.labelled.texts) >= _TEXTS_TO_OUTGROW
    if is_paired and is_taught and voters.mentions and not voters.mentions.features.is_cued:
        own |= {SENTENCES: SENTENCE_PRIOR, MENTIONS: MENTION_OUTGROWN}
    is_finding = voters.sentences and (len(voters.boost) == 2 or is_paired)
    return [own.get(name, WHOLE_PRIOR if is_finding else LONE_PRIOR) for name in voters.names]


def _anchored(voters: Voters, record: HeldOutScores, notes: Floats) -> HeldOutScores:
    """While reviews find little but the sought label, the least likely notes stand in as "no".

    Such reviews show that the top of the ranking is right, and nothing of where the rest lies.
    """
    is_picked = record.reviewed.all() and notes.size
    if len(voters.sentences) != 1 or len(voters.boost) != 2 or not is_picked:
        return record
    [label] = voters.sentences
    yes = record.likelihood[:, label] > 0.5
    low = np.flatnonzero(notes[0, :, label] < min(float(np.median(notes[0, :, label])), _FAR_BELOW))
    below = np.count_nonzero(record.scores[0, :, label] < notes[0, low, label].max(initial=-9))
    low = low[: max(min(ANCHORS * int(yes.sum()), _MOST_ANCHORS) - _ANCHORS_A_REVIEW * below, 0)]
    return HeldOutScores(
        np.concatenate([record.scores, notes[:, low]], axis=1),
        np.concatenate([record.likelihood, one_hot(np.full(len(low), 1 - label), 2)]),
        np.ones(len(yes) + len(low), bool),
    )


def _self_trained(voters: Voters, chances: Floats) -> Voters:
    """The voters on whole texts, fitted again without the labels that they disbelieve.

    A label can then reach its own held-out score through its neighbours. So the first fit's are
    kept, and the new scores are brought to their spread.
    """
    features, labelled = voters.features, voters.labelled
    targets, weights = believed(chances, labelled.likelihood)
    again = fit_voters(
        replace(features, cues={}, mentions=None),
        replace(labelled, targets=targets, weights=weights),
    )
    if not (voters.words and again.words):
        return voters
    before, after = (
        replace(each, sentences={}, mentions=None, nearby=None)
        .opinions(features.sample)
        .scores.std(axis=(1, 2))
        for each in (voters, again)
    )
    factors = before / np.maximum(after, 1e-9)
    scale = factors[:, None] * again.boost / voters.boost
    refitted = {
        name: Ridge(new.centre, new.coefficients * own, old.held_out)
        for name, old, new, own in zip(
            (WORDS, EMBEDDINGS),
            (voters.words, voters.embeddings),
            (again.words, again.embeddings),
            scale,
            strict=False,
        )
        if old and new
    }
    return replace(voters, words=refitted[WORDS], embeddings=refitted.get(EMBEDDINGS))
