"""A user's script as a simulator."""

from pathlib import Path

import numpy as np

from pyagent import wire
from pyagent.arrays import Records
from pyagent.errors import RunError
from pyagent.policy import Router, Scheduler
from pyagent.policy.routers import NativeRouter, leaves_routing
from pyagent.policy.schedulers import Discipline
from pyagent.scenario.model import Scenario, Script
from pyagent.sim.ns3.continuous import Continuous
from pyagent.sim.ns3.program import Report
from pyagent.sim.ns3.script_build import prepared
from pyagent.sim.ns3.script_process import ScriptProcess, layout_of
from pyagent.sim.simulator import Ending


class AttachedScript(Continuous):
    """An episode is one of the script's simulations, and its seed is ns-3's RngRun."""

    def __init__(self, scenario: Scenario, script: Script, folder: Path | None) -> None:
        super().__init__(scenario)
        self._layout, self._folder = script.layout, folder
        if not (script.program.exists() and (script.module or script.program).exists()):
            script = prepared(script.path, script.arguments, script.cwd)  # on another machine
        self._script = script
        self._process: ScriptProcess | None = None

    def close(self) -> None:
        if self._process:
            self._process.close()
        self._process = None

    def _needs_table(self, router: Router) -> bool:
        return not (isinstance(router, NativeRouter) and leaves_routing(router))

    def _start(self, seed: int, router: Router, scheduler: Scheduler) -> Report:
        if not (self._process and self._process.description):
            self.close()
            self._process = ScriptProcess(self._script, seed, self._folder)
        self.connection, description = self._process.connection, self._process.description
        if not description or layout_of(description) != self._layout:
            raise RunError(f"{self.scenario.name} built another network than when it was measured")
        self._change_properties(wire.rows(description["properties"], wire.PROPERTIES))
        if scheduler.discipline != Discipline.OWN:
            self._first_action["discipline"] = np.array([scheduler.discipline], np.int32)
        return self._process.begin(
            self.network.slot_seconds,
            self.scenario.traffic.classes,
            warmup=self.scenario.warmup,
            drop_late=self.network.drop_late,
        )

    def _read_ending(self, report: Report) -> Ending:
        ending = super()._read_ending(report)
        if self._process:
            self._process.go_on()
        return ending

    def _measured_slots(self, ending: Records) -> float:
        """From the first packet to the last, as scripts often idle before and after."""
        first = max(self.scenario.warmup, np.floor(ending["first_slot"]))
        return float(max(1, np.floor(ending["last_slot"]) + 1 - first))
