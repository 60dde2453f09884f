"""Checkpoints: safetensors with a JSON header. Nothing is ever unpickled."""

import json
import logging
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy

from pyagent import limits
from pyagent.arrays import Array
from pyagent.errors import InputError
from pyagent.files import PACKAGE, write_atomically
from pyagent.learning.learner import Learner
from pyagent.learning.recipe import Recipe
from pyagent.scenario.model import Scenario

log = logging.getLogger(__name__)

FORMAT = 2
SHIPPED_GRAPH_RL = PACKAGE / "agents/graph_rl/weights.safetensors"


class Checkpoint(NamedTuple):
    path: Path
    header: dict[str, Any]
    arrays: dict[str, Array]


def save(
    path: Path, name: str, learner: Learner, arrays: dict[str, Array] | None = None, **header: Any
) -> None:
    header |= {"policy": name, "fits": learner.fits(), "recipe": learner.recipe.model_dump()}
    metadata = {"format": str(FORMAT), "pyagent": json.dumps(header)}
    tensors = {"weights": learner.weights} | (arrays or {})
    contiguous = {key: np.ascontiguousarray(array) for key, array in tensors.items()}
    write_atomically(path, safetensors.numpy.save(contiguous, metadata))


def read_bytes(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"{path}: no such checkpoint")
    limits.check(f"{path}: bytes", path.stat().st_size, limits.MAX_CHECKPOINT_BYTES)
    return path.read_bytes()


def read(path: Path) -> Checkpoint:
    return parse(path, read_bytes(path))


def parse(path: Path, content: bytes) -> Checkpoint:
    try:
        arrays = safetensors.numpy.load(content)
        # safetensors gives the metadata only for a file; it follows its own 8-byte length.
        metadata = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])[
            "__metadata__"
        ]
        version = int(metadata["format"])
        header = json.loads(metadata["pyagent"]) if version <= FORMAT else {}
    except (safetensors.SafetensorError, KeyError, ValueError, TypeError) as error:
        raise InputError(f"{path}: cut off, or not a pyagent checkpoint ({error})") from None
    if version > FORMAT:
        raise InputError(f"{path}: format {version} is newer than {FORMAT}; upgrade pyagent")
    if not ({"policy", "fits", "recipe"} <= set(header) and "weights" in arrays):
        raise InputError(f"{path}: not a whole pyagent checkpoint")
    saved = Checkpoint(path, header, arrays)
    return _with_shipped_weights(saved) if (version, header["policy"]) == (1, "graph-rl") else saved


def _with_shipped_weights(saved: Checkpoint) -> Checkpoint:
    """In format 1, graph-rl's weights priced other things. Its settings and curve still hold."""
    log.info("%s: graph-rl has changed since; its new weights take the place of these", saved.path)
    weights = read(SHIPPED_GRAPH_RL).arrays["weights"]
    unmoved = {"moments": np.zeros((2, 1)), "steps": np.zeros(1)}
    arrays = {"weights": weights, "best": weights} | unmoved
    return Checkpoint(saved.path, saved.header | {"least_badness": np.inf}, arrays)


def load[L: Learner](saved: Checkpoint, name: str, kind: type[L], scenario: Scenario) -> L:
    """The learner that was saved, for this scenario."""
    if saved.header["policy"] != name:
        raise InputError(f"{saved.path}: holds {saved.header['policy']!r}, not {name!r}")
    learner = kind(scenario, recipe_of(saved, kind))
    adopt(saved, learner)
    return learner


def recipe_of(saved: Checkpoint, kind: type[Learner]) -> Recipe:
    """A setting that is newer than the checkpoint has its field's default, as it had then.

    The device that it was trained on may not be on this machine.
    """
    return type(kind.recipes["fast"])().changed(saved.header["recipe"] | {"device": "cpu"})


def adopt(saved: Checkpoint, learner: Learner) -> None:
    for what, ours in learner.fits().items():
        if saved.header["fits"].get(what) != ours:
            is_traffic = what in ("sources", "destinations")
            raise InputError(
                f"{saved.path}: it was trained for another network: the {what} differ"
                + ". If that was a triangular SNDlib matrix in 0.1.0, add --one-way" * is_traffic
            )
    weights = saved.arrays["weights"]
    if weights.shape != learner.weights.shape or not np.isfinite(weights).all():
        raise InputError(f"{saved.path}: its weights are not finite, or do not fit its settings")
    learner.set_weights(weights)
