"""From a name or a file to a resolved Scenario."""

import copy
import glob
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from networkx import Graph

from pyagent import limits
from pyagent.errors import InputError
from pyagent.files import bundled
from pyagent.scenario import length, scaling, units
from pyagent.scenario.bound import bound
from pyagent.scenario.classes import ClassesSource, written_classes
from pyagent.scenario.deadlines import check_deadlines
from pyagent.scenario.flows import Endpoints, resolve_traffic
from pyagent.scenario.inputs import DEFAULT_LOAD, Inputs, read_inputs
from pyagent.scenario.links import note_rounding, resolve_network
from pyagent.scenario.model import Failures, Scenario, Traffic
from pyagent.scenario.network import NEVER, Network, Timing
from pyagent.scenario.offered_load import at_load
from pyagent.scenario.readers import is_catalogue_name
from pyagent.scenario.schema import FailuresTable, RunTable, ScenarioFile, read_toml, validate

USUAL_LOAD = 0.8

ScenarioSource = str | os.PathLike[str] | dict[str, Any] | Graph  # type: ignore[type-arg]


def bundled_names() -> list[str]:
    return sorted(path.stem for path in bundled("topologies").glob("*.toml"))


def load_scenario(
    source: ScenarioSource,
    *,
    load: float | None = None,
    matrix: Any = None,
    matrix_unit: str | None = None,
    capacity_unit: str | None = None,
    delay_unit: str | None = None,
    one_way: bool | None = None,
    timing: Timing | None = None,
    slots: int | None = None,
    duration: str | None = None,
    warmup: int | str | None = None,
    episodes: int | None = None,
    control_delay: int | str | None = None,
    control_interval: int | str | None = None,
    tcp: str | None = None,
    sizes: str | os.PathLike[str] | None = None,
    classes: ClassesSource | None = None,
    drop_late: bool | None = None,
) -> Scenario:
    """Resolve a name, a file, a networkx graph, or a dict with a scenario file's keys.

    The keywords replace the scenario's own values. `matrix` is a name, a file, a folder, a pattern,
    a list of these, or an array. `tcp` names a congestion control, and `sizes` a file with a CDF
    of transfers' sizes. `classes` is a list as in a scenario file, or a file that has one.
    """
    name, written, folder = _find(source)
    listed, in_file = written_classes(classes) if classes is not None else (None, None)
    overrides: dict[str, dict[str, Any]] = {
        "network": {
            "control_delay": control_delay,
            "control_interval": control_interval,
            "capacity_unit": capacity_unit,
            "delay_unit": delay_unit,
            "drop_late": in_file if drop_late is None else drop_late,
        },
        "traffic": {
            "load": load,
            "matrix": _from_here(matrix),
            "matrix_unit": matrix_unit,
            "one_way": one_way,
            "classes": listed,
        },
        "run": {"timing": timing, "warmup": warmup, "episodes": episodes},
    }
    try:
        file = validate(ScenarioFile, written)
        if tcp or sizes:
            keys = dict(written.get("traffic", {}).get("tcp", {}))
            if sizes:
                keys = {key: keys[key] for key in keys.keys() - {"mean_bytes", "shape"}}
                keys["sizes"] = os.path.abspath(sizes)
            overrides["traffic"]["tcp"] = keys | ({"congestion_control": tcp} if tcp else {})
        merged = written | {
            table: written.get(table, {}) | {k: v for k, v in values.items() if v is not None}
            for table, values in overrides.items()
        }
        has_length = slots is not None or duration is not None
        if has_length:
            merged["run"] |= {"slots": slots, "duration": duration}
        if has_length or any(v is not None for each in overrides.values() for v in each.values()):
            file = validate(ScenarioFile, merged)
        return _resolve(name, read_inputs(file, folder))
    except InputError as error:
        raise InputError(
            str(error) if str(error).startswith(name) else f"{name}: {error}"
        ) from None


def _from_here(matrix: Any) -> Any:
    """A keyword's file names are relative to the working folder, and not to the scenario file."""
    names = [matrix] if isinstance(matrix, str | os.PathLike) else matrix
    if not isinstance(names, list | tuple) or not all(
        isinstance(n, str | os.PathLike) for n in names
    ):
        return matrix
    found = [name if name in ("gravity", "included") else _absolute(name) for name in names]
    return found[0] if len(found) == 1 else found or None


