"""Make a user's script ready to run: build it, or find the ns-3 that it was built with."""

import hashlib
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from pyagent.errors import InputError
from pyagent.scenario.model import Script
from pyagent.sim.ns3 import build
from pyagent.sim.ns3.run_folder import inputs_in
from pyagent.sim.ns3.script_files import SOURCE_ENDINGS, sources_in
from pyagent.sim.ns3.toolchain import MODULES, installation_of

# As in ns-3's default build, so that a script's own logs and assertions work.
_SCRIPT_FLAGS = ("-DNS3_LOG_ENABLE", "-DNS3_ASSERT_ENABLE", "-O1")


def prepared(path: Path, arguments: Sequence[str], cwd: Path | None) -> Script:
    path = path.absolute()
    if not path.exists():
        raise InputError(f"{path}: No such file or directory")
    if cwd and not cwd.is_dir():
        raise InputError(f"--cwd: {cwd} is not a folder")
    module: Path | None
    if path.is_dir() or path.suffix.lower() in SOURCE_ENDINGS:
        program, module = _compiled(path)
    else:
        program, module = path, _module_for(path)
    digest = hashlib.sha256(program.read_bytes())
    for file in inputs_in(cwd)[1] if cwd else ():
        found = file.stat()
        digest.update(
            repr((file.relative_to(cwd or ""), found.st_size, found.st_mtime_ns)).encode()
        )
    return Script(
        path, tuple(arguments), cwd and cwd.absolute(), program, module, digest.hexdigest()
    )


def _compiled(path: Path) -> tuple[Path, Path]:
    command, ns3 = build.compiler_command()
    command += _SCRIPT_FLAGS
    try:
        sources, headers = _sources_and_headers(path, command)
        module = build.module_library()
        # The module is linked too, for a script that uses PyagentHelper or the queue disc.
        command += [*map(str, sources), *build.link_flags([*ns3.all_libraries, module])]
        command.append("-Wl,--allow-shlib-undefined")  # the wheel's config-store lacks its GTK
        return build.cached(path.name, "script", command, [*sources, *headers], ns3), module
    except build.CompilerError as error:
        raise InputError(str(error)) from None


def _sources_and_headers(path: Path, command: Sequence[str]) -> tuple[list[Path], list[Path]]:
    """If the script includes NAME.h of its own, NAME.cc beside that is built with it."""
    sources = sources_in(path) if path.is_dir() else [path]
    headers: dict[Path, None] = {}
    for source in sources:  # it grows
        rule = build.run_compiler(path.name, [*command, "-MM", "-MT", "", str(source)])
        for word in re.findall(r"(?:\\[ #]|[^\s])+", rule.replace("\\\n", " "))[2:]:
            header = Path(re.sub(r"\\([ #])", r"\1", word).replace("$$", "$")).resolve()
            headers[header] = None
            if header.is_relative_to(build.MODULE.resolve()):
                continue
            known = {each.resolve() for each in sources}
            beside = (header.with_suffix(ending) for ending in SOURCE_ENDINGS)
            sources += [
                file
                for file in beside
                if file.exists() and file != header and file not in known and not _has_main(file)
            ]
    return sources, list(headers)


def _has_main(source: Path) -> bool:
    return bool(re.search(rb"\bint\s+main\s*\(", source.read_bytes()))


def _module_for(program: Path) -> Path | None:
    listed = subprocess.run(["ldd", program], capture_output=True, text=True, errors="replace")
    libraries = dict(
        re.findall(r"^\s*(libns3\S+) => (.+?)(?: \(0x\w+\))?$", listed.stdout, re.MULTILINE)
    )
    if missing := [name for name, place in libraries.items() if place == "not found"]:
        raise InputError(f"{program}: its library {missing[0]} is not found; set LD_LIBRARY_PATH")
    if any("-pyagent" in name for name in libraries):
        return None
    cores = [Path(place) for name, place in libraries.items() if "-core" in name]
    if not cores:
        raise InputError(
            f"{program}: it is not built against shared ns-3 libraries; give its source"
        )
    if not (ns3 := installation_of(cores[0])):
        raise InputError(
            f"{program}: its ns-3, in {cores[0].parent}, lacks its headers or one of these "
            f"modules: {', '.join(MODULES)}"
        )
    return build.module_library(ns3)
