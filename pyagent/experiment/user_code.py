"""A user's Python file, with the modules beside it that it imports, in a form that can travel."""

import ast
import hashlib
import importlib.abc
import importlib.util
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from pyagent.errors import InputError
from pyagent.files import read_bytes


class Source(NamedTuple):
    path: Path
    content: bytes
    is_package: bool = False


class UserCode(NamedTuple):
    main: Source
    neighbours: dict[str, Source]
    """By module name."""

    @classmethod
    def read(cls, path: Path) -> UserCode:
        main = Source(path, read_bytes(path))
        neighbours: dict[str, Source] = {}
        wanted = list(_imports(main, ""))
        while wanted:
            name = wanted.pop()
            if name not in neighbours and (source := _beside(path.parent, name)):
                neighbours[name] = source
                wanted += _imports(source, name if source.is_package else name.rpartition(".")[0])
        # A folder without any module that is imported is not a package, as `data/` is not.
        files = [name for name, source in neighbours.items() if source.path.suffix == ".py"]
        kept = (name for name in neighbours if any(f"{f}.".startswith(f"{name}.") for f in files))
        return cls(main, {name: neighbours[name] for name in sorted(kept)})

    def content(self) -> bytes:
        return b"".join(source.content for source in (self.main, *self.neighbours.values()))

    def module(self) -> ModuleType:
        _NEIGHBOURS.serve(self.neighbours)
        name = f"pyagent_user_{hashlib.sha256(self.content()).hexdigest()[:16]}"
        if name not in sys.modules:
            module = sys.modules[name] = ModuleType(name)
            try:
                _run(self.main, module)
            except Exception as error:
                del sys.modules[name]
                raise InputError(f"{self.main.path}: {type(error).__name__}: {error}") from error
        return sys.modules[name]


class _Neighbours(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Imports neighbours from the sources that were read, wherever this process runs."""

    def __init__(self) -> None:
        self._sources: dict[str, Source] = {}

    def serve(self, sources: dict[str, Source]) -> None:
        if any(self._sources.get(name, source) != source for name, source in sources.items()):
            # Another folder has a module of this name, or it has been edited. Any may import it.
            for name in self._sources:
                if getattr(sys.modules.get(name), "__loader__", None) is self:
                    del sys.modules[name]
        self._sources |= sources
        if sources and self not in sys.meta_path:
            sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if source := self._sources.get(name):
            return ModuleSpec(name, self, is_package=source.is_package)
        return None

    def exec_module(self, module: ModuleType) -> None:
        _run(self._sources[module.__name__], module)


_NEIGHBOURS = _Neighbours()


def _run(source: Source, module: ModuleType) -> None:
    module.__file__ = str(source.path)
    exec(compile(source.content, source.path, "exec"), module.__dict__)


def _beside(folder: Path, name: str) -> Source | None:
    top = name.partition(".")[0]
    if not name or top in sys.stdlib_module_names or top == "pyagent":
        return None
    path = folder.joinpath(*name.split("."))
    for file, is_package in (path / "__init__.py", True), (path.with_suffix(".py"), False):
        if file.is_file():
            return Source(file, read_bytes(file), is_package)
    return Source(path, b"", True) if path.is_dir() else None


def _imports(source: Source, package: str) -> Iterator[str]:
    """The names that may be modules, in `import` statements anywhere in it."""
    try:
        nodes = list(ast.walk(ast.parse(source.content, source.path)))
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{source.path}: {type(error).__name__}: {error}") from None
    for node in nodes:
        names = []
        if isinstance(node, ast.Import):
            names = [each.name for each in node.names]
        elif isinstance(node, ast.ImportFrom) and node.level <= package.count(".") + bool(package):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{base}.{each.name}" for each in node.names]
        for parts in (name.split(".") for name in names):
            yield from (".".join(parts[:end]) for end in range(1, len(parts) + 1))
