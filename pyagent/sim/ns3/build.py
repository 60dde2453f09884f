"""Build C++ against ns-3 on first use, into the per-user cache."""

import hashlib
import logging
import os
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from pyagent.errors import RunError
from pyagent.files import bundled, cache_folder, write_atomically
from pyagent.sim.ns3.toolchain import Ns3Installation, find_toolchain

log = logging.getLogger(__name__)

MODULE = bundled("ns3-module") / "pyagent"
LONGEST_MESSAGE = 6000


class CompilerError(RunError):
    """The message holds the compiler's own."""


def executable() -> Path:
    """The scenario runner in PYAGENT_PROGRAM, else one built for these sources and this ns-3."""
    if named := os.environ.get("PYAGENT_PROGRAM"):
        return Path(named).absolute()
    runner = sorted((bundled("ns3-scratch") / "pyagent").glob("*.cc"))
    return _build_as_one("the ns-3 program", "program", [*_module_files("cc"), *runner])


def module_library(ns3: Ns3Installation | None = None) -> Path:
    """The module alone, to be loaded into a script."""
    return _build_as_one(
        "the ns-3 module", "module", _module_files("cc"), ns3, ("-shared", "-fPIC")
    )


def build(sources: Sequence[Path]) -> Path:
    """A program of our own that needs only ns-3."""
    return _build_as_one(sources[0].name, "program", sources)


def compiler_command(ns3: Ns3Installation | None = None) -> tuple[list[str], Ns3Installation]:
    """The compiler with the headers of the module and of ns-3; and which ns-3 that is."""
    tools = find_toolchain(ns3)
    if not (tools.compiler and tools.ns3) or tools.missing_packages():
        raise RunError(tools.advice())
    # As a system folder, its headers are left out of warnings and of lists of dependencies.
    headers = (
        [] if tools.ns3.include == Path("/usr/include") else ["-isystem", str(tools.ns3.include)]
    )
    flags = [f"-std={tools.ns3.standard}", "-O2", "-pthread", f"-I{_module_headers()}", *headers]
    return [*tools.compiler, *flags, *shlex.split(os.environ.get("CXXFLAGS", ""))], tools.ns3


def link_flags(libraries: Sequence[Path]) -> list[str]:
    # An RPATH, unlike a RUNPATH, also serves the libraries that ns-3's own depend on.
    paths = ["-Wl,--disable-new-dtags", "-Xlinker", f"-rpath={libraries[0].parent}"]
    return ["-Wl,--no-as-needed", *map(str, libraries), *paths]


def cached(
    what: str,
    prefix: str,
    command: Sequence[str],
    inputs: Sequence[Path],
    ns3: Ns3Installation,
    unit: str = "",
) -> Path:
    """The output of a compiler's command, which is run only if the cache lacks a whole one.

    `inputs` are the files that it reads, and `unit` its standard input.
    """
    digest = hashlib.sha256(repr(command).encode())
    for file in inputs:
        digest.update(hashlib.sha256(file.read_bytes()).digest())
    for library in ns3.libraries:
        digest.update(f"{library.stat().st_size} {int(library.stat().st_mtime)}".encode())
    output = cache_folder() / f"{prefix}-{digest.hexdigest()[:16]}"
    if _is_intact(output):
        return output
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(output.with_suffix(".lock")):
            if not _is_intact(output):
                log.info("building %s on ns-3 %s, once", what, ns3.version)
                partial = output.with_suffix(".partial")
                run_compiler(what, [*command, "-o", str(partial)], unit)
                partial.replace(output)
                output.with_suffix(".sha256").write_bytes(_checksum(output))
    except OSError as error:
        raise RunError(f"cannot build in {output.parent}: {error}; set PYAGENT_CACHE") from None
    return output


def run_compiler(what: str, command: Sequence[str], unit: str = "") -> str:
    result = subprocess.run(command, input=unit, capture_output=True, text=True, errors="replace")
    if result.returncode:
        raise CompilerError(f"building {what} failed:\n{result.stderr[:LONGEST_MESSAGE]}")
    return result.stdout


def _build_as_one(
    what: str,
    prefix: str,
    sources: Sequence[Path],
    ns3: Ns3Installation | None = None,
    flags: Sequence[str] = (),
) -> Path:
    """As one translation unit: most of the time goes to ns-3's headers."""
    command, ns3 = compiler_command(ns3)
    folders = sorted({source.parent for source in sources})
    command += [*flags, *(f"-iquote{folder}" for folder in folders), "-x", "c++", "-", "-x", "none"]
    command += [*link_flags(ns3.libraries), "-lzmq"]
    # Each file may define a log component, under the one name that ns-3's macros use.
    unit = "".join(
        f'#undef g_log\n#define g_log g_log{number}\n#include "{source.name}"\n'
        for number, source in enumerate(sources)
    )
    headers = [header for folder in folders for header in sorted(folder.glob("*.h"))]
    return cached(what, prefix, command, [*sources, *headers], ns3, unit)


def _module_files(ending: str) -> list[Path]:
    return sorted([*MODULE.glob(f"model/*.{ending}"), *MODULE.glob(f"helper/*.{ending}")])


def _module_headers() -> Path:
    """A folder in which "ns3/NAME.h" leads to the module's header, as it does in a source tree."""
    folder = cache_folder() / f"include-{hashlib.sha256(bytes(MODULE)).hexdigest()[:16]}"
    for header in _module_files("h"):
        stub, text = folder / "ns3" / header.name, b'#include "%b"\n' % bytes(header)
        if not stub.exists() or stub.read_bytes() != text:
            write_atomically(stub, text)
    return folder


def _is_intact(program: Path) -> bool:
    try:
        stated = program.with_suffix(".sha256").read_bytes()
        return stated == _checksum(program) and os.access(program, os.X_OK)
    except OSError:
        return False


def _checksum(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes()).hexdigest().encode()
