"""pyagent show"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from pyagent.cli import options as opt
from pyagent.errors import InputError

LONGEST_LINE = 400


def show(
    scenario: opt.ScenarioName,
    arguments: opt.Arguments = None,
    timing: opt.Timing = None,
    load: opt.Load = None,
    matrix: opt.Matrix = None,
    matrix_unit: opt.MatrixUnit = None,
    capacity_unit: opt.CapacityUnit = None,
    delay_unit: opt.DelayUnit = None,
    one_way: opt.OneWay = None,
    classes: opt.Classes = None,
    drop_late: opt.DropLate = None,
    slot: opt.Slot = None,
    cwd: opt.Cwd = None,
    draw: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the network: .pdf, .png or .svg.")
    ] = None,
    as_json: opt.Json = False,
) -> None:
    """Describe a scenario: its size, its bound, and all that was assumed."""
    from pyagent.experiment.sources import load_scenario
    from pyagent.scenario.facts import facts

    if draw and draw.suffix.lower() not in (".pdf", ".png", ".svg"):
        raise InputError(f"--draw: {draw} must end in .pdf, .png or .svg")
    resolved = load_scenario(
        scenario,
        load=load,
        matrix=matrix,
        matrix_unit=matrix_unit,
        capacity_unit=capacity_unit,
        delay_unit=delay_unit,
        one_way=one_way,
        classes=classes,
        drop_late=drop_late,
        timing=timing,
        arguments=arguments or (),
        cwd=cwd,
        slot=slot,
    )
    found = facts(resolved)
    if draw:
        from pyagent.report import figures, network_map

        figures.save(network_map.overview(resolved), draw)
    if as_json:
        print(json.dumps(found))
        return

    for line in _lines(scenario, found):
        cut = len(line) > LONGEST_LINE
        print(f"{line[:LONGEST_LINE]}... (--json lists all)" if cut else line)


def _lines(name: str, found: dict[str, Any]) -> Iterator[str]:
    def rate(key: str) -> str:
        true = f"{found[f'{key}_mbps']:.6g} Mbit/s" + " at true speed" * (found["scale"] < 1)
        return f"{found[key]:.4g} packets a slot ({true})"

    hosts = f", {found['hosts']} hosts" if found["hosts"] else ""
    routers = f"{found['routers'] - found['hosts']} routers{hosts}"
    series = f", {found['matrices']} matrices" if found["matrices"] > 1 else ""
    streams = f" ({found['streams']} of them periodic)" if found["streams"] else ""
    yield f"{name}: {routers}, {found['links']} links, {found['flows']} flows{streams}{series}"
    for what, key, unit in (
        ("capacities", "capacities_mbps", "Mbit/s"),
        ("delays", "delays_ms", "ms"),
    ):
        if found[key]:
            least, median, most = (f"{each:.6g}" for each in found[key])
            spread = f"{least} to {most} {unit}, median {median}"
            yield f"{what}: {f'{most} {unit}' if least == most else spread}"
    yield f"slot: {found['slot_ms']:.4g} ms, scale {found['scale']:.4g}"
    for label, each in found["classes"].items():
        least, _, most = (f"{ms:.4g}" for ms in each["deadlines_ms"] or (0, 0, 0))
        deadline = f"deadline {most if least == most else f'{least} to {most}'} ms"
        deadline += " in whole slots" * (found["timing"] == "slotted")
        yield (
            f"class {label}: {each['share']:.1%} of the flows' traffic, weight {each['weight']:g}, "
            + (deadline if each["deadlines_ms"] else "no deadline")
        )
    if found["drop_late"]:
        yield "ports drop the tasks that can no longer arrive in time"
    if found["bound"] is not None:
        too_much = ": more than any routing can carry" * (found["load"] > 1 + 1e-9)
        judged = " in the matrices that are judged on" * bool(series)
        judged += " at the busiest time" * found["starts_and_stops"]
        yield f"offered{judged}: {rate('offered')}, load {found['load']:.3g}{too_much}"
        at_most = f" (approximate: the true bound is at most {found['bound_at_most']:.4g})"
        yield f"bound: {rate('bound')}{'' if found['bound_is_exact'] else at_most}"
        yield f"limited by: {', '.join(found['limited_by'])}"
        yield f"OSPF saturates at {found['ospf_share']:.2f} of the bound"
    yield from (f"failures: {line}" for line in found["failures"])
    yield from (f"left to the script's own routing: {line}" for line in found["left_out"])
    yield from (f"assumed: {line}" for line in found["assumed"])
