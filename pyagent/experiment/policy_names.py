"""How a policy is written: `NAME` or `FILE.py:CLASS`, then `(KEY=VALUE, ...)=WEIGHTS as LABEL`."""

import ast
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyagent.errors import InputError

if TYPE_CHECKING:
    from pyagent.policy import Policy

_WRITTEN = re.compile(
    r"(?P<policy>.+?\.py:\w+|[^(=]+?)(?:\((?P<arguments>.*?)\))?"
    r"(?:=(?P<weights>.*?))?(?: as (?P<label>[^/]+))?"
)


class Variant:
    """A policy, named or as a class, with a label for its rows, a file of weights or arguments.

    The arguments go to its constructor or, for a learner, change its recipe.
    """

    def __init__(
        self,
        policy: str | type[Policy],
        /,
        *,
        label: str | None = None,
        weights: str | os.PathLike[str] | None = None,
        **arguments: Any,
    ) -> None:
        if not isinstance(policy, str | type):
            raise InputError(f"a policy is a name, a class or a Variant, but not {policy!r:.60}")
        if label is not None and not (label.strip() and label.isprintable()):
            raise InputError(f"{label!r} cannot be a policy's label")
        self.policy, self.label, self.arguments = policy, label and label.strip(), arguments
        self.weights = None if weights is None else os.fspath(weights)

    def __str__(self) -> str:
        """As it is written, but for its label."""
        name = self.policy if isinstance(self.policy, str) else self.policy.__name__
        arguments = ",".join(f"{key}={value!r}" for key, value in self.arguments.items())
        return name + f"({arguments})" * bool(arguments) + f"={self.weights}" * bool(self.weights)


type Named = str | type[Policy] | Variant


def as_variant(written: Named, folder: Path) -> Variant:
    if not isinstance(written, str):
        return written if isinstance(written, Variant) else Variant(written)
    if not (parts := _WRITTEN.fullmatch(written.strip())) or parts["weights"] == "":
        raise InputError(f"{written!r} is not POLICY, POLICY(KEY=VALUE) or POLICY=WEIGHTS")
    weights, label = parts["weights"], parts["label"]
    if weights and label and (folder / f"{weights} as {label}").is_file():
        weights, label = f"{weights} as {label}", None
    variant = Variant(parts["policy"], label=label, weights=weights)
    variant.arguments = _arguments(parts["arguments"] or "")
    return variant


def split(text: str) -> list[str]:
    """At the commas that are outside brackets."""
    parts, depth = [""], 0
    for character in text:
        depth = max(0, depth + (character == "(") - (character == ")"))
        if character == "," and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts if part.strip()]


def _arguments(text: str) -> dict[str, Any]:
    """Python's literals. A bare word is a string."""
    try:
        call: Any = ast.parse(f"policy({text})", mode="eval").body
        if call.args or not all(each.arg for each in call.keywords):
            raise ValueError
        return {each.arg: _value(each.value) for each in call.keywords}
    except SyntaxError, ValueError, TypeError, AttributeError:
        raise InputError(
            f"({text}) is not a list of KEY=VALUE, each a number, a word or a string in quotes"
        ) from None


def _value(node: ast.expr) -> Any:
    if isinstance(node, ast.Name):
        return {"true": True, "false": False}.get(node.id, node.id)
    return ast.literal_eval(node)
