"""pyagent module"""

from pathlib import Path
from typing import Annotated

from typer import Option


def module(
    into: Annotated[Path, Option(metavar="NS3_TREE", help="The top of an ns-3 source tree.")],
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace the module's files there, if they differ.")
    ] = False,
) -> None:
    """Put the ns-3 module into a source tree's contrib/."""
    from pyagent.sim.ns3.source_tree import install_module

    print(
        f"The module is in {install_module(into, overwrite)}. Now run ./ns3 configure, and build."
    )
