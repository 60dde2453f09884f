"""What flows that start and stop amount to, as steady traffic."""

import numpy as np

from pyagent.arrays import Floats, Ints


def steady_shares(pairs: Ints, means: Floats, windows: Ints) -> Floats:
    """[flow] the share of its mean that each keeps if all are to be on together.

    Each pair of routers gets the most that it sends at any time. Then all shrink alike, until they
    total what the whole network is offered at its busiest. If all are ever on at once, none does.
    """
    pair = np.unique(pairs, return_inverse=True)[1]
    peaks, sums = _peaks(pair, means, windows), np.bincount(pair, means)
    if not peaks.any():
        return np.ones(len(means))
    (busiest,) = _peaks(np.zeros_like(pair), means, windows)
    shares = np.divide(peaks, sums, out=np.ones(len(sums)), where=sums > 0)
    return np.asarray(shares[pair] * busiest / peaks.sum())


def _peaks(groups: Ints, means: Floats, windows: Ints) -> Floats:
    """[group] the most that its flows send at once."""
    group, slot, change = np.tile(groups, 2), windows.T.ravel(), np.concatenate([means, -means])
    order = np.lexsort((change, slot, group))  # within a slot, the stops come first
    peaks = np.zeros(groups.max() + 1)
    # A group's changes add up to nothing, so one running sum serves all.
    np.maximum.at(peaks, group[order], change[order].cumsum())
    return peaks
