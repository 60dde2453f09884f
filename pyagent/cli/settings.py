"""pyagent settings"""

from typing import Annotated

from typer import Argument

from pyagent.errors import InputError


def settings(
    policy: Annotated[str, Argument(help="A learner: domt, say, or FILE.py:CLASS.")],
) -> None:
    """List what --set can change for a learner, with each recipe's values."""
    from pyagent.experiment.registry import SCHEDULERS, Spec
    from pyagent.policy import Policy, Router, Scheduler
    from pyagent.policy.base import Configurable

    roles = dict.fromkeys(SCHEDULERS, Scheduler)
    kind = Spec.parse(policy, Policy if ".py:" in policy else roles.get(policy, Router)).kind()
    if not issubclass(kind, Configurable):
        raise InputError(f"{policy} learns nothing, so it has no settings")
    recipes = dict(kind.recipes)
    if kind.class_recipe:
        recipes["with classes"] = kind.class_recipe
    for key, field in type(recipes["fast"]).model_fields.items():
        values = ", ".join(f"{name} {getattr(recipe, key)}" for name, recipe in recipes.items())
        print(f"{key}: {field.description} [{values}]")
