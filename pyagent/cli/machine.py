"""pyagent build and doctor, which set up this machine."""

import os
from typing import Annotated

from typer import Exit, Option

from pyagent.cli.terminal import progress_bar


def build(
    kernels: Annotated[
        bool,
        Option("--kernels", help="Also compile the Python kernels, and the module for scripts."),
    ] = False,
) -> None:
    """Build the ns-3 program if it is not yet built, and print its path."""
    from pyagent.sim.ns3.build import executable, module_library

    program = executable()
    if kernels:
        from pyagent.experiment.precompile import precompile

        module_library()
        with progress_bar("compiling the kernels") as progress:
            precompile(progress)
    print(program)


def doctor() -> None:
    """Show what was found on this machine, and how to install what was not."""
    from pyagent.experiment.versions import installed_versions
    from pyagent.files import cache_folder
    from pyagent.sim.ns3.toolchain import find_toolchain

    tools = find_toolchain()
    found = {
        "compiler": tools.compiler and " ".join(tools.compiler),
        "ns-3": tools.ns3 and f"{tools.ns3.version} in {tools.ns3.libraries[0].parent}",
        "libzmq": tools.zmq and "found",
        "protozero": tools.protozero and "found",
        "cache": cache_folder(),
        **installed_versions(),
    }
    for name, what in found.items():
        print(f"{name}: {what or 'not found'}")
    if program := os.environ.get("PYAGENT_PROGRAM"):
        print(f"program: {program}, from PYAGENT_PROGRAM")
    elif tools.missing_packages():
        print(f"\nThe mock works, but {tools.advice()}")
        raise Exit(1)
