"""The agent's end of the ns3-gym protocol: a ZMQ REP socket that never waits for ever."""

import contextlib
import tempfile
import time
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import zmq
from google.protobuf.message import DecodeError

from pyagent.bridge import codec
from pyagent.bridge.messages import MESSAGES, SIMULATION_ENDED
from pyagent.bridge.process import Launch, Process
from pyagent.errors import RunError

SILENCE_SECONDS = 15.0
BUSY_SECONDS = 3600.0
_POLL_MILLISECONDS = 200


class CleanExit(RunError):
    """The simulator exited with status 0, where a message was due."""


class Step(NamedTuple):
    observation: Any
    reward: float
    game_over: bool
    simulation_ended: bool
    """Whether the game is over because time ran out."""
    info: str


class Connection:
    """Starts a simulator, or waits on `port` for one that the user starts.

    A simulator that we started is silent if it uses no CPU for `patience` seconds, so a slow step
    is no failure. Any other is silent if it sends nothing for that long.

    `launch` makes the command from the address that we listen on. With `private`, that is a file
    in a private folder, and otherwise a port on loopback.
    """

    def __init__(
        self,
        launch: Callable[[str], Launch] | None = None,
        *,
        port: int = 0,
        private: bool = False,
        patience: float = SILENCE_SECONDS,
        name: str = "the simulator",
    ) -> None:
        self._patience, self._name = patience, name
        self._owes_reply = False
        self.process: Process | None = None
        self._socket: zmq.Socket[bytes] = zmq.Context().socket(zmq.REP)
        self._socket.setsockopt(zmq.RCVTIMEO, _POLL_MILLISECONDS)
        self._socket.setsockopt(zmq.LINGER, _POLL_MILLISECONDS)
        try:
            # /tmp, because a socket's path must be short. The folder goes once we are connected.
            with tempfile.TemporaryDirectory(prefix="pyagent-", dir="/tmp") as folder:
                anywhere = f"tcp://127.0.0.1:{port or '*'}"
                address = self._bind(f"ipc://{folder}/gym" if private else anywhere)
                if launch:
                    self.process = Process(launch(address))
                self.hello = self._receive("SimInitMsg")
            if not (self.hello.process or self.hello.observation.kind):
                raise self.failure("sent an ill-formed first message")
            self._send(MESSAGES["SimInitAck"](done=True))
        except BaseException:
            self.close()
            raise

    def receive(self) -> Step:
        state = self._receive("EnvStateMsg")
        try:
            observation = codec.decode(state.observation)
        except DecodeError as error:
            raise self.failure(f"sent an ill-formed observation ({error})") from None
        over = state.game_over
        ended = over and state.reason == SIMULATION_ENDED
        return Step(observation, state.reward, over, ended, state.info)

    def exchange(self, action: Any) -> Step:
        message = MESSAGES["EnvActMsg"]()
        if action is not None:
            codec.encode(action, message.action)
        self._send(message)
        return self.receive()

    def next_episode(self) -> Step | None:
        """After a game is over: the first step of another, or None if the simulator exits."""
        self._send(MESSAGES["EnvActMsg"]())
        # Most exit at once, so look often at first.
        for _ in range(100):
            if self._socket.poll(3) or (self.process and self.process.ending()):
                break
        if self.process and self.process.succeeded:
            self.close()
            return None
        try:
            return self.receive()
        except CleanExit:
            return None

    def failure(self, what: str) -> RunError:
        """Close, and return the error to raise, with the simulator's last words."""
        stderr = self.process.stderr() if self.process else ""
        kind = CleanExit if self.process and self.process.succeeded else RunError
        self.close(gently=False)
        return kind(f"{self._name} {what}" + (f". Its stderr:\n{stderr}" if stderr else ""))

    def close(self, gently: bool = True) -> None:
        """Gently, a simulator that waits for us is asked to stop, and has time to."""
        if self._socket.closed:
            return
        polite = gently and self._owes_reply
        if polite:
            with contextlib.suppress(zmq.ZMQError):
                self._send(MESSAGES["EnvActMsg"](stop=True))
        self._socket.close()
        self._socket.context.term()  # only then is the port free for the next episode
        if self.process:
            self.process.end(grace_seconds=10 if polite else 0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _bind(self, address: str) -> str:
        try:
            self._socket.bind(address)
        except zmq.ZMQError as error:
            raise RunError(f"cannot listen on {address}: {error.strerror}") from None
        return self._socket.getsockopt_string(zmq.LAST_ENDPOINT)

    def _send(self, message: Any) -> None:
        if self._socket.closed:
            raise RunError("the connection to the simulator is closed")
        self._owes_reply = False
        self._socket.send(message.SerializeToString())

    def _receive(self, name: str) -> Any:
        try:
            content = self._socket.recv()
        except zmq.Again:
            content = self._wait()
        self._owes_reply = True
        try:
            return MESSAGES[name].FromString(content)
        except DecodeError:
            raise self.failure(f"sent a cut-off or ill-formed {name}") from None

    def _wait(self) -> bytes:
        # Polls are counted, not timed, so that a suspended laptop or job is no silence.
        started, quiet_polls, cpu_seconds = time.monotonic(), 0, 0.0
        while True:
            ending = self.process.ending() if self.process else None
            with contextlib.suppress(zmq.Again):
                return self._socket.recv()
            if ending:
                raise self.failure(ending)
            quiet_polls += 1
            if self.process and (used := self.process.cpu_seconds()) > cpu_seconds + 0.05:
                quiet_polls, cpu_seconds = 0, used
            if quiet_polls * _POLL_MILLISECONDS >= 1000 * self._patience:
                raise self.failure(f"was silent for {self._patience:g} s")
            if time.monotonic() - started > max(BUSY_SECONDS, self._patience):
                raise self.failure(f"computed for {BUSY_SECONDS:g} s without an answer")
