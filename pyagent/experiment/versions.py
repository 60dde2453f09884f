"""The versions that results depend on."""

import hashlib
import os
import platform
from functools import cache
from importlib import metadata
from pathlib import Path

from pyagent.files import PACKAGE, bundled
from pyagent.sim.ns3.toolchain import find_toolchain, version_in

_PACKAGES = ("ns3-pyagent", "numpy", "scipy", "numba", "torch", "topohub", "ortools", "distributed")


def installed_versions() -> dict[str, str | None]:
    """None for an extra that is not installed."""
    versions: dict[str, str | None] = {"python": platform.python_version()}
    for package in _PACKAGES:
        try:
            versions[package] = metadata.version(package)
        except metadata.PackageNotFoundError:
            versions[package] = None
    return versions


@cache
def code_digest() -> str:
    """Of pyagent's own sources and weights, which can change without its version number."""
    files = [*sorted(PACKAGE.rglob("*.py")), *sorted(PACKAGE.rglob("*.safetensors"))]
    for folder in "ns3-module", "ns3-scratch":
        files += sorted(path for path in bundled(folder).rglob("*") if path.suffix in (".cc", ".h"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def ns3_version() -> str:
    """Such as "3.44", read from the name of the library that the program is linked with."""
    if program := os.environ.get("PYAGENT_PROGRAM"):
        return version_in(Path(program).read_bytes().decode("latin-1"))
    found = find_toolchain().ns3
    return found.version if found else "not on this machine"


def ns3_identity() -> str:
    """Changes with the simulator, as far as `code_digest` does not."""
    program = os.environ.get("PYAGENT_PROGRAM")
    return hashlib.sha256(Path(program).read_bytes()).hexdigest() if program else ns3_version()
