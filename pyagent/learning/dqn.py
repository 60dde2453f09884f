"""The one DQN update, for routers and schedulers. Deciding needs no torch."""

import math
from itertools import pairwise

import numpy as np
import torch
from torch.optim.adam import adam

from pyagent.arrays import Array, Floats, Ints
from pyagent.errors import InputError, RunError
from pyagent.learning.recipe import DqnRecipe
from pyagent.learning.replay import Batch, Replay

_EXCLUDED = -1e9


class Dqn:
    """Trains `weights` [class, parameter] in place; each class has its own target and memory.

    If a state is several times the network's input, the network is applied to each part in turn,
    and the parts' outputs together are the actions' values.
    """

    most_value = math.inf
    """That a state can have. A higher estimate of it is an error, which would feed on itself."""

    def __init__(self, weights: Floats, sizes: Ints, replay: Replay, recipe: DqnRecipe) -> None:
        # The networks are small: more threads only wait for each other.
        torch.set_num_threads(1)
        self.replay = replay
        self._recipe = recipe
        self._layers = list(pairwise(sizes.tolist()))
        self._widths = [n for inputs, outputs in self._layers for n in (inputs * outputs, outputs)]
        self._shared = torch.from_numpy(weights)
        try:
            self._device = torch.device(recipe.device)
            self._online = self._shared.to(self._device).detach().requires_grad_()
        except (RuntimeError, AssertionError, ImportError) as error:
            raise InputError(f"cannot train on device {recipe.device!r}: {error}") from None
        self._target = self._online.detach().clone()
        self._moments = [torch.zeros_like(self._target) for _ in range(2)]
        self._steps = torch.zeros((), device=self._device)

    def update(self, size: int, rate: float, random: np.random.Generator, beta: float = 1) -> None:
        """One gradient step on `size` transitions of each class."""
        batch = self.replay.sample(size, random, beta)
        loss, errors = self.loss(batch)
        (gradient,) = torch.autograd.grad(loss, self._online)
        first, second = self._moments
        with torch.no_grad():
            adam(
                [self._online], [gradient], [first], [second], [], [self._steps],
                fused=True, amsgrad=False, beta1=0.9, beta2=0.999, lr=rate, weight_decay=0.0,
                eps=1e-8, maximize=False,
            )  # fmt: skip
        self.replay.prioritise(batch, errors.cpu().numpy())

    def loss(self, batch: Batch) -> tuple[torch.Tensor, torch.Tensor]:
        """The weighted loss, and each transition's error [class, sample]."""
        recipe = self._recipe
        state, action, reward, next_state, next_valid, taught, valid, weight = (
            torch.from_numpy(array).to(self._device) for array in (*batch.transitions, batch.weight)
        )
        with torch.no_grad():
            future = self.values(self._target, next_state)
            chooser = self.values(self._online, next_state) if recipe.double else future
            best = chooser.masked_fill(~next_valid, _EXCLUDED).max(-1, keepdim=True).indices
            # Where nothing is valid, neither is `best`, and the future counts for nothing.
            future = future.gather(-1, best).clamp(max=self.most_value) * next_valid.gather(
                -1, best
            )
            target = reward + recipe.discount * future.squeeze(-1)
        values = self.values(self._online, state)
        errors = values.gather(-1, action.unsqueeze(-1)).squeeze(-1) - target
        losses = errors * errors
        errors = errors.detach().abs()
        if recipe.imitation:
            # A teacher's action must lead every other by a margin (Hester et al., 2018).
            others = values.masked_fill(taught | ~valid, _EXCLUDED).amax(-1)
            lead = values.masked_fill(~taught, _EXCLUDED).amax(-1) - others
            shortfall = (recipe.margin - lead).relu() * taught.any(-1)
            losses = losses + recipe.imitation * shortfall
            errors = errors + recipe.imitation * shortfall.detach()
        return (losses * weight).sum() / weight.shape[1], errors

    def refresh_target(self) -> None:
        self._target.copy_(self._online.detach())

    def publish(self) -> None:
        """Bring the weights back from another device, for the next decisions."""
        if self._device.type != "cpu":
            self._shared.copy_(self._online.detach())

    def check_finite(self) -> None:
        if not torch.isfinite(self._online).all():
            raise RunError("training diverged: a weight is not finite; lower learning_rate")

    def state(self) -> dict[str, Array]:
        tensors = {name: each.detach().cpu().numpy() for name, each in self._tensors().items()}
        return tensors | self.replay.arrays()

    def restore(self, state: dict[str, Array]) -> None:
        for name, tensor in self._tensors().items():
            tensor.detach().copy_(torch.from_numpy(state[name]).reshape(tensor.shape))
        for name, array in self.replay.arrays().items():
            array[...] = state[name]

    def _tensors(self) -> dict[str, torch.Tensor]:
        first, second = self._moments
        networks = {"online": self._online, "target": self._target}
        return networks | {"first_moment": first, "second_moment": second, "steps": self._steps}

    def values(self, weights: torch.Tensor, states: torch.Tensor) -> torch.Tensor:
        """[class, sample, action]"""
        classes, samples, _ = states.shape
        parts = weights.split_with_sizes(self._widths, 1)
        values = states.view(classes, -1, self._layers[0][0])
        for layer, shape in enumerate(self._layers):
            matrix, biases = parts[2 * layer].view(classes, *shape), parts[2 * layer + 1]
            values = torch.baddbmm(biases.unsqueeze(1), values.relu_() if layer else values, matrix)
        return values.view(classes, samples, -1)


class TabledDqn(Dqn):
    """One network values each action from its row of the state. Entries of a table are added.

    A row holds the network's inputs, a fixed part of the value, and the places of its entries in
    the weights. Those have the network, then a direct weight for each input, and then the table.
    """

    def __init__(
        self, weights: Floats, sizes: Ints, replay: Replay, recipe: DqnRecipe, entry_scales: Floats
    ) -> None:
        super().__init__(weights, sizes, replay, recipe)
        self._scales = torch.from_numpy(entry_scales).to(self._device)

    def values(self, weights: torch.Tensor, states: torch.Tensor) -> torch.Tensor:
        inputs, layered, entries = self._layers[0][0], sum(self._widths), len(self._scales)
        rows = states.view(-1, inputs + 1 + entries)
        features, fixed, places = rows.split_with_sizes([inputs, 1, entries], 1)
        network, direct = weights[:, : layered + inputs].split_with_sizes([layered, inputs], 1)
        values = super().values(network, features.contiguous()[None]).view(-1)
        tabled = weights.gather(1, places.long().view(1, -1)).view(-1, entries) @ self._scales
        return (values + features @ direct[0] + tabled + fixed[:, 0]).view(*states.shape[:2], -1)
