"""pyagent report"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pyagent.cli import options as opt
from pyagent.errors import InputError, unknown


def report(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="Folders that --out wrote.")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="With one folder, by default that folder.")
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="POLICY", help="Of the differences. By default the first.")
    ] = None,
    rename: Annotated[
        list[str] | None, Option(metavar="OLD=NEW", help="A policy's name. May be repeated.")
    ] = None,
    overwrite: opt.Overwrite = False,
) -> None:
    """Draw the report, figures and LaTeX tables again from saved results, and merge them."""
    from pyagent.cli.terminal import print_rows
    from pyagent.files import OWNER_MARK, exclusive
    from pyagent.report import folder, merging

    homes = [each.resolve() if each.is_dir() else each.resolve().parent for each in folders]
    if not out and len(folders) > 1:
        raise InputError("to merge several folders, name another with --out")
    out = out or homes[0]
    are_distinct = len({home.name for home in homes}) == len(homes)
    names = [
        home.name if are_distinct else str(each) for home, each in zip(homes, folders, strict=True)
    ]
    study = merging.merged(dict(zip(names, map(folder.Study.read, folders), strict=True)))
    study = merging.renamed(study, rename or [])
    pairs = [f"{row['router']} + {row['scheduler']}" for row, _ in study.results]
    if baseline and baseline not in (*pairs, *(known := merging.policy_names(study))):
        raise InputError(f"--baseline: {unknown('policy', baseline, known)}")
    with exclusive(out, out / ".lock"):
        # Saved results are never changed, so in their own folder only what is drawn is replaced.
        if out.resolve() not in homes:
            if not overwrite and (earlier := folder.earlier_output(out)):
                raise InputError(
                    f"{out} already holds {earlier}; choose another folder, or add --overwrite"
                )
            for stale in OWNER_MARK, "tasks.csv":
                (out / stale).unlink(missing_ok=True)
            folder.write_data(out, study)
        folder.write_report(out, study, baseline)
    print_rows([result.row for result in study.results], as_json=False)