def _absolute(name: str | os.PathLike[str]) -> str:
    """If it is a pattern, the working folder's own name must not become part of that."""
    is_pattern = not os.path.exists(name) and glob.escape(os.fspath(name)) != os.fspath(name)
    return os.path.join(glob.escape(os.getcwd()), name) if is_pattern else os.path.abspath(name)


def _find(source: ScenarioSource) -> tuple[str, dict[str, Any], Path]:
    """The scenario's name, its keys, and the folder that its file names are relative to."""
    if isinstance(source, dict):
        return "scenario", source, Path()
    if isinstance(source, Graph):
        return source.name or "graph", {"network": {"source": source}}, Path()
    name, path = os.fspath(source), Path(source)
    if name in bundled_names():
        path = bundled("topologies") / f"{name}.toml"
    if path.suffix.lower() == ".toml":
        return name, read_toml(path), path.parent
    if is_catalogue_name(name) or path.suffix or path.is_file():
        return name, {"network": {"source": name}}, Path()
    raise InputError(
        f"unknown scenario {name!r}; give a .toml file, a topology file, a catalogue name such as "
        f"sndlib/geant, or one of: {', '.join(bundled_names())}"
    )


def _resolve(name: str, inputs: Inputs) -> Scenario:
    run = inputs.file.run
    # Streams keep their periods only at true speed.
    largest_scale = float(inputs.has_streams)
    allowed = scaling.Limits(_counts_slots(inputs), run.timing == "slotted", largest_scale)
    scenario, may_grow = _at_scale(name, inputs, allowed)
    scale = scenario.network.scale
    if may_grow and scale < 1 and (largest := _affordable_scale(scenario)) >= min(1, 1.05 * scale):
        scenario, _ = _at_scale(name, inputs, allowed._replace(largest_scale=largest))
    check_deadlines(scenario)
    return _with_length(scenario, run)


def _counts_slots(inputs: Inputs) -> bool:
    """Whether the scenario gives times as numbers of slots, by itself or by their defaults."""
    network, traffic, failures = inputs.file.network, inputs.file.traffic, inputs.file.failures
    spans = [network.delay, *(arc.delay for arc in inputs.topology.arcs)]
    spans += [traffic.on_off.on, traffic.on_off.off] if traffic.on_off else []
    spans += [span for each in traffic.classes for span in (each.deadline, each.slack)]
    times = ("start", "stop", "period", "deadline")
    spans += [getattr(flow, key) for flow in traffic.flows for key in times]
    in_files = (keys for each, _ in inputs.matrices for keys in each.stated.flow_keys or ())
    spans += [span for keys in in_files for key in times if (span := keys.get(key)) and span.value]
    plain = any(span and not span.physical for span in spans)
    return bool(plain or traffic.arrivals or failures.links or failures.every)


def _affordable_scale(smallest: Scenario) -> float:
    """The largest at which a run has the usual number of packets, from one at the smallest.

    It ignores the run's own length and, unless true speed fits, its load. So a longer run, or one
    at another load, is a run of the same network.
    """
    if not smallest.traffic.is_random:
        return 1.0
    slots = max(length.USUAL_SLOTS, length.needed_slots(smallest))
    scale = smallest.network.scale * length.USUAL_PACKETS / (smallest.traffic.offered * slots)
    return (
        scale if scale >= 1 or not smallest.given_load else scale * smallest.given_load / USUAL_LOAD
    )


