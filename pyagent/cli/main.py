"""The command's entry point. Bad input exits with 2, a failed run with 1, and Ctrl-C with 130."""

import math
import os
import signal
import sys
import time

from pyagent.errors import InputError, RunError

SAVING_SECONDS = 3


def main() -> None:
    # Each process keeps to one core; the cores go to seeds. This must precede NumPy's import.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    _stop_gently_on(signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    try:
        run_command()
    except KeyboardInterrupt:
        sys.exit(130)
    except (InputError, RunError, OSError, MemoryError) as error:
        print(f"pyagent: {str(error) or 'out of memory'}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)


def _stop_gently_on(*endings: signal.Signals) -> None:
    """The first signal stops the work. Those that follow at once must not stop the saving."""
    first = -math.inf

    def interrupt(*_: object) -> None:
        nonlocal first
        if time.monotonic() > first + SAVING_SECONDS:
            first = time.monotonic()
            raise KeyboardInterrupt

    for ending in endings:
        if signal.getsignal(ending) != signal.SIG_IGN:  # as under nohup
            signal.signal(ending, interrupt)


def run_command() -> None:
    from importlib import metadata

    import typer

    from pyagent.cli import (
        compare,
        export,
        import_script,
        machine,
        module,
        pretrain,
        report,
        reproduce,
        settings,
        show,
        sweep,
        train,
    )
    from pyagent.cli.terminal import show_log

    def version(is_asked: bool) -> None:
        if is_asked:
            print("pyagent", metadata.version("ns3-pyagent"))
            raise typer.Exit

    def options(
        _: bool = typer.Option(False, "--version", callback=version, help="Show the version."),
    ) -> None: ...

    app = typer.Typer(
        callback=options,
        help="Learn routing and queue scheduling, and prove the result in ns-3.",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
    )
    for command in (
        compare.compare,
        train.train,
        show.show,
        report.report,
        reproduce.reproduce,
        sweep.sweep,
        pretrain.pretrain,
        settings.settings,
        export.export,
        module.module,
        machine.build,
        machine.doctor,
    ):
        app.command()(command)
    app.command("import")(import_script.import_script)
    show_log()
    app(prog_name="pyagent")
