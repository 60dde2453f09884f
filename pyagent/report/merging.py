"""Join saved results, and rename their policies. Runs that differ are never taken for one."""

from collections.abc import Mapping, Sequence
from typing import Any

from pyagent.errors import InputError, unknown
from pyagent.experiment.results import RUN_KEYS, Result, Row
from pyagent.formats import as_json
from pyagent.report.folder import Study

_ROLES = ("router", "scheduler")
_CONDITIONS = ("backend", "timing", "slot_ms", "script_arguments")
_OF_A_LOAD = ("traffic", "slots", "warmup", "episodes")


def merged(studies: Mapping[str, Study]) -> Study:
    """By name. A scenario or a router that clashes with an earlier one gets its study's name."""
    (_, whole), *others = studies.items()
    for name, study in others:
        if clashing := _other_conditions(whole, study):
            study = _with_scenarios_named(study, {each: f"{each} ({name})" for each in clashing})
        known = {_key(result.row): _figures(result.row) for result in whole.results}
        differing = {
            row["router"]
            for row, _ in study.results
            if known.get(_key(row), _figures(row)) != _figures(row)
        }
        study = _with_policies_named(
            study, {each: f"{each} ({name})" for each in differing}, ["router"]
        )
        new = [result for result in study.results if _key(result.row) not in known]
        whole = Study(whole.results + new, study.scenarios | whole.scenarios, {})
    provenance = {name: study.provenance for name, study in studies.items()}
    return whole._replace(provenance=provenance) if others else whole


def renamed(study: Study, pairs: Sequence[str]) -> Study:
    """Each pair is OLD=NEW. A policy's own name may have = in it."""
    labels, names = policy_names(study), {}
    for pair in pairs:
        old = max((each for each in labels if pair.startswith(f"{each}=")), key=len, default=None)
        if old is None:
            raise InputError(
                f"--rename OLD=NEW: {unknown('policy', pair.rpartition('=')[0] or pair, labels)}"
            )
        new = names[old] = pair[len(old) + 1 :].strip()
        if not (new and new.isprintable()):
            raise InputError(f"--rename: {new!r} cannot be a policy's name")
    study = _with_policies_named(study, names, _ROLES)
    if len({_key(result.row) for result in study.results}) < len(study.results):
        raise InputError("--rename: two policies would have one name")
    return study


def policy_names(study: Study) -> list[str]:
    return list(dict.fromkeys(row[role] for role in _ROLES for row, _ in study.results))


def _other_conditions(whole: Study, study: Study) -> set[str]:
    """The scenarios of `study` that are not the same as those of that name in `whole`."""
    ours, theirs = _conditions(whole), _conditions(study)
    return {key[0] for key in ours.keys() & theirs.keys() if ours[key] != theirs[key]}


def _conditions(study: Study) -> dict[tuple[Any, ...], str]:
    """By a scenario's name, those that all loads must share; and by its name and load, the rest."""
    found: dict[tuple[Any, ...], str] = {}
    for key, row in {(row["scenario"], row["load"]): row for row, _ in study.results}.items():
        saved = study.scenarios.get(key, {})
        shared = [saved.get(part) for part in ("network", "failures")]
        shared += [saved.get("traffic", {}).get(part) for part in ("tcp", "on_off", "classes")]
        found[key[:1]] = as_json([*shared, *map(row.get, _CONDITIONS)])
        found[key] = as_json([*map(saved.get, _OF_A_LOAD)])
    return found


def _with_scenarios_named(study: Study, names: Mapping[str, str]) -> Study:
    return study._replace(
        results=[
            Result(row | {"scenario": names.get(row["scenario"], row["scenario"])}, detail)
            for row, detail in study.results
        ],
        scenarios={
            (names.get(name, name), load): {**saved, "name": names.get(name, name)}
            for (name, load), saved in study.scenarios.items()
        },
    )


def _with_policies_named(study: Study, names: Mapping[str, str], roles: Sequence[str]) -> Study:
    return study._replace(
        results=[
            Result(
                row | {role: names.get(row[role], row[role]) for role in roles},
                detail | {"curves": {names.get(k, k): v for k, v in detail["curves"].items()}},
            )
            for row, detail in study.results
        ]
    )


def _key(row: Row) -> tuple[Any, ...]:
    return tuple(row[key] for key in RUN_KEYS)


def _figures(row: Row) -> Row:
    return {key: value for key, value in row.items() if not key.endswith("_seconds")}
