"""A user's script as a scenario: what was measured of it, and the script itself to be judged in."""

from collections.abc import Sequence
from dataclasses import replace
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

import tomlkit

from pyagent import wire
from pyagent.errors import InputError
from pyagent.experiment.workers import core_count
from pyagent.scenario.classes import ClassesSource, written_classes
from pyagent.scenario.load import load_scenario
from pyagent.scenario.model import Scenario, Script, TrafficClass
from pyagent.scenario.schema import TrafficTable, slot_seconds, validate
from pyagent.sim.ns3.script_build import prepared
from pyagent.sim.ns3.script_process import layout_of
from pyagent.sim.ns3.survey import Survey, survey
from pyagent.sim.ns3.twin import omissions, twin

USUAL_ROUTERS = ("native", "ospf", "graph-rl")
_LISTS = ("network", "links"), ("traffic", "classes"), ("traffic", "flows"), ("failures", "links")
SETS_ITS_RUN = "the script sets its own RngRun, so the seeds do not change its traffic"


def script_scenario(
    path: Path,
    arguments: Sequence[str] = (),
    cwd: Path | None = None,
    slot: str | None = None,
    **changes: Any,
) -> Scenario:
    """As measured under seed 1. `changes` are load_scenario's."""
    seconds = _seconds(slot)
    script = prepared(path, arguments, cwd)
    return _measured(str(path), script, 1, seconds, changes)


def for_seeds(scenario: Scenario, seeds: int) -> list[Scenario]:
    """For seeds 1 to `seeds`. A script may draw its flows, or even its network, from the seed."""
    script, network = scenario.script, scenario.network
    assert script

    changes = {
        "warmup": scenario.warmup,
        "control_delay": network.control_delay,
        "control_interval": network.control_interval,
        "classes": list(script.classes) or None,
        "drop_late": network.drop_late,
    }

    def measured(seed: int) -> Scenario:
        return _measured(scenario.name, script, seed, network.slot_seconds, changes)

    # The work is the scripts' own, so threads will do. These do not hold up an exit.
    with ThreadPool(core_count()) as pool:
        others = pool.map(measured, range(2, seeds + 1), chunksize=1)
    briefs = scenario.assumed_briefly
    if any(SETS_ITS_RUN in each.assumed_briefly for each in others):
        briefs = tuple(dict.fromkeys((*briefs, SETS_ITS_RUN)))
    return [replace(each, assumed_briefly=briefs) for each in (scenario, *others)]


def twin_text(
    path: Path,
    arguments: Sequence[str],
    cwd: Path | None,
    slot: str | None,
    classes: Path | None = None,
) -> str:
    """A scenario file of the script's network, and of its traffic under seed 1."""
    seconds = _seconds(slot)
    found, written = _surveyed(prepared(path, arguments, cwd), 1, seconds, classes)
    load_scenario(written)
    notes = ["The network and the traffic of an ns-3 script, as `pyagent import` measured them."]
    notes += [f"Left out: {line}." for line in (*_left_out(found), *omissions(found))]
    for table, key in _LISTS:
        if key not in written[table]:
            continue
        lines = tomlkit.array()
        for entry in written[table][key]:
            line = tomlkit.inline_table()
            line.update(entry)
            lines.append(line)
        written[table][key] = lines.multiline(True)
    return "".join(f"# {line}\n" for line in notes) + "\n" + tomlkit.dumps(written)


def _seconds(slot: str | None) -> float | None:
    try:
        return None if slot is None else slot_seconds(slot)
    except ValueError as error:
        raise InputError(f"--slot: {error}") from None


def _surveyed(
    script: Script, seed: int, slot: float | None, classes: ClassesSource | None
) -> tuple[Survey, dict[str, Any]]:
    """What was found, and the twin's keys."""
    listed, drop_late = written_classes(classes) if classes is not None else ([], None)
    tables = validate(TrafficTable, {"classes": listed}).classes
    for table in tables[:-1]:
        if not (table.dscp or table.port):
            raise InputError(
                f"class {table.name!r} needs a 'dscp' or a 'port', to match the script's packets; "
                "only the last class takes the rest"
            )
    matched = [TrafficClass(each.name, dscp=each.dscp, ports=each.port) for each in tables]
    found = survey(script, seed, matched)
    written = twin(found, slot, listed)
    if drop_late is not None:
        written["network"]["drop_late"] = drop_late
    return found, written


def _measured(
    name: str, script: Script, seed: int, slot: float | None, changes: dict[str, Any]
) -> Scenario:
    found, written = _surveyed(script, seed, slot, changes.get("classes"))
    try:
        scenario = load_scenario(written, timing="continuous", **changes | {"classes": None})
    except InputError as error:
        raise InputError(f"{name}: {str(error).removeprefix('scenario: ')}") from None
    if scenario.warmup and scenario.warmup >= scenario.slots:
        ends = scenario.slots * scenario.network.slot_seconds
        raise InputError(f"{name}: its traffic ends after {ends:g} s, within the warm-up")
    briefs = [f"slots of {1e3 * scenario.network.slot_seconds:g} ms"] * (slot is None)
    briefs += scenario.assumed_briefly
    classes = scenario.traffic.classes
    briefs += [
        f"no packet is in class {each.name}"
        for at, each in enumerate(classes)
        if at not in found.births["traffic_class"]
    ]
    if found.description["run"][0] != seed:
        briefs.append(SETS_ITS_RUN)
    return replace(
        scenario,
        name=name,
        slots=scenario.slots - scenario.warmup,
        episodes=found.simulations,
        routers=USUAL_ROUTERS,
        assumed=(*scenario.assumed, *omissions(found)),
        assumed_briefly=tuple(briefs),
        script=replace(
            script,
            layout=layout_of(found.description),
            classes=tuple(written["traffic"].get("classes", ())),
            left_out=tuple(_left_out(found)),
            tcp_share=float(
                found.births["tcp_packets"].sum() / max(1, found.births["packets"].sum())
            ),
        ),
    )


def _left_out(found: Survey) -> list[str]:
    lines = wire.texts(found.description["left_out"])
    return lines + [f"broadcast and multicast packets: {found.broadcasts}"] * (found.broadcasts > 0)
