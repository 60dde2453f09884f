"""Compile kernels with numba, cached per user."""

import hashlib
import pickle
import zlib
from collections.abc import Callable
from functools import cache
from typing import Any, cast

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.serialize import dumps
from numba.extending import is_jitted

from pyagent import wire
from pyagent.files import PACKAGE, cache_folder

SHARED_FILES = (
    *(
        PACKAGE / name
        for name in (
            "jit.py",
            "simd.py",
            "policy/records.py",
            "policy/ports.py",
            "policy/cost_tables.py",
            "shelf.py",
            "sim/state.py",
            "sim/kernel.py",
            "sim/queues.py",
            "sim/series.py",
            "sim/class_queues.py",
            "policy/schedulers.py",
            "policy/class_costs.py",
            "baselines/class_history.py",
            "agents/graph_rl/class_prices.py",
            "learning/forward.py",
            "baselines/shortest.py",
            "baselines/link_costs.py",
            "baselines/onward.py",
            "agents/ding/port_state.py",
            "agents/ding/shared_network.py",
            "agents/graph_rl/history.py",
            "agents/graph_rl/prices.py",
            "envs/features.py",
        )
    ),
    wire.HEADER,
)
"""Those whose kernels or constants are compiled into other files' kernels."""


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that allocates nothing, and so needs no reference counting."""
    return _compile(function)


def inline[F: Callable[..., Any]](function: F) -> F:
    """A kernel that other kernels call in their inner loops."""
    return _compile(function, forceinline=True)


def vectorised[F: Callable[..., Any]](function: F) -> F:
    """A kernel whose floating-point sums may be reordered, so that they use SIMD."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz", "nnan"}, forceinline=True)


class _CheckedCache(FunctionCache):  # type: ignore[misc]
    """numba's cache, but a damaged file is compiled again, where numba would fail or crash."""

    class _Compressed(CompileResultCacheImpl):  # type: ignore[misc]
        # zlib's format has a checksum.
        def reduce(self, compiled: Any) -> bytes:
            return zlib.compress(dumps(super().reduce(compiled)), 1)

        def rebuild(self, context: Any, stored: bytes) -> Any:
            return super().rebuild(context, pickle.loads(zlib.decompress(stored)))

    _impl_class = _Compressed

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # damaged bytes can raise nearly anything as they are read
            self.flush()
            return None


def _compile[F: Callable[..., Any]](function: F, **options: Any) -> F:
    # numba reads this setting as it wraps the function; the user's own functions keep theirs.
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _kernel_cache()
    try:
        compiled = numba.njit(_nrt=False, error_model="numpy", **options)(function)
        if is_jitted(compiled):
            compiled._cache = _CheckedCache(function)
        return cast(F, compiled)
    finally:
        numba.config.CACHE_DIR = users_folder


@cache
def _kernel_cache() -> str:
    """numba notices a change only in a kernel's own file, so key the folder by the shared ones."""
    sources = b"".join(file.read_bytes() for file in SHARED_FILES)
    return str(cache_folder() / f"kernels-{hashlib.sha256(sources).hexdigest()[:16]}")
