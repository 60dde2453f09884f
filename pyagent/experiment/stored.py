"""Results as a JSON file with a format version."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pyagent.errors import InputError
from pyagent.experiment.job import Job
from pyagent.experiment.results import Result
from pyagent.experiment.versions import installed_versions, ns3_version
from pyagent.files import write_atomically
from pyagent.formats import as_json

FORMAT = 1


def provenance(jobs: Sequence[Job]) -> dict[str, Any]:
    options = jobs[0].options
    ns3 = {"ns-3": ns3_version()} if options.backend == "ns3" else {}
    return {
        "seeds": sorted({job.seed for job in jobs}),
        "backend": options.backend,
        "train_backend": options.train_backend,
        "recipe": options.recipe,
        "settings": dict(options.settings),
        "versions": installed_versions() | ns3,
    }


def save_results(path: Path, results: Sequence[Result], run: Mapping[str, Any]) -> None:
    content = {
        "format": FORMAT,
        "run": run,
        "results": [result.row for result in results],
        "details": [result.detail for result in results],
    }
    write_atomically(path, as_json(content).encode())


def load_results(path: Path) -> tuple[list[Result], dict[str, Any]]:
    """With how they were run."""
    try:
        content = json.loads(path.read_bytes())
        if (version := content["format"]) <= FORMAT:
            pairs = zip(content["results"], content["details"], strict=True)
            return [Result(*pair) for pair in pairs], dict(content["run"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: cut off, or not a pyagent results file ({error})") from None
    raise InputError(f"{path}: format {version} is newer than {FORMAT}; upgrade pyagent")
