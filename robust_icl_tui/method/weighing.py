"""Join the rival accounts into one verdict, allowing that none of them may be true."""

from dataclasses import replace

import numpy as np

from robust_icl_tui.method.accounts import Account
from robust_icl_tui.method.evidence import Evidence, Floats
from robust_icl_tui.method.intervals import Verdict, cumulative, profile, weigh
from robust_icl_tui.method.pool import Pool
from robust_icl_tui.method.reading import Reading
from robust_icl_tui.method.rowwise import at, log, log_sum_exp, normalized, row_sums, softmax

SIGNAL_NATS, SIGNAL_PER_TEXT = 6.0, 0.02
BLIND_LOG_ODDS = -3.0
"""The prior log-odds that what the examples follow has nothing to do with the truth."""
NEGLIGIBLE = 0.005
SHARPNESSES = (0.6, 0.75, 0.87, 1.0, 1.15, 1.35, 1.7)
DOUBTS = (0.0, 0.05, 0.12)
"""Versions of the voter: more or less sharp, and now and then wholly mistaken."""


def is_informative(reading: Reading) -> bool:
    """Whether the embeddings predict the labels clearly better than the label mix does."""
    likelihood = reading.likelihood
    gain = log(row_sums(reading.held_out * likelihood) / (likelihood @ reading.mix)).sum()
    return bool(gain > SIGNAL_NATS + SIGNAL_PER_TEXT * len(likelihood))


def weigh_accounts(evidence: Evidence, accounts: list[Account], blind: Verdict) -> Verdict:
    """`blind` is the verdict that makes no use of the embeddings."""
    pool = accounts[0].reading.pool
    blind_support = blind.support + _blind_support(evidence, pool) + BLIND_LOG_ODDS
    supports = np.array([blind_support, *(account.support for account in accounts)])
    weights = softmax(supports)
    below, posterior = weights[0] * blind.below, weights[0] * blind.posterior
    for weight, account in zip(weights[1:], accounts, strict=True):
        if weight > NEGLIGIBLE:
            below += weight * _below(evidence, account.reading)
            posterior += weight * account.reading.posterior[pool.example_rows]
    return Verdict(below / below[:, -1:], normalized(posterior), float(log_sum_exp(supports)))


def _blind_support(evidence: Evidence, pool: Pool) -> float:
    """The log-likelihood of the known labels, if they are only draws from some unknown mix."""
    from scipy.special import gammaln

    counts = np.bincount(pool.known[pool.known >= 0], minlength=evidence.n_labels)
    return float(
        gammaln(len(counts)) - gammaln(len(counts) + counts.sum()) + gammaln(counts + 1).sum()
    )


def _below(evidence: Evidence, reading: Reading) -> Floats:
    pool, profiles, records = reading.pool, [], []
    for factor in SHARPNESSES:
        version = replace(reading, sharpness=factor * reading.sharpness)
        for _ in range(2):
            version = replace(version, bias=version.bias + log(reading.mix / version.mix))
        beliefs = reading.beliefs(version.prior)
        foreseen = at(version.prior[pool.reviewed], pool.known[pool.reviewed])
        usual = reading.mix[pool.known[pool.reviewed]]
        for doubt in DOUBTS:
            ways = reading.confusion.ways((1 - doubt) * beliefs + doubt * reading.mix)
            profiles.append(profile(evidence, ways))
            records.append(log((1 - doubt) * foreseen + doubt * usual).sum())
    weights, _ = weigh(evidence, profiles, np.array(records))
    return cumulative(evidence, profiles, weights)
