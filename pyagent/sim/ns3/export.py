"""The resolved scenario as the ns-3 program reads it (ns3-scratch/pyagent/scenario.cc)."""

import hashlib
import io

import numpy as np

from pyagent.arrays import Array
from pyagent.scenario import paths
from pyagent.scenario.deadlines import senders
from pyagent.scenario.model import Scenario, Tcp
from pyagent.scenario.network import NEVER, QUEUES
from pyagent.sim.failures import link_changes
from pyagent.sim.ns3.classes import class_rows, dscp_marks

_TCP_TYPES = {
    "cubic": "TcpCubic",
    "newreno": "TcpNewReno",
    "bbr": "TcpBbr",
    "vegas": "TcpVegas",
    "dctcp": "pyagent::Dctcp",
}
FEWEST_UNMARKED = 20  # packets


def export(scenario: Scenario, seed: int = 1) -> str:
    """Words and numbers, in a fixed order. `seed` draws the random failures."""
    network, traffic = scenario.network, scenario.traffic
    slotted = scenario.timing == "slotted"
    on, off = traffic.on_off or (1, 0)
    tcp = traffic.tcp or Tcp(0, 0, 0, "cubic")
    is_marked = tcp.congestion_control == "dctcp"
    text = io.StringIO()
    text.write(
        f"pyagent-scenario 1\n"
        f"timing {scenario.timing}\n"
        f"slot {network.slot_seconds!r}\n"
        f"packet_bytes {network.packet_bytes}\n"
        f"hop_limit {network.hop_limit}\n"
        f"slots {scenario.warmup} {scenario.traffic_slots} {scenario.drain}\n"
        f"reconvergence {scenario.failures.reconvergence}\n"
        f"on_off {on!r} {off!r}\n"
        f"tcp {tcp.share!r} {tcp.mean_bytes!r} {tcp.shape!r} "
        f"ns3::{_TCP_TYPES[tcp.congestion_control]}\n"
    )

    def section(name: str, *columns: Array) -> None:
        text.write(f"{name} {len(columns[0])}\n")
        rows = zip(*(column.tolist() for column in columns), strict=True)
        text.writelines(" ".join(map(str, row)) + "\n" for row in rows)

    if traffic.tcp:
        text.write(f"tcp_timeout {tcp.min_timeout!r}\n")
        section("tcp_sizes", *np.reshape(tcp.sizes, (-1, 2)).T)
    section("routers", network.buffer)
    delay = network.delay if slotted else network.propagation
    section("ports", network.origin, network.target, network.capacity, delay, network.cost)
    section("arrivals", *traffic.arrivals.T[:4])
    section("listed_flows", traffic.burst.astype(np.int32))
    text.write(f"periods {len(traffic.means)}\n")
    section("flows", traffic.source, traffic.destination, *traffic.poisson_means)
    section("link_changes", *link_changes(scenario, seed).T)
    section("hosts", np.flatnonzero(network.is_host))
    limited = np.flatnonzero(network.port_buffer != NEVER)
    section("port_buffers", limited, network.port_buffer[limited])
    discs = np.array([QUEUES[queue] for queue in network.queues])
    section("port_queues", np.flatnonzero(discs), discs[np.flatnonzero(discs)])
    windows = np.empty((0, 2)) if traffic.windows is None else traffic.windows
    section("flow_windows", np.arange(len(windows)), *windows.T)
    if streams := traffic.streams:
        columns = streams.period, streams.offset, streams.size, streams.packet_bytes
        section("streams", streams.flow, *columns)
    elif traffic.classes or is_marked:
        section("streams", np.empty(0))
    if is_marked:
        section("port_marks", np.arange(network.ports), _marking_thresholds(scenario, tcp))
    if traffic.classes:
        section("classes", np.array(dscp_marks(traffic.classes)), *class_rows(traffic.classes).T)
        text.write(f"drop_late {int(network.drop_late)}\n")
        found = senders(scenario)
        deadlines = np.where(found.deadline < NEVER, found.deadline, -1)
        section("markings", np.arange(len(deadlines)), found.class_, deadlines, found.packet_bytes)
    return text.getvalue()


def _marking_thresholds(scenario: Scenario, tcp: Tcp) -> Array:
    """[port] Alizadeh et al. (2010) keep a link full above a seventh of its packets in flight."""
    network = scenario.network
    if tcp.mark_at:
        return np.full(network.ports, tcp.mark_at)
    distance = paths.distances(network, scenario.transit)
    round_trip = 2 * distance[np.isfinite(distance)].max()
    wanted = np.maximum(FEWEST_UNMARKED, np.ceil(network.rate * round_trip / 7))
    return np.asarray(np.minimum(wanted, np.maximum(1, network.longest_queue // 2)), int)


def fingerprint(scenario: Scenario) -> str:
    """Changes with anything in the scenario that can change a result."""
    network = scenario.network
    rest: tuple[object, ...] = (
        network.names,
        network.scale,
        network.control_delay,
        scenario.failures,
        scenario.episodes,
        scenario.script,
    )
    if network.control_interval > 1:  # so that the fingerprints in saved sweeps still match
        rest += (network.control_interval,)
    if scenario.traffic.classes:
        rest += (scenario.traffic.classes,)
    content = export(scenario) + export(scenario.for_training()) + repr(rest)
    return hashlib.sha256(content.encode()).hexdigest()
