"""A simulator's process: started by us, watched, and always ended."""

import contextlib
import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple

import psutil

from pyagent.errors import RunError

STDERR_TAIL_BYTES = 4000


class Launch(NamedTuple):
    command: Sequence[str]
    cwd: Path | None = None
    environment: Mapping[str, str] = {}
    """Variables, besides ours."""
    stdout: IO[bytes] | None = None
    stderr: IO[bytes] | None = None
    """It must be open for reading too."""
    is_shown: bool = False
    """Whether it writes to our own stdout and stderr instead."""


class Process:
    def __init__(self, launch: Launch) -> None:
        self._stderr = launch.stderr or tempfile.TemporaryFile()  # noqa: SIM115 - closed in `end`
        # The pipe closes however we end, which tells the pyagent module to end its process.
        lifeline, self._lifeline = os.pipe()
        try:
            self._popen = subprocess.Popen(
                launch.command,
                cwd=launch.cwd,
                env=os.environ | dict(launch.environment) | {"PYAGENT_LIFELINE": str(lifeline)},
                stdin=subprocess.DEVNULL,
                stdout=None if launch.is_shown else launch.stdout or subprocess.DEVNULL,
                stderr=None if launch.is_shown else self._stderr,
                pass_fds=[lifeline],
                start_new_session=True,
            )
        except OSError as error:
            self._stderr.close()
            os.close(self._lifeline)
            raise RunError(f"cannot start {launch.command[0]}: {error.strerror}") from None
        finally:
            os.close(lifeline)
        self.pid = self._popen.pid

    @property
    def succeeded(self) -> bool:
        return self._popen.poll() == 0

    def ending(self) -> str | None:
        """How it ended, or None while it runs."""
        code = self._popen.poll()
        if code is None:
            return None
        if code < 0:
            return f"was killed by signal {-code} ({signal.strsignal(-code)})"
        return f"exited with status {code}"

    def cpu_seconds(self) -> float:
        """Used so far, its children's included: a launcher such as `./ns3 run` only waits."""
        try:
            process = psutil.Process(self.pid)
            family = [process, *process.children(recursive=True)]
            return sum(sum(member.cpu_times()[:4]) for member in family)
        except psutil.Error:
            return 0.0

    def stderr(self) -> str:
        size = os.fstat(self._stderr.fileno()).st_size
        tail = os.pread(self._stderr.fileno(), STDERR_TAIL_BYTES, max(0, size - STDERR_TAIL_BYTES))
        return tail.decode(errors="replace").strip()

    def end(self, grace_seconds: float) -> None:
        """With all that it has started."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._popen.wait(grace_seconds)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self._popen.wait()
        os.close(self._lifeline)
        self._stderr.close()
