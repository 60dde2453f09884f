"""pyagent import"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pyagent.cli import options as opt
from pyagent.errors import InputError


def import_script(
    script: Annotated[Path, Argument(help="A .cc file, a folder of them, or a built program.")],
    arguments: opt.Arguments = None,
    out: Annotated[Path | None, Option(metavar="FILE.toml", help="In place of stdout.")] = None,
    slot: opt.Slot = None,
    cwd: opt.Cwd = None,
    classes: opt.Classes = None,
    overwrite: opt.Overwrite = False,
) -> None:
    """Run an ns-3 script, and write its network and measured traffic as a scenario file."""
    from pyagent.experiment.scripts import twin_text
    from pyagent.files import write_atomically
    from pyagent.sim.ns3.script_files import is_script

    if not is_script(script):
        raise InputError(f"{script}: not a .cc file, a folder of them, or a built program")
    if out and out.suffix.lower() != ".toml":
        raise InputError(f"--out: {out} must end in .toml")
    if out and out.exists() and not overwrite:
        raise InputError(f"{out}: it exists; choose another name, or add --overwrite")
    text = twin_text(script, arguments or (), cwd, slot, classes)
    if out:
        write_atomically(out, text.encode())
    else:
        print(text, end="")
