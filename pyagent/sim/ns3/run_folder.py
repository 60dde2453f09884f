"""The folder that one run of a script works in, so that it overwrites none of the user's files."""

import os
import shutil
import tempfile
from pathlib import Path

from pyagent import limits
from pyagent.files import OWNER_MARK

STDOUT, STDERR = "stdout.txt", "stderr.txt"


class RunFolder:
    """It starts as a copy of `cwd`, and ends with only what the script wrote.

    Links would not do: a script that writes to a linked file changes the original.
    """

    def __init__(self, kept_as: Path | None, cwd: Path | None) -> None:
        self._temporary = None if kept_as else tempfile.TemporaryDirectory(prefix="pyagent-")
        self.path = kept_as or Path(self._temporary.name if self._temporary else "")
        if kept_as and kept_as.exists():
            shutil.rmtree(kept_as)  # that of a run that did not finish
        self.path.mkdir(parents=True, exist_ok=True)
        self._folders: list[Path] = []
        self._copies: dict[Path, tuple[int, int]] = {}
        if cwd:
            self._copy(cwd)

    def close(self) -> None:
        if self._temporary:
            self._temporary.cleanup()
            return
        for copy, stamp in self._copies.items():
            if copy.exists() and _stamp(copy) == stamp:
                copy.unlink()
        for folder in reversed(self._folders):
            if folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()

    def _copy(self, cwd: Path) -> None:
        folders, files = inputs_in(cwd)
        self._folders = [self.path / folder.relative_to(cwd) for folder in folders]
        for folder in self._folders:
            folder.mkdir()
        for file in files:
            copy = Path(shutil.copy2(file, self.path / file.relative_to(cwd)))
            self._copies[copy] = _stamp(copy)


def inputs_in(cwd: Path) -> tuple[list[Path], list[Path]]:
    """The folders and files that a script may read: all but hidden folders, builds and results."""
    folders: list[Path] = []
    files: list[Path] = []
    size = 0
    for parent, below, names in os.walk(cwd, followlinks=True):
        here = Path(parent)
        below[:] = sorted(name for name in below if _is_input(here / name))
        folders += [here / name for name in below]
        found = [here / name for name in sorted(names) if (here / name).is_file()]
        files += found
        size += sum(file.stat().st_size for file in found)
        limits.check(f"--cwd {cwd}: files", len(files) + len(folders), limits.MAX_CWD_FILES)
        limits.check(f"--cwd {cwd}: bytes", size, limits.MAX_CWD_BYTES)
    return folders, files


def _is_input(folder: Path) -> bool:
    is_build = folder.name in ("build", "cmake-cache") and folder.with_name("ns3").is_file()
    # The runs of earlier commands, and of this one.
    is_output = (folder / OWNER_MARK).exists() or any(folder.glob(f"*-seed*/{STDOUT}"))
    is_output |= all((folder / name).exists() for name in ("results.json", "scenarios.json"))
    is_loop = folder.parent.resolve().is_relative_to(folder.resolve())
    return not (folder.name.startswith(".") or is_build or is_output or is_loop)


def _stamp(file: Path) -> tuple[int, int]:
    found = file.stat()
    return found.st_size, found.st_mtime_ns
