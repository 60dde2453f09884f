"""One run of a user's script, with the module attached."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from pyagent import wire
from pyagent.bridge.connection import CleanExit, Connection
from pyagent.bridge.process import Launch
from pyagent.errors import InputError
from pyagent.scenario.model import Script, TrafficClass
from pyagent.sim.ns3.classes import class_setup
from pyagent.sim.ns3.program import Report
from pyagent.sim.ns3.run_folder import STDERR, STDOUT, RunFolder

_ATTACHING = "SimulatorImplementationType=ns3::pyagent::AttachingSimulatorImpl"


class ScriptProcess:
    """`description` is that of the network of the simulation that is about to run, if any."""

    description: Report | None

    def __init__(self, script: Script, run: int, folder: Path | None = None) -> None:
        """`run` is ns-3's RngRun. What the script writes is kept in `folder`."""
        self._script, self._run = script, run
        self._folder = RunFolder(folder, script.cwd)
        self._stdout = (self._folder.path / STDOUT).open("wb")
        try:
            self.connection = Connection(self._launch, private=True, name=script.path.name)
        except BaseException as error:
            self._tidy()
            if isinstance(error, CleanExit):
                raise InputError(
                    f"{script.path.name} ended without calling Simulator::Run. If it chooses its "
                    "own SimulatorImplementationType, it needs PyagentHelper"
                ) from None
            raise
        try:
            self.description = self.connection.receive().observation
        except BaseException:
            self.close()
            raise

    def begin(
        self,
        slot_seconds: float,
        classes: Sequence[TrafficClass],
        *,
        warmup: int = 0,
        reports_births: bool = False,
        drop_late: bool = False,
    ) -> Report:
        """Let the described simulation run to its first observation."""
        self.description = None
        setup = wire.box(
            wire.SETUP,
            slot_seconds=slot_seconds,
            warmup_slots=warmup,
            reports_births=reports_births,
            drop_late=drop_late,
        )
        return dict(self.connection.exchange({"setup": setup} | class_setup(classes)).observation)

    def go_on(self) -> None:
        """After a simulation's last observation: wait for the next one, or for the script's end."""
        step = self.connection.next_episode()
        self.description = step.observation if step else None

    def close(self) -> None:
        self.connection.close(gently=False)
        self._tidy()

    def _tidy(self) -> None:
        self._stdout.close()
        self._folder.close()

    def _launch(self, address: str) -> Launch:
        script = self._script

        def added(name: str, value: str, separator: str) -> dict[str, str]:
            return {name: separator.join(filter(None, [value, os.environ.get(name)]))}

        # ns-3 takes the first of two values for a name.
        variables = added("NS_GLOBAL_VALUE", f"RngRun={self._run};{_ATTACHING}", ";")
        if script.module:
            # By its name alone: LD_PRELOAD cannot hold a path with a space.
            variables |= added("LD_LIBRARY_PATH", str(script.module.parent), ":")
            variables |= added("LD_PRELOAD", script.module.name, ":")
        return Launch(
            [str(script.program), *script.arguments],
            self._folder.path,
            variables | {"PYAGENT_ENDPOINT": address},
            self._stdout,
            (self._folder.path / STDERR).open("w+b"),
        )


def layout_of(description: Report) -> str:
    return hashlib.sha256(
        description["nodes"].tobytes() + description["wiring"].tobytes()
    ).hexdigest()
