"""From whatever a user may give as SCENARIO to a resolved Scenario."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pyagent.errors import InputError
from pyagent.scenario import load
from pyagent.scenario.load import ScenarioSource
from pyagent.scenario.model import Scenario
from pyagent.scenario.readers import is_catalogue_name
from pyagent.sim.ns3.script_files import is_script

_FOR_SCRIPTS_TOO = ("warmup", "control_delay", "control_interval", "classes", "drop_late")


def load_scenario(
    source: ScenarioSource,
    *,
    arguments: Sequence[str] = (),
    cwd: str | os.PathLike[str] | None = None,
    slot: str | None = None,
    **changes: Any,
) -> Scenario:
    """Resolve a name, a file, a networkx graph, a dict of a scenario's keys, or an ns-3 script.

    `changes` replace the scenario's own values: load, matrix, matrix_unit, capacity_unit,
    delay_unit, one_way, timing, slots, duration, warmup, episodes, control_delay,
    control_interval, tcp, sizes, classes and drop_late.
    `arguments`, `cwd` and `slot` are for a script, which is built and run once to be measured.
    """
    if not (path := script_path(source)):
        if arguments and changes.get("matrix") is not None:
            raise InputError(
                f"{arguments[0]!r} is a word too many. Put a pattern in quotes, or repeat --matrix"
            )
        if arguments or cwd or slot:
            raise InputError("arguments, --cwd and --slot are only for an ns-3 script")
        return load.load_scenario(source, **changes)
    from pyagent.experiment.scripts import script_scenario  # slow to import

    for key, value in changes.items():
        is_kept = key in _FOR_SCRIPTS_TOO or (key == "timing" and value == "continuous")
        if value is not None and not is_kept:
            raise InputError(
                f"{path}: a script sets its own traffic and length, so '{key}' cannot be changed; "
                "give it its own arguments after --, or change its twin from `pyagent import`"
            )
    if isinstance(arguments, str):
        raise InputError("arguments: give a list of words")
    kept = {key: changes.get(key) for key in _FOR_SCRIPTS_TOO}
    return script_scenario(path, arguments, Path(cwd) if cwd else None, slot, **kept)


def as_scenario(source: Scenario | ScenarioSource, **changes: Any) -> Scenario:
    if not isinstance(source, Scenario):
        return load_scenario(source, **changes)
    if any(value is not None for value in changes.values()):
        raise InputError("a resolved Scenario cannot be changed; give the changes to load_scenario")
    return source


def script_path(source: ScenarioSource) -> Path | None:
    if not isinstance(source, str | os.PathLike) or is_builtin(os.fspath(source)):
        return None
    return Path(source) if is_script(Path(source)) else None


def is_builtin(name: str) -> bool:
    return name in load.bundled_names() or is_catalogue_name(name)
