"""Start the scenario runner in ns-3, and talk to it."""

import tempfile
from collections.abc import Sequence

from pyagent import wire
from pyagent.arrays import Array, Records
from pyagent.bridge.connection import Connection
from pyagent.bridge.process import Launch
from pyagent.scenario.model import Scenario
from pyagent.sim.ns3.build import executable
from pyagent.sim.ns3.export import export

Report = dict[str, Array]


class Program:
    """One process, for any number of episodes. docs/architecture.md lists the wire's keys."""

    def __init__(self, scenario: Scenario, keys: set[str], options: Sequence[str] = ()) -> None:
        self._keys = keys
        program = str(executable())
        with tempfile.NamedTemporaryFile("w", prefix="pyagent-", suffix=".txt") as file:
            file.write(export(scenario))
            file.flush()
            command = [program, f"--scenario={file.name}", "--managed", *options]
            self.connection = Connection(
                lambda address: Launch([*command, f"--openGymEndpoint={address}"]), private=True
            )
        try:
            self.connection.receive()
        except BaseException:
            self.connection.close()
            raise

    def reset(self, seed: int, ospf: bool, changes: Records, discipline: int = 0) -> Report:
        """`changes` is State.changes."""
        settings = wire.box(wire.RESET, seed=seed, fills_ospf=ospf, discipline=discipline)
        columns = {name: changes[name] for name in ("slot", "link", "up")}
        return self.exchange(
            {"reset": settings, "link_changes": wire.box(wire.LINK_CHANGE, **columns)}
        )

    def exchange(self, action: Report) -> Report:
        step = self.connection.exchange(action)
        report = step.observation
        if not isinstance(report, dict) or not self._keys <= report.keys():
            raise self.connection.failure("sent an observation that lacks the expected keys")
        self.over = step.game_over
        return report
