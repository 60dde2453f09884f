"""A user's own torch module as a learner, with our rounds, validation, checkpoints and resume."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import torch

from pyagent.arrays import Array, Floats
from pyagent.errors import InputError
from pyagent.learning.learner import Learner, Round, Trainer
from pyagent.learning.recipe import Recipe
from pyagent.scenario.model import Scenario

_OPTIMIZER = "optimizer"


class TorchLearner(Learner):
    """Mix it with a router or a scheduler, and give `build` and `train_round`.

    The model and the optimizer's state are all that is carried from one round to the next.
    """

    recipes: ClassVar[Mapping[str, Recipe]] = {"fast": Recipe()}
    optimizer: torch.optim.Optimizer

    def __init__(self, scenario: Scenario, recipe: Recipe | None = None) -> None:
        super().__init__(scenario, recipe)
        self.initialise(np.random.default_rng(0))

    def build(self) -> torch.nn.Module:
        """A new model. torch is seeded."""
        raise NotImplementedError

    def build_optimizer(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.model.parameters())

    def train_round(self, round_: Round) -> Mapping[str, float] | None:
        """Improve `self.model`. Any figures that it returns join the learning curve.

        torch is seeded. Seed anything else from `round_.random`, so that a resumed training
        ends as an unbroken one does. The figure `decisions` is summed over the rounds.
        """
        raise NotImplementedError

    @property
    def weights(self) -> Floats:  # type: ignore[override]
        tensors = self.model.state_dict().values()
        return np.concatenate([each.detach().cpu().numpy().ravel() for each in tensors])

    def set_weights(self, weights: Floats) -> None:
        start = 0
        for tensor in self.model.state_dict().values():
            tensor.copy_(torch.tensor(weights[start : start + tensor.numel()]).view(tensor.shape))
            start += tensor.numel()

    def initialise(self, random: np.random.Generator) -> None:
        torch.manual_seed(int(random.integers(2**62)))
        model = self.build().eval()
        try:
            self.model = model.to(self.recipe.device)
        except (RuntimeError, AssertionError) as error:
            raise InputError(f"cannot use device {self.recipe.device!r}: {error}") from None
        if not self.model.state_dict():
            raise InputError("its model has no weights")

    def fits(self) -> dict[str, Any]:
        """Any network, so long as the model is the same."""
        tensors = self.model.state_dict().items()
        return {"model's layers": {name: list(tensor.shape) for name, tensor in tensors}}

    def trainer(self, scenario: Scenario) -> Trainer:
        self.optimizer = self.build_optimizer()
        return _Rounds(self)


class _Rounds(Trainer):
    def __init__(self, learner: TorchLearner) -> None:
        self._learner = learner

    def train_round(self, round_: Round) -> None:
        learner = self._learner
        torch.manual_seed(int(round_.random.integers(2**62)))
        learner.model.train()
        figures = learner.train_round(round_) or {}
        learner.model.eval()
        self._figures = {key: float(value) for key, value in figures.items()}
        self.decisions += int(self._figures.pop("decisions", 0))

    def figures(self) -> dict[str, float]:
        return self._figures

    def state(self) -> dict[str, Array]:
        return {
            f"{_OPTIMIZER}.{parameter}.{name}": torch.as_tensor(value).cpu().numpy()
            for parameter, state in self._learner.optimizer.state_dict()["state"].items()
            for name, value in state.items()
            if value is not None
        }

    def restore(self, state: dict[str, Array]) -> None:
        whole = self._learner.optimizer.state_dict()
        for key, array in state.items():
            if key.startswith(_OPTIMIZER):
                _, parameter, name = key.split(".", 2)
                whole["state"].setdefault(int(parameter), {})[name] = torch.tensor(array)
        self._learner.optimizer.load_state_dict(whole)
