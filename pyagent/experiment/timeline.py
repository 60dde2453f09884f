"""What a result keeps of a run over time. docs/output.md defines each column."""

from itertools import pairwise
from typing import Any

import numpy as np

from pyagent.arrays import Floats, Records
from pyagent.scenario.network import Network
from pyagent.sim.series import Series

CALM_INTERVALS = 3  # in a row, for a recovery
EARLIER_INTERVALS = 10  # that show what is usual
LEAST_RISE = 0.001  # of the loss, that counts


def details(series: Series, has_ports: bool, has_replay: bool) -> dict[str, Any]:
    scenario, length = series.scenario, series.length
    edges, counts = series.edges[: length + 1], series.counts[:length]
    sent, backlog = series.sent(edges), series.backlog(edges)
    use = as_use(sent, scenario.network)
    found: dict[str, Any] = {
        "series": {
            "slot": edges[:-1],
            **{key: counts[key] for key in ("generated", "delivered", "dropped")},
            "mean_latency": counts["latency"] / np.where(counts["tasks"], counts["tasks"], np.nan),
            "backlog": backlog.sum(axis=1).round(4),
            "busiest_link_use": _busiest(use),
        },
        "interval_slots": series.width,
        "link_changes": series.link_changes[["slot", "link", "up"]].tolist(),
    }
    if len(series.matrix_edges) > 2:
        busiest = _busiest(as_use(series.sent(series.matrix_edges), scenario.network))
        found["matrices"] = {"slot": series.matrix_edges[:-1], "busiest_link_use": busiest}
    if has_ports:
        found["ports"] = {"use": use.round(4), "backlog": backlog.round(4)}
    if has_replay:
        is_unlimited = np.isinf(scenario.network.rate).any()
        shown = np.rint(sent if is_unlimited else 100 * use).astype(int)
        found["replay"] = {"ports": shown, "drops": series.drops[:length, :-1]}
    return found


def as_use(sent: Floats, network: Network) -> Floats:
    """[..., port] as shares of the capacities; NaN where those are unlimited."""
    return np.asarray(sent / np.where(np.isinf(network.rate), np.nan, network.capacity))


def recovery(series: Series) -> dict[str, Any]:
    """Over the failures in the measured slots. Links that fail in one interval count as one."""
    changes, counts = series.link_changes, series.counts[: series.measured]
    slots = changes["slot"][(changes["up"] == 0) & (changes["slot"] >= series.edges[0])]
    intervals, firsts = np.unique((slots - series.edges[0]) // series.width, return_index=True)
    starts = intervals[intervals < len(counts)].tolist()
    if not starts:
        return {}
    times = []
    for slot, (start, end) in zip(slots[firsts], pairwise([*starts, len(counts)]), strict=False):
        # What was on the link may count as lost at the very end of the interval before.
        earlier = counts[: max(0, start - 1)][-EARLIER_INTERVALS:]
        calm = _first_calm(earlier, counts[start:end])
        if calm is not None:
            times.append(max(0, series.edges[start + calm] - slot))
    return {
        "failures": len(starts),
        "unrecovered": len(starts) - len(times),
        "mean_recovery": float(np.mean(times)) if times else None,
    }


def _first_calm(earlier: Records, later: Records) -> int | None:
    """The first of `later` from which the loss stays as low as it was."""
    before = _loss(earlier) if len(earlier) else np.zeros(1)
    telling = np.flatnonzero(later["delivered"] + later["dropped"])
    is_calm = _loss(later[telling]) <= before.mean() + max(LEAST_RISE, 3 * before.std())
    stays = (at for at in range(len(telling)) if is_calm[at : at + CALM_INTERVALS].all())
    return next((int(telling[at]) for at in stays), None)


def _loss(counts: Records) -> Floats:
    return np.asarray(counts["dropped"] / np.maximum(1, counts["delivered"] + counts["dropped"]))


def _busiest(use: Floats) -> Floats:
    return np.asarray(np.fmax.reduce(use, axis=1).round(4))
