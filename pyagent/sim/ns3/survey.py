"""Watch one run of a script under its own routing: its network, traffic and failures."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyagent import wire
from pyagent.arrays import Records, joined
from pyagent.errors import InputError
from pyagent.scenario.model import Script, TrafficClass
from pyagent.sim.ns3.program import Report
from pyagent.sim.ns3.script_process import ScriptProcess, layout_of

TICK_SECONDS = 1e-3
"""The slot during a survey. The rows' slots are these."""
_TICKS_UNATTENDED = np.array([100], np.int32)


class Survey(NamedTuple):
    description: Report
    births: Records
    """wire.BIRTHS, in order of time."""
    link_changes: Records
    properties_change: bool
    broadcasts: int
    simulations: int = 1
    """How often the script builds and runs the network. The rest is of the first time."""


def survey(script: Script, run: int, classes: Sequence[TrafficClass] = ()) -> Survey:
    """`classes` only tell the births apart."""
    process = ScriptProcess(script, run)
    try:
        found: list[Survey] = []
        while description := process.description:
            _check(script, description, found[0].description if found else description)
            found.append(_watch(process, description, classes))
        return found[0]._replace(simulations=len(found))
    finally:
        process.close()


def _check(script: Script, description: Report, first: Report) -> None:
    if not len(description["wiring"]):
        others = "; ".join(wire.texts(description["left_out"]))
        raise InputError(
            f"{script.path.name} has no network that pyagent can route: it needs IPv4 nodes that "
            "point-to-point or CSMA links join" + (f". It has {others}" if others else "")
        )
    if layout_of(description) != layout_of(first):
        raise InputError(
            f"{script.path.name} runs several simulations on different networks; give it "
            "arguments that choose one"
        )


def _watch(process: ScriptProcess, description: Report, classes: Sequence[TrafficClass]) -> Survey:
    report, over = process.begin(TICK_SECONDS, classes, reports_births=True), False
    births, changes, properties_change = [], [], False
    while True:
        births.append(wire.rows(report["births"], wire.BIRTHS))
        changes.append(
            wire.rows(report.get("link_changes", np.empty(0, np.int32)), wire.LINK_CHANGE)
        )
        properties_change |= "properties" in report
        if over:
            break
        report, _, over, *_ = process.connection.exchange({"slots": _TICKS_UNATTENDED})
    process.go_on()
    broadcasts = int(wire.rows(report["ending"], wire.ENDING)["broadcasts"][0])
    return Survey(description, joined(births), joined(changes), properties_change, broadcasts)
