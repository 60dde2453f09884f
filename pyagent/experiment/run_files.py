"""The files that a run writes as it goes: captures, a script's own, and its trace."""

import contextlib
import hashlib
import io
import re
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from pyagent.experiment.results import RUN_KEYS, Row
from pyagent.files import replacing
from pyagent.scenario.model import Scenario
from pyagent.scenario.network import Network
from pyagent.sim.ns3.run_folder import STDOUT
from pyagent.sim.task_log import TaskLog

TRACES = ".traces"
"""Each run's trace waits here until the command has joined them."""
_CAPTURES = ("*-to-*.pcap", "router-*.pcap", "flows.xml")
LONGEST_NAME = 25  # characters of up to four bytes, twice in a file's name


def run_folder(out: Path | None, kind: str, scenario_label: str, run: Row) -> Path | None:
    if not out:
        return None
    name = "-".join(filter(None, [scenario_label, run["router"], run["scheduler"]]))
    label = "".join(c if c.isalnum() else "-" for c in name)[-150:]
    if re.search(r"[ (]", run["router"] + run["scheduler"]):  # it may differ only in its signs
        label += f"-{_digest(name)[:6]}"
    load = f"-load{run['load']:g}" if run["load"] else ""
    return out.absolute() / kind / f"{label}{load}-seed{run['seed']}"


@contextlib.contextmanager
def capturing(
    folder: Path | None, network: Network, pcap: bool, flow_monitor: bool
) -> Iterator[list[str]]:
    """The scenario runner's options. Afterwards, each capture is named by its port's two ends."""
    if not folder or not (pcap or flow_monitor):
        yield []
        return
    folder.mkdir(parents=True, exist_ok=True)
    yield [f"--pcap={folder}/router"] * pcap + [f"--flowMonitor={folder}/flows.xml"] * flow_monitor
    for port, name in enumerate(_capture_names(network) if pcap else ()):
        interface = network.port_rank[port] + 1
        (folder / f"router-{network.origin[port]}-{interface}.pcap").replace(folder / name)


@contextlib.contextmanager
def tracing(out: Path | None, scenario: Scenario, run: Row) -> Iterator[TaskLog | None]:
    if not out:
        yield None
        return
    with replacing(_trace_file(out, run)) as file:
        text = io.TextIOWrapper(file, "utf-8", newline="")
        yield TaskLog(text, scenario, run)
        text.detach()


def join_traces(out: Path, rows: Sequence[Row]) -> None:
    with replacing(out / "tasks.csv") as whole:
        whole.write("".encode("utf-8-sig"))
        for at, row in enumerate(rows):
            with _trace_file(out, row).open("rb") as part:
                header = part.readline()
                whole.write(b"" if at else header)
                shutil.copyfileobj(part, whole)


def remove_traces(out: Path) -> None:
    shutil.rmtree(out / TRACES, ignore_errors=True)


def remove_earlier(out: Path) -> None:
    """Another command's must go before this one's runs begin."""
    for capture in {path for kind in _CAPTURES for path in out.glob(f"captures/*-seed*/{kind}")}:
        capture.unlink()
        if not any(capture.parent.iterdir()):
            capture.parent.rmdir()
    for printed in list(out.glob(f"scripts/*-seed*/{STDOUT}")):
        shutil.rmtree(printed.parent)
    (out / "tasks.csv").unlink(missing_ok=True)
    remove_traces(out)


def _capture_names(network: Network) -> list[str]:
    """[port] Where two names would be alike, each gets its router's number."""
    plain = [re.sub(r"\W+", "_", name)[:LONGEST_NAME] for name in network.names]
    uses = Counter(name.casefold() for name in plain)
    names = [name + f".{at}" * (uses[name.casefold()] > 1) for at, name in enumerate(plain)]
    ends = zip(network.origin, network.target, strict=True)
    return [f"{names[origin]}-to-{names[target]}.pcap" for origin, target in ends]


def _trace_file(out: Path, run: Row) -> Path:
    return out / TRACES / f"{_digest([run[key] for key in RUN_KEYS])[:32]}.csv"


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()
