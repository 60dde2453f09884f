"""pyagent compare"""

from typing import Annotated, Literal

from typer import Option

from pyagent.cli import options as opt


def compare(
    scenario: opt.ScenarioName,
    arguments: opt.Arguments = None,
    routers: Annotated[
        str | None,
        Option(
            help="NAME or FILE.py:CLASS, with commas between. Each may go on with (KEY=VALUE), "
            "=WEIGHTS and ' as LABEL'."
        ),
    ] = None,
    schedulers: Annotated[str | None, Option(help="As --routers.")] = None,
    backend: opt.Backend = "ns3",
    seeds: Annotated[int, Option(help="How many: they are 1 to N.")] = 5,
    timing: opt.Timing = None,
    slots: opt.Slots = None,
    duration: opt.Duration = None,
    warmup: opt.Warmup = None,
    episodes: opt.Episodes = None,
    load: opt.Loads = None,
    matrix: opt.Matrix = None,
    matrix_unit: opt.MatrixUnit = None,
    capacity_unit: opt.CapacityUnit = None,
    delay_unit: opt.DelayUnit = None,
    one_way: opt.OneWay = None,
    classes: opt.Classes = None,
    drop_late: opt.DropLate = None,
    control_delay: opt.ControlDelay = None,
    control_interval: opt.ControlInterval = None,
    slot: opt.Slot = None,
    cwd: opt.Cwd = None,
    tcp: opt.Tcp = None,
    sizes: opt.Sizes = None,
    recipe: opt.RecipeName = "fast",
    settings: opt.Settings = None,
    device: opt.Device = None,
    train_backend: Annotated[Literal["mock", "ns3"], Option(rich_help_panel="Training")] = "mock",
    workers: opt.Workers = None,
    out: opt.Out = None,
    overwrite: opt.Overwrite = False,
    trace: Annotated[
        bool, Option("--trace", help="Each task's path, times and fate, under --out.")
    ] = False,
    ports: Annotated[
        bool, Option("--ports", help="Each port's use and backlog over time, under --out.")
    ] = False,
    pcap: Annotated[bool, Option("--pcap", help="Capture each port, under --out.")] = False,
    flow_monitor: Annotated[bool, Option("--flow-monitor", help="Its XML, under --out.")] = False,
    miss_limit: Annotated[
        bool, Option("--miss-limit", help="Add the least miss rate that fixed routes allow.")
    ] = False,
    as_json: opt.Json = False,
) -> None:
    """Run every router with every scheduler on the same traffic."""
    from pyagent.cli.running import printer, with_progress
    from pyagent.experiment import comparison
    from pyagent.experiment.job import Options
    from pyagent.experiment.sources import load_scenario
    from pyagent.report.recording import record

    loads: list[float | None] = [*opt.numbers(load, "--load")] or [None]
    scenarios = [
        load_scenario(
            scenario,
            load=each,
            matrix=matrix,
            matrix_unit=matrix_unit,
            capacity_unit=capacity_unit,
            delay_unit=delay_unit,
            one_way=one_way,
            classes=classes,
            drop_late=drop_late,
            timing=timing,
            slots=slots,
            duration=duration,
            warmup=warmup,
            episodes=episodes,
            control_delay=control_delay,
            control_interval=control_interval,
            tcp=tcp,
            sizes=sizes,
            arguments=arguments or (),
            cwd=cwd,
            slot=slot,
        )
        for each in loads
    ]
    options = Options(
        backend,
        recipe,
        opt.settings(settings, device),
        train_backend,
        out,
        pcap,
        flow_monitor,
        miss_limit,
        trace,
        ports,
    )
    jobs = comparison.plan(scenarios, opt.listed(routers), opt.listed(schedulers), seeds, options)
    record(jobs, with_progress(scenario, jobs, workers), out, overwrite, show=printer(as_json))
