"""Join the rival accounts into one verdict, allowing that none of them may be true."""

import numpy as np

from robust_icl_tui.method.accounts import Account
from robust_icl_tui.method.evidence import Evidence, Floats
from robust_icl_tui.method.intervals import Verdict, cumulative, profile, weigh
from robust_icl_tui.method.pool import Pool
from robust_icl_tui.method.reading import Reading
from robust_icl_tui.method.rowwise import at, log, log_sum_exp, normalized, softmax

BLIND_LOG_ODDS = -3.0
"""The prior log-odds that what the examples follow has nothing to do with the truth."""
BLIND_LOG_ODDS_TWO_LABELS = -7.0
"""Lower, because the one other way to name two labels is already among the accounts."""
CAUTION = 2.5
"""The first few reviews may mislead, so intervals only close over about twice this many."""
NEGLIGIBLE = 0.005
REACH = 5.0
"""The logarithm of the sharpness is known to about this over the root of the signal."""
SHARPNESS_STEPS = (-1.5, -1.0, -0.6, -0.3, 0.0, 0.3, 0.6)
DOUBTS = (0.0, 0.08, 0.18)
"""Versions of the voter: more or less sharp, and now and then wholly mistaken."""


def weigh_accounts(
    evidence: Evidence, accounts: list[Account], polished: Reading, blind: Verdict
) -> Verdict:
    """`polished` stands in for the first account's posterior. `blind` uses no embeddings."""
    pool = accounts[0].reading.pool
    odds = BLIND_LOG_ODDS_TWO_LABELS if evidence.n_labels == 2 else BLIND_LOG_ODDS
    blind_support = blind.support + _blind_support(evidence, pool) + odds
    supports = np.array([blind_support, *(account.standing for account in accounts)])
    weights = softmax(supports)
    below, posterior = weights[0] * blind.below, weights[0] * blind.posterior
    for weight, account in zip(weights[1:], accounts, strict=True):
        if weight > NEGLIGIBLE:
            below += weight * _below(evidence, account.reading)
            reading = polished if account is accounts[0] else account.reading
            posterior += weight * reading.posterior[pool.example_rows]
    caution = np.exp(-(np.count_nonzero(pool.known >= 0) + max(blind.support, 0)) / CAUTION)
    below = (1 - caution) * below / below[:, -1:] + caution * blind.below
    return Verdict(below, normalized(posterior), float(log_sum_exp(supports)))


def _blind_support(evidence: Evidence, pool: Pool) -> float:
    """The log-likelihood of the known labels, if they are only draws from some unknown mix."""
    from scipy.special import gammaln

    counts = np.bincount(pool.known[pool.known >= 0], minlength=evidence.n_labels)
    return float(
        gammaln(len(counts)) - gammaln(len(counts) + counts.sum()) + gammaln(counts + 1).sum()
    )


def _below(evidence: Evidence, reading: Reading) -> Floats:
    """`Verdict.below` if this reading holds, over the versions of its voter."""
    pool, profiles, records = reading.pool, [], []
    reach = np.clip(REACH / np.sqrt(max(reading.signal, 1)), 0.2, 1.2)
    for step in SHARPNESS_STEPS:
        version = reading.rescaled(float(np.exp(step * reach)), reading.mix)
        for doubt in DOUBTS:
            prior = (1 - doubt) * version.prior + doubt * reading.mix
            profiles.append(profile(evidence, reading.confusion.ways(reading.beliefs(prior))))
            records.append(log(at(prior[pool.reviewed], pool.known[pool.reviewed])).sum())
    weights, _ = weigh(evidence, profiles, np.array(records))
    return cumulative(evidence, profiles, weights)
