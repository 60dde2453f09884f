"""The versions that results depend on."""

import platform
from importlib import metadata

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
