"""Copy the module into an ns-3 source tree."""

from pathlib import Path

from pyagent.errors import InputError
from pyagent.files import write_atomically
from pyagent.sim.ns3.build import MODULE


def install_module(tree: Path, overwrite: bool) -> Path:
    """Returns the module's folder there. Files that are already right keep their dates."""
    if not ((tree / "src/core").is_dir() and (tree / "CMakeLists.txt").is_file()):
        raise InputError(f"{tree}: not the top of an ns-3 source tree that builds with CMake")
    home = tree / "contrib/pyagent"
    files = [path for path in MODULE.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    wanted = {home / path.relative_to(MODULE): path.read_bytes() for path in files}
    changed = [path for path, text in wanted.items() if path.exists() and path.read_bytes() != text]
    if changed and not overwrite:
        raise InputError(
            f"{changed[0]} differs from this version's; to replace it, add --overwrite"
        )
    for path, text in wanted.items():
        if path in changed or not path.exists():
            write_atomically(path, text)
    return home
