"""The two ways in which pyagent fails. The command exits with 2 and 1 for them."""

import difflib
import importlib.util
from collections.abc import Iterable


class InputError(ValueError):
    """A scenario, file or option is wrong. The message names the place and the cause."""


class RunError(RuntimeError):
    """A build, a simulator or a policy failed."""


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """The message for a name that is not among the known ones."""
    names = list(known)
    close = difflib.get_close_matches(name, names, n=1)
    if close and len(names) > 16:
        return f"unknown {kind} {name!r}; did you mean {close[0]!r}?"
    return f"unknown {kind} {name!r}; known: {', '.join(names[:16])}" + (
        ", ..." if len(names) > 16 else ""
    )


def require_extra(module: str, extra: str) -> None:
    if importlib.util.find_spec(module) is None:
        raise InputError(f"this needs the {extra!r} extra: pip install {module}")
