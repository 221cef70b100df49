"""What a study's notes would be given with a part of the method left out, from the same labels."""

from dataclasses import replace

import numpy as np

from robust_icl_tui.bench.data.findings import YES
from robust_icl_tui.method.arrays import Bools
from robust_icl_tui.method.voters.fitting import fit_voters
from robust_icl_tui.method.voters.sentences import SentenceFeatures
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.prediction.training import gather, judge_sources, teach, weighed


def ablate(scoring: Scoring, seed: int) -> dict[str, Bools]:
    material = gather(scoring, seed, embed=True)
    fitted = teach(material, judge_sources(material) if len(material.examples) else None)
    voters = fitted.ensemble.voters
    features, labelled = voters.features, voters.labelled
    uncued = {YES: SentenceFeatures.of(features.corpus, np.zeros(0))}
    closer = replace(voters, words=None, embeddings=None)
    variants = {
        "words alone": replace(voters, sentences={}, mentions=None, nearby=None, embeddings=None),
        "no sentences": replace(voters, sentences={}),
        "sentences alone": replace(closer, mentions=None, nearby=None),
        "mentions alone": replace(closer, sentences={}, nearby=None),
        "no question or terms": fit_voters(replace(features, cues=uncued, mentions=None), labelled),
    }
    notes = scoring.store.texts.of_notes()[1]
    return {
        name: replace(fitted, ensemble=weighed(material, own)).probabilities(notes)[:, YES] > 0.5
        for name, own in variants.items()
    }
