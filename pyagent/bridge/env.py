"""A Gymnasium environment for any ns3-gym simulation."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gymnasium

from pyagent.bridge.connection import Connection
from pyagent.bridge.process import Launch
from pyagent.bridge.spaces import conform, to_space
from pyagent.errors import InputError


class Ns3Env(gymnasium.Env[Any, Any]):
    """The protocol has no reset, so each episode is a new process.

    `command` starts the simulation, and gets `--simSeed=N` and `--openGymPort=N` appended. Without
    it, start the simulation yourself on `port`, once for each episode. `patience` is how many
    seconds it may stay silent. An episode is terminated by the simulation's game-over flag, and
    truncated when its time runs out. `info["info"]` is its extra-info string.
    """

    def __init__(
        self,
        command: Sequence[str] | None = None,
        *,
        port: int = 0,
        cwd: Path | None = None,
        patience: float = 60.0,
    ) -> None:
        if isinstance(command, str) or not (command or port):
            raise InputError("give the simulation's command as a list of words, or a port")
        self._command, self._port, self._cwd, self._patience = command, port, cwd, patience
        self._connection = self._connect(seed=1)
        self._unused = True
        self.observation_space = to_space(self._connection.hello.observation)
        self.action_space = to_space(self._connection.hello.action)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        if self._command or not self._unused:
            self._connection.close()
            # ns-3 programs take a seed of 0 to mean "none".
            self._connection = self._connect(seed or int(self.np_random.integers(1, 2**31)))
        self._unused = False
        return conform(self._first.observation, self.observation_space), {"info": self._first.info}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        step = self._connection.exchange(conform(action, self.action_space))
        self._unused = False
        if step.game_over:
            self._connection.close()
        observation = conform(step.observation, self.observation_space)
        terminated = step.game_over and not step.simulation_ended
        return observation, step.reward, terminated, step.simulation_ended, {"info": step.info}

    def close(self) -> None:
        self._connection.close()

    def _connect(self, seed: int) -> Connection:
        def launch(address: str) -> Launch:
            options = f"--simSeed={seed}", f"--openGymPort={address.rpartition(':')[2]}"
            return Launch([*(self._command or ()), *options], self._cwd)

        connection = Connection(
            launch if self._command else None, port=self._port, patience=self._patience
        )
        self._first = connection.receive()
        return connection
