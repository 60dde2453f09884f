"""Open a simulator by name."""

from collections.abc import Sequence
from pathlib import Path

from pyagent.errors import InputError, unknown
from pyagent.scenario.model import Scenario
from pyagent.sim.mock.simulator import mock_for
from pyagent.sim.simulator import Simulator

BACKENDS = ("ns3", "mock")


def open_simulator(
    scenario: Scenario, backend: str, options: Sequence[str] = (), folder: Path | None = None
) -> Simulator:
    """`options` go to the scenario runner. What a user's script writes is kept in `folder`."""
    if backend not in BACKENDS:
        raise InputError(unknown("backend", backend, BACKENDS))
    if backend == "mock":
        return mock_for(scenario)
    if scenario.script:
        from pyagent.sim.ns3.attached import AttachedScript

        return AttachedScript(scenario, scenario.script, folder)
    if scenario.timing == "continuous":
        from pyagent.sim.ns3.continuous_runner import ContinuousRunner

        return ContinuousRunner(scenario, options)
    from pyagent.sim.ns3.slotted import SlottedRunner

    return SlottedRunner(scenario, options)
