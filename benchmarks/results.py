"""`make results`: run the studies, and write their tables into the docs.

python -m benchmarks.results [STUDY ...]    # by default, all
"""

import os
import re
import sys
from collections.abc import Callable

os.environ["OMP_NUM_THREADS"] = "1"

from benchmarks.command import ROOT, printed
from benchmarks.studies import deadlines, defaults, ding, environments, papers, routers, scripts
from pyagent.files import write_atomically

PAGES = ROOT / "README.md", ROOT / "docs/results.md"


def speed() -> str:
    return printed(sys.executable, "-m", "benchmarks.speed")


STUDIES: dict[str, Callable[[], str]] = {
    study.__name__: study
    for study in (
        *(scripts.demo, scripts.script),
        *(routers.continuous, routers.slotted, routers.distances, routers.tcp, routers.timings),
        *(ding.bursts, ding.steps),
        *(deadlines.class_routers, deadlines.class_schedulers, deadlines.limit),
        *(papers.ding_claims, papers.kwon_table, papers.instances),
        environments.environments,
        *(defaults.lengths, defaults.scales),
        speed,
    )
}


def with_block(page: str, study: str, text: str) -> str:
    """A study's place in a page is between two comments."""
    block = rf"(<!-- study: {study} -->\n).*?(<!-- end -->)"
    return re.sub(block, lambda found: f"{found[1]}\n{text}\n{found[2]}", page, flags=re.DOTALL)


def main(names: list[str]) -> None:
    if unknown := set(names) - STUDIES.keys():
        sys.exit(f"no such study: {', '.join(unknown)}. Known: {', '.join(STUDIES)}")
    for name in names or STUDIES:
        print(f"## {name}", flush=True)
        print(text := STUDIES[name](), flush=True)
        for page in PAGES:
            write_atomically(page, with_block(page.read_text("utf-8"), name, text).encode())


if __name__ == "__main__":
    main(sys.argv[1:])
