"""Each finished run in a file of its own, so that a stopped command can go on where it was."""

import hashlib
import json
import uuid
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from pyagent.experiment.job import Job
from pyagent.experiment.registry import Spec
from pyagent.experiment.results import Result
from pyagent.experiment.versions import code_digest, installed_versions, ns3_identity
from pyagent.files import write_atomically
from pyagent.formats import as_json
from pyagent.sim.ns3.export import fingerprint


class SavedRuns:
    """A run's file is named by all that its result depends on, so a stale one is never found."""

    def __init__(self, folder: Path, jobs: Sequence[Job]) -> None:
        self.folder = folder
        self._fingerprint = cache(fingerprint)
        uses_ns3 = any("ns3" in (job.options.backend, job.options.train_backend) for job in jobs)
        self._software = code_digest(), installed_versions(), uses_ns3 and ns3_identity()
        self._this_call = uuid.uuid4()
        self._jobs = jobs

    def file(self, job: Job, scheduler: Spec) -> Path:
        # A class that is passed from Python may have changed in any way since the last call.
        unknown = self._this_call if job.router.given or scheduler.given else None
        return self.folder / f"{_digest(self._asked(job, scheduler), self._software, unknown)}.json"

    def request(self) -> str:
        """The same for two commands that ask for the same runs, whatever the software."""
        return _digest([self._asked(job, each) for job in self._jobs for each in job.schedulers])

    def remove(self) -> None:
        """These jobs' runs, and the folder if it holds nothing else."""
        for job in self._jobs:
            for scheduler in job.schedulers:
                self.file(job, scheduler).unlink(missing_ok=True)
        if self.folder.is_dir() and not any(self.folder.iterdir()):
            self.folder.rmdir()

    def _asked(self, job: Job, scheduler: Spec) -> object:
        scenario = job.scenario
        options = vars(job.options) | {"out": None}
        policies = [(spec.label, spec.digest) for spec in (job.router, scheduler)]
        said = scenario.name, scenario.given_load, scenario.steady, scenario.assumed_briefly
        return said, self._fingerprint(scenario), policies, job.seed, options


def save(file: Path, result: Result) -> None:
    content = result._asdict()
    write_atomically(file, as_json(content | {"checksum": _checksum(content)}).encode())


def load(file: Path) -> Result | None:
    """None if the run was not saved, or its file is damaged."""
    try:
        content = json.loads(file.read_bytes())
        return Result(**content) if content.pop("checksum") == _checksum(content) else None
    except OSError, ValueError, LookupError, TypeError, AttributeError:
        return None


def _checksum(content: object) -> str:
    return _digest(as_json(content))


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
