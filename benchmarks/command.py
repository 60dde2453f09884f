"""Run the installed command, and keep what it gave, so that a stopped study goes on.

A kept file is named by the request and by the code, so a stale one is never found.
"""

import hashlib
import json
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tomlkit

from pyagent.experiment.versions import code_digest, installed_versions, ns3_identity
from pyagent.files import bundled, write_atomically
from pyagent.report.summary import Row
from pyagent.scenario.schema import read_toml

ROOT = Path(__file__).resolve().parent.parent
KEPT = ROOT / "results/studies"
PYAGENT = Path(sys.executable).with_name("pyagent")


def kept_path(request: object, ending: str = "") -> Path:
    key = repr((request, code_digest(), installed_versions(), ns3_identity()))
    return KEPT / f"{hashlib.sha256(key.encode()).hexdigest()[:20]}{ending}"


def printed(*words: object) -> str:
    """Any program's output."""
    command = [*map(str, words)]
    named_files = [path.read_bytes() for word in command if (path := ROOT / word[:200]).is_file()]
    file = kept_path((command, named_files), ".txt")
    if not file.exists():
        done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True)
        write_atomically(file, done.stdout)
    return file.read_text(encoding="utf-8")


def compare(
    scenario: str, routers: Sequence[str], schedulers: Sequence[str] = (), /, **options: object
) -> list[Row]:
    policies = {"routers": ",".join(routers), "schedulers": ",".join(schedulers) or None}
    text = printed(PYAGENT, "compare", scenario, "--json", *_words(policies | options))
    return list(json.loads(text)["results"])


def train(scenario: str, **options: object) -> Path:
    """The checkpoint."""
    file = kept_path((scenario, options), ".safetensors")
    printed(PYAGENT, "train", scenario, *_words(options), f"--out={file}", "--overwrite")
    return file


def with_out(*words: object) -> tuple[str, Path]:
    """What a command printed, and the folder that it filled."""
    folder = kept_path(words)
    return printed(PYAGENT, *words, f"--out={folder}", "--overwrite"), folder


def as_file(written: Mapping[str, Any]) -> str:
    """The name of a scenario file or a sweep file with these keys."""
    file = kept_path(written, ".toml")
    write_atomically(file, tomlkit.dumps(written).encode())
    return str(file)


def changed(name: str, **tables: Mapping[str, Any]) -> str:
    """A bundled scenario with some of its keys replaced."""
    written = read_toml(bundled("topologies") / f"{name}.toml")
    return as_file(written | {key: {**written.get(key, {}), **new} for key, new in tables.items()})


def _words(options: Mapping[str, object]) -> list[str]:
    return [
        f"--{key.replace('_', '-')}" + ("" if value is True else f"={value}")
        for key, value in options.items()
        if value is not None
    ]
