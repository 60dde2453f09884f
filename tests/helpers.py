import contextlib
import csv
import json
import signal
import struct
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil

from pyagent.baselines.ospf import Ospf
from pyagent.experiment.registry import Spec
from pyagent.experiment.sources import as_scenario
from pyagent.policy import Router, Scheduler
from pyagent.policy.records import OSPF
from pyagent.sim.backends import open_simulator
from pyagent.sim.hindsight import HindsightScheduler
from pyagent.sim.loop import run_episodes
from pyagent.sim.trace import Trace

ROOT = Path(__file__).parent.parent
COMMAND = str(Path(sys.executable).with_name("pyagent"))


def scenario(links, arrivals=(), flows=(), failures=None, run=None, traffic=None, **network):
    """A link is "AB" or ("AB", its keys); an arrival (slot, "AB", size); a flow ("AB", mean)."""
    links = [(link, {}) if isinstance(link, str) else link for link in links]
    listed = {
        "arrivals": [
            {"slot": slot, "from": a, "to": b, "size": size} for slot, (a, b), size in arrivals
        ],
        "flows": [{"from": a, "to": b, "mean": mean} for (a, b), mean in flows],
    }
    return {
        "network": {"buffer": 100, "capacity": 1, "delay": 1}
        | network
        | {"links": [{"between": list(ends)} | keys for ends, keys in links]},
        "traffic": listed | (traffic or {}),
        "failures": failures or {},
        "run": run or {},
    }


class AskedOspf(Ospf):
    """OSPF, asked in every slot, so that a trace sees each hop."""

    def route(self, observation):
        return np.full(len(observation.tasks), OSPF)


def play(written, backend="mock", router=AskedOspf, scheduler="fifo", seed=1, options=()):
    """One episode's journeys by task number, and its metrics."""
    resolved, trace = as_scenario(written), Trace()
    routing = Spec.parse(router, Router).make(resolved)
    scheduling = Spec.parse(scheduler, Scheduler).make(resolved)
    with open_simulator(resolved, backend, options) as simulator:
        if isinstance(scheduling, HindsightScheduler):
            scheduling.foresee(simulator, routing, [seed])
        metrics = run_episodes(simulator, routing, scheduling, [seed], watch=trace)
    return trace.episodes[0], metrics


def ends(journeys):
    return [(journeys[number].fate, journeys[number].end) for number in sorted(journeys)]


def without_times(rows):
    return [{k: v for k, v in row.items() if not k.endswith("seconds")} for row in rows]


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def pyagent_command(*words, **options):
    return subprocess.run(
        [COMMAND, *map(str, words)], capture_output=True, text=True, timeout=600, **options
    )


def pyagent_json(*words, **options):
    done = pyagent_command(*words, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def heed_signals():
    """A shell starts its background jobs with Ctrl-C ignored, and nohup with hang-ups ignored."""
    for ending in signal.SIGINT, signal.SIGHUP:
        signal.signal(ending, signal.SIG_DFL)


@contextlib.contextmanager
def running(*words, **options):
    process = psutil.Popen(
        [COMMAND, *map(str, words)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=heed_signals,
        **options,
    )
    try:
        yield process
    finally:
        if process.poll() is None:
            process.kill()
        process.communicate()


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found


def captured(path):
    """(seconds, source address, UDP payload) for each frame of a PPP capture."""
    content, at, frames = path.read_bytes(), 24, []
    while at < len(content):
        seconds, micros, length, _ = struct.unpack_from("<4I", content, at)
        frame = content[at + 16 : at + 16 + length]
        frames.append((seconds + micros / 1e6, ".".join(map(str, frame[14:18])), frame[30:]))
        at += 16 + length
    return frames


def true_mbps(resolved, packets):
    network = resolved.network
    return packets * 8e-6 * network.packet_bytes / network.slot_seconds / network.scale


def speeds_mbps(resolved):
    """Of each link, as it is listed."""
    return true_mbps(resolved, resolved.network.rate[::2]).tolist()


def delays_ms(resolved):
    return (resolved.network.propagation[::2] * resolved.network.slot_seconds * 1e3).tolist()


def demands_mbps(resolved):
    return true_mbps(resolved, resolved.traffic.demand(resolved.network.routers)).round(6).tolist()


def said(resolved):
    return "\n".join(resolved.assumed)


def with_classes_if_needed(written, policy):
    needs = ("deadline-aware", "priority", "priority-lstf", "drr", "wfq", "edf", "lstf")
    classes = {"classes": [{"name": "all", "slack": 50}]} if policy in needs else {}
    return written | {"traffic": written["traffic"] | classes}
