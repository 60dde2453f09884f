"""Start the ns-3 program on a scenario, and talk to it."""

import tempfile
from collections.abc import Sequence

import numpy as np

from pyagent.arrays import Array, Ints
from pyagent.bridge.connection import Connection
from pyagent.scenario.model import Scenario
from pyagent.sim.build import executable
from pyagent.sim.export import export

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
            self.connection = Connection(command, private=True)
        try:
            self.connection.receive()
        except BaseException:
            self.connection.close()
            raise

    def reset(self, seed: int, ospf: bool, changes: Ints, discipline: int = 0) -> Report:
        """`changes` is State.changes."""
        settings = np.array([seed, ospf, discipline], np.int32)
        return self.exchange({"reset": settings, "link_changes": changes[:, [0, 2, 3]].ravel()})

    def exchange(self, action: Report) -> Report:
        step = self.connection.exchange(action)
        report = step.observation
        if not isinstance(report, dict) or not self._keys <= report.keys():
            raise self.connection.failure("sent an observation that lacks the expected keys")
        self.over = step.game_over
        return report
