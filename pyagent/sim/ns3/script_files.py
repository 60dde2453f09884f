"""Tell a user's ns-3 script from a scenario. This imports little, so that `show` stays quick."""

import os
from pathlib import Path

SOURCE_ENDINGS = (".cc", ".cpp", ".cxx")


def is_script(path: Path) -> bool:
    """A C++ file, a folder that holds some, or a built program."""
    if path.is_dir():
        return bool(sources_in(path))
    if path.suffix.lower() in SOURCE_ENDINGS:
        return True
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def sources_in(folder: Path) -> list[Path]:
    files = (path for path in folder.iterdir() if not path.name.startswith("."))
    return sorted(path for path in files if path.suffix.lower() in SOURCE_ENDINGS)
