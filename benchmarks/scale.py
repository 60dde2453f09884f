"""Every policy on 9, 50 and 500 routers: how time and memory grow. Prints a Markdown table.

python -m benchmarks.scale mock|ns3 [POLICY ...]

2,000 slots go through the command, and 20,000 through the Python API, each in a new
process. Learners get one round of training, which counts for memory but not for time. Where the
first run is slow, the second is made only if the policy is named.
"""

import contextlib
import json
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

import psutil

from benchmarks.markdown import table
from pyagent.baselines.class_rules import ClassRule
from pyagent.experiment.registry import ROUTERS, SCHEDULERS, Spec
from pyagent.policy import Router, Scheduler

NETWORKS = ("ding9", "germany50", "gabriel/500/0")
SLOW_SECONDS = 15
API = "import json, pyagent; print(json.dumps(dict(results=pyagent.compare(**{!r}))))"


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the agent's and the simulator's resident sizes together."""


def measure(*words: str) -> Usage | None:
    """None if the policy refused."""
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen([sys.executable, *words], stdout=output, stderr=subprocess.PIPE)
        peak = 0
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                family = process, *process.children()
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.1)
        if process.returncode == 2:
            return None
        if process.returncode:
            raise RuntimeError(process.communicate()[1])
        output.seek(0)
        (row,) = json.load(output)["results"]
    return Usage(row["run_seconds"], peak / 1e6)


def cell(network: str, policy: str, backend: str, patient: bool) -> str:
    routes = policy in ROUTERS
    router, scheduler = (policy, "fifo") if routes else ("ospf", policy)
    if policy == "deadline-aware" or issubclass(Spec.parse(scheduler, Scheduler).kind(), ClassRule):
        return "needs classes"
    learns = Spec.parse(policy, Router if routes else Scheduler).needs_training()
    common = {"routers": router, "schedulers": scheduler, "backend": backend, "seeds": 1}
    common |= {"warmup": 0, "slots": 2000}
    words = [f"--{key}={value}" for key, value in common.items()] + ["--set=rounds=1"] * learns
    runs = [measure("-m", "pyagent", "compare", network, "--json", *words)]
    if runs[0] is None:
        return "refused"
    if patient or runs[0].seconds < SLOW_SECONDS:
        more = {"scenario": network, "slots": 20_000, "settings": {"rounds": 1} if learns else {}}
        runs.append(measure("-c", API.format(common | more)))
    seconds = ", ".join(f"{run.seconds:.1f}" for run in runs if run)
    return f"{seconds} ({', '.join(f'{run.megabytes:.0f}' for run in runs if run)})"


if __name__ == "__main__":
    backend, *named = sys.argv[1:]
    lines = (
        [policy, *(cell(network, policy, backend, bool(named)) for network in NETWORKS)]
        for policy in named or [*ROUTERS, *list(SCHEDULERS)[1:]]
    )
    print(table(["seconds (MB)", *NETWORKS], lines))
