"""Train one learner, or a router and a scheduler in turn, each against the other."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from pyagent.errors import InputError, unknown
from pyagent.experiment.policy_names import Named, Variant
from pyagent.experiment.registry import Spec
from pyagent.experiment.train_to_file import plan_training
from pyagent.files import write_atomically
from pyagent.learning.checkpoint import read_bytes
from pyagent.learning.learner import Learner
from pyagent.learning.training import Training
from pyagent.policy import Policy, Router, Scheduler
from pyagent.scenario.model import Scenario

Role = Literal["router", "scheduler"]
ROLES: dict[Role, type[Policy]] = {"scheduler": Scheduler, "router": Router}


def planned_trainings(
    scenario: Scenario,
    router: Named | None,
    scheduler: Named | None,
    learner: Role | None,
    turns: int | None,
    out: Path,
    seed: int,
    backend: str,
    recipe: str,
    settings: Mapping[str, Any],
    resume: bool,
) -> Iterator[tuple[Training, Path]]:
    """Each training and its file. The caller must do each before it asks for the next.

    Without `turns` there is one. With them, `out` is a folder, in which `router.safetensors` and
    `scheduler.safetensors` end as the last of each.
    """
    if turns is None:
        yield (
            plan_training(scenario, router, scheduler, seed, backend, recipe, settings, learner),
            out,
        )
        return
    if learner:
        raise InputError("in turns both learn, so give either the turns or the learner")
    if not (router and scheduler and turns >= 1):
        raise InputError("to train in turns, name a router and a scheduler, and at least one turn")
    latest: dict[Role, Spec] = {
        "router": Spec.parse(router, Router),
        "scheduler": Spec.parse(scheduler, Scheduler),
    }
    own = _own_settings(latest, recipe, settings)
    # A router that has no weights yet learns first, under FIFO.
    order: list[Role] = list(ROLES)[:: -1 if latest["router"].needs_training() else 1]
    for turn in range(turns):
        for role in order:
            file = out / f"{role}-{turn + 1}.safetensors"
            if not (resume and file.exists()):
                is_ready = role == "scheduler" or not latest["scheduler"].needs_training()
                pair = latest["router"], latest["scheduler"] if is_ready else None
                yield (
                    plan_training(scenario, *pair, seed + turn, backend, recipe, own[role], role),
                    file,
                )
            own[role] |= latest[role].arguments
            latest[role] = Spec.parse(
                Variant(latest[role].variant.policy, weights=file), ROLES[role]
            )
    for role in ROLES:
        write_atomically(
            out / f"{role}.safetensors", read_bytes(out / f"{role}-{turns}.safetensors")
        )


def _own_settings(
    specs: Mapping[Role, Spec], recipe: str, settings: Mapping[str, Any]
) -> dict[Role, dict[str, Any]]:
    """Each learner takes those that it has."""
    known = {}
    for role, spec in specs.items():
        if not issubclass(spec.kind(), Learner):
            raise InputError(f"{spec.name} learns nothing, so it cannot take turns")
        known[role] = spec.recipe(recipe, {}).model_dump()
    for key in settings.keys() - known["router"].keys() - known["scheduler"].keys():
        raise InputError(unknown("setting", key, known["router"] | known["scheduler"]))
    return {role: {k: v for k, v in settings.items() if k in keys} for role, keys in known.items()}
