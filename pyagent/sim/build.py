"""Build the ns-3 program on first use, into the per-user cache."""

import hashlib
import logging
import os
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from pyagent.errors import RunError
from pyagent.files import bundled, cache_folder
from pyagent.sim.toolchain import find_toolchain

log = logging.getLogger(__name__)


def executable() -> Path:
    """The program in PYAGENT_PROGRAM, else one built for these sources and this ns-3."""
    if named := os.environ.get("PYAGENT_PROGRAM"):
        return Path(named).absolute()
    return build(sorted((bundled("ns3-scratch") / "pyagent").glob("*.cc")))


def build(sources: Sequence[Path]) -> Path:
    """Compile and link against ns-3, unless the cache has the result."""
    tools = find_toolchain()
    if not (tools.compiler and tools.ns3) or tools.missing_packages():
        raise RunError(tools.advice())
    libraries = tools.ns3.libraries
    command = [
        *tools.compiler,
        *("-std=c++20", "-O2", "-pthread", f"-I{tools.ns3.include}"),
        *shlex.split(os.environ.get("CXXFLAGS", "")),
        *("-x", "c++", "-", "-x", "none", "-Wl,--no-as-needed", *map(str, libraries), "-lzmq"),
        # An RPATH, unlike a RUNPATH, also serves the libraries that ns-3's own depend on.
        *("-Wl,--disable-new-dtags", f"-Wl,-rpath,{libraries[0].parent}"),
    ]
    digest = hashlib.sha256(repr(command).encode())
    for source in (*sources, *sorted(sources[0].parent.glob("*.h"))):
        digest.update(source.read_bytes())
    for library in libraries:
        digest.update(f"{library.stat().st_size} {int(library.stat().st_mtime)}".encode())
    program = cache_folder() / f"program-{digest.hexdigest()[:16]}"
    if _is_intact(program):
        return program
    try:
        program.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(program.with_suffix(".lock")):
            if not _is_intact(program):
                log.info("building the ns-3 program on ns-3 %s, once", tools.ns3.version)
                _compile(command, sources, program)
    except OSError as error:
        raise RunError(f"cannot build in {program.parent}: {error}; set PYAGENT_CACHE") from None
    return program


def _compile(command: list[str], sources: Sequence[Path], program: Path) -> None:
    # As one translation unit: most of the time goes to ns-3's headers.
    unit = "".join(f'#include "{source.name}"\n' for source in sources)
    partial = program.with_suffix(".partial")
    result = subprocess.run(
        [*command, "-iquote", str(sources[0].parent), "-o", str(partial)],
        input=unit,
        cwd=program.parent,
        capture_output=True,
        text=True,
    )
    if result.returncode:
        raise RunError(f"building the ns-3 program failed:\n{result.stderr[:6000]}")
    partial.replace(program)
    program.with_suffix(".sha256").write_bytes(_checksum(program))


def _is_intact(program: Path) -> bool:
    try:
        stated = program.with_suffix(".sha256").read_bytes()
        return stated == _checksum(program) and os.access(program, os.X_OK)
    except OSError:
        return False


def _checksum(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes()).hexdigest().encode()
