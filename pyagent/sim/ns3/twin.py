"""The twin: a scenario file's keys for the network and the traffic that a survey found."""

import math
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from pyagent import limits, wire
from pyagent.arrays import Bools, Floats, Ints, Records
from pyagent.scenario import scaling
from pyagent.scenario.network import QUEUES
from pyagent.sim.ns3.survey import TICK_SECONDS, Survey

LINK_HEADER_BYTES = 2  # PPP's
USUAL_PACKET_BYTES = 1500
SHORTEST_PAUSE_SECONDS = 0.5  # that ends a flow; or ten of its usual gaps, if that is more
SHORTEST_FLOW_SECONDS = 0.1
BUFFER_SLOTS = 4  # the least that the median port's buffer lasts
_QUEUE_NAMES = {disc: name for name, disc in QUEUES.items()}


def twin(
    found: Survey, slot: float | None, classes: Sequence[dict[str, Any]] = ()
) -> dict[str, Any]:
    """`slot` is in seconds; by default it is chosen from the links.

    `classes` are as in a scenario file, and are those that the survey was given.
    """
    description, births = found.description, found.births
    nodes = wire.rows(description["nodes"], wire.NODE)
    wiring = wire.rows(description["wiring"], wire.WIRING)
    properties = wire.rows(description["properties"], wire.PROPERTIES)
    names = _names(nodes, wire.texts(description["names"]))

    packet_bytes = _packet_bytes(births)
    buffers = properties["buffer_packets"] + properties["buffer_bytes"] / packet_bytes
    buffers = buffers.round().clip(1, limits.MAX_PACKETS)
    if slot is None:
        between_routers = (
            nodes["is_host"][wiring["origin"]] + nodes["is_host"][wiring["target"]] == 0
        )
        core = between_routers | (not between_routers.any())
        slot = _slot(properties["bits_per_second"][core] / (8 * packet_bytes), buffers[core])

    by_port = {
        "capacity": [f"{max(1, rate) / 1e6:.12g}Mbps" for rate in properties["bits_per_second"]],
        "delay": [f"{1e3 * delay:.9g}ms" for delay in properties["delay_seconds"]],
        "cost": _costs(wiring["metric"], nodes["id"][wiring["target"]] < 0).tolist(),
        "buffer": buffers.astype(int).tolist(),
        "queue": [
            _QUEUE_NAMES.get(disc, "fifo") for disc in wire.texts(description["queue_discs"])
        ],
    }
    ends = [[names[near], names[far]] for near, far in wiring[["origin", "target"]][::2].tolist()]
    links = [
        {"between": between} | {key: _each_way(values, link) for key, values in by_port.items()}
        for link, between in enumerate(ends)
    ]
    part = _parts(wiring, len(names))
    flows, sized = [] if classes else _flows(births, names, part, slot), []
    for at, each in enumerate(classes):
        own = births[births["traffic_class"] == at]
        flows += [flow | {"class": each["name"]} for flow in _flows(own, names, part, slot)]
        sized.append(each | {"packet_bytes": _packet_bytes(own)})
    slots = max((flow["stop"] for flow in flows), default=1)
    return {
        "network": {
            "slot": f"{1e3 * slot:.9g}ms",
            "packet_bytes": packet_bytes,
            "rounded": False,
            "hosts": [name for name, host in zip(names, nodes["is_host"], strict=True) if host],
            "links": links,
        },
        # Without any flow, a scenario would get made-up traffic.
        "traffic": {"flows": flows or [{"from": ends[0][0], "to": ends[0][1], "mean": 0}]}
        | ({"classes": sized} if sized else {}),
        "failures": {
            "reconvergence": "50ms",
            "links": _failures(found.link_changes, ends, slot, slots),
        },
        "run": {"slots": slots, "warmup": 0} | ({"timing": "continuous"} if sized else {}),
    }


def omissions(found: Survey) -> list[str]:
    """What the script has, and its twin has not."""
    discs = Counter(wire.texts(found.description["queue_discs"]))
    lines = [
        f"{disc} on {count} ports, which is a FIFO in the twin"
        for disc, count in discs.items()
        if disc not in _QUEUE_NAMES and "Fifo" not in disc and "Pfifo" not in disc
    ]
    if found.properties_change:
        lines.append("rates, delays or buffers change during the run; the twin has the first ones")
    return lines


