"""A Gymnasium environment for any ns3-gym simulation."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import gymnasium

from pyagent.bridge.connection import Connection
from pyagent.bridge.process import Launch
from pyagent.bridge.spaces import as_observed, checked_action, shaped, to_space
from pyagent.errors import InputError


class Ns3Env(gymnasium.Env[Any, Any]):
    """The protocol has no reset, so each episode is a new process.

    `command` starts the simulation, and gets `--simSeed=N` and `--openGymPort=N` appended. With
    only a `port`, start the simulation yourself, once for each episode. `patience` is how many
    seconds it may stay silent. An episode is terminated by the simulation's game-over flag, and
    truncated when its time runs out. `info["info"]` is its extra-info string.

    The keywords from `stepTime` on are those of ns3-gym's client, which also ignores that one.
    """

    def __init__(
        self,
        command: Sequence[str] | None = None,
        *,
        port: int = 0,
        cwd: Path | None = None,
        patience: float = 60.0,
        stepTime: float = 0,
        startSim: bool | None = None,
        simSeed: int = 0,
        simArgs: Mapping[str, Any] | None = None,
        debug: bool = False,
    ) -> None:
        starts = bool(command or not port) if startSim is None else startSim
        if isinstance(command, str) or not (starts or port):
            raise InputError("give the simulation's command as a list of words, or a port")
        self._launch = None
        if starts:
            launch = Launch(command, cwd) if command else _example_launch(Path(cwd or "."))
            arguments = [f"{key}={value}" for key, value in (simArgs or {}).items()]
            self._launch = launch._replace(command=[*launch.command, *arguments], is_shown=debug)
        self._port, self._patience, self.simSeed = port, patience, simSeed
        self._connect(simSeed or 1)
        hello = self._connection.hello
        self.observation_space = as_observed(to_space(hello.observation), self._first.observation)
        self.action_space = to_space(hello.action)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        # ns-3 programs take a seed of 0 to mean "none".
        seed = seed or self.simSeed or int(self.np_random.integers(1, 2**31))
        if self._is_used or (self._launch and seed != self._seed):
            self._connection.close()
            self._connect(seed)
        return shaped(self._first.observation, self.observation_space), {"info": self._first.info}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        checked = checked_action(action, self.action_space)
        self._is_used = True
        step = self._connection.exchange(checked)
        if step.game_over:
            self._connection.close()
        observation = shaped(step.observation, self.observation_space)
        terminated = step.game_over and not step.simulation_ended
        return observation, step.reward, terminated, step.simulation_ended, {"info": step.info}

    def close(self) -> None:
        self._is_used = True
        self._connection.close()

    def _connect(self, seed: int) -> None:
        def launch(address: str) -> Launch:
            assert self._launch
            options = f"--simSeed={seed}", f"--openGymPort={address.rpartition(':')[2]}"
            return self._launch._replace(command=[*self._launch.command, *options])

        self._is_used = True  # if it fails, the next reset tries again
        self._connection = Connection(
            launch if self._launch else None, port=self._port, patience=self._patience
        )
        self._first, self._seed, self._is_used = self._connection.receive(), seed, False


def _example_launch(folder: Path) -> Launch:
    """ns3-gym's rule: the program is named as the agent's folder, in an ns-3 source tree."""
    folder = folder.absolute()
    for tree in folder, *folder.parents:
        if (tree / "ns3").is_file():
            return Launch([str(tree / "ns3"), "run", folder.name, "--"], tree)
    raise InputError(
        f"{folder} is in no ns-3 source tree: give the simulation's command as a list of words, "
        "or a port and startSim=False"
    )
