"""Routers in the example ns-3 script."""

import base64
import re

from benchmarks.command import ROOT, compare, with_out
from benchmarks.markdown import by, cell, percent, table
from benchmarks.studies.routers import UNTRAINED_DOMT, UNTRAINED_GRAPH_RL
from pyagent.files import write_atomically

SCRIPT = "examples/grid.cc"


def demo() -> str:
    """The README's command and what it prints. Its picture is taken from the report."""
    words = "compare", SCRIPT, "--routers", "native,queue-aware,graph-rl"
    text, folder = with_out(*words)
    page = (folder / "report.html").read_text(encoding="utf-8")
    (picture,) = re.findall(r'base64,([^"]+)" alt="Over time', page)
    write_atomically(ROOT / "docs/grid.svg", base64.b64decode(picture))
    lines = [f"$ pyagent {' '.join(words)} --out results/grid", *text.strip().splitlines()]
    return "\n".join(["```console", *map(str.rstrip, lines), "```\n"])


def script() -> str:
    routers = "native", "queue-aware", UNTRAINED_GRAPH_RL, "graph-rl", UNTRAINED_DOMT, "domt"
    lines = []
    for router, runs in by("router", compare(SCRIPT, routers)).items():
        times = [cell(runs, key, 1, runs[0]["slot_ms"]) for key in ("mean_latency", "p99_latency")]
        lines.append([router, percent(runs), *times])
    return table(["router", "loss %", "latency (ms)", "p99 (ms)"], lines)
