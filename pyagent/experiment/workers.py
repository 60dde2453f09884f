"""Local worker processes, which end when their parent does."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor

import loky

from pyagent.errors import RunError

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# loky would take a worker's import of torch for a leak, and restart it.
_NO_RESTARTS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}


def core_count() -> int:
    """Those that this process may use, within its affinity and its container's quota."""
    return int(loky.cpu_count())


@contextlib.contextmanager
def local_workers(count: int) -> Iterator[Executor]:
    pool = loky.ProcessPoolExecutor(
        count, initializer=_serve, initargs=(os.getpid(),), env=_ONE_THREAD | _NO_RESTARTS
    )
    try:
        yield pool
    except loky.BrokenProcessPool as error:
        raise RunError(f"a worker died, perhaps for lack of memory: {error}") from None
    finally:
        pool.shutdown(kill_workers=True)


def _serve(parent: int) -> None:
    # Ctrl-C reaches the whole process group; the parent answers for all.
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
