"""pyagent pretrain"""

from pathlib import Path
from typing import Annotated

from typer import Option

from pyagent.cli import options as opt
from pyagent.cli.terminal import progress_bar


def pretrain(
    out: Annotated[Path, Option(metavar="FILE", help="The checkpoint to write.")],
    generations: Annotated[int | None, Option(min=1, help="By default, as shipped.")] = None,
    workers: opt.Workers = None,
    resume: opt.Resume = False,
    overwrite: opt.Overwrite = False,
) -> None:
    """Train graph-rl from nothing on generated networks, as its shipped weights were."""
    from pyagent.experiment.train_to_file import pretrain_to_file

    with progress_bar("graph-rl") as progress:
        pretrain_to_file(out, generations, workers, resume, overwrite, progress)
