"""The command's entry point. Bad input exits with 2, a failed run with 1, and Ctrl-C with 130."""

import os
import signal
import sys

from pyagent.errors import InputError, RunError


def main() -> None:
    # Each process keeps to one core; the cores go to seeds. This must precede NumPy's import.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _run()
    except KeyboardInterrupt:
        sys.exit(130)
    except (InputError, RunError, OSError, MemoryError) as error:
        print(f"pyagent: {str(error) or 'out of memory'}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)


def _run() -> None:
    import typer

    from pyagent.cli import compare, pretrain, reproduce, show, sweep, train
    from pyagent.cli.terminal import show_log

    app = typer.Typer(
        help="Learn routing and queue scheduling, and prove the result in ns-3.",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
    )
    for command in (
        compare.compare,
        train.train,
        show.show,
        reproduce.reproduce,
        sweep.sweep,
        pretrain.pretrain,
        train.settings,
        show.export,
        show.build,
        show.doctor,
    ):
        app.command()(command)
    show_log()
    app(prog_name="pyagent")
