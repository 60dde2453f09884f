"""Where pyagent's own files are, and how it reads and writes the user's."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import platformdirs
from filelock import FileLock, Timeout

from pyagent.errors import InputError, RunError
from pyagent.limits import MAX_FILE_BYTES

PACKAGE = Path(__file__).parent
OWNER_MARK = ".owner"
"""In a folder of results, it names the command that may go on there."""


class WriteError(RunError):
    """A file cannot be written, so there is no point in making more results."""


class EmptyFile(InputError):
    """A series of matrices passes over such a file."""


def bundled(folder: str) -> Path:
    """A data folder: inside the package in a wheel, beside it in a checkout."""
    packaged = PACKAGE / folder
    return packaged if packaged.is_dir() else PACKAGE.parent / folder


def cache_folder() -> Path:
    """The per-user folder for the built simulator and compiled kernels."""
    return Path(os.environ.get("PYAGENT_CACHE") or platformdirs.user_cache_path("pyagent"))


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    start = content[:200].removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    if start.startswith((b"<!doctype html", b"<html")):
        raise InputError(f"{path}: this is an HTML page, perhaps from a failed download")
    if not content.strip():
        raise EmptyFile(f"{path}: the file is empty")
    return content


def read_text(path: Path) -> str:
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not UTF-8; save it as UTF-8") from None


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Replace `path` whole with what is written, or leave it as it was."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise WriteError(f"cannot write {path}: {error.strerror}") from None


@contextlib.contextmanager
def exclusive(out: Path, lock: Path) -> Iterator[None]:
    """Keep other commands from writing `out`. The lock goes with this process, however it ends."""
    try:
        lock.parent.mkdir(parents=True, exist_ok=True)
        held = FileLock(lock, timeout=0).acquire()
    except Timeout:
        raise InputError(f"{out}: another pyagent command is writing it") from None
    except OSError as error:
        raise InputError(f"{out}: cannot be written: {error.strerror}") from None
    with held:
        yield