def _at_scale(name: str, inputs: Inputs, allowed: scaling.Limits) -> tuple[Scenario, bool]:
    """All but the run's length; and whether it means the same at a larger scale."""
    file, topology = inputs.file, inputs.topology
    assumed, timing = copy.deepcopy(inputs.assumed), file.run.timing
    network = resolve_network(topology, file.network, allowed, assumed)
    if not network.rounded and network.rate.max() == float("inf"):
        raise InputError(
            "continuous timing and rounded = false need a finite capacity on every link"
        )
    if timing == "slotted":
        note_rounding(network, assumed)

    traffic, load = resolve_traffic(inputs, network, assumed), file.traffic.load
    if traffic.tcp and timing == "slotted":
        raise InputError("TCP needs continuous timing, in ns-3: add --timing continuous")
    rates = [flow.mean for flow in file.traffic.flows if flow.mean]
    rates += [unit for _, unit in inputs.matrices]
    counts_packets = any(rate.value and not rate.physical for rate in rates)
    if load is None and _is_out_of_proportion(inputs, network, traffic, counts_packets):
        load = DEFAULT_LOAD
        assumed.add(
            f"the matrix does not suit made-up capacities, so its ratios are used, at {load} of "
            "the bound",
            f"load {load}",
        )
    most = None
    if load is not None:
        traffic, most = at_load(traffic, load, network, timing, assumed)

    scenario = Scenario(
        name=name,
        network=network,
        traffic=traffic,
        failures=_failures(file.failures, network),
        timing=timing,
        episodes=file.run.episodes,
        given_load=load,
        found_bound=most,
        assumed=tuple(assumed.lines),
        assumed_briefly=tuple(assumed.briefs),
        routers=tuple(file.run.routers),
        schedulers=tuple(file.run.schedulers),
    )
    # A rate in packets a slot, beside others in bit/s, would lose its proportion to them.
    capacities = [arc.capacity or file.network.capacity for arc in topology.arcs]
    mixed = any(each and not each.physical and each != units.UNLIMITED for each in capacities)
    fixed = file.network.slot or file.network.scale
    return scenario, not (fixed or mixed or (counts_packets and load is None))


def _is_out_of_proportion(
    inputs: Inputs, network: Network, traffic: Traffic, counts_packets: bool
) -> bool:
    """Whether capacities that no one gave would decide the load of a matrix."""
    if inputs.has_capacities or not inputs.matrices or inputs.file.traffic.flows or traffic.streams:
        return False
    if not counts_packets:
        return True
    most = bound(network, traffic.demand(network.routers), inputs.file.run.timing)
    return traffic.offered > most.at_most


def _with_length(scenario: Scenario, run: RunTable) -> Scenario:
    slot, random = scenario.network.slot_seconds, scenario.traffic.is_random
    warmup = round(units.in_slots(run.warmup, slot)) if run.warmup else 0
    slots = run.slots
    if run.duration is not None:
        if not run.duration.physical:
            raise InputError("run.duration: give a time with its unit, such as '2s'")
        slots = max(1, round(units.in_slots(run.duration, slot)))
    given = {"slots": slots, "warmup": run.warmup}
    automatic = tuple(key for key, value in given.items() if random and value is None)
    usual = length.least_slots(scenario) if random else 1
    scenario = replace(scenario, slots=slots or usual, warmup=warmup, automatic=automatic)
    length.check_size(scenario)
    slots = slots or max(usual, length.slots_for_events(scenario) - warmup)
    return replace(scenario, slots=slots, drain=length.drain_slots(scenario))


def _failures(table: FailuresTable, network: Network) -> Failures:
    ends = Endpoints(network)
    listed = []
    for index, failure in enumerate(table.links):
        place = f"failures.links[{index}]"
        near, far = (ends.router(name, place) for name in failure.between)
        link = int(network.port_between[near, far]) // 2
        if link < 0:
            raise InputError(f"{place}: there is no link between {' and '.join(failure.between)}")
        if failure.repair is not None and failure.repair <= failure.at:
            raise InputError(f"{place}: the repair must come after slot {failure.at}")
        listed.append((link, failure.at, failure.repair or NEVER))
    slot = network.slot_seconds
    every = units.in_slots(table.every, slot) if table.every else None
    if every is not None and every < 1:
        raise InputError("failures.every: must be a slot or more")
    reconvergence = round(units.in_slots(table.reconvergence, slot))
    limits.check("failures.reconvergence", reconvergence, limits.MAX_SLOTS)
    lasting = units.in_slots(table.lasting, slot)
    return Failures(tuple(listed), every, lasting, table.spare_bridges, reconvergence)
