"""Ding's routers on the paper's kind of traffic, and what each of our changes to them adds."""

from collections.abc import Mapping

from benchmarks.command import compare
from benchmarks.markdown import by, cell, mean, percent, table
from benchmarks.studies.routers import UNTRAINED_DOMT
from pyagent.agents.ding.recipe import BATCHED

MEAN_25 = 75 / 135  # ding9's load when each burst has that mean
CONGESTION = "congestion_probability"
_PLAIN = {"least_delays": False, "timed": False, "backlogs": False, "harm": 0, "blame": 0}
_CHANGES = {"least_delays": True, "timed": True, "backlogs": True, "harm": 0.3, "blame": 1}


def bursts() -> str:
    routers = "ospf", "ecmp", "ospf-te", "queue-aware", "path-dl", "sdmt", "domt", "graph-rl"
    columns = [
        by("router", compare(name, routers, load=load, slots=2000, warmup=100))
        for name, load in (("ding9", None), ("ding9", MEAN_25), ("ding25", None))
    ]
    lines = []
    for router in routers:
        cells = (
            f"{percent(each[router], CONGESTION)} ({mean(each[router], 'mean_hops'):.2f})"
            for each in columns
        )
        lines.append([router, *cells])
    return table(["router", "ding9", "ding9, mean 25", "ding25"], lines)


def steps() -> str:
    lines = [_step("the paper's network and reward", _domt(BATCHED), "paper")]
    settings: dict[str, object] = {**_PLAIN}
    lines.append(_step("shared layers", _domt(settings)))
    for key, value in _CHANGES.items():
        settings[key] = value
        lines.append(_step(f"+ {key}", _domt(settings)))
    lines += _step("all of these, untrained", UNTRAINED_DOMT), _step("queue-aware", "queue-aware")
    return table(["", "nobel-us: loss %", "latency", "ding9, mean 25: congested slots %"], lines)


def _domt(settings: Mapping[str, object]) -> str:
    return f"domt({', '.join(f'{key}={value!r}' for key, value in settings.items())})"


def _step(label: str, router: str, recipe: str = "fast") -> list[str]:
    brief = {"backend": "mock", "seeds": 3, "recipe": recipe, "warmup": 500, "slots": 1000}
    backbone = compare("nobel-us", [router], load=0.9, **brief)
    ding9 = compare("ding9", [router], load=MEAN_25, **brief)
    return [label, percent(backbone), cell(backbone, "mean_latency"), percent(ding9, CONGESTION)]
