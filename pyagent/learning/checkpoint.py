"""Checkpoints: safetensors with a JSON header. Nothing is ever unpickled."""

import json
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import safetensors
import safetensors.numpy

from pyagent.arrays import Array
from pyagent.errors import InputError
from pyagent.files import write_atomically
from pyagent.learning.learner import Learner
from pyagent.scenario.model import Scenario

FORMAT = 1
L = TypeVar("L", bound=Learner)


class Checkpoint(NamedTuple):
    header: dict[str, Any]
    arrays: dict[str, Array]


def save(path: Path, name: str, learner: Learner, arrays: dict[str, Array] | None = None, **header: Any) -> None:
    header |= {"policy": name, "fits": learner.fits(), "recipe": learner.recipe.model_dump()}
    metadata = {"format": str(FORMAT), "pyagent": json.dumps(header)}
    tensors = {"weights": learner.weights} | (arrays or {})
    contiguous = {key: np.ascontiguousarray(array) for key, array in tensors.items()}
    write_atomically(path, safetensors.numpy.save(contiguous, metadata))


def read(path: Path) -> Checkpoint:
    if not path.is_file():
        raise InputError(f"{path}: no such checkpoint")
    try:
        with safetensors.safe_open(path, "np") as file:
            metadata = file.metadata() or {}
            arrays = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118 - no dict
        version = int(metadata["format"])
        header = json.loads(metadata["pyagent"]) if version <= FORMAT else {}
    except (safetensors.SafetensorError, OSError, KeyError, ValueError, TypeError) as error:
        raise InputError(f"{path}: cut off, or not a pyagent checkpoint ({error})") from None
    if version > FORMAT:
        raise InputError(f"{path}: format {version} is newer than {FORMAT}; upgrade pyagent")
    if not ({"policy", "fits", "recipe"} <= set(header) and "weights" in arrays):
        raise InputError(f"{path}: not a whole pyagent checkpoint")
    return Checkpoint(header, arrays)


def load(path: Path, name: str, kind: type[L], scenario: Scenario) -> L:
    """The learner that was saved, for this scenario."""
    checkpoint = read(path)
    if checkpoint.header["policy"] != name:
        raise InputError(f"{path}: holds {checkpoint.header['policy']!r}, not {name!r}")
    learner = kind(scenario, kind.recipes["fast"].changed(checkpoint.header["recipe"]))
    adopt(path, checkpoint, learner)
    return learner


def adopt(path: Path, checkpoint: Checkpoint, learner: Learner) -> None:
    for what, ours in learner.fits().items():
        if checkpoint.header["fits"].get(what) != ours:
            raise InputError(f"{path}: it was trained for another network: the {what} differ")
    weights = checkpoint.arrays["weights"]
    if weights.shape != learner.weights.shape or not np.isfinite(weights).all():
        raise InputError(f"{path}: its weights are not finite, or do not fit its settings")
    learner.weights[...] = weights
