"""Find ns-3 and what else the program is built with."""

import os
import re
import shlex
import shutil
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from pyagent.errors import RunError

MODULES = (
    "core",
    "network",
    "internet",
    "point-to-point",
    "traffic-control",
    "flow-monitor",
    "csma",
    "bridge",
)
_SYSTEM_PREFIXES = (Path("/usr/local"), Path("/usr"))


@dataclass(frozen=True)
class Ns3Installation:
    include: Path
    libraries: tuple[Path, ...]
    """One for each of MODULES."""

    @property
    def version(self) -> str:
        return version_in(self.libraries[0].resolve().name)

    @property
    def all_libraries(self) -> list[Path]:
        """Of every module but the visualizer, which needs Python's own."""
        core = self.libraries[0]
        found = core.parent.glob(core.name.replace("-core", "-*"))
        return sorted(
            path for path in found if not re.search("-(visualizer|test|pyagent)", path.name)
        )

    @property
    def standard(self) -> str:
        """Of C++, as this version's own build has it. Its headers fail under another."""
        return "c++17" if self.version < "3.41" else "c++20" if self.version < "3.46" else "c++23"


def version_in(text: str) -> str:
    """From the core library's name: libns3.44-core.so, or Debian's libns3-core.so.37."""
    found = re.search(r"libns3\.(\d+)[.\d]*-core|libns3-core\.so\.(\d+)", text)
    return f"3.{found[1] or found[2]}" if found else "unknown"


@dataclass(frozen=True)
class Toolchain:
    """None, or false, for what was not found."""

    compiler: list[str] | None
    ns3: Ns3Installation | None
    zmq: bool
    protozero: bool

    def missing_packages(self) -> list[str]:
        """By their names on Debian and Ubuntu."""
        found = {
            "g++": self.compiler,
            "libns3-dev": self.ns3,
            "libzmq3-dev": self.zmq,
            "libprotozero-dev": self.protozero,
        }
        return [package for package, present in found.items() if not present]

    def advice(self) -> str:
        packages = " ".join(self.missing_packages())
        return (
            f"the ns-3 program cannot be built without {packages}. On Debian or Ubuntu, run\n"
            f"    sudo apt-get install {packages}\n"
            "Without ns-3, add --backend mock, or use Docker (make docker-demo)."
        )


def find_toolchain(ns3: Ns3Installation | None = None) -> Toolchain:
    compiler = shlex.split(os.environ.get("CXX") or "g++")
    return Toolchain(
        compiler=compiler if shutil.which(compiler[0]) else None,
        ns3=ns3 or _find_ns3(),
        zmq=_has_header("zmq.h"),
        protozero=_has_header("protozero/pbf_reader.hpp"),
    )


def _find_ns3() -> Ns3Installation | None:
    """The prefix in PYAGENT_NS3, else the system's ns-3."""
    if named := os.environ.get("PYAGENT_NS3"):
        if found := _installation(Path(named).absolute()):
            return found
        raise RunError(
            f"PYAGENT_NS3 is {named!r}, but no ns-3 is there: expected include/ns3 and "
            f"shared libraries for {', '.join(MODULES)}"
        )
    return next(filter(None, map(_installation, _SYSTEM_PREFIXES)), None)


def _installation(prefix: Path) -> Ns3Installation | None:
    if not (prefix / "include/ns3/simulator.h").exists():
        return None
    for folder in ("lib", "lib64", f"lib/{sysconfig.get_config_var('MULTIARCH')}"):
        # A source build's names also carry the version and the profile: libns3.44-core-default.so
        for core in sorted((prefix / folder).glob("libns3*-core*.so"), reverse=True):
            if found := installation_of(core):
                return found
    return None


def installation_of(core: Path) -> Ns3Installation | None:
    """The one that this core library belongs to, if it has its headers and all of MODULES."""
    # Debian's libns3-core.so.37 is what programs load; libns3-core.so is what they are linked with.
    core = core.with_name(core.name.partition(".so")[0] + ".so")
    libraries = tuple(core.with_name(core.name.replace("-core", f"-{name}")) for name in MODULES)
    headers = (folder / "include" for folder in core.parent.resolve().parents)
    include = next((folder for folder in headers if (folder / "ns3/simulator.h").exists()), None)
    if not (include and all(library.exists() for library in libraries)):
        return None
    return Ns3Installation(include, tuple(core.parent.resolve() / each.name for each in libraries))


def _has_header(name: str) -> bool:
    folders = [prefix / "include" for prefix in _SYSTEM_PREFIXES]
    folders += map(Path, filter(None, os.environ.get("CPATH", "").split(os.pathsep)))
    return any((folder / name).exists() for folder in folders)
