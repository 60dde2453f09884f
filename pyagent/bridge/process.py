"""A simulator's process: started by us, watched, and always ended."""

import contextlib
import os
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import psutil

from pyagent.errors import RunError

STDERR_TAIL_BYTES = 4000


class Process:
    def __init__(self, command: Sequence[str], cwd: Path | None = None) -> None:
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the process
        try:
            # The pipe closes however we end, which tells our own ns-3 program to exit.
            self._popen = subprocess.Popen(
                command,
                cwd=cwd,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=self._stderr,
                start_new_session=True,
            )
        except OSError as error:
            self._stderr.close()
            raise RunError(f"cannot start {command[0]}: {error.strerror}") from None
        self.pid = self._popen.pid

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
        try:
            self._popen.wait(grace_seconds)
        except subprocess.TimeoutExpired:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            self._popen.wait()
        if self._popen.stdin:
            self._popen.stdin.close()
        self._stderr.close()
