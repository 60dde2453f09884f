"""Every policy on 9, 50 and 500 routers: how time and memory grow. Prints a Markdown table.

python -m benchmarks.scale [mock|ns3] [POLICY ...]

The usual 2,000 slots go through the command, and 20,000 through the Python API, each in a new
process. Learners get one round of training: only the run is timed.
"""

import json
import os
import subprocess
import sys

from pyagent.experiment.registry import ROUTERS, SCHEDULERS, Spec
from pyagent.sim.policy import Router, Scheduler

NETWORKS = ("ding9", "germany50", "gabriel/500/0")
API = (
    "import json, pyagent; print(json.dumps(dict(results=pyagent.compare(**json.loads(input())))))"
)


def measure(words: list[str], given: str = "") -> tuple[float, float] | None:
    """Millions of packet-hops a second, and the peak in MB. None if the policy refused."""
    pipes = subprocess.PIPE, subprocess.PIPE, subprocess.PIPE
    with subprocess.Popen([sys.executable, *words], -1, None, *pipes, text=True) as process:
        assert process.stdin and process.stdout and process.stderr
        print(given, file=process.stdin, flush=True)
        output, errors = process.stdout.read(), process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) == 2:
        return None
    if status:
        raise RuntimeError(errors)
    (row,) = json.loads(output)["results"]
    return row["packet_hops"] / row["run_seconds"] / 1e6, usage.ru_maxrss / 1024


def cell(network: str, policy: str, backend: str) -> str:
    routes = policy in ROUTERS
    router, scheduler = (policy, "fifo") if routes else ("ospf", policy)
    learns = Spec.parse(policy, Router if routes else Scheduler).needs_training()
    words = f"-m pyagent compare {network} --routers {router} --schedulers {scheduler} --seeds 1"
    usual = measure(
        [*words.split(), "--json", "--backend", backend] + ["--set", "rounds=1"] * learns
    )
    if usual is None:
        return "refused"
    arguments = {
        "scenario": network,
        "routers": router,
        "schedulers": scheduler,
        "backend": backend,
    }
    more = {"seeds": 1, "slots": 20_000, "settings": {"rounds": 1} if learns else {}}
    longer = measure(["-c", API], json.dumps(arguments | more)) or usual
    return f"{usual[0]:.2g}, {longer[0]:.2g} ({usual[1]:.0f}, {longer[1]:.0f})"


if __name__ == "__main__":
    backend, *policies = sys.argv[1:] or ["mock"]
    print("| policy |", " | ".join(NETWORKS), "|\n" + "| --- " * 4 + "|")
    for policy in policies or [*ROUTERS, *list(SCHEDULERS)[1:]]:
        print(
            f"| {policy} |",
            " | ".join(cell(each, policy, backend) for each in NETWORKS),
            "|",
            flush=True,
        )
