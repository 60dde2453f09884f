"""pyagent export"""

from pathlib import Path
from typing import Annotated

from typer import Option

from pyagent.cli import options as opt


def export(
    scenario: opt.ScenarioName,
    timing: opt.Timing = None,
    slots: opt.Slots = None,
    load: opt.Load = None,
    matrix: opt.Matrix = None,
    matrix_unit: opt.MatrixUnit = None,
    capacity_unit: opt.CapacityUnit = None,
    delay_unit: opt.DelayUnit = None,
    one_way: opt.OneWay = None,
    classes: opt.Classes = None,
    drop_late: opt.DropLate = None,
    tcp: opt.Tcp = None,
    sizes: opt.Sizes = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="In place of stdout.")] = None,
) -> None:
    """Write the resolved scenario, for running the ns-3 program by hand."""
    from pyagent.experiment.pilot import settled
    from pyagent.files import write_atomically
    from pyagent.scenario.load import load_scenario
    from pyagent.sim.ns3.export import export as to_text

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
        slots=slots,
        tcp=tcp,
        sizes=sizes,
    )
    text = to_text(settled(resolved))
    if out:
        write_atomically(out, text.encode())
    else:
        print(text, end="")
