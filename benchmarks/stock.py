"""Run stock_ns3.cc on a scenario's network."""

import subprocess
from pathlib import Path

from pyagent.arrays import Ints
from pyagent.scenario.network import Network
from pyagent.sim.ns3.build import build

HEADER_BYTES = 30  # PPP, IPv4 and UDP


def stock_program() -> Path:
    return build([Path(__file__).with_name("stock_ns3.cc")])


def stock_input(network: Network, packets: Ints) -> str:
    """`packets` is [packet, 3]: nanoseconds, source and destination."""
    lines = [f"{network.routers} {network.links} {network.packet_bytes - HEADER_BYTES}"]
    for port in range(0, network.ports, 2):
        rate = round(8 * network.packet_bytes * network.rate[port] / network.slot_seconds)
        delay = round(1e9 * network.slot_seconds * network.propagation[port])
        lines.append(
            f"{network.origin[port]} {network.target[port]} {rate} {delay} {network.cost[port]}"
        )
    return "\n".join(lines + [" ".join(map(str, packet)) for packet in packets.tolist()])


def run_stock(text: str) -> str:
    return subprocess.run(
        [stock_program()], input=text, capture_output=True, text=True, check=True
    ).stdout
