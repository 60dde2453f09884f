import importlib
import inspect
import pkgutil
from pathlib import Path

import pytest
from numba.extending import is_jitted

import pyagent
from pyagent.jit import SHARED_FILES


def is_ours(thing):
    return is_jitted(thing) or (inspect.ismodule(thing) and thing.__name__.startswith("pyagent"))


def home(thing):
    return Path(inspect.getfile(thing.py_func if is_jitted(thing) else thing))


@pytest.mark.slow
def test_a_kernel_that_another_file_calls_is_in_the_caches_key():
    """Otherwise numba would go on using the caller's old code after the callee had changed."""
    called = set()
    for found in pkgutil.walk_packages(pyagent.__path__, "pyagent."):
        names = vars(importlib.import_module(found.name))
        for caller in filter(is_jitted, names.values()):
            used = [names.get(name) for name in caller.py_func.__code__.co_names]
            called |= set(map(home, filter(is_ours, used))) - {home(caller)}
    assert called
    assert called <= set(SHARED_FILES)