def _packet_bytes(births: Records) -> int:
    if not len(births):
        return USUAL_PACKET_BYTES
    mean = births["bytes"].sum() / births["packets"].sum() + LINK_HEADER_BYTES
    return int(np.clip(round(mean), 64, 9000))


def _names(nodes: Records, given: list[str]) -> list[str]:
    """ns-3's Names where they are unique and printable; else `n` and the node's number."""
    middles = np.cumsum(nodes["id"] < 0) - 1
    plain = [
        f"n{id_}" if id_ >= 0 else f"lan{at}" for id_, at in zip(nodes["id"], middles, strict=True)
    ]
    given = [unicodedata.normalize("NFC", name.strip()) for name in given]
    uses = Counter(given + plain)
    return [
        name if name and name.isprintable() and uses[name] == 1 else fallback
        for name, fallback in zip(given, plain, strict=True)
    ]


def _slot(rates: Floats, buffers: Floats) -> float:
    """1 ms; or longer if the median link is slow, and shorter if its buffer would be too small."""
    rate = max(1e-1, float(np.median(rates)))
    shortest = scaling.FEWEST_PACKETS / rate
    slot = max(
        shortest, min(scaling.USUAL_SLOT_SECONDS, float(np.median(buffers)) / rate / BUFFER_SLOTS)
    )
    unit = max(scaling.SHORTEST_SLOT_SECONDS, 10.0 ** math.floor(math.log10(slot) + 1e-9))
    return math.ceil(slot / unit - 1e-9) * unit


def _costs(metrics: Ints, to_middle: Bools) -> Ints:
    """Crossing a segment costs one metric, as in ns-3. That takes halves, so all are doubled."""
    costs = 2 * metrics - to_middle if to_middle.any() else metrics
    return np.asarray(costs.clip(1, limits.MAX_COST))


def _each_way(by_port: list[Any], link: int) -> Any:
    forth, back = by_port[2 * link : 2 * link + 2]
    return forth if forth == back else [forth, back]


def _parts(wiring: Records, routers: int) -> Ints:
    """[router, and then elsewhere] the connected part."""
    ends = wiring["origin"], wiring["target"]
    graph = sparse.csr_array((np.ones(len(wiring)), ends), shape=(routers + 1,) * 2)
    return np.asarray(csgraph.connected_components(graph)[1])


def _flows(births: Records, names: list[str], part: Ints, slot: float) -> list[dict[str, Any]]:
    """A flow for each spell in which one router sends to another, at the spell's mean rate."""
    births = births[np.lexsort((births["first_slot"], births["destination"], births["source"]))]
    new_pair = (np.diff(births["source"]) != 0) | (np.diff(births["destination"]) != 0)
    flows = []
    for pair in np.split(births, np.flatnonzero(new_pair) + 1) if len(births) else ():
        source, destination = int(pair["source"][0]), int(pair["destination"][0])
        if source == destination or part[source] != part[destination]:
            continue
        first, last = pair["first_slot"] * TICK_SECONDS, pair["last_slot"] * TICK_SECONDS
        pause = max(SHORTEST_PAUSE_SECONDS, 10 * (last[-1] - first[0]) / pair["packets"].sum())
        for spell in np.split(
            np.arange(len(pair)), np.flatnonzero(first[1:] - last[:-1] > pause) + 1
        ):
            start = int(first[spell[0]] / slot)
            stop = int(max(last[spell[-1]], first[spell[0]] + SHORTEST_FLOW_SECONDS) / slot) + 1
            bits = 8 * (pair["bytes"][spell] + LINK_HEADER_BYTES * pair["packets"][spell]).sum()
            mean = f"{bits / ((stop - start) * slot) / 1e6:.6g}Mbps"
            ends = {"from": names[source], "to": names[destination]}
            flows.append(ends | {"mean": mean, "start": start, "stop": stop})
    return flows


def _failures(
    changes: Records, ends: list[list[str]], slot: float, slots: int
) -> list[dict[str, Any]]:
    failures: list[dict[str, Any]] = []
    latest: dict[int, dict[str, Any]] = {}
    for tick, link, up in changes.tolist():
        at = round(tick * TICK_SECONDS / slot)
        if up and link in latest and (repair := max(at, latest[link]["at"] + 1)) < slots:
            latest.pop(link)["repair"] = repair
        elif not up and at < slots:
            latest[link] = {"between": ends[link], "at": at}
            failures.append(latest[link])
    return failures
