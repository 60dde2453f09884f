"""Workers: local processes, which end when their parent does, or a Dask cluster's."""

import contextlib
import logging
import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor

import loky

from pyagent.errors import RunError, require_extra

log = logging.getLogger(__name__)

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# loky would take a worker's import of torch for a leak, and restart it.
_NO_RESTARTS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}


def core_count() -> int:
    """Those that this process may use, within its affinity and its container's quota."""
    return int(loky.cpu_count())


@contextlib.contextmanager
def local_workers(count: int) -> Iterator[Executor]:
    # loky's helper process inherits this, and so outlasts a hang-up, as it does Ctrl-C.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGHUP})
    try:
        pool = loky.ProcessPoolExecutor(
            count, initializer=_serve, initargs=(os.getpid(),), env=_ONE_THREAD | _NO_RESTARTS
        )
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    try:
        yield pool
    except loky.BrokenProcessPool as error:
        raise RunError(f"a worker died, perhaps for lack of memory: {error}") from None
    finally:
        pool.shutdown(kill_workers=True)


@contextlib.contextmanager
def cluster_workers(address: str) -> Iterator[Executor]:
    require_extra("distributed", "cluster")
    from distributed import Client

    try:
        client = Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RunError(f"cannot reach the Dask scheduler at {address}: {error}") from None
    with client:
        if not client.nthreads():
            log.info("the cluster has no workers yet; waiting for some")
        try:
            yield client.get_executor(pure=False)
        except CancelledError:
            lost = f"lost the Dask scheduler at {address}; the finished runs are saved"
            raise RunError(lost) from None


def _serve(parent: int) -> None:
    # These reach the whole process group; the parent answers for all.
    for ending in signal.SIGINT, signal.SIGHUP:
        signal.signal(ending, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
